//! The transcripts of Codex, Gemini CLI and Cursor.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, lines};

const TURN: &str = "0199aaaa-0000-7000-8000-000000000001";

/// Records a second apart, behind their session's.
pub(crate) fn rollout(session: &str, day: u8, records: &[(&str, Value)]) -> String {
    let meta = (
        "session_meta",
        json!({ "id": session, "cwd": "/gone/ferry", "git": { "branch": "fix/night-fares" } }),
    );
    let envelop = |((kind, payload), second): (&(&str, Value), u8)| json!({ "timestamp": format!("2025-03-{day:02}T10:00:{second:02}Z"), "type": kind, "payload": payload });
    lines(&[meta].iter().chain(records).zip(0..).map(envelop).collect::<Vec<_>>())
}

fn item(role: &str, text: &str) -> Value {
    json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": text }] })
}

pub(crate) fn turn(id: &str, prompt: &str, reply: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("turn_context", json!({ "turn_id": id, "model": "a-model" })),
        ("response_item", item("user", "<environment_context>zsh</environment_context>")),
        ("response_item", item("user", prompt)),
        ("event_msg", json!({ "type": "user_message", "message": prompt })),
        ("event_msg", json!({ "type": "agent_message", "message": reply })),
        ("response_item", item("assistant", reply)),
        ("event_msg", json!({ "type": "task_complete", "last_agent_message": reply })),
    ]
}

#[test]
fn codex_says_each_message_once_in_all_three_layouts() {
    let completed = |kind, block, text| {
        (
            "event_msg",
            json!({ "type": "item_completed", "item": { "type": kind, "content": [{ "type": block, "text": text }] } }),
        )
    };
    let paginated = [
        ("response_item", item("user", "Which berth?")),
        completed("UserMessage", "text", "Which berth?"),
        completed("AgentMessage", "Text", "Nine."),
        ("response_item", item("assistant", "Nine.")),
    ];
    let bare = [
        json!({ "id": "s", "timestamp": "2025-03-01T10:00:00Z", "instructions": null }),
        json!({ "record_type": "state" }),
        item("user", "<environment_context><cwd>/gone/ferry</cwd></environment_context>"),
        item("user", "Which berth?"),
        item("assistant", "Nine."),
    ];
    for file in [
        rollout("s", 1, &turn(TURN, "Which berth?", "Nine.")),
        rollout("s", 1, &paginated),
        lines(&bare),
    ] {
        let home = Home::new();
        // A line at a time, as a hook may meet it.
        home.write("r.jsonl", "");
        for line in file.split_inclusive('\n') {
            home.append("r.jsonl", line);
            home.json(&["mine", "r.jsonl", "--no-embed"]);
        }
        assert_eq!(
            home.mine("r.jsonl.zst", zstd::encode_all(file.as_bytes(), 1).unwrap())["unchanged"],
            2
        );
        assert_eq!(home.said(), ["user: Which berth?", "assistant: Nine."], "{file}");
        assert_eq!(
            home.list(&["--wing", "ferry", "--host", "codex", "--before", "2025-03-02"]).len(),
            2
        );
    }
}

#[test]
fn codex_joins_the_wing_of_claude_code_and_keeps_its_tools() {
    let home = Home::new();
    home.mine("s.jsonl", Transcript::new("s").user("Hello").text());
    let call = |id, name, input: Value| {
        (
            "response_item",
            json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() }),
        )
    };
    let output = |id, text| {
        ("response_item", json!({ "type": "function_call_output", "call_id": id, "output": text }))
    };
    let records = [
        call(
            "1",
            "apply_patch",
            json!({ "input": "*** Begin Patch\n*** Update File: src/fare.rs\n" }),
        ),
        output("1", "Exit code: 1\nno such line"),
        call("2", "shell", json!({ "command": ["zsh", "-lc", "loci search fares"] })),
        output("2", "Exit code: 0\nan old memory"),
        (
            "compacted",
            json!({ "message": "Fares were the topic.", "replacement_history": [item("user", "again")] }),
        ),
    ];
    assert_eq!(home.mine("r.jsonl", rollout("r", 1, &records))["skipped"]["recalled"], 2);
    assert_eq!(home.each("voice"), ["user", "tool_call", "tool_result", "summary"]);
    assert_eq!(home.rooms(), ["ferry/general", "ferry/night-fares"]);
    assert_eq!(home.list(&["--failed", "--file", "fare.rs"]), ["Exit code: 1\nno such line"]);
}

