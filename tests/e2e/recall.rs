//! Ranking as a whole, on made-up conversations. It fails when ranking gets worse.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, chat, column, fetch_model, string};

fn lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn coding_palace() -> Home {
    let home = Home::with_model();
    for session in include_str!("../data/recall/conversations.txt").split("\n== ").skip(1) {
        let (heading, turns) = session.split_once('\n').unwrap();
        let (name, day) = heading.split_once(' ').unwrap();
        let mut transcript =
            Transcript::new(name).henceforth(json!({ "timestamp": format!("{day}T10:00:00Z") }));
        for turn in lines(turns) {
            transcript = match turn.split_once(' ').unwrap() {
                ("user:", text) => transcript.user(text),
                ("assistant:", text) => transcript.reply(text),
                ("<", text) => transcript.result(text),
                ("!", text) => transcript.failure(text),
                (tool, input) => transcript.call(tool, serde_json::from_str(input).unwrap()),
            };
        }
        home.write(&format!("sessions/{name}.jsonl"), transcript.text());
    }
    assert_eq!(home.json(&["mine", "sessions"])["pending_vectors"], 0);
    home
}

/// The sessions that the hits are from.
fn sessions(found: &Value) -> Vec<String> {
    let name = |path: String| {
        std::path::Path::new(&path).file_stem().unwrap().to_string_lossy().into_owned()
    };
    column(&found["hits"], "source").into_iter().map(name).collect()
}

/// Every question finds its session among the first three, and all but a few find it first.
fn assert_recalls(home: &Home, flags: &[&str], most_not_first: usize) {
    let mut not_first = Vec::new();
    for line in lines(include_str!("../data/recall/questions.txt")) {
        let (session, question) = line.split_once(' ').unwrap();
        let found =
            home.json(&[&["search", question, "--by-thread", "--limit", "3"], flags].concat());
        assert_eq!(found["reranked"], flags.contains(&"--rerank"));
        let rank = sessions(&found).iter().position(|found| found == session);
        assert!(rank.is_some(), "{line}: {:?}", sessions(&found));
        not_first.extend((rank > Some(0)).then_some(line));
    }
    assert!(not_first.len() <= most_not_first, "{not_first:#?}");
}

#[test]
fn coding_questions_find_their_conversations() {
    assert_recalls(&coding_palace(), &[], 3);
}

#[test]
fn so_they_do_when_reranked() {
    fetch_model("cross-encoder/ms-marco-MiniLM-L6-v2");
    assert_recalls(&coding_palace(), &["--rerank"], 2);
}

#[test]
fn the_error_and_the_file_themselves_are_among_the_hits() {
    let home = coding_palace();
    for (question, wanted, within) in [
        ("what was that error when deploying to staging", "certificate has expired", "5"),
        ("what was that error when we ran the migration", "55P03", "5"),
        // An edit has no vector, so prose that is only faintly like the question comes before it.
        ("which file did we change to enlarge the logo", "templates/ticket.html", "6"),
    ] {
        let hits = home.search(&[question, "--limit", within]);
        assert!(hits.iter().any(|hit| hit.contains(wanted)), "{question}: {hits:#?}");
    }
}

#[test]
fn a_question_among_boilerplate_finds_its_answer() {
    let home = coding_palace();
    let rules = "You are a careful coding agent. Run the tests before you change a file, and fix what fails. \
                 Never deploy to staging or production unasked. Is a migration needed? Then ask first.\n"
        .repeat(12);
    assert!(rules.len() > 2000);
    for query in [
        format!("{rules}Why were the names in the spreadsheet garbled?"),
        format!("{rules}<task>\ngarbled names in the spreadsheet\n</task>"),
        format!(
            "{rules}Why were the names in the spreadsheet garbled? Answer in one line, please."
        ),
    ] {
        let hits = home.search(&[&query, "--limit", "5"]);
        assert!(hits.iter().any(|hit| hit.contains("look garbled")), "{hits:#?}");
    }
}

