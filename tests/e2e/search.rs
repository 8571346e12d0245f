//! What is found, and in what order.

use serde_json::json;

use crate::support::{Home, Transcript, chat, column, sorted, string};

const DISTRACTORS: [&str; 6] = [
    "The invoice template needs a new logo.",
    "Lunch is at noon on Fridays.",
    "Our linter forbids wildcard imports.",
    "The office printer jams on thick paper.",
    "Renew the domain before October.",
    "Why is the standup so long?",
];

#[test]
fn a_paraphrase_that_shares_no_word_is_found() {
    let home = Home::with_model();
    home.write("c.jsonl", chat(DISTRACTORS));
    assert_eq!(home.json(&["mine", "c.jsonl"])["pending_vectors"], 0);
    // Not embedded until the search that follows.
    let answer = "My automobile broke down beside a motorway.";
    home.note(answer);

    let query = "car trouble while driving";
    assert!(home.search(&[query, "--mode", "keyword"]).is_empty());
    for mode in ["hybrid", "vector"] {
        assert_eq!(home.search(&[query, "--mode", mode])[0], answer);
    }
}

#[test]
fn the_end_of_a_long_message_is_seen_and_shown() {
    let home = Home::with_model();
    let ending = "In the evening we grilled salmon and baked potatoes.";
    let id = home.note(&format!(
        "{}\n\n{ending}",
        "The build copies each artefact to the staging bucket, then verifies it. ".repeat(60)
    ));
    home.write("c.jsonl", chat(DISTRACTORS));
    home.json(&["mine", "c.jsonl"]);

    let hit =
        home.json(&["search", "cooking fish for dinner", "--mode", "vector"])["hits"][0].clone();
    assert!(
        hit["id"] == id
            && string(&hit["text"]).ends_with(ending)
            && string(&hit["text"]).len() < 1500,
        "{hit}"
    );
    let whole = home.json(&["show", &id[..8]])["drawers"][0]["text"].clone();
    let offset = |end: &str| hit["range"][end].as_u64().unwrap() as usize;
    assert_eq!(string(&whole)[offset("start")..offset("end")], hit["text"]);
}

#[test]
fn an_identifier_in_tool_output_comes_first_and_a_topic_finds_the_conversation() {
    let home = Home::with_model();
    let line = |number| match number {
        300 => "300 fatal: ERR_GAUGE_7731 raised".to_owned(),
        _ => format!("{number} why the tide gauge keeps dropping readings: poll ok"),
    };
    let transcript = Transcript::new("s")
        .user("Why does the tide gauge keep dropping readings?")
        .call("Bash", json!({ "command": "cat gauge.log" }))
        .result((1..=600).map(line).collect::<Vec<_>>().join("\n"))
        .reply("The gauge hits an error when its buffer is full.");
    home.write("s.jsonl", transcript.text());
    home.json(&["mine", "s.jsonl"]);

    for query in
        ["ERR_GAUGE_7731", "7731", "err_gauge_7731", "what is the gauge error ERR_GAUGE_7731 about"]
    {
        let hit = home.json(&["search", query])["hits"][0].clone();
        assert!(
            hit["voice"] == "tool_result" && string(&hit["text"]).contains("ERR_GAUGE_7731"),
            "{query}: {hit}"
        );
        assert!(string(&hit["text"]).len() < 1000);
    }
    assert_eq!(home.json(&["search", "tide gauge dropping readings"])["hits"][0]["voice"], "user");
}

#[test]
fn words_are_found_inside_scripts_without_spaces() {
    let home = Home::new();
    let texts = [
        "我们决定把数据库迁移到云端",
        "明日は東京でデプロイの会議があります",
        "พรุ่งนี้เราจะย้ายฐานข้อมูลไปเครื่องใหม่",
        "데이터베이스를 옮겼습니다",
        "我的猫很可爱",
        "วันนี้อากาศดีมาก",
    ];
    home.mine("c.jsonl", chat(texts));
    for (query, found) in [
        ("数据库", 0),
        ("迁移", 0),
        ("デプロイ", 1),
        ("会議", 1),
        ("ฐานข้อมูล", 2),
        ("데이터베이스", 3),
        ("猫", 4),
        ("อากาศ", 5),
    ] {
        let hit = home.json(&["search", query, "--mode", "keyword"])["hits"][0].clone();
        assert_eq!(hit["text"], texts[found], "{query}");
        let offset = |end: &str| hit["highlights"][0][end].as_u64().unwrap() as usize;
        assert_eq!(&texts[found][offset("start")..offset("end")], query);
    }
}

#[test]
fn a_query_has_no_syntax() {
    let home = Home::new();
    home.mine("c.jsonl", chat(["set retries: 5 in the config", "unrelated"]));
    for query in [
        "\"retries",
        "retries:5",
        "text:retries",
        "NOT retries",
        "-retries",
        "--retries",
        "retries AND (",
        "retries^2~*",
        "'; DROP TABLE drawers; -- retries",
        "[retries TO",
        "\\retries%",
    ] {
        assert_eq!(
            home.search(&[query, "--mode", "keyword"]),
            ["set retries: 5 in the config"],
            "{query}"
        );
    }
    assert!(home.search(&["*:* \"\"", "--mode", "keyword"]).is_empty());
    home.run(&["search", "  "]).says(2, &["the query is empty"]);
}

