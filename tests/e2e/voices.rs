//! Whose words they are: each source in `tests/data/sources` holds some that are easily lost or misread.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, Transcript, column, context, sorted};

fn with_sources() -> Home {
    let (home, data) = (Home::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/sources"));
    for file in walkdir::WalkDir::new(data).into_iter().flatten().filter(|it| it.path().is_file()) {
        let name = file.path().strip_prefix(data).unwrap().to_str().unwrap();
        home.write(name, fs::read(file.path()).unwrap());
    }
    home
}

fn mine(home: &Home, source: &str) -> Value {
    home.json(&["mine", source, "--no-embed"])
}

/// Files each source in turn, none of which may give a warning.
#[track_caller]
fn mined(sources: &[&str]) -> Home {
    let home = with_sources();
    for source in sources {
        assert_eq!(mine(&home, source)["warnings"], json!([]), "{source}");
    }
    assert!(!home.failures(&[]).contains(&"capture".to_owned()), "{}", home.run(&["doctor"]));
    home
}

fn users(home: &Home) -> Vec<String> {
    home.said().iter().filter_map(|said| Some(said.strip_prefix("user: ")?.to_owned())).collect()
}

#[test]
fn a_prompt_typed_in_a_turn_is_filed_once_unless_it_was_taken_back() {
    let home = mined(&["claude/queued.jsonl"]);
    let thread = home.thread_with("Redraw");
    assert_eq!(
        thread[2..5],
        ["tool_result: drawn", "user: put Sundays in red", "assistant: Sundays are red."]
    );
    assert_eq!(
        users(&home),
        [
            "Redraw the timetable",
            "put Sundays in red",
            "widen the margins",
            "send it to the printer"
        ]
    );
}

/// A released reader knew it by its attachment alone, and a hook may meet it before that is written.
#[test]
fn a_queued_prompt_is_one_drawer_whichever_record_of_it_is_read_first() {
    let queue = |operation| json!({ "type": "queue-operation", "operation": operation, "sessionId": "s", "content": "and the stern" });
    let attachment = json!({ "uuid": "a", "type": "attachment", "attachment": { "type": "queued_command", "prompt": "and the stern" } });
    let opening = Transcript::new("s")
        .user("Survey the bow")
        .call("Agent", json!({ "prompt": "Look", "subagent_type": "surveyor" }))
        .result("Started")
        .with(json!({ "toolUseResult": { "agentId": "x", "agentType": "surveyor" } }));
    let queued = opening.clone().metadata(queue("enqueue")).metadata(queue("remove"));
    let whole = queued.clone().record(attachment.clone());
    let ids = [queued, whole.clone(), opening.record(attachment)].map(|first| {
        let home = Home::new();
        home.mine("s.jsonl", first.text());
        home.mine("s.jsonl", whole.text());
        assert_eq!(users(&home), ["Survey the bow", "and the stern"]);
        home.drawer("and the")["id"].clone()
    });
    assert_eq!(ids[0], ids[1]);
}

/// A hook or the worker may read between any two lines, and a bookmark keeps no text.
#[test]
fn a_transcript_that_arrives_a_line_at_a_time_gives_the_same_words() {
    for source in
        ["claude/queued.jsonl", "codex/plan.jsonl", "gemini/ferry/chats/session-replay.jsonl"]
    {
        let (whole, home) = (mined(&[source]), with_sources());
        home.write(source, "");
        for line in whole.read(source).split_inclusive('\n') {
            home.append(source, line);
            mine(&home, source);
        }
        assert_eq!(sorted(home.said()), sorted(whole.said()), "{source}");
        assert_eq!(sorted(home.each("regarding")), sorted(whole.each("regarding")), "{source}");
        assert!(!home.failures(&[]).contains(&"capture".to_owned()), "{source}");
    }
}

#[test]
fn what_claude_code_writes_in_the_users_turn_is_not_the_users() {
    let home = mined(&["claude/plan.jsonl", "claude/observer.jsonl"]);
    assert_eq!(home.said()[0], "assistant: # Move the kiosk\n\nI prefer one till.\n");
    assert_eq!(
        users(&home),
        [
            "keep the old awning",
            "Implement the following plan: paint it green",
            "What is this?\n\nTILL FAULT 7",
            "only after closing time"
        ]
    );
    assert_eq!(home.drawer("only after")["regarding"], "Restart it?");
    assert!(!home.export().contains("horn") && !home.export().contains("till is locked"));
}

#[test]
fn a_whole_record_after_a_torn_one_is_filed() {
    let home = with_sources();
    let report = mine(&home, "claude/torn.jsonl");
    assert_eq!(home.said(), ["user: Sound the horn", "user: Tune it then", "assistant: Tuned."]);
    assert_eq!(report["skipped"]["unreadable"], 1);
}

#[test]
fn codex_plans_commands_answers_and_comments_have_their_voices() {
    let home = mined(&["codex/plan.jsonl"]);
    assert_eq!(
        users(&home),
        [
            "Plan the pontoon repair",
            "Larch\noak costs too much",
            "ls planks",
            "Why so many nails?",
            "use screws here"
        ]
    );
    assert_eq!(home.drawer("Larch\n")["regarding"], "Which wood?");
    assert_eq!(home.drawer("Exit code")["tool"], "Shell");
    let plans: Vec<_> = home.said().into_iter().filter(|it| it.contains("Survey")).collect();
    assert_eq!(plans, ["assistant: 1. Survey the pontoon.\n2. Order planks.\n"]);
    assert!(!home.export().contains("wages.md") && !home.export().contains("seven-gulls"));
}

#[test]
fn calls_in_a_script_count_as_calls() {
    let home = with_sources();
    home.write("palace/config.toml", "exclude = [\"wages\"]");
    mine(&home, "codex/script.jsonl");
    assert_eq!(home.each("voice"), ["user", "tool_call", "tool_result", "assistant"]);
    assert_eq!(home.list(&["--file", "src/fare.rs", "--voice", "tool_result"]), ["patched"]);
}

#[test]
fn a_subagents_copy_of_its_parent_stays_the_parents_whichever_comes_first() {
    for (kind, weather, day) in [("", "fog", "08"), ("timed-", "ice", "09")] {
        let [parent, child] = ["parent", "child"].map(|who| format!("codex/{kind}{who}.jsonl"));
        let (first, second) = (mined(&[&parent, &child]), mined(&[&child, &parent]));
        assert_eq!(sorted(first.said()), sorted(second.said()));
        for home in [first, second] {
            assert_eq!(users(&home), [format!("Never sail in {weather}")]);
            assert_eq!(home.drawer("Never")["said_at"], format!("2025-03-{day}T10:00:15Z"));
            assert_eq!(home.drawer("List the days")["voice"], "prompt");
            assert_eq!(home.said().iter().filter(|it| it.contains("will look")).count(), 1);
        }
    }
    assert_eq!(users(&mined(&["codex/timed-child.jsonl"])), ["Never sail in ice"]);
}

#[test]
fn codex_copies_of_other_conversations_are_filed_once() {
    let (original, import) = ("claude/original.jsonl", "codex/imported.jsonl");
    for sources in [[original, import], [import, original]] {
        let home = mined(&sources);
        assert_eq!(home.drawer("Number")["host"], "claude-code");
        assert_eq!(
            home.thread_with("Add ten"),
            ["user: Add ten for children", "assistant: Added."]
        );
        assert_eq!(home.said().len(), 4);
    }
    assert_eq!(mined(&[import]).said().len(), 4);
    assert!(mined(&["codex/guardian.jsonl"]).said().is_empty());

    let home = mined(&["codex/imported-north.jsonl", "codex/imported-south.jsonl"]);
    assert_eq!(home.thread_with("Dredge")[1], "assistant: The dredger is booked.");
    assert_eq!(home.thread_with("Light")[1], "assistant: Lamps are up.");
}

#[test]
fn a_codex_thread_has_the_last_name_that_it_was_given() {
    let home = mined(&["codex/sessions", "codex/session_index.jsonl"]);
    assert_eq!(column(&home.json(&["threads"])["threads"], "title"), ["Bilge pump"]);
    let index = home.read("codex/session_index.jsonl");
    home.append("codex/session_index.jsonl", index.replace("Bilge pump", "Float switch"));
    mine(&home, "codex/sessions");
    assert_eq!(home.rooms(), ["ferry/float-switch"]);
}

#[test]
fn what_gemini_writes_in_the_users_turn_is_not_the_users() {
    let home = mined(&["gemini/ferry/chats/session-host-text.jsonl", "gemini/ferry/logs.json"]);
    // The last was typed, as `logs.json` shows.
    assert_eq!(
        users(&home),
        ["Count the fenders", "And the buoys", "only the green", "ls buoys", "Please continue."]
    );
    assert_eq!(home.drawer("only the green")["regarding"], "Red ones too?");
    assert_eq!(home.drawer("green.txt")["voice"], "tool_result");
    assert!(home.list(&["--voice", "document"]).is_empty() && !home.export().contains("ropes"));
}

#[test]
fn history_that_gemini_writes_again_is_not_filed_again() {
    assert_eq!(
        mined(&["gemini/ferry/chats/session-replay.jsonl"]).thread_with("Read")[2..],
        [
            "tool_result: oil 4.1 bar",
            "assistant: The oil is low.",
            "user: Read the engine log",
            "assistant: It is unchanged."
        ]
    );
}

#[test]
fn cursor_has_its_times_and_none_of_its_own_text() {
    let home = mined(&["cursor"]);
    assert_eq!(
        home.said(),
        [
            "user: Why does the ramp jam?",
            "assistant: The chain is slack.",
            "assistant: It is tight now."
        ]
    );
    assert_eq!(home.each("said_at"), ["2025-03-17T03:15:00Z"; 3]);
}

#[test]
fn cursors_root_on_windows_wakes_its_project() {
    let home = Home::new();
    let session = Transcript::new("s")
        .in_folder(r"c:\work\ferry")
        .user("Repaint the funnel in yellow this week");
    home.mine(
        "s.jsonl",
        session
            .reply("The funnel is yellow now, and the old paint has been scraped off it.")
            .text(),
    );
    let input =
        json!({ "conversation_id": "c", "workspace_roots": ["/c:/work/ferry"] }).to_string();
    let output =
        home.run_with_input(&["hook", "session-start", "--host", "cursor"], input.as_bytes());
    output.prints(&["Repaint the funnel"]);
    home.settle();
}

#[test]
fn a_transcript_that_is_not_where_the_host_says_is_found_by_its_id() {
    let home = Home::new();
    home.write(
        "projects/-gone-ferry/s.jsonl",
        Transcript::new("s").user("Move to a worktree").text(),
    );
    let told = home.path("projects/-gone-ferry--claude-worktrees-a/s.jsonl");
    let answer = home.hook("stop", "s", json!({ "transcript_path": told }));
    assert_eq!(context(&answer), "");
    assert_eq!(home.said(), ["user: Move to a worktree"]);
    home.settle();
    assert_eq!(home.json(&["status"])["capture"]["faults"], json!([]));
}

#[test]
fn chatgpts_reports_files_and_sources_are_found_without_its_marks() {
    assert_eq!(
        mined(&["chatgpt.json"]).said(),
        [
            "user: Is this paint allowed?",
            "document: [file: antifoul.pdf]",
            "assistant: Yes, says the harbour board.",
            "document: Paint rules: https://example.org/paint",
            "assistant: # Hull paints\n\nCopper lasts longest."
        ]
    );
}

#[test]
fn slacks_grid_export_is_the_same_zipped_or_not() {
    let home = mined(&["slack.zip", "slack"]);
    assert_eq!(
        home.said(),
        [
            "user: The float is short",
            "user: @Bosun coil the lines",
            "assistant: Tide alert\nHigh water is 40 cm over"
        ]
    );
    assert_eq!(home.each("author"), ["Purser", "Skipper", "gauge"]);
    assert_eq!(home.rooms(), ["Purser/direct-messages", "slack/deck"]);
}

#[test]
fn claude_mem_gives_no_observer_and_files_a_worktree_with_its_project() {
    let home = with_sources();
    let database = rusqlite::Connection::open(home.path("claude-mem.db")).unwrap();
    database.execute_batch(&home.read("claude-mem.sql")).unwrap();
    home.json(&["import", "claude-mem", "claude-mem.db", "--no-embed"]);
    assert_eq!(home.said(), ["user: Grease the winch", "summary: Winch greased"]);
    assert_eq!(home.each("wing"), ["ferry"; 2]);

    // Its transcript turns up later.
    home.mine("winch.jsonl", Transcript::new("winch").user("Grease the winch").text());
    assert_eq!(home.said(), ["summary: Winch greased", "user: Grease the winch"]);
}

#[test]
fn a_folder_of_notes_gives_its_chats_and_dates_and_no_copies_or_other_letters() {
    let home = with_sources();
    let output = home.run(&["mine", "notes", "--no-embed"]);
    output.says(1, &["french.txt: it is not UTF-8", "russian.txt: it is not UTF-8", "iconv"]);
    assert_eq!(
        home.thread_with("Which knot"),
        ["user: Which knot for the bow?", "thinking: It must not slip.", "assistant: A bowline."]
    );
    assert_eq!(
        home.thread_with("What is the blue")[1..3],
        ["user: What is the blue flag?", "assistant: About to sail."]
    );
    assert_eq!(
        sorted(users(&home)),
        ["And the yellow?", "What is the blue flag?", "Which knot for the bow?"]
    );
    for (opening, time) in [
        ("A bowline", "2025-03-19T08:00:09Z"),
        ("About to sail", "2025-03-20T09:00:00Z"),
        ("The first frost", "2024-11-05T00:00:00Z"),
        ("---\ncreated", "2023-04-02T14:30:00Z"),
    ] {
        assert_eq!(home.drawer(opening)["said_at"], time);
    }
    assert_eq!(home.drawer("A bowline")["wing"], "notes");
    assert!(!home.export().contains(".bak") && !home.export().contains("ouvert"));
}

#[test]
fn a_turn_that_grows_in_a_text_chat_is_one_drawer() {
    let home = Home::new();
    home.mine("chat.txt", "User: Which ropes?\nAssistant: The blue.\n");
    home.mine("chat.txt", "User: Which ropes?\nAssistant: The blue.\nAnd the white.\n");
    assert_eq!(home.said(), ["user: Which ropes?", "assistant: The blue.\nAnd the white."]);
}
