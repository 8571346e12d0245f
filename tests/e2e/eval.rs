//! `eval`, on tiny files in the benchmarks' formats.

use serde_json::{Value, json};

use crate::support::{Home, Transcript};

/// The words of each question decide its ranking, so the scores can be worked out on paper.
fn longmemeval() -> Value {
    let turn = |role, content, has_answer| json!({ "role": role, "content": content, "has_answer": has_answer });
    let case = |id, kind, question, gold: &[&str]| {
        json!({
            "question_id": id, "question_type": kind, "question": question, "answer": 3,
            "question_date": "2023/04/10 (Mon) 23:07", "answer_session_ids": gold,
            "haystack_session_ids": ["x", "answer_a", "answer_b", "x"],
            "haystack_dates": vec!["2023/04/01 (Sat) 09:00"; 4],
            "haystack_sessions": [
                [turn("user", "rope and anchor", false), turn("assistant", "", false)],
                [turn("user", "hello", false), turn("assistant", "a café by the anchor", true)],
                [turn("user", "the tide", gold.len() == 2)],
                [turn("user", "rope and anchor", false)],
            ],
        })
    };
    json!([
        case("first", "single", "café", &["answer_a"]),
        case("second", "single", "rope anchor", &["answer_a"]),
        case("half", "multi", "tide", &["answer_a", "answer_b"]),
        case("none_abs", "single", "mast", &["answer_a"]),
    ])
}

fn locomo() -> Value {
    let ask = |question, evidence: &[&str]| json!({ "question": question, "evidence": evidence, "category": 4 });
    json!([{
        "sample_id": "pair",
        "conversation": {
            "speaker_a": "Ines", "speaker_b": "Omar",
            "session_1_date_time": "1:56 pm on 8 May, 2023",
            "session_1": [{ "speaker": "Ines", "dia_id": "D1:1", "text": "Look!", "blip_caption": "a red kayak" }],
            "session_10_date_time": "12:09 am on 13 September, 2023",
            "session_10": [{ "speaker": "Omar", "dia_id": "D10:1", "text": "I baked bread." }],
            "session_11_date_time": "1:00 pm on 14 September, 2023",
        },
        "qa": [ask("Who has a small boat?", &["D1:1", "D9:9"]), ask("Why?", &[]), ask("How?", &["D1:1; D10:1"]), ask("What came out of the oven?", &["D10:1"])],
    }])
}

const BY_WORDS: [&str; 5] = ["eval", "longmemeval", "l.json", "--mode", "keyword"];