#[test]
fn reminders_in_a_result_are_kept_but_not_searched() {
    let home = Home::new();
    let result = "pontoon\n<system-reminder>\nConsider the malware policy.\n</system-reminder>";
    home.mine("s.jsonl", Transcript::new("s").call("Read", json!({})).result(result).text());
    assert_eq!(home.search(&["pontoon", "--mode", "keyword"]), [result]);
    assert!(home.search(&["malware", "--mode", "keyword"]).is_empty());
}

#[test]
fn by_thread_gives_the_best_hit_of_each_however_long_one_is() {
    let home = Home::new();
    home.mine("long.jsonl", chat((0..300).map(|number| format!("buoy buoy {number}"))));
    home.mine("short.jsonl", chat(["a buoy drifted out past the harbour wall"]));
    let hits = home.json(&["search", "buoy", "--by-thread", "--mode", "keyword"])["hits"].clone();
    assert_eq!(column(&hits, "text").len(), 2);
    assert_ne!(hits[0]["thread"], hits[1]["thread"]);
}

#[test]
fn each_filter_narrows_search_list_and_threads_alike() {
    let home = Home::new();
    let transcript = Transcript::new("s")
        .user("I prefer rope")
        .reply("rope noted")
        .call("Edit", json!({ "file_path": "/gone/ferry/src/rope.rs" }))
        .failure("rope frayed")
        .title("Mooring");
    home.mine("s.jsonl", transcript.text());
    home.json(&[
        "add",
        "rope coils left",
        "--wing",
        "yard",
        "--room",
        "sheds",
        "--memory",
        "procedural",
        "--author",
        "Kim",
        "--hall",
        "advice",
    ]);

    let call = r#"{"file_path":"/gone/ferry/src/rope.rs"}"#;
    for (filters, expected) in [
        (&["--wing", "yard"][..], &["rope coils left"][..]),
        (&["--room", "sheds"], &["rope coils left"]),
        (&["--memory", "procedural"], &["rope coils left"]),
        (&["--author", "kim"], &["rope coils left"]),
        (&["--hall", "Preferences,advice"], &["I prefer rope", "rope coils left"]),
        (&["--voice", "assistant", "--voice", "user"], &["I prefer rope", "rope noted"]),
        (&["--thread", "s", "--voice", "user"], &["I prefer rope"]),
        (&["--host", "claude-code", "--author", "a-model"], &["rope noted", call]),
        (&["--file", "rope.rs"], &["rope frayed", call]),
        (&["--tool", "edit"], &["rope frayed", call]),
        (&["--failed"], &["rope frayed"]),
        (&["--failed", "--wing", "yard"], &[]),
    ] {
        assert_eq!(
            sorted(home.search(&[&["rope", "--mode", "keyword"], filters].concat())),
            expected,
            "{filters:?}"
        );
        assert_eq!(sorted(home.list(filters)), expected, "{filters:?}");
        let in_thread = expected.iter().any(|text| *text != "rope coils left");
        assert_eq!(
            home.json(&[&["threads"], filters].concat())["total"],
            u8::from(in_thread),
            "{filters:?}"
        );
    }
    home.run(&["list", "--wing", "fery"])
        .says(0, &["no wing is called \"fery\"; did you mean \"ferry\"?"]);
}

#[test]
fn dates_are_those_of_saying_in_the_users_zone() {
    let home = Home::new().set("TZ", "America/Los_Angeles");
    for (text, at) in [
        ("tide early", "2025-03-09T07:59:59Z"),
        ("tide midnight", "2025-03-09T08:00:00Z"),
        ("tide next", "2025-03-10T07:00:00Z"),
    ] {
        home.json(&["add", text, "--wing", "w", "--at", at]);
    }
    // That day has 23 hours there.
    let day = ["--since", "9 March 2025", "--before", "2025-03-10"];
    assert_eq!(
        home.search(&[&["tide", "--mode", "keyword"], &day[..]].concat()),
        ["tide midnight"]
    );
    assert!(home.run(&[&["list"], &day[..]].concat()).stdout.contains("2025-03-09 00:00"));
    assert!(
        home.list(&["--since", "yesterday"]).is_empty(),
        "they were filed today, but said in March"
    );
    assert_eq!(home.list(&["--since", "yesterday", "--now", "2025-03-11T12:00"]), ["tide next"]);
    home.run(&["list", "--since", "03/04/2025"]).says(2, &["--since", "ambiguous"]);
}

#[test]
fn another_form_of_a_word_is_found_but_a_lone_word_is_taken_as_typed() {
    let home = Home::new();
    home.mine("c.jsonl", chat(["мы перенесли встречу", "unrelated"]));
    assert_eq!(home.search(&["перенос срока"]), ["мы перенесли встречу"]);
    assert!(home.search(&["перенос"]).is_empty() && home.search(&["перегрев срока"]).is_empty());
}