#[test]
fn a_remark_in_passing_is_found_by_its_meaning() {
    let home = Home::with_model();
    let message = "The fares page needs a column for season tickets, sorted by price, with the discount shown beside each one. \
                   By the way, I am allergic to peanuts and shellfish. Keep the table narrow enough for a phone, \
                   and round each price to the nearest ten cents as the booking page does.";
    home.mine("c.jsonl", chat([message]));
    let hit = &home.json(&["search", "which foods must I avoid", "--mode", "vector"])["hits"][0];
    // The likeness of the message as a whole is under 0.05.
    assert!(hit["text"] == message && hit["score"].as_f64() > Some(0.2), "{hit}");
}

#[test]
fn a_later_statement_comes_before_the_one_that_it_corrects() {
    let january = "The timeout is 30 s";
    for june in ["changed the timeout to 5 s", "The timeout is 5 s"] {
        let home = coding_palace();
        for (text, at) in [
            (june, "2025-06-02"),
            (january, "2025-01-10"),
            ("Is the timeout too short now?", "2025-06-09"),
        ] {
            home.json(&["add", text, "--wing", "w", "--at", at]);
        }
        for query in ["what is the timeout", "timeout", "how long is the timeout?"] {
            for flags in [&["--mode", "hybrid"][..], &["--mode", "keyword"], &["--rerank"]] {
                let hits = home.search(&[&[query], flags].concat());
                let rank = |text| hits.iter().position(|hit| hit == text).unwrap();
                assert!(
                    rank(june) < rank(january) && rank(january) < 4,
                    "{query} {flags:?}: {hits:#?}"
                );
            }
        }
        assert_eq!(home.search(&["what is the timeout", "--limit", "1"]), [june]);
        assert_eq!(home.search(&["what was the timeout in January"])[0], january);
    }
}

#[test]
fn what_holds_now_comes_first_however_it_is_asked_and_however_often_it_changed() {
    let home = Home::with_model();
    let (timeout, retries) = (
        "I set the request timeout to 5 seconds because checkout was hanging.",
        "Reverted the retry limit to 3",
    );
    for (text, at) in [
        ("The timeout is 30 s", "2025-01-10"),
        (timeout, "2025-06-02"),
        ("Let me now check and update the timeout.", "2025-06-03"),
        ("The retry limit is 3", "2025-01-10"),
        ("Raised the retry limit to 5", "2025-03-10"),
        (retries, "2025-06-02"),
    ] {
        home.json(&["add", text, "--wing", "w", "--at", at]);
    }
    for (query, wanted) in [
        ("what is the timeout today?", timeout),
        ("What's the current timeout?", timeout),
        ("how long is the timeout", timeout),
        ("what is the retry limit", retries),
    ] {
        assert_eq!(home.search(&[query, "--now", "2025-10-01 12:00"])[0], wanted, "{query}");
    }
}

#[test]
fn an_agents_later_progress_does_not_displace_what_it_found() {
    let home = Home::new();
    let found = "The ledger test failed on 2 rounding errors.";
    let transcript = Transcript::new("s").user("Have a look").reply(found);
    let transcript =
        transcript.reply("Updated the ledger test, and all 40 cases of the suite pass.");
    home.mine("s.jsonl", transcript.text());
    assert_eq!(home.search(&["ledger test"])[0], found);
}

#[test]
fn an_english_word_is_not_taken_for_one_a_letter_away() {
    let home = Home::new();
    home.note("commit the schema");
    assert!(home.search(&["commute time"]).is_empty());
}

