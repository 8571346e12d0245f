//! The plain chat format.

use serde_json::json;

use crate::support::{Home, chat, column, lines};

#[test]
fn roles_names_and_times_are_kept() {
    let home = Home::new().set("TZ", "Asia/Tokyo");
    let lines = [
        json!({ "role": "system", "content": "Be brief.", "timestamp": 1_740_823_200 }),
        json!({ "Role": "Human", "Content": [{ "type": "text", "text": "Look:" }, { "type": "image_url" }], "name": "Åsa", "timestamp": "1 March 2025 19:01" }),
        json!({ "role": "assistant", "content": null, "tool_calls": [{ "function": { "name": "zoom", "arguments": "{\"by\": 2}" } }] }),
        json!({ "role": "tool", "name": "zoom", "content": "a boat", "timestamp": "2025-03-01T11:02:00+01:00" }),
    ];
    home.mine("c.log", lines.map(|line| format!("{line}\n")).concat());

    assert_eq!(
        home.said(),
        [
            "prompt: Be brief.",
            "user: Look:",
            "document: [image]",
            "tool_call: {\"by\": 2}",
            "tool_result: a boat"
        ]
    );
    let minutes: Vec<String> = column(&home.drawers().into(), "said_at")
        .iter()
        .map(|time| time[11..16].to_owned())
        .collect();
    assert_eq!(minutes, ["10:00", "10:01", "10:01", "10:01", "10:02"]);
    assert_eq!(home.list(&["--author", "åSA", "--voice", "user", "--host", "chat"]), ["Look:"]);
    assert_eq!(home.list(&["--tool", "zoom"]).len(), 2);
}

#[test]
fn repeats_stay_apart_however_the_file_is_read() {
    let home = Home::new();
    home.mine("a/c.jsonl", chat(["yes", "yes"]));
    assert_eq!(home.mine("b/c.jsonl", chat(["yes", "yes", "yes"]))["added"], 1);
    home.append("a/c.jsonl", chat(["yes", "yes"]));
    assert_eq!(home.json(&["mine", "a", "--no-embed"])["added"], 1);
    assert_eq!(home.mine("a/c.jsonl", chat(["yes", "no", "yes"]))["added"], 1);
    assert_eq!(home.list(&["--thread", "c.jsonl"]), ["yes", "no", "yes", "yes", "yes"]);
}

#[test]
fn files_that_open_alike_are_different_conversations() {
    let home = Home::new();
    home.mine("monday.jsonl", chat(["hello"]));
    home.mine("tuesday.jsonl", chat(["hello"]));
    home.mine("old/monday.jsonl", chat(["hello"]).replace("2025", "2024"));
    assert_eq!(home.json(&["status"])["threads"], 3);
}

#[test]
fn a_message_that_cannot_be_trusted_is_named_and_can_be_corrected() {
    let home = Home::new();
    let file = |role, day| {
        chat(["one"])
            + &format!(
                "{}\n{}\n",
                json!({ "role": role, "content": "two" }),
                json!({ "role": "user", "content": "three", "timestamp": day })
            )
    };
    home.write("c.jsonl", file("Sam", "03/04/2025"));
    home.run(&["mine", "c.jsonl", "--no-embed"]).says(
        0,
        &["c.jsonl:2: the role \"Sam\"", "c.jsonl:3: the timestamp \"03/04/2025\" is ambiguous"],
    );
    assert_eq!(home.mine("c.jsonl", file("user", "2025-04-03"))["added"], 2);
}

#[test]
fn a_shared_system_prompt_does_not_join_two_chats() {
    let home = Home::new();
    let untimed = |texts: &[&str]| {
        let messages =
            texts.iter().map(|text| format!("{}\n", json!({ "role": "user", "content": text })));
        format!("{}\n", json!({ "role": "system", "content": "Be helpful." }))
            + &messages.collect::<String>()
    };
    home.mine("a/chat.jsonl", untimed(&["oars", "yes"]));
    home.mine("b/chat.jsonl", untimed(&["sails", "yes"]));
    assert_eq!((home.json(&["status"])["threads"].as_u64(), home.drawers().len()), (Some(2), 6));

    home.write("c/chat.jsonl", untimed(&["oars", "no"]));
    home.run(&["mine", "c", "--no-embed"]).says(0, &["has the name and opening of another file"]);
}

#[test]
fn correcting_or_trimming_a_files_head_doubles_nothing() {
    let home = Home::new();
    let rest = chat(["yes", "yes", "no"]);
    home.mine("c.jsonl", chat(["first"]).replace("2025-03-01T10:00:00Z", "03/04/2025") + &rest);
    assert_eq!(home.mine("c.jsonl", chat(["first"]) + &rest)["added"], 1);
    assert_eq!(home.mine("c.jsonl", rest + &chat(["later"]))["added"], 1);
    assert_eq!(home.drawers().len(), 5);
}