#[test]
fn longmemeval_is_scored_as_on_paper_and_runs_are_compared() {
    let home = Home::new();
    home.write("l.json", longmemeval().to_string());
    let report = home.json(&[&BY_WORDS[..], &["--out", "a.jsonl"]].concat());
    let (threads, messages) = (&report["summary"]["threads"], &report["summary"]["messages"]);
    let mean = |group: &Value, metric: &str| {
        (group[metric]["mean"].as_f64().unwrap() * 1000.0).round() as u32
    };
    // Ranks 1; 2; and 1 with the other missing. The repeated id is one thread, but two messages.
    let means = ["any@1", "any@5", "all@5", "share@10", "mrr"]
        .map(|metric| mean(&threads["overall"], metric));
    assert_eq!(means, [667, 1000, 667, 833, 833]);
    assert_eq!(mean(&messages["by_type"]["single"], "mrr"), 667);
    assert_eq!(
        [&threads["overall"]["n"], &threads["by_type"]["multi"]["n"], &threads["abstention"]["n"]],
        [3, 1, 1]
    );
    assert!(!home.path("palace").exists());

    let saved = std::fs::read_to_string(home.path("a.jsonl")).unwrap();
    home.write("b.jsonl", saved.replace(r#""found":["x","answer_a"]"#, r#""found":["answer_a"]"#));
    let changed = &home.json(&["eval", "compare", "a.jsonl", "b.jsonl"])["threads"]["any@1"];
    assert_eq!(
        [&changed["after"], &changed["better"], &changed["worse"]],
        [&json!(1.0), &json!(["second"]), &json!([])]
    );

    let shown = [home.run(&BY_WORDS), home.run(&["eval", "compare", "a.jsonl", "b.jsonl"])];
    insta::with_settings!({ filters => vec![(r"took .*, and", "took TIME, and")] }, {
        insta::assert_snapshot!(format!("{}\n{}", shown[0], shown[1]));
    });
    assert_eq!(home.json(&[&BY_WORDS[..], &["--limit", "2"]].concat())["questions"], 2);
}

#[test]
fn locomo_leaves_out_questions_without_evidence_and_keeps_its_vectors() {
    let home = Home::with_model();
    home.write("l.json", locomo().to_string());
    let run = || home.json(&["eval", "locomo", "l.json", "--cache", "kept"]);
    let report = run();
    assert_eq!([&report["questions"], &report["left_out"]], [2, 2]);
    assert_eq!(report["summary"]["messages"]["by_type"]["single-hop"]["all@1"]["mean"], 1.0);

    // Were they computed again, the second run would not be misled.
    let mut files = walkdir::WalkDir::new(home.path("kept")).into_iter().flatten();
    let vectors = rusqlite::Connection::open(
        files.find(|file| file.file_name() == "vectors.db").unwrap().path(),
    )
    .unwrap();
    vectors
        .execute("UPDATE vectors SET numbers = (SELECT numbers FROM vectors WHERE no = 1)", [])
        .unwrap();
    assert_eq!(run()["summary"]["messages"]["overall"]["all@1"]["mean"], 0.5);
}

/// Two conversations. The one that answers "anchor" says so once, in a reply.
fn transcripts(home: &Home) -> Value {
    for (name, prompt, reply) in [
        ("a", "Look at the deck", "The anchor chain had rusted through, and is new"),
        ("b", "anchor anchor anchor", "Done"),
    ] {
        let transcript = Transcript::new(name).user(prompt).reply(reply);
        home.write(&format!("sessions/{name}.jsonl"), transcript.text());
    }
    home.json(&["mine", "sessions", "--no-embed"]);
    home.json(&["search", "rusted"])["hits"][0].clone()
}

const OWN: [&str; 6] = ["eval", "transcripts", "sessions", "q.jsonl", "--mode", "keyword"];

#[test]
fn ones_own_questions_are_asked_beside_plain_bm25_and_without_each_signal() {
    let home = Home::new();
    let gold = transcripts(&home);
    let line = |question| json!({ "question": question, "threads": [gold["thread"]], "messages": [gold["id"]] });
    home.write("q.jsonl", format!("\u{feff}{}\r\n\r\n{}", line("rusted chain"), line("anchor")));
    let summary = &home.json(&[&OWN[..], &["--ablate"]].concat())["summary"];
    let first = |table: &Value| table["overall"]["any@1"]["mean"].clone();
    assert_eq!([first(&summary["messages"]), first(&summary["others"]["plain BM25"])], [0.5, 0.5]);
    assert_eq!(summary["threads"]["by_fold"].as_object().unwrap().len(), 1);
    assert_eq!(summary["others"]["without meaning"], summary["threads"]);

    home.write(
        "q.jsonl",
        format!("{}\n{}", line("anchor"), json!({ "question": "x", "threads": ["a"] })),
    );
    home.run(&OWN).says(1, &["q.jsonl, line 2", "is not an id"]);
}

#[test]
fn a_fold_has_no_say_in_its_own_weights() {
    let home = Home::new();
    let outcome = |fold: usize| {
        let hit =
            |thread, signals| json!({ "thread": thread, "message": thread, "signals": signals });
        let ranking = json!({ "evidence": ["a"], "found": [] });
        let telling = if fold == 0 { "time" } else { "topic" };
        json!({
            "id": "q", "type": "t", "question": "q", "is_abstention": false, "milliseconds": 1, "tokens": 1,
            "fold": fold, "threads": ranking, "messages": ranking,
            "explained": [hit("b", json!({ "meaning": 0.125 })), hit("a", json!({ telling: 0.5 }))],
        })
    };
    home.write("run.jsonl", format!("{}\n{}", outcome(0), outcome(1)));
    let weights = home.json(&["eval", "fit", "run.jsonl"]);
    let wins = |signal: &str| [0, 1, 2].map(|column| weights[signal][column].as_f64() > Some(1.0));
    assert_eq!([wins("time"), wins("topic")], [[true, false, true], [true, true, false]]);

    home.write("l.json", longmemeval().to_string());
    home.json(&[&BY_WORDS[..], &["--out", "plain.jsonl"]].concat());
    home.run(&["eval", "fit", "plain.jsonl"]).says(1, &["--explain"]);
}

#[test]
fn a_replay_offers_only_the_past_and_its_labels_fit_the_odds() {
    let home = Home::with_model();
    let (memory, prompt) = (
        "The staging database listens on port 8443.",
        "Which port does the staging database listen on?",
    );
    for (name, day, role, content) in [
        ("early", 1, "user", prompt),
        ("told", 2, "assistant", memory),
        ("late", 3, "user", prompt),
    ] {
        let said = json!({ "role": role, "content": content, "timestamp": format!("2025-01-0{day}T09:00:00Z") });
        home.write(&format!("sessions/{name}.jsonl"), said.to_string());
    }
    home.json(&["mine", "sessions"]);
    let drawers = home.json(&["list"])["drawers"].take();
    home.write(
        "labels.jsonl",
        json!({ "prompt": drawers[0]["id"], "useful": [drawers[1]["id"]] }).to_string(),
    );

    let replay = ["eval", "hints", "sessions", "--labels", "labels.jsonl", "--out", "run.jsonl"];
    let tally = home.json(&[&replay[..], &["--explain"]].concat());
    let counts =
        ["prompts", "prompts_with_hints", "useful", "noise", "helped"].map(|it| tally[it].clone());
    assert_eq!(counts, [2, 1, 1, 0, 1]);
    assert!(
        home.json(&["eval", "fit", "--hints", "run.jsonl"])["likeness"][0].as_f64().unwrap() > 0.0
    );

    home.json(&replay);
    home.run(&["eval", "fit", "--hints", "run.jsonl"]).says(1, &["--labels and --explain"]);
    home.run(&["eval", "hints", "sessions", "--out", "sessions/told.jsonl"])
        .says(1, &["name another"]);
    home.write("labels.jsonl", json!({ "prompt": drawers[1]["id"] }).to_string());
    home.run(&replay).says(1, &["name none of these prompts"]);
    home.write("labels.jsonl", "{\"prompt\": \"x\"}");
    home.run(&replay).says(1, &["labels.jsonl, line 1", "not an id"]);
}

#[test]
fn a_wrong_file_or_a_missing_model_gives_no_figures() {
    let home = Home::new();
    let whole = longmemeval().to_string();
    for (content, cause) in [
        (locomo().to_string(), "case 1: missing field `question_id`"),
        (whole[..whole.len() - 9].to_owned(), "case 4: it is cut short"),
        (whole.replace("2023/04/10", "2023/14/10"), "is not a date"),
        (whole.replace(r#""café""#, r#"" ""#), r#"case 1: the question "first" is blank"#),
        ("[]".to_owned(), "no question with evidence"),
    ] {
        home.write("l.json", content);
        home.run(&BY_WORDS).says(1, &["l.json", cause, "LongMemEval's own"]);
    }
    home.write("l.json", &whole);
    home.write("kept.jsonl", "an earlier run");
    home.run(&[&BY_WORDS[..3], &["--out", "kept.jsonl"]].concat()).says(1, &["is not downloaded"]);
    assert_eq!(std::fs::read_to_string(home.path("kept.jsonl")).unwrap(), "an earlier run");
    home.run(&[&BY_WORDS[..], &["--out", "l.json"]].concat()).says(1, &["own file"]);
    home.run(&["eval", "compare", "l.json", "l.json"]).says(1, &["loci eval --out"]);
}
