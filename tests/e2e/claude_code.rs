//! What is filed from a Claude Code transcript, and in whose voice.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, column, sorted, string};

fn said(transcript: &Transcript) -> (Vec<String>, Value) {
    let home = Home::new();
    let report = home.mine("s.jsonl", transcript.text());
    (home.said(), report["skipped"].clone())
}

#[test]
fn every_voice_is_kept_byte_for_byte_with_its_time() {
    let home = Home::new();
    let long = "  line\twith \u{1b}[1mcodes\u{1b}[0m\0 and é\r\n".repeat(500);
    let transcript = Transcript::new("s")
        .user("  yes \r\n\n")
        .block(json!({ "type": "thinking", "thinking": "hmm", "signature": "x" }))
        .reply("One reply,")
        .reply("two records.")
        .call("Bash", json!("RAW"))
        .result(long.as_str())
        .user("  yes \r\n\n");
    let raw = r#"{ "z": 1.50,  "command": "caf\u00e9" }"#;
    home.mine("s.jsonl", transcript.text().replace("\"RAW\"", raw));

    let expected = [
        "user:   yes \r\n\n",
        "thinking: hmm",
        "assistant: One reply,",
        "assistant: two records.",
        &format!("tool_call: {raw}"),
        &format!("tool_result: {long}"),
        "user:   yes \r\n\n",
    ];
    assert_eq!(home.said(), expected);
    for (drawer, record) in home.drawers().iter().zip(&transcript.records) {
        assert_eq!(drawer["said_at"], record["timestamp"]);
        assert_eq!(drawer["filed_at"], crate::support::NOW);
    }
    assert_eq!(home.search(&["café", "--mode", "keyword"]), [raw]);
}

#[test]
fn no_machine_made_text_has_the_users_voice() {
    let queued = |prompt: &str, mode: &str| json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": prompt, "commandMode": mode } });
    let transcript = Transcript::new("s")
        .user("a skill's body").with(json!({ "isMeta": true }))
        .user("wake up").with(json!({ "origin": { "kind": "auto-continuation" } }))
        .user("tick").with(json!({ "promptSource": "system" }))
        .user("from a peer").with(json!({ "origin": { "kind": "peer" } }))
        .user("so far: ferries").with(json!({ "isCompactSummary": true }))
        .user("<command-message>plan</command-message>\n<command-name>/plan</command-name>\n<command-args>a night route</command-args>")
        .user("<local-command-stdout>ok</local-command-stdout>")
        .user("<bash-input>ls</bash-input>")
        .user("<bash-stdout>a.rs</bash-stdout><bash-stderr></bash-stderr>")
        .user("[Request interrupted by user]")
        .user(json!([{ "type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>" }, { "type": "text", "text": "explain" }]))
        .record(queued("typed mid-turn", "prompt"))
        .record(queued("<task-notification><result>three routes</result></task-notification>", "task-notification"))
        .metadata(json!({ "type": "queue-operation", "operation": "enqueue", "content": "typed mid-turn" }))
        .metadata(json!({ "type": "last-prompt", "lastPrompt": "explain" }))
        .record(json!({ "type": "progress", "data": { "message": { "type": "user" } } }))
        .record(json!({ "type": "system", "subtype": "away_summary", "content": "while away" }))
        .record(json!({ "type": "attachment", "attachment": { "type": "hook_additional_context", "content": ["recalled"] } }))
        .reply("API Error: 529").with(json!({ "isApiErrorMessage": true }))
        .block(json!({ "type": "thinking", "thinking": "" }))
        .record(json!({ "type": "a-future-type" }));

    let (said, skipped) = said(&transcript);
    assert_eq!(
        said,
        [
            "prompt: from a peer",
            "summary: so far: ferries",
            "user: a night route",
            "user: ls",
            "tool_result: <bash-stdout>a.rs</bash-stdout><bash-stderr></bash-stderr>",
            "user: explain",
            "user: typed mid-turn",
            "tool_result: three routes",
            "summary: while away",
        ]
    );
    assert_eq!(skipped, json!({ "injected": 8, "bookkeeping": 4, "empty": 1 }));
}

