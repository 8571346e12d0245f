//! The plain chat format.

use serde_json::json;

use crate::support::{Home, chat, column};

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
    assert_eq!(home.list(&["--thread", "c.jsonl"]), ["yes", "yes", "yes", "yes", "no"]);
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