#[test]
fn a_time_in_the_query_is_preferred_however_many_others_match_and_excludes_nothing() {
    let home = Home::new().set("TZ", "Asia/Tokyo");
    home.mine("c.jsonl", chat((0..300).map(|number| format!("deploy {number}"))));
    // A Tuesday there, and still Monday in UTC.
    let wanted = "the deploy was rolled back";
    home.json(&["add", wanted, "--wing", "w", "--at", "2025-06-10 08:00"]);
    let first = |query, now| home.search(&[query, "--now", now])[0].clone();
    assert_eq!(first("deploy last Tuesday", "2025-06-15"), wanted);
    assert_eq!(first("deploy two weeks ago", "2025-06-24"), wanted);
    assert_ne!(first("deploy last Tuesday", "2025-09-15"), wanted);
}

#[test]
fn a_speaker_is_found_by_name() {
    let home = Home::new();
    for (name, text) in
        [("Ines", "I would pick the north berth"), ("Omar", "I would pick the south berth")]
    {
        home.mine(
            &format!("{name}.jsonl"),
            json!({ "role": "user", "name": name, "content": text }).to_string(),
        );
    }
    assert!(home.search(&["which berth would Ines pick"])[0].contains("north"));
    assert!(home.search(&["which berth would Omar pick"])[0].contains("south"));
}

#[test]
fn a_speakers_name_does_not_draw_a_query_to_the_messages_that_address_them() {
    let home = Home::with_model();
    let wanted = "I took up pottery and watercolours this winter";
    let said = [("Omar", "Thanks, Ines! Have fun, Ines!"), ("Ines", wanted)];
    let lines = said
        .map(|(name, text)| json!({ "role": "user", "name": name, "content": text }).to_string());
    home.mine("talk.jsonl", lines.join("\n"));
    assert_eq!(home.search(&["What are Ines's hobbies?", "--mode", "vector"])[0], wanted);
}

#[test]
fn without_the_cross_encoder_a_search_goes_on_and_says_so() {
    let home = Home::new();
    home.note("the gangway is loose");
    let output = home.run(&["search", "gangway", "--rerank", "--json"]);
    output.says(0, &["not reranked", "ms-marco-MiniLM-L6-v2 is not downloaded"]);
    assert!(
        output.json()["reranked"] == false
            && output.json()["hits"][0]["text"] == "the gangway is loose"
    );
}

#[test]
fn a_palace_in_russian_is_offered_the_multilingual_preset_which_finds_another_form_of_a_word() {
    fetch_model("multilingual");
    let home = Home::with_model();
    let suggests = || any_has(&home.json(&["status"])["warnings"], "loci model multilingual");
    home.mine(
        "english.jsonl",
        chat((0..9).map(|number| format!("The ferry leaves from the berth at {number}"))),
    );
    assert!(!suggests());

    let who = [
        "Мы",
        "Коллеги",
        "Тестировщики",
        "Дизайнеры",
        "Подрядчики",
        "Стажёры",
        "Админы",
        "Аналитики",
        "Клиенты",
        "Соседи",
    ];
    let did = [
        "обновили",
        "проверили",
        "сломали",
        "обсудили",
        "настроили",
        "удалили",
        "описали",
        "перенесли",
        "заказали",
        "починили",
    ];
    let what = [
        "базу знаний",
        "сайт",
        "принтер",
        "календарь встреч",
        "сервер почты",
        "отчёт",
        "логотип",
        "кофемашину",
        "форму входа",
        "роутер",
    ];
    let notes =
        (0..1000).map(|at| format!("{} {} {}", who[at / 100], did[at / 10 % 10], what[at % 10]));
    let notes = notes.map(|note| note.replace("перенесли базу", "пополнили базу"));
    let mut server = home.mcp(&[]);
    notes.for_each(|note| drop(server.call("remember", json!({ "text": note }))));
    let wanted = "Мы перенесли базу данных на Postgres";
    home.note(wanted);
    assert!(suggests());

    home.json(&["model", "multilingual"]);
    assert!(!suggests());
    assert_eq!(home.search(&["перенос базы"])[0], wanted);
}

fn any_has(list: &Value, words: &str) -> bool {
    list.as_array().unwrap().iter().any(|text| string(text).contains(words))
}