#[test]
fn tool_traffic_in_parts_is_verbatim() {
    let home = Home::new();
    let input = r#"{"z": 1.10, "a": 12345678901234567890123}"#;
    let result = r#"{"type": "tool_result", "content": [{"type": "text", "text": "ok"}, {"type": "image", "source": {"data": "AAAA"}}]}"#;
    home.mine("c.jsonl", format!(r#"{{"role": "assistant", "content": [{{"type": "tool_use", "input": {input}}}, {result}]}}"#));
    assert_eq!(home.said(), [format!("tool_call: {input}"), "tool_result: ok\n[image]".to_owned()]);
}

#[test]
fn an_array_and_an_object_of_messages_are_the_same_chat_as_lines() {
    let home = Home::new();
    let messages = json!([{ "role": "user", "content": "Which berth?" }, { "role": "assistant", "content": "Nine." }]);
    assert_eq!(home.mine("a/c.json", format!("{messages:#}"))["added"], 2);
    assert_eq!(
        home.mine("b/c.json", format!("{:#}", json!({ "model": "m", "messages": messages })))["added"],
        0
    );
    assert_eq!(home.mine("c/c.json", lines(messages.as_array().unwrap()))["added"], 0);
    assert_eq!(home.said(), ["user: Which berth?", "assistant: Nine."]);
}

#[test]
fn a_pasted_chat_is_read_however_its_turns_are_labelled() {
    let logs = [
        "User: Which berth?\nAssistant: Nine.\n\n```\nUser: root\n```\n",
        "**You:** Which berth?\r\n\r\n---\r\n\r\n**Claude:** Nine.\r\n\r\n```\r\nUser: root\r\n```",
        "## HUMAN\n\nWhich berth?\n\n## 🤖 Assistant\n\nNine.\n\n```\nUser: root\n```\n",
        "User:\u{a0}Which berth?\rAssistant:\u{a0}Nine.\r\r```\rUser: root\r```\r",
        "You said:\nWhich berth?\nChatGPT said:\nNine.\n\n```\nUser: root\n```\n",
    ];
    for log in logs {
        let home = Home::new();
        home.mine("chat.md", log);
        assert_eq!(
            home.said(),
            ["user: Which berth?", "assistant: Nine.\n\n```\nUser: root\n```"],
            "{log}"
        );
    }
}

#[test]
fn a_log_between_people_keeps_names_and_times_and_can_grow() {
    let home = Home::new().set("TZ", "Asia/Tokyo");
    let log = "[2025-03-14 09:30] Åsa: Fog today.\n[09:31] Bo: yes\n";
    home.mine("crew.txt", log);
    assert_eq!(home.mine("crew.txt", format!("{log}[09:32] Åsa: yes\n"))["added"], 1);
    assert_eq!(home.each("author"), ["Åsa", "Bo", "Åsa"]);
    assert_eq!(
        home.each("said_at"),
        [30, 31, 32].map(|minute| format!("2025-03-14T00:{minute}:00Z"))
    );
}

#[test]
fn prose_that_mentions_a_user_is_a_document() {
    let home = Home::new();
    home.mine("login.md", "# Login\n\nUser: the name on the ticket.\nPassword: six digits.\n");
    assert_eq!(home.each("voice"), ["document"]);
}

#[test]
fn a_guide_that_quotes_an_exchange_is_a_document() {
    let home = Home::new();
    let guide = "# Tone\n\nKeep it short, as in this exchange:\n\nUser: When?\n\nAssistant: At nine.\n\n## Refunds\n\nAsk first.\n";
    home.mine("tone.md", guide);
    assert_eq!(home.each("voice"), ["document"; 2]);
}

#[test]
fn a_fault_in_a_json_document_is_named() {
    let home = Home::new();
    home.write("a.json", r#"[{"role": "user"}, {"role": "user", "content": "two"}]"#);
    home.run(&["mine", "a.json", "--no-embed"]).says(0, &["item 1: it has no \"content\""]);
    home.write("b.json", r#"{"messages": [{"role": "user", "content": "three"},]}"#);
    home.run(&["mine", "b.json", "--no-embed"]).says(1, &["not valid JSON", "trailing comma"]);
    assert_eq!(home.said(), ["user: two"]);
}

#[test]
fn logs_that_open_alike_stay_apart_and_a_clock_passes_midnight() {
    let home = Home::new();
    home.mine("a/chat.txt", "[2025-03-14 23:58] Åsa: hi\n[00:02] Bo: Fog\n");
    home.mine("b/chat.txt", "[2025-03-14 23:58] Åsa: hi\n[23:59] Bo: Sun\n");
    assert_eq!(home.json(&["status"])["threads"], 2);
    assert_eq!(home.list(&["--since", "2025-03-15"]), ["Fog"]);
}

#[test]
fn a_chats_title_and_creation_times_are_kept() {
    let home = Home::new();
    let message = json!({ "role": "user", "content": "hi", "created_at": "2025-03-01T10:00:00Z" });
    home.mine("c.json", json!({ "title": "Night fares", "messages": [message] }).to_string());
    assert_eq!(
        [home.each("room"), home.each("said_at")].concat(),
        ["night-fares", "2025-03-01T10:00:00Z"]
    );
}
