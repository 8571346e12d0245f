//! `<private>` that is added after filing, or never closed; and shell lines that name excluded files.

use serde_json::json;

use crate::support::{Home, Transcript, chat, lines, string};

const NONE: [&str; 0] = [];

#[test]
fn a_message_that_is_marked_later_loses_the_span_with_its_earlier_texts_and_names() {
    let home = Home::new();
    let session = |first: &str, second: &str| {
        Transcript::new("s").user(first).reply("Noted.").user(second).title("Walrus locker")
    };
    home.mine("s.jsonl", session("The locker code is walrus7", "And narwhal9 for the gate").text());
    home.mine(
        "s.jsonl",
        session("The walrus locker code is walrus8", "And narwhal9 for the gate").text(),
    );
    let id = string(&home.drawer("The walrus")["id"]).to_owned();
    home.json(&["pin", &id]);
    home.json(&[
        "kg",
        "add",
        "locker",
        "code",
        "walrus8",
        "--evidence",
        &id,
        "--quote",
        "is walrus8",
    ]);
    let unmarked = home.read("s.jsonl");

    let marked = session(
        "The <private>walrus</private> locker code is <private>walrus8</private>",
        "<private>And narwhal9 for the gate</private>",
    );
    home.mine("s.jsonl", marked.text());
    for _ in 0..2 {
        assert_eq!(home.said(), ["user: The  locker code is ", "assistant: Noted."]);
        assert_eq!([home.traces("walrus"), home.traces("narwhal")], [NONE; 2]);
        home.mine("copy.jsonl", &unmarked);
    }
    assert!(home.drawer("The ")["id"] == id && home.drawer("The ")["pinned"] == true);
    home.assert_healthy();
}

#[test]
fn a_document_or_chat_that_is_marked_later_loses_the_span_in_all_its_versions() {
    let home = Home::new();
    let note = |code: &str, end: &str| {
        format!("# Locker\nIt is by the gate. {code} {end}\n\n# Ropes\nCoil them.\n")
    };
    home.mine("notes.md", note("The code is walrus7.", "Old."));
    home.mine("notes.md", note("The code is walrus7.", "New."));
    home.mine("notes.md", note("<private>The code is walrus7.</private>", "New."));
    assert_eq!(home.traces("walrus"), NONE);
    assert_eq!(home.search(&["gate", "--include-expired"]).len(), 2);
    home.mine("notes.md", note("The code is walrus7.", "New."));
    assert_eq!(home.search(&["walrus7"]).len(), 1);

    for (name, file) in [
        ("a.jsonl", (|text| chat(["Hello", text])) as fn(&str) -> String),
        ("b.txt", |text| format!("User: {text}\nAssistant: Fine.\n")),
    ] {
        home.mine(name, file("My pin is narwhal9"));
        home.mine(name, file("My pin is <private>narwhal9</private>"));
        assert_eq!(home.traces("narwhal"), NONE, "{name}");
    }
    assert_eq!(home.said().iter().filter(|said| said.contains("My pin")).count(), 2);
    home.assert_healthy();
}

#[test]
fn a_span_leaves_its_files_former_name_and_its_sentences_earlier_wordings() {
    let home = Home::new();
    let note = |pay: &str| {
        format!("# Crew\nAda steers. Her pay is {pay} a year.\n\n# Ropes\nCoil them.\n")
    };
    home.mine("other.md", "# Seals\nA narwhal9 was seen.\n");
    home.mine("draft.md", note("walrus7"));
    home.mine("draft.md", note("narwhal9"));
    for name in ["draft.md", "other.md"] {
        std::fs::remove_file(home.path(name)).unwrap();
    }
    home.mine("crew.md", note("<private>narwhal9</private>"));
    assert_eq!(home.traces("walrus"), NONE);
    assert_eq!(
        home.search(&["narwhal9", "--include-expired"]),
        ["# Seals\nA narwhal9 was seen.\n"]
    );
    home.assert_healthy();
}

#[test]
fn a_tag_that_is_never_closed_hides_the_rest_only_of_what_a_person_or_agent_said() {
    let home = Home::new();
    let refusal = "The user doesn't want to proceed. the user said: no, <private>walrus";
    let transcript = Transcript::new("s")
        .user("Read it <private>walrus")
        .call("Read", json!({ "file_path": "tags.md" }))
        .result("Write <private> to hide, as in <private>narwhal</private>. That is all.")
        .call("Bash", json!({ "command": "ls" }))
        .failure(refusal);
    home.mine("s.jsonl", transcript.text());
    assert_eq!(home.drawer("Write")["text"], "Write <private> to hide, as in . That is all.");
    assert_eq!([home.traces("walrus"), home.traces("narwhal")], [NONE; 2]);
}

#[test]
fn a_shell_line_that_names_an_excluded_file_is_left_out_with_its_output() {
    let home = Home::new();
    home.write("palace/config.toml", "exclude = [\".env\", \"wages\"]");
    let run = |all: Transcript, (line, output): (&str, &str)| {
        all.call("Bash", json!({ "command": line })).result(output)
    };
    let lines_run = [
        ("cat .env", "walrus"),
        ("grep KEY .env | head", "walrus"),
        ("cd wages && sort crew.csv", "walrus"),
        ("cat .env{,.local}", "walrus"),
        ("grep -rh KEY .env.example; grep -r KEY .", "./.env:KEY=walrus\nkept"),
        ("cat .env.example", "kept"),
        ("git commit -m 'Raise wages'", "kept"),
    ];
    let transcript = lines_run.into_iter().fold(Transcript::new("s"), run);
    let transcript = transcript
        .call("mcp__files__read_many", json!({ "paths": ["README", ".env"] }))
        .result("walrus")
        .call("mcp__editor__read", json!({ "target": { "relative_path": ".env" } }))
        .result("walrus")
        .user("<bash-input>cat .env</bash-input>")
        .user("<bash-stdout>walrus</bash-stdout>");
    home.mine("s.jsonl", transcript.text());

    let item = |payload| json!({ "timestamp": "2025-03-01T10:00:00Z", "type": "response_item", "payload": payload });
    let arguments = json!({ "command": ["bash", "-lc", "tail .env"] }).to_string();
    let typed = "<user_shell_command>\n<command>\ncat .env\n</command>\n<result>\nwalrus\n</result>\n</user_shell_command>";
    let rollout = [
        item(
            json!({ "type": "function_call", "name": "shell", "call_id": "c", "arguments": arguments }),
        ),
        item(json!({ "type": "function_call_output", "call_id": "c", "output": "walrus" })),
        item(json!({ "type": "message", "role": "user", "content": [{ "text": typed }] })),
    ];
    home.mine("rollout.jsonl", lines(&rollout));
    let result = json!([{ "functionResponse": { "response": { "output": "walrus" } } }]);
    let call =
        json!({ "name": "run_shell_command", "args": { "command": "cat .env" }, "result": result });
    let session = [
        json!({ "sessionId": "g", "projectHash": "0" }),
        json!({ "id": "m", "type": "gemini", "toolCalls": [call] }),
    ];
    home.mine("session.jsonl", lines(&session));

    assert_eq!(home.list(&["--voice", "tool_result"]), ["kept"; 3]);
    assert_eq!(home.traces("walrus"), NONE);
}
