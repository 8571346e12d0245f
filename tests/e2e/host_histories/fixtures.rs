//! One turn as each host keeps it: a prompt, a command that fails, and a reply, in `/gone/ferry`.

use serde_json::{Value, json};

use crate::support::{Home, lines};

pub(super) const PROMPT: &str = "Why is the café on Kvitsøy closed?";
pub(super) const OUTPUT: &str = "cat: hours.txt: No such file";
pub(super) const REPLY: &str = "Its opening hours were never saved.";

const FOLDER: &str = "/gone/ferry";
const AT: &str = "2025-03-14T09:30:00.000Z";
const MILLIS: i64 = 1_741_944_600_000;

pub(super) enum Content {
    Text(String),
    /// Its tables, and each row with the table that it goes in.
    Database(&'static str, Vec<(&'static str, Value)>),
}

pub(super) struct Fixture {
    pub(super) host: &'static str,
    /// Within the home. The first holds the conversation.
    pub(super) files: Vec<(&'static str, Content)>,
}

impl Fixture {
    /// `save` makes the bytes of each text.
    pub(super) fn write(&self, home: &Home, save: fn(&str) -> Vec<u8>) {
        for (name, content) in &self.files {
            let file = format!("home/{name}");
            match content {
                Content::Text(text) => home.write(&file, save(text)),
                Content::Database(tables, rows) => {
                    home.write(&file, "");
                    let db = rusqlite::Connection::open(home.path(&file)).unwrap();
                    db.execute_batch(tables).unwrap();
                    rows.iter().for_each(|(table, row)| insert(&db, table, row));
                }
            }
        }
    }
}

/// An object goes in as JSON, and one under the key `zstd` compressed.
pub(super) fn insert(db: &rusqlite::Connection, table: &str, row: &Value) {
    use rusqlite::types::Value as Sql;
    let values = row.as_array().unwrap().iter().map(|value| match value {
        Value::Null => Sql::Null,
        Value::Number(number) => number.as_i64().into(),
        Value::String(text) => text.clone().into(),
        _ if value["zstd"].is_object() => {
            zstd::encode_all(value["zstd"].to_string().as_bytes(), 1).unwrap().into()
        }
        _ => value.to_string().into(),
    });
    let marks = vec!["?"; values.len()].join(",");
    db.execute(
        &format!("INSERT INTO {table} VALUES ({marks})"),
        rusqlite::params_from_iter(values),
    )
    .unwrap();
}

fn log(records: &[Value]) -> Content {
    Content::Text(lines(records))
}

fn document(value: Value) -> Content {
    Content::Text(format!("{value:#}"))
}

fn command() -> Value {
    json!({ "command": "cat hours.txt" })
}

fn text(words: &str) -> Value {
    json!({ "type": "text", "text": words })
}

pub(super) fn all() -> Vec<Fixture> {
    let builders: [fn() -> Fixture; _] = [
        copilot_cli,
        || opencode("opencode"),
        || opencode("kilo-code"),
        opencode_files,
        pi,
        openclaw,
        qwen_code,
        goose,
        goose_log,
        zed,
        continue_dev,
        cline,
        roo_code,
        || vscode(false),
        || vscode(true),
    ];
    builders.map(|build| build()).into()
}

fn copilot_cli() -> Fixture {
    let event = |id, kind, data| json!({ "type": kind, "data": data, "id": id, "timestamp": AT, "parentId": null });
    let events = [
        event("1", "session.start", json!({ "sessionId": "s", "context": { "cwd": FOLDER } })),
        event(
            "2",
            "user.message",
            json!({ "content": PROMPT, "transformedContent": format!("{PROMPT} <system_reminder>") }),
        ),
        event(
            "3",
            "assistant.message",
            json!({ "toolRequests": [{ "toolCallId": "c", "name": "bash", "arguments": command() }] }),
        ),
        event(
            "4",
            "tool.execution_complete",
            json!({ "toolCallId": "c", "success": true, "result": { "content": OUTPUT }, "shellExecution": { "exitCode": 1 } }),
        ),
        event("5", "assistant.message", json!({ "content": REPLY })),
        event("6", "model.messages_snapshot", json!({ "messages": [{ "content": PROMPT }] })),
    ];
    Fixture {
        host: "copilot-cli",
        files: vec![(".copilot/session-state/s/events.jsonl", log(&events))],
    }
}

fn opencode_parts() -> [Value; 4] {
    let state = json!({ "status": "completed", "input": command(), "output": OUTPUT, "metadata": { "exit": 1 } });
    let hint = json!({ "type": "text", "text": "Loci memory that may bear on this prompt", "synthetic": true });
    [
        text(PROMPT),
        hint,
        json!({ "type": "tool", "tool": "bash", "callID": "c", "state": state }),
        text(REPLY),
    ]
}

pub(super) fn opencode(host: &'static str) -> Fixture {
    let tables = "PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, title, time_created, time_updated);
        CREATE TABLE message (id, session_id, time_created, time_updated, data);
        CREATE TABLE part (id, message_id, time_updated, data);";
    let mut rows =
        vec![("session", json!(["s", null, FOLDER, "New session - 2025", MILLIS, MILLIS]))];
    for (id, role) in [("m0", "user"), ("m1", "assistant")] {
        rows.push((
            "message",
            json!([id, "s", MILLIS, MILLIS, { "role": role, "time": { "created": MILLIS } }]),
        ));
    }
    let parts = opencode_parts().into_iter().enumerate();
    rows.extend(parts.map(|(nth, part)| {
        ("part", json!([format!("p{nth}"), format!("m{}", nth / 2), MILLIS, part]))
    }));
    let file = if host == "opencode" {
        ".local/share/opencode/opencode.db"
    } else {
        ".local/share/kilo/kilo.db"
    };
    Fixture { host, files: vec![(file, Content::Database(tables, rows))] }
}

fn opencode_files() -> Fixture {
    let message = |role| document(json!({ "role": role, "time": { "created": MILLIS } }));
    let [prompt, hint, call, reply] = opencode_parts().map(document);
    let files = vec![
        (
            ".local/share/opencode/storage/session/p/s.json",
            document(json!({ "id": "s", "projectID": "p", "directory": FOLDER })),
        ),
        (".local/share/opencode/storage/message/s/m0.json", message("user")),
        (".local/share/opencode/storage/message/s/m1.json", message("assistant")),
        (".local/share/opencode/storage/part/m0/p0.json", prompt),
        (".local/share/opencode/storage/part/m0/p1.json", hint),
        (".local/share/opencode/storage/part/m1/p2.json", call),
        (".local/share/opencode/storage/part/m1/p3.json", reply),
    ];
    Fixture { host: "opencode", files }
}

fn pi_events() -> Vec<Value> {
    let messages = [
        json!({ "role": "user", "content": format!("<file name=\"menu.txt\">Soup</file>\n{PROMPT}") }),
        json!({ "role": "assistant", "content": [{ "type": "toolCall", "id": "c", "name": "bash", "arguments": command() }] }),
        json!({ "role": "toolResult", "toolCallId": "c", "content": [text(OUTPUT)], "isError": true }),
        json!({ "role": "assistant", "content": [text(REPLY)] }),
    ];
    let event = |(nth, message)| json!({ "type": "message", "id": format!("e{nth}"), "timestamp": AT, "message": message });
    let header =
        json!({ "type": "session", "version": 3, "id": "s", "timestamp": AT, "cwd": FOLDER });
    [header].into_iter().chain(messages.into_iter().enumerate().map(event)).collect()
}

fn pi() -> Fixture {
    Fixture {
        host: "pi",
        files: vec![(".pi/agent/sessions/--gone-ferry--/s.jsonl", log(&pi_events()))],
    }
}

pub(super) fn openclaw() -> Fixture {
    let tables = "CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
        CREATE TABLE session_windows (session_id, session_key, parent_session_key, created_at);
        CREATE TABLE session_nodes (session_key, current_session_id, label);";
    let row = |(seq, event): (usize, Value)| match seq % 2 {
        0 => ("transcript_events", json!(["s", seq, event, null])),
        _ => ("transcript_events", json!(["s", seq, null, { "zstd": event }])),
    };
    let window = ("session_windows", json!(["s", "agent:main:main", null, MILLIS]));
    let rows = pi_events().into_iter().enumerate().map(row).chain([window]).collect();
    Fixture {
        host: "openclaw",
        files: vec![(
            ".openclaw/agents/main/agent/openclaw-agent.sqlite",
            Content::Database(tables, rows),
        )],
    }
}

fn qwen_code() -> Fixture {
    let record = |id, kind, parts| json!({ "uuid": id, "sessionId": "s", "timestamp": AT, "type": kind, "cwd": FOLDER, "message": { "parts": parts } });
    let records = [
        record(
            "1",
            "user",
            json!([{ "text": PROMPT }, { "text": "\n--- Content from referenced files ---" }, { "text": "Soup" }]),
        ),
        record(
            "2",
            "assistant",
            json!([{ "functionCall": { "id": "c", "name": "run_shell_command", "args": command() } }]),
        ),
        record(
            "3",
            "tool_result",
            json!([{ "functionResponse": { "id": "c", "response": { "error": OUTPUT } } }]),
        ),
        record("4", "assistant", json!([{ "text": REPLY }])),
    ];
    Fixture {
        host: "qwen-code",
        files: vec![(".qwen/projects/-gone-ferry/chats/s.jsonl", log(&records))],
    }
}

fn goose_messages() -> impl Iterator<Item = (String, &'static str, Value)> {
    let call = json!({ "type": "toolRequest", "id": "c", "toolCall": { "value": { "name": "shell", "arguments": command() } } });
    let result = json!({ "type": "toolResponse", "id": "c", "toolResult": { "value": { "content": [text(OUTPUT)], "isError": true } } });
    let blocks = [text(PROMPT), call, result, text(REPLY)].into_iter().enumerate();
    blocks.map(|(nth, block)| (format!("m{nth}"), ["user", "assistant"][nth % 2], json!([block])))
}

fn goose() -> Fixture {
    let tables = "CREATE TABLE sessions (id, working_dir, created_at, updated_at);
        CREATE TABLE messages (id INTEGER PRIMARY KEY, message_id, session_id, role, content_json, created_timestamp);";
    let messages = goose_messages().map(|(id, role, content)| {
        ("messages", json!([null, id, "20250314_1", role, content, MILLIS / 1000]))
    });
    let rows = messages.chain([("sessions", json!(["20250314_1", FOLDER, AT, AT]))]).collect();
    Fixture {
        host: "goose",
        files: vec![(".local/share/goose/sessions/sessions.db", Content::Database(tables, rows))],
    }
}

fn goose_log() -> Fixture {
    let header = json!({ "working_dir": FOLDER, "description": "Café", "message_count": 4 });
    let messages = goose_messages().map(
        |(_, role, content)| json!({ "role": role, "content": content, "created": MILLIS / 1000 }),
    );
    let records = Vec::from_iter([header].into_iter().chain(messages));
    Fixture {
        host: "goose",
        files: vec![(".local/share/goose/sessions/20250314_093000.jsonl", log(&records))],
    }
}

fn zed() -> Fixture {
    let call =
        json!({ "ToolUse": { "id": "c", "name": "terminal", "raw_input": command().to_string() } });
    let recall = json!({ "ToolUse": { "id": "r", "name": "search", "raw_input": "{}" } });
    let results = json!({
        "c": { "is_error": true, "content": [{ "Text": OUTPUT }] },
        "r": { "content": { "Text": "[0123456789] 2025-01-01 ferry/fares note: Cash only" } },
    });
    let messages = json!([
        { "User": { "id": "u", "content": [{ "Text": PROMPT }] } },
        { "Agent": { "content": [call, recall], "tool_results": results } },
        { "Agent": { "content": [{ "Text": REPLY }] } },
    ]);
    let row = json!(["s", "Café", AT, "zstd", { "zstd": { "messages": messages } }, FOLDER]);
    let tables = "CREATE TABLE threads (id, summary, updated_at, data_type, data, folder_paths);";
    Fixture {
        host: "zed",
        files: vec![(
            ".local/share/zed/threads/threads.db",
            Content::Database(tables, vec![("threads", row)]),
        )],
    }
}

pub(super) fn continue_dev() -> Fixture {
    let function = json!({ "name": "Bash", "arguments": command().to_string() });
    let state = json!({ "toolCallId": "c", "toolCall": { "function": function }, "status": "errored", "output": [{ "content": OUTPUT }] });
    let history = json!([
        { "message": { "role": "user", "content": [text(PROMPT)] } },
        { "message": { "role": "assistant", "content": "" }, "toolCallStates": [state] },
        { "message": { "role": "tool", "content": OUTPUT } },
        { "message": { "role": "assistant", "content": REPLY } },
    ]);
    let session = json!({ "sessionId": "s-1", "workspaceDirectory": format!("file://{FOLDER}"), "history": history });
    let index = json!([{ "sessionId": "s-1", "title": "Café", "dateCreated": MILLIS.to_string() }]);
    Fixture {
        host: "continue",
        files: vec![
            (".continue/sessions/s-1.json", document(session)),
            (".continue/sessions/sessions.json", document(index)),
        ],
    }
}

fn cline() -> Fixture {
    let blocks = [
        text(&format!("<user_input mode=\"act\">{PROMPT}</user_input>")),
        json!({ "type": "tool_use", "id": "c", "name": "run_commands", "input": command() }),
        json!({ "type": "tool_result", "tool_use_id": "c", "content": [{ "result": OUTPUT, "success": false }] }),
        text(REPLY),
    ];
    let message = |(nth, block): (usize, Value)| {
        let role = ["user", "assistant"][nth % 2];
        json!({ "id": format!("m{nth}"), "role": role, "content": [block], "ts": MILLIS })
    };
    let messages = Vec::from_iter(blocks.into_iter().enumerate().map(message));
    let files = vec![
        (
            ".cline/data/sessions/s/s.messages.json",
            document(json!({ "sessionId": "s", "messages": messages })),
        ),
        (".cline/data/sessions/s/s.json", document(json!({ "cwd": FOLDER }))),
    ];
    Fixture { host: "cline", files }
}

fn roo_code() -> Fixture {
    let shown = [
        ("text", PROMPT),
        ("api_req_started", "{}"),
        ("command", "cat hours.txt"),
        ("command_output", OUTPUT),
        ("completion_result", REPLY),
    ];
    let shown = shown
        .iter()
        .zip(MILLIS..)
        .map(|((kind, text), ts)| json!({ "ts": ts, "type": "say", "say": kind, "text": text }));
    let sent = json!([{ "role": "user", "content": [text(&format!("<task>{PROMPT}</task>\n# Current Workspace Directory ({FOLDER}) Files"))] }]);
    let files = vec![
        (
            ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks/s/ui_messages.json",
            document(shown.collect()),
        ),
        (
            ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks/s/api_conversation_history.json",
            document(sent),
        ),
    ];
    Fixture { host: "roo-code", files }
}

fn vscode(is_a_log: bool) -> Fixture {
    let terminal = json!({ "commandLine": { "original": "cat hours.txt" }, "terminalCommandOutput": { "text": OUTPUT }, "terminalCommandState": { "exitCode": 1 } });
    let call = json!({ "kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolCallId": "c", "toolSpecificData": terminal });
    let request = |response| json!({ "requestId": "r", "timestamp": MILLIS, "message": { "text": PROMPT }, "response": response });
    let (start, end) = REPLY.split_at(9);
    let session = match is_a_log {
        true => (
            ".config/Code/User/workspaceStorage/1/chatSessions/s.jsonl",
            log(&[
                json!({ "kind": 0, "v": { "sessionId": "s", "requests": [] } }),
                json!({ "kind": 2, "k": ["requests"], "v": [request(json!([call, { "value": "Its op" }]))] }),
                json!({ "kind": 2, "k": ["requests", 0, "response"], "v": [{ "value": start }, { "value": end }], "i": 1 }),
            ]),
        ),
        false => (
            ".config/Code/User/workspaceStorage/1/chatSessions/s.json",
            document(
                json!({ "responderUsername": "Copilot", "requests": [request(json!([call, { "value": REPLY }]))], "sessionId": "s" }),
            ),
        ),
    };
    let workspace = document(json!({ "folder": format!("file://{FOLDER}") }));
    Fixture {
        host: "vscode",
        files: vec![session, (".config/Code/User/workspaceStorage/1/workspace.json", workspace)],
    }
}