#[test]
fn human_words_inside_tool_results_become_drawers_too() {
    let home = Home::new();
    let refusal = "The user doesn't want to proceed with this tool use. ";
    let transcript = Transcript::new("s")
        .call("Bash", json!({ "command": "npm install" }))
        .failure(&format!("{refusal}The user provided the following reason for the rejection:  use pnpm"))
        .call("Bash", json!({ "command": "rm -r out" }))
        .failure(&format!("{refusal}STOP and wait for the user."))
        .call("AskUserQuestion", json!({}))
        .result("answered").with(json!({ "toolUseResult": { "answers": { "Which berth?": "North", "Which day?": "Friday" } } }))
        .call("AskUserQuestion", json!({}))
        .result(r#"User has answered your questions: "Which tide?"="High". You can now continue."#)
        .call("Read", json!({}))
        .result(format!("{refusal}the user said: only a quote"));
    home.mine("s.jsonl", transcript.text());

    let words = home.json(&["list", "--voice", "user", "--thread", "s"])["drawers"].clone();
    assert_eq!(column(&words, "text"), ["use pnpm", "North", "Friday", "High"]);
    assert_eq!(
        column(&words, "regarding"),
        ["npm install", "Which berth?", "Which day?", "Which tide?"]
    );
    assert_eq!(home.list(&["--voice", "tool_result"]).len(), 5);
    assert_eq!(home.search(&["berth", "--mode", "keyword"]), ["North"]);
}

#[test]
fn images_leave_a_marker() {
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AAAA" } });
    let transcript = Transcript::new("s")
        .user(json!([image, { "type": "text", "text": "what is this?" }]))
        .call("Screenshot", json!({}))
        .result(json!([{ "type": "text", "text": "taken" }, image]));
    assert_eq!(
        said(&transcript).0,
        [
            "document: [image: image/png]",
            "user: what is this?",
            "tool_call: {}",
            "tool_result: taken\n[image: image/png]"
        ]
    );
}

#[test]
fn private_spans_reach_no_file_of_the_palace() {
    let home = Home::new();
    let text = |text| json!({ "type": "text", "text": text });
    let transcript = Transcript::new("s")
        .title("Keys <private>walrus</private>")
        .user("my pin is <private>walrus</private>, ok")
        .user("<private>walrus</private>")
        .user(json!([text("one <private>walrus"), text("walrus too")]))
        .call("Bash", json!({ "command": "echo <private>walrus</private>" }))
        .failure("<PRIVATE>walrus</PRIVATE> failed");
    let report = home.mine("s.jsonl", transcript.text());
    home.note("a <private>walrus</private> note");

    assert_eq!(
        home.said(),
        [
            "user: my pin is , ok",
            "user: one ",
            r#"tool_call: {"command":"echo "}"#,
            "tool_result:  failed",
            "note: a  note"
        ]
    );
    assert_eq!(report["skipped"]["private"], 2);
    for file in home.files("palace") {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("walrus"),
            "{file:?}"
        );
    }
}

#[test]
fn recalled_memories_are_not_filed_again() {
    let transcript = Transcript::new("s")
        .call("mcp__loci__search", json!({}))
        .result("recalled")
        .call("mcp__plugin_loci_loci__show", json!({}))
        .result("recalled")
        .call("Bash", json!({ "command": "loci search x | head" }))
        .result("recalled")
        .call("mcp__velocity__search", json!({}))
        .result("another server");
    let (said, skipped) = said(&transcript);
    assert_eq!(said, ["tool_call: {}", "tool_result: another server"]);
    assert_eq!(skipped, json!({ "recalled": 6 }));
}

fn offloaded(file: &str) -> Transcript {
    let preview = format!(
        "<persisted-output>\nOutput too large. Full output saved to: {file}\n\nPreview:\nrow\n</persisted-output>"
    );
    Transcript::new("s").call("Bash", json!({})).result(preview)
}

#[test]
fn an_offloaded_result_is_filed_whole_and_never_replaced_by_less() {
    let home = Home::new();
    let bare = offloaded("/elsewhere/s/tool-results/big.txt");
    let recorded = bare
        .clone()
        .with(json!({ "toolUseResult": { "stdout": "row\n".repeat(99), "stderr": "" } }));
    let result = || home.list(&["--voice", "tool_result"]);

    let report = home.mine("a/s.jsonl", bare.text());
    assert!(string(&report["warnings"][0]).contains("its preview was filed"));
    assert_eq!(home.mine("b/s.jsonl", recorded.text())["revised"], 1);
    assert_eq!(result(), ["row\n".repeat(99)]);

    home.write("c/s/tool-results/big.txt", "row\n".repeat(100));
    assert_eq!(home.mine("c/s.jsonl", recorded.text())["revised"], 1);
    for (path, copy) in [("d/s.jsonl", bare), ("e/s.jsonl", recorded)] {
        assert_eq!(home.mine(path, copy.text())["unchanged"], 2);
    }
    assert_eq!(result(), ["row\n".repeat(100)]);
}

#[test]
fn a_transcript_cannot_name_a_file_outside_its_session() {
    let home = Home::new();
    home.write("outside.txt", "not for filing");
    home.write("p/s/tool-results/other.txt", "");
    for (copy, path) in
        [home.path("outside.txt").to_str().unwrap(), "../../../outside.txt"].iter().enumerate()
    {
        home.mine("p/s.jsonl", offloaded(path).text() + &"\n".repeat(copy));
        assert!(home.list(&["--voice", "tool_result"])[0].starts_with("<persisted-output>"));
    }
}

