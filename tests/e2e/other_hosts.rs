//! `setup` and `hook` for Codex, Gemini CLI and Cursor.

use serde_json::{Value, json};

use crate::agents::{cursor, gemini, gemini_header, rollout, turn};
use crate::support::{Home, column, context, lines, string};

const CONFIG: &str = "home/.codex/config.toml";

const THEIRS: [(&str, &str); 3] = [
    (CONFIG, "# mine\r\nmodel = 'big'\r\n\r\n[mcp_servers.other]\r\ncommand = \"other\" # kept"),
    ("home/.gemini/settings.json", "{\n  // mine\n  \"theme\": \"dark\"\n}\n"),
    ("home/.cursor/hooks.json", r#"{"version": 1, "hooks": {"stop": [{"command": "say done"}]}}"#),
];

fn parsed(home: &Home, file: &str) -> Value {
    serde_json::from_str(&home.read(file).replace("// mine", "")).unwrap()
}

#[test]
fn each_host_is_wired_in_its_own_terms_and_gets_its_bytes_back() {
    let home = Home::new();
    THEIRS.iter().for_each(|(file, content)| home.write(file, content));
    assert_eq!(
        column(&home.json(&["setup", "--yes"])["hosts"], "host"),
        ["codex", "gemini-cli", "cursor"]
    );
    let arguments = json!(["mcp", "--palace", home.spelled("palace")]);

    let codex = parsed(&home, "home/.codex/hooks.json");
    assert_eq!(
        ["Stop", "SessionEnd"].map(|event| &codex["hooks"][event][0]["hooks"][0]["timeout"]),
        [10, 3]
    );
    let config: Value = toml_edit::de::from_str(&home.read(CONFIG)).unwrap();
    assert_eq!(config["mcp_servers"]["loci"]["args"], arguments);
    assert!(home.read(CONFIG).starts_with(THEIRS[0].1));

    let gemini = parsed(&home, THEIRS[1].0);
    let after = &gemini["hooks"]["AfterAgent"][0]["hooks"][0];
    assert!(
        after["timeout"] == 10_000
            && string(&after["command"]).contains(" hook stop --host gemini-cli ")
    );
    assert_eq!(gemini["mcpServers"]["loci"]["args"], arguments);

    let stop = &parsed(&home, THEIRS[2].0)["hooks"]["stop"];
    assert!(
        stop[0]["command"] == "say done"
            && string(&stop[1]["command"]).contains(" hook stop --host cursor ")
    );
    assert_eq!(parsed(&home, "home/.cursor/mcp.json")["mcpServers"]["loci"]["args"], arguments);

    assert_eq!(home.run(&["setup"]).stdout.matches("needs no change").count(), 6);
    home.json(&["setup", "--remove", "--yes"]);
    assert_eq!(THEIRS.map(|(file, _)| home.read(file)), THEIRS.map(|(_, content)| content));
    assert_eq!(home.files("home").len(), 3);
}

#[test]
fn codexs_servers_may_be_spelled_in_any_way_that_toml_allows() {
    for config in [
        "",
        "mcp_servers = { other = { command = 'x' } }\n",
        "mcp_servers.other.command = 'x'\n[tui]\na = 1\n",
        "\u{feff}[mcp_servers]\n",
    ] {
        let home = Home::new();
        home.write(CONFIG, config);
        home.json(&["setup", "--yes"]);
        let after: Value = toml_edit::de::from_str(&home.read(CONFIG)).unwrap();
        assert_eq!(after["mcp_servers"]["loci"]["args"][0], "mcp", "{config}");
        assert_eq!(after["mcp_servers"]["other"].is_object(), config.contains("other"));
    }
}

#[test]
fn settings_that_cannot_be_read_hold_up_only_their_host() {
    let home = Home::new();
    home.write(CONFIG, "model = \n");
    home.write(THEIRS[1].0, THEIRS[1].1);
    home.run(&["setup", "--yes"]).says(1, &["config.toml was left as it is", "line 1"]);
    assert!(
        home.read(THEIRS[1].0).contains("hook stop")
            && !home.path("home/.codex/hooks.json").exists()
    );
    home.run(&["setup", "--yes", "--remove"]).says(1, &["config.toml was left as it is"]);
    assert_eq!(home.files("home").len(), 2);
    assert_eq!(
        column(&home.json(&["setup", "--yes", "--except", "codex"])["hosts"], "host"),
        ["gemini-cli"]
    );
}

/// Each host with a transcript of one turn, where it would keep it.
fn transcripts() -> [(&'static str, &'static str, String); 3] {
    let read =
        json!({ "type": "tool_use", "name": "Read", "input": { "path": "/gone/ferry/a.rs" } });
    let read = json!({ "role": "assistant", "message": { "content": [read] } });
    let (prompt, reply) = (
        "Round every fare up to the next ten cents",
        "Fares now round up to the next ten cents, also on the night boat.",
    );
    [
        (
            "codex",
            "home/.codex/sessions/2025/03/01/rollout-1.jsonl",
            rollout("s", 1, &turn("t", prompt, reply)),
        ),
        (
            "gemini-cli",
            "home/.gemini/tmp/ferry/chats/session-1.jsonl",
            lines(&[gemini_header(), gemini(1, "user", prompt), gemini(2, "gemini", reply)]),
        ),
        (
            "cursor",
            "home/.cursor/projects/gone-ferry/agent-transcripts/s/s.jsonl",
            lines(&[cursor("user", prompt), read, cursor("assistant", reply)]),
        ),
    ]
}

fn fire(home: &Home, host: &str, event: &str, transcript: Option<&str>) -> Value {
    let path = transcript.map(|path| home.path(path));
    let payload = match host {
        "cursor" => {
            json!({ "conversation_id": path, "cursor_version": "2", "workspace_roots": ["/gone/ferry"], "transcript_path": path })
        }
        _ => json!({ "session_id": path, "cwd": "/gone/ferry", "transcript_path": path }),
    };
    let mut payload = payload;
    payload["prompt"] = json!("go on");
    home.raw_hook(&["hook", event, "--host", host], payload.to_string().as_bytes())
}

#[test]
fn a_turn_is_saved_and_wakes_the_next_conversation_in_the_hosts_protocol() {
    for (host, path, content) in transcripts() {
        let home = Home::new();
        home.write(path, content);
        home.write("home/.gemini/tmp/ferry/.project_root", "/gone/ferry");
        assert_eq!(fire(&home, host, "stop", Some(path)), json!({}), "{host}");
        assert_eq!(
            home.list(&["--host", host, "--wing", "ferry", "--voice", "user"]).len(),
            1,
            "{host}"
        );

        let mut reply = fire(&home, host, "session-start", None);
        if host == "gemini-cli" {
            assert_eq!(reply, json!({}));
            reply = fire(&home, host, "prompt", None);
            assert_eq!(fire(&home, host, "prompt", None), json!({}));
        }
        let wake_up =
            if host == "cursor" { string(&reply["additional_context"]) } else { context(&reply) };
        assert!(
            wake_up.contains("Fares now round up") && reply.as_object().unwrap().len() == 1,
            "{host}: {reply}"
        );
        home.settle();
        assert_eq!(home.faults(), [""; 0], "{host}");
    }
}

#[test]
fn a_reminder_at_stop_is_worded_as_each_host_expects() {
    let expected = [("decision", "block"), ("decision", "deny"), ("followup_message", "Loci")];
    for ((host, path, content), (field, word)) in transcripts().into_iter().zip(expected) {
        let home = Home::new();
        home.write("palace/config.toml", "[hooks]\nreminder = \"stop\"\nremind_every = 1\n");
        home.write(path, content);
        fire(&home, host, "prompt", Some(path));
        let reply = fire(&home, host, "stop", Some(path));
        assert!(reply[field].as_str().is_some_and(|said| said.contains(word)), "{host}: {reply}");
        home.settle();
    }
}

#[test]
fn setup_files_the_history_of_every_host() {
    let home = Home::new();
    transcripts().iter().for_each(|(_, path, content)| home.write(path, content));
    home.write("home/.gemini/tmp/ferry/logs.json", "[]");
    assert_eq!(home.json(&["setup", "--yes"])["mined"]["added"], 7);
    home.settle();
}

#[test]
fn what_a_user_has_added_around_a_hook_or_above_the_server_stays() {
    let home = Home::new();
    let hooks = json!({ "version": 1, "hooks": {
        "stop": [{ "command": "loci hook stop --host cursor;./audit.sh" }],
        "preCompact": [{ "command": "HF_HOME='/my models' /old/loci hook pre-compact --host cursor" }],
    } });
    home.write(THEIRS[2].0, hooks.to_string());
    home.write(CONFIG, "model = 'big'\n");
    home.json(&["setup", "--yes"]);
    let after = parsed(&home, THEIRS[2].0);
    assert_eq!(after["hooks"]["stop"], hooks["hooks"]["stop"]);
    let [compact] = &column(&after["hooks"]["preCompact"], "command")[..] else {
        panic!("{after}")
    };
    assert!(compact.starts_with("HF_HOME='/my models' ") && !compact.contains("/old/"));

    home.write(CONFIG, home.read(CONFIG).replace("[mcp", "# model = 'small'\n\n[mcp"));
    home.json(&["setup", "--remove", "--yes"]);
    assert_eq!(
        home.read(CONFIG).split_whitespace().collect::<String>(),
        "model='big'#model='small'"
    );
    assert_eq!(parsed(&home, THEIRS[2].0)["hooks"], json!({ "stop": hooks["hooks"]["stop"] }));
}

#[test]
fn a_start_that_names_no_transcript_still_catches_up() {
    for (host, path, content) in transcripts() {
        let home = Home::new();
        home.write(path, content);
        fire(&home, host, "session-start", None);
        home.settle();
        assert_eq!(home.list(&["--voice", "user"]).len(), 1, "{host}");
    }
}

#[test]
fn geminis_subagents_are_saved_with_their_session() {
    let home = Home::new();
    let path = "home/.gemini/tmp/ferry/chats/session-2025-03-01-g.jsonl";
    home.write(path, &transcripts()[1].2);
    let header = json!({ "sessionId": "sub", "projectHash": "0", "kind": "subagent" });
    home.write(
        "home/.gemini/tmp/ferry/chats/g/sub.jsonl",
        lines(&[header, gemini(9, "user", "Count the boats")]),
    );
    fire(&home, "gemini-cli", "stop", Some(path));
    assert_eq!(home.list(&["--voice", "prompt"]), ["Count the boats"]);
    home.settle();
}
