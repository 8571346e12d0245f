//! Ranking as a whole, on made-up conversations. It fails when ranking gets worse.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, chat, column, fetch_model};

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
fn a_question_for_a_command_finds_the_call_before_talk_of_it() {
    let home = coding_palace();
    let work = Transcript::new("s")
        .user("The integration tests are flaky again")
        .reply("Unit tests pass. Now let me run the integration tests:")
        .call(
            "Bash",
            json!({ "command": "just test-integration", "description": "Run integration tests" }),
        )
        .result("ok")
        .reply("The integration tests share a port, which makes them flaky.");
    home.mine("s.jsonl", work.text());
    let hits = home.search(&["which command runs the integration tests"]);
    assert!(hits[0].contains("just test-integration"), "{hits:#?}");
}

#[test]
fn a_thing_that_is_worded_alike_neither_amends_nor_marks() {
    let home = Home::with_model();
    let wanted = "Set the connect timeout for the payments client to 5 seconds";
    let other = "Change the connect timeout for the geocoder client to 20 seconds";
    for (text, at) in [(wanted, "2025-01-10"), (other, "2025-03-10")] {
        home.json(&["add", text, "--wing", "w", "--at", at]);
    }
    let found = home.json(&["search", "what is the connect timeout of the payments client"]);
    assert!(
        found["hits"][0]["text"] == wanted && found["hits"][0].get("revisited_by").is_none(),
        "{found}"
    );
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
fn a_value_that_was_changed_in_other_words_leads_and_the_older_hit_says_so() {
    let home = coding_palace();
    let (old, new) = (
        "Set the timeout on calls to the weather feed to 5 seconds.",
        "The weather people are slow at dawn, so give their feed 12 seconds instead.",
    );
    for (session, words, reply, day) in [
        ("old", old, "WeatherClient now has a 5 second timeout.", "2025-01-10"),
        ("new", new, "WeatherClient now waits 12 seconds.", "2025-03-10"),
    ] {
        let said = [("user", words), ("assistant", reply)].map(|(role, content)| {
            json!({ "role": role, "content": content, "timestamp": format!("{day}T09:00:00Z") })
                .to_string()
        });
        home.write(&format!("{session}.jsonl"), said.join("\n"));
        home.json(&["mine", &format!("{session}.jsonl"), "--wing", "ferry"]);
    }
    let hits = home.json(&["search", "weather feed timeout"])["hits"].take();
    assert_eq!((&hits[0]["text"], &hits[1]["text"]), (&json!(new), &json!(old)));
    assert_eq!(hits[1]["revisited_by"]["id"], hits[0]["id"]);
    assert!(hits[0].get("revisited_by").is_none());

    let past = home.json(&["search", "original weather feed timeout"])["hits"].take();
    assert_eq!((&past[0]["text"], &past[0]["revisited_by"]["text"]), (&json!(old), &json!(new)));
    assert_eq!(home.search(&["how long did we originally give the slow weather people"])[0], old);
    assert!(
        home.prompt("s", "Calls to the weather feed hit their timeout. What is it set to?")
            .contains("12 seconds")
    );
    home.run(&["search", "weather feed timeout"]).prints(&["Taken up again on 2025-03-10"]);
    let until = home.json(&["search", "weather feed timeout", "--before", "2025-02-01"]);
    assert_eq!(until["hits"][0]["text"], old);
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
fn a_speakers_name_is_no_part_of_a_querys_meaning() {
    let home = Home::with_model();
    let wanted = "I took up pottery and watercolours this winter";
    let said = [("Omar", "Thanks, Ines! Have fun, Ines!"), ("Ines", wanted)];
    let lines = said
        .map(|(name, text)| json!({ "role": "user", "name": name, "content": text }).to_string());
    home.mine("talk.jsonl", lines.join("\n"));
    let scores =
        |query| column(&home.json(&["search", query, "--mode", "vector"])["hits"], "score");
    assert_eq!(scores("What are Ines's hobbies?"), scores("What are hobbies?"));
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
fn with_no_setting_a_russian_note_is_found_by_another_form_of_its_words() {
    let home = Home::with_model();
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
    home.json(&["index"]);
    assert_eq!(home.search(&["перенос базы"])[0], wanted);
}

#[test]
fn an_english_question_finds_a_chinese_answer() {
    let home = coding_palace();
    let wanted = "渡轮的夜间航班因为大潮改到北边的码头停靠。";
    for note in ["午饭我们去楼下新开的面馆吃吧。", wanted, "打印机又卡纸了，已经报修。"]
    {
        home.note(note);
    }
    assert_eq!(home.search(&["where does the night ferry dock now"])[0], wanted);
}