#[test]
fn subagents_of_every_layout_get_their_own_thread_in_their_parents_room() {
    let home = Home::new();
    let subagent = |id: &str| {
        Transcript::new("s")
            .henceforth(json!({ "isSidechain": true, "agentId": id, "cwd": "/gone/elsewhere" }))
    };
    let inline = |parent: Value| json!({ "isSidechain": true, "parentUuid": parent });
    let main = Transcript::new("s")
        .user("survey the docks")
        .user("inline one")
        .with(inline(Value::Null))
        .user("inline two")
        .with(inline(Value::Null))
        .reply("one done")
        .with(inline(json!("s-1")))
        .reply("two done")
        .with(inline(json!("s-2")))
        .call("Task", json!({ "subagent_type": "Plan" }))
        .result("report")
        .with(json!({ "toolUseResult": { "agentId": "flat" } }))
        .title("Dock survey");
    // Before their parent, which must then draw them in.
    home.mine("p/agent-flat.jsonl", subagent("flat").user("flat task").reply("ok").text());
    home.write(
        "p/s/subagents/agent-deep.meta.json",
        r#"{"agentType": "Explore", "description": "Count berths"}"#,
    );
    home.write(
        "p/s/subagents/agent-deep.jsonl",
        subagent("deep").user("deep task").reply("ok").text(),
    );
    home.write(
        "p/s/subagents/workflows/w/agent-flow.jsonl",
        subagent("flow").user("flow task").text(),
    );
    home.write("p/s/subagents/workflows/w/journal.jsonl", "{\"step\": 1}\n");
    home.write(
        "p/s/subagents/agent-acompact-1.jsonl",
        subagent("acompact-1").user("Summarise this.").reply("the gist").text(),
    );
    home.write("p/s.jsonl", main.text());
    assert_eq!(home.json(&["mine", "p", "--no-embed"])["warnings"], json!([]));

    assert_eq!(home.rooms(), ["ferry/dock-survey"]);
    assert_eq!(home.list(&["--voice", "user"]), ["survey the docks"]);
    assert_eq!(home.list(&["--voice", "summary"]), ["the gist"]);
    assert_eq!(home.list(&["--thread", "agent-s-2"]), ["inline two", "two done"]);
    assert_eq!(home.list(&["--author", "explore"]), ["ok"]);
    let threads = home.json(&["threads"])["threads"].clone();
    assert_eq!(
        sorted(column(&threads, "title")),
        [
            "Count berths",
            "Dock survey",
            "flat task",
            "flow task",
            "inline one",
            "inline two",
            "the gist"
        ]
    );
    assert_eq!(sorted(column(&threads, "agent"))[5..], ["Explore", "Plan"]);
    assert_eq!(column(&threads, "parent").iter().filter(|parent| *parent == "-").count(), 1);
}

#[test]
fn a_rewound_branch_is_kept_and_marked() {
    let home = Home::new();
    let transcript = Transcript::new("s")
        .user("one")
        .reply("1")
        .user("two")
        .reply("2")
        .user("three")
        .with(json!({ "parentUuid": "s-1" }))
        .reply("3");
    home.mine("s.jsonl", transcript.text());
    assert_eq!(
        column(&home.drawers().into(), "abandoned"),
        ["false", "false", "true", "true", "false", "false"]
    );
}

#[test]
fn a_field_of_an_unexpected_type_costs_only_itself() {
    let transcript = Transcript::new("s")
        .user("still here")
        .with(json!({ "gitBranch": 7, "origin": "x", "isMeta": null, "toolUseResult": [] }));
    assert_eq!(said(&transcript).0, ["user: still here"]);
}

#[test]
fn a_private_span_runs_on_through_a_replys_records_and_is_reported() {
    let home = Home::new();
    let opened = Transcript::new("s").reply("a <private>walrus");
    home.write("s.jsonl", opened.text());
    home.run(&["mine", "s.jsonl", "--no-embed"])
        .says(0, &["s.jsonl:1: a <private> tag is left open"]);
    assert_eq!(
        home.mine("s.jsonl", opened.reply("walrus</private> b").user("c").text())["redacted"],
        1
    );
    assert_eq!(home.said(), ["assistant: a ", "assistant:  b", "user: c"]);
}

#[test]
fn the_output_of_a_typed_recall_is_not_filed() {
    let typed = |command| {
        Transcript::new("s")
            .user(format!("<bash-input>{command}</bash-input>"))
            .user("<bash-stdout>out</bash-stdout>")
    };
    assert_eq!(
        said(&typed("loci search pnpm")),
        (vec!["user: loci search pnpm".to_owned()], json!({ "recalled": 1 }))
    );
    assert_eq!(said(&typed("ls")).0.len(), 2);
}

#[test]
fn an_offloaded_file_that_turns_up_later_replaces_its_preview() {
    let home = Home::new();
    home.mine("s.jsonl", offloaded("/elsewhere/big.txt").text());
    home.write("s/tool-results/big.txt", "the whole");
    assert_eq!(home.json(&["mine", "s.jsonl", "--no-embed"])["revised"], 1);
    assert_eq!(home.list(&["--voice", "tool_result"]), ["the whole"]);
}