#[test]
fn a_codex_fork_shares_its_turns_and_a_rollback_is_marked() {
    let home = Home::new();
    let first = turn(TURN, "Which berth?", "Nine.");
    home.mine("a.jsonl", rollout("a", 1, &first));
    let undone = vec![("event_msg", json!({ "type": "thread_rolled_back", "num_turns": 1 }))];
    let fork =
        [first, turn("t2", "Close it", "Closed."), undone, turn("t3", "Keep it", "Kept.")].concat();
    assert_eq!(home.mine("b.jsonl", rollout("b", 2, &fork))["added"], 4);
    assert_eq!(home.each("abandoned"), ["false", "false", "true", "true", "false", "false"]);
}

pub(crate) fn gemini(id: u8, kind: &str, content: impl Into<Value>) -> Value {
    json!({ "id": format!("m{id}"), "timestamp": format!("2025-03-01T10:00:{id:02}Z"), "type": kind, "content": content.into() })
}

pub(crate) fn gemini_header() -> Value {
    json!({ "sessionId": "g", "projectHash": "0", "startTime": "2025-03-01T10:00:00Z" })
}

#[test]
fn gemini_replaces_rewinds_and_compresses_without_doubling() {
    let home = Home::new();
    let mut called = gemini(2, "gemini", "Nine, I think.");
    let response = json!([{ "functionResponse": { "response": { "output": "berth 9" } } }]);
    called["toolCalls"] =
        json!([{ "name": "read_file", "args": { "file_path": "berths.md" }, "result": response }]);
    let summary = "<state_snapshot>Berths.</state_snapshot>";
    let records = [
        gemini_header(),
        gemini(0, "user", "<session_context>Today is Saturday.</session_context>"),
        gemini(1, "user", json!([{ "text": "Which berth?" }])),
        gemini(2, "gemini", "Nine"),
        called,
        gemini(3, "user", response),
        gemini(4, "user", "Close it"),
        json!({ "$rewindTo": "m4" }),
        gemini(5, "user", "Keep it"),
        json!({ "$set": { "messages": [gemini(6, "user", summary), gemini(7, "user", "Keep it")] } }),
    ];
    home.write("tmp/ferry/.project_root", "/gone/ferry\n");
    home.mine("tmp/ferry/chats/session-1.jsonl", lines(&records[..4]));
    home.mine("tmp/ferry/chats/session-1.jsonl", lines(&records));
    assert_eq!(
        home.said(),
        [
            "user: Which berth?",
            "assistant: Nine, I think.",
            r#"tool_call: {"file_path":"berths.md"}"#,
            "tool_result: berth 9",
            "user: Close it",
            "user: Keep it",
            &format!("summary: {summary}"),
        ]
    );
    assert_eq!(home.each("abandoned").iter().position(|mark| mark == "true"), Some(4));
    assert_eq!(home.list(&["--wing", "ferry", "--host", "gemini-cli"]).len(), 7);
}

#[test]
fn an_old_gemini_session_and_its_continuation_are_one_thread() {
    let home = Home::new();
    let (mut old, said) =
        (gemini_header(), [gemini(1, "user", "Which berth?"), gemini(2, "gemini", "Nine.")]);
    old["messages"] = json!(said);
    assert_eq!(home.mine("session-1.json", format!("{old:#}"))["added"], 2);
    let resumed = [&[gemini_header()], &said[..], &[gemini(3, "user", "Thanks")]].concat();
    assert_eq!(home.mine("session-1.jsonl", lines(&resumed))["added"], 1);
    assert_eq!(home.json(&["status"])["threads"], 1);
}

pub(crate) fn cursor(role: &str, text: &str) -> Value {
    json!({ "role": role, "message": { "content": [{ "type": "text", "text": text }] } })
}

#[test]
fn cursor_keeps_what_was_typed_and_finds_its_project_from_a_path() {
    let home = Home::new();
    let read =
        json!({ "type": "tool_use", "name": "Read", "input": { "path": "/gone/tide-table/a.rs" } });
    let records = [
        cursor("user", "<user_info>linux</user_info>\n<user_query>\nyes\n</user_query>"),
        json!({ "role": "assistant", "message": { "content": [{ "type": "text", "text": "[REDACTED]" }, read] } }),
        json!({ "type": "turn_ended" }),
        cursor("user", "<user_query>yes</user_query>"),
    ];
    let path = "projects/gone-tide-table/agent-transcripts/c/c.jsonl";
    home.mine(path, lines(&records[..2]));
    assert_eq!(home.mine(path, lines(&records))["added"], 1);
    assert_eq!(
        home.said(),
        ["user: yes", r#"tool_call: {"path":"/gone/tide-table/a.rs"}"#, "user: yes"]
    );
    assert_eq!(home.list(&["--wing", "tide-table", "--host", "cursor"]).len(), 3);
}
