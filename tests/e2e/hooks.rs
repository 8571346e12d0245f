//! What each hook saves and says when all is well.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, cited, column, context, string, transcript};

fn first_turn() -> Transcript {
    Transcript::new("s")
        .user("Round every fare up to the next ten cents")
        .call("Edit", json!({ "file_path": "/gone/ferry/src/fare.rs" }))
        .result("edited")
        .reply("Fares now round up.")
}

#[test]
fn each_saving_hook_files_the_transcript_and_nothing_from_its_input() {
    for event in ["stop", "subagent-stop", "pre-compact", "session-end"] {
        let home = Home::new();
        home.write(&transcript("s"), first_turn().text());
        let reply =
            home.hook(event, "s", json!({ "last_assistant_message": "not in the transcript" }));
        assert_eq!(reply, json!({}));
        std::fs::remove_file(home.path(&transcript("s"))).unwrap();
        assert_eq!(home.said().len(), 4, "{event}");
        assert_eq!(home.search(&["fares now round"])[0], "Fares now round up.");
        assert_eq!(home.json(&["status"])["capture"]["last_saved_at"], crate::support::NOW);
    }
}

#[test]
fn the_worker_files_a_reply_that_was_flushed_late_and_embeds_it() {
    let home = Home::with_model();
    let whole = first_turn().text();
    let (early, late) = whole.split_at(whole.len() - 40);
    home.write(&transcript("s"), early);
    home.hook("stop", "s", json!({}));
    home.append(&transcript("s"), late);
    home.settle();
    assert_eq!(home.list(&["--voice", "assistant"]), ["Fares now round up."]);
    assert_eq!(home.json(&["status"])["pending_vectors"], 0);
    assert_eq!(home.json(&["index"])["keywords"], 0);
    assert!(home.faults().is_empty());
}

#[test]
fn subagents_are_filed_in_both_layouts() {
    let home = Home::new();
    let subagent = |id: &str| {
        let fields = json!({ "agentId": id, "isSidechain": true });
        Transcript::new("s")
            .henceforth(fields)
            .user("Look around")
            .reply(&format!("report of {id}"))
            .text()
    };
    let beside = transcript("agent-old");
    home.write(&transcript("s"), first_turn().text());
    home.write(&beside, subagent("old"));
    home.write("home/.claude/projects/-gone-ferry/s/subagents/agent-new.jsonl", subagent("new"));
    home.hook("subagent-stop", "s", json!({ "agent_transcript_path": home.path(&beside) }));
    assert_eq!(home.said().iter().filter(|said| said.contains("report of")).count(), 2);
}

#[test]
fn a_start_gives_the_wake_up_and_catches_up_on_what_no_hook_saw() {
    let home = Home::new();
    assert_eq!(home.hook("session-start", "first", json!({ "source": "startup" })), json!({}));
    home.settle();
    home.write(&transcript("s"), first_turn().text());
    home.write(
        "home/.claude/projects/-other/o.jsonl",
        Transcript::new("o").in_folder("/gone/other").user("elsewhere").text(),
    );
    home.write("home/.claude/projects/-other/chat.jsonl", crate::support::chat(["not the host's"]));
    home.hook("session-start", "second", json!({ "source": "startup" }));
    home.settle();
    assert_eq!(home.list(&["--voice", "user"]).len(), 2);

    let reply =
        home.hook("session-start", "third", json!({ "source": "clear", "cwd": "/gone/ferry/src" }));
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "SessionStart");
    assert!(
        context(&reply).contains("“Round every fare up")
            && context(&reply).contains("Edited: src/fare.rs"),
        "{reply}"
    );
    assert!(reply.get("systemMessage").is_none() && home.faults().is_empty());
}

#[test]
fn the_wake_up_knows_of_a_turn_that_was_killed_before_its_hook() {
    let home = Home::new();
    home.mine(&transcript("s"), first_turn().text());
    home.write(&transcript("s"), first_turn().user("Now make children ride free").text());
    assert!(context(&home.hook("session-start", "next", json!({}))).contains("children ride free"));
}

#[test]
fn catching_up_can_be_kept_to_the_project_or_turned_off() {
    for (reach, flags, filed) in
        [("project", &[][..], 1), ("all", &["--plugin"], 1), ("off", &[], 0)]
    {
        let home = Home::new();
        home.write("palace/config.toml", format!("[hooks]\ncatch_up = '{reach}'"));
        home.write(&transcript("s"), first_turn().text());
        home.write(
            "home/.claude/projects/-other/o.jsonl",
            Transcript::new("o").user("elsewhere").text(),
        );
        home.raw_hook(
            &[&["hook", "session-start"], flags].concat(),
            home.payload("new", json!({})).to_string().as_bytes(),
        );
        home.settle();
        assert_eq!(home.list(&["--voice", "user"]).len(), filed, "{reach}");
    }
}

#[test]
fn after_a_compaction_the_conversations_own_requests_and_todos_come_first() {
    let home = Home::new();
    let plan = json!({ "todos": [{ "content": "Update the fare table", "status": "pending" }] });
    let long =
        first_turn().user("Now make children ride free").call("TodoWrite", plan).result("ok");
    home.write(&transcript("s"), long.text());
    home.hook("pre-compact", "s", json!({ "trigger": "auto", "custom_instructions": null }));
    home.json(&["todo", "add", "Ask about bicycles", "--wing", "ferry"]);
    let reply = home.hook("session-start", "s", json!({ "source": "compact" }));
    let at = |words| context(&reply).find(words).unwrap_or_else(|| panic!("{words}: {reply}"));
    assert!(at("before it was compacted") < at("children ride free"));
    assert!(at("Update the fare table") < at("Ask about bicycles"));
}

#[test]
fn a_wake_up_stays_under_the_hosts_cap_whatever_the_settings() {
    let home = Home::new();
    home.write("palace/identity.md", "🚢".repeat(20_000));
    home.write("palace/config.toml", "[hooks]\nwake_up_budget = 50000");
    assert!(context(&home.hook("session-start", "s", json!({}))).contains("🚢"));
}

fn reminded(home: &Home, prompts: usize) -> Vec<usize> {
    (1..=prompts).filter(|_| home.prompt("s", "go on").contains("Loci reminder")).collect()
}

#[test]
fn the_reminder_rides_on_the_prompt_after_every_fifteen() {
    let home = Home::new();
    for machine in [
        json!({ "prompt": "wake", "source": "loop_wakeup" }),
        json!({ "prompt": "<task-notification>x</task-notification>" }),
    ] {
        assert_eq!(home.hook("prompt", "s", machine), json!({}));
    }
    assert_eq!(reminded(&home, 32), [16, 31]);
}

#[test]
fn the_reminder_can_be_more_frequent_or_off() {
    for (settings, wanted) in [
        ("remind_every = 2", &[3, 5][..]),
        ("remind_every = 2\nreminder = 'Off'", &[]),
        ("remind_every = 0", &[]),
    ] {
        let home = Home::new();
        home.write("palace/config.toml", format!("[hooks]\n{settings}"));
        assert_eq!(reminded(&home, 5), wanted, "{settings}");
    }
}

#[test]
fn a_reminder_at_stop_blocks_once_and_never_a_continued_turn() {
    let home = Home::new();
    home.write("palace/config.toml", "[hooks]\nremind_every = 2\nreminder = 'stop'");
    let stop = |active: bool| home.hook("stop", "s", json!({ "stop_hook_active": active }));
    home.write(&transcript("s"), first_turn().text());
    assert_eq!(stop(false), json!({}));
    home.write(&transcript("s"), first_turn().user("And bicycles?").reply("Free.").text());
    assert_eq!(stop(true), json!({}));
    let block = stop(false);
    assert!(block["decision"] == "block" && string(&block["reason"]).contains("diary_write"));
    // Even if the host forgot to say that the turn was continued.
    assert_eq!(stop(false), json!({}));
    assert_eq!(home.prompt("s", "next"), "");
}

#[test]
fn a_subagent_is_given_its_own_diary() {
    let home = Home::new();
    home.json(&["diary", "write", "reviewer", "The fare tests are flaky"]);
    home.json(&["diary", "write", "planner", "Another's entry"]);
    let start = |kind: &str| {
        home.hook("subagent-start", "s", json!({ "agent_id": "a1", "agent_type": kind }))
    };
    let reply = start("Reviewer");
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "SubagentStart");
    assert!(
        context(&reply).contains("fare tests are flaky") && !context(&reply).contains("Another's")
    );
    assert_eq!(start("Explore"), json!({}));
}

#[test]
fn reading_a_file_tells_once_what_was_last_done_to_it() {
    let home = Home::new();
    let file = json!({ "file_path": "/gone/ferry/src/fare.rs" });
    home.mine(
        &transcript("s"),
        first_turn().user("Delete it all").call("Write", file.clone()).failure("denied").text(),
    );
    let read = |session, input: &Value| {
        home.hook("file-read", session, json!({ "tool_name": "Read", "tool_input": input }))
    };
    let reply = read("later", &file);
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "PostToolUse");
    let line = context(&reply);
    assert!(
        line.contains("src/fare.rs on 2025-03-01 with Edit")
            && line.contains("“Round every fare")
            && !line.contains('\n'),
        "{line}"
    );
    assert_eq!(column(&home.json(&["show", cited(line)])["drawers"], "tool"), ["Edit"]);
    for (session, input) in
        [("later", &file), ("s", &file), ("later", &json!({ "file_path": "/gone/ferry/new.rs" }))]
    {
        assert_eq!(read(session, input), json!({}));
    }
}

#[test]
fn two_hundred_hooks_leave_no_process_behind() {
    let home = Home::with_model();
    let mut conversation = Transcript::new("s");
    for turn in 0..100 {
        home.hook("prompt", "s", json!({ "prompt": "ok" }));
        conversation =
            conversation.user(format!("question {turn}")).reply(&format!("answer {turn}"));
        home.write(&transcript("s"), conversation.text());
        home.hook("stop", "s", json!({}));
    }
    home.settle();
    let status = home.json(&["status"]);
    assert_eq!((&status["drawers"], &status["pending_vectors"]), (&json!(200), &json!(0)));

    #[cfg(target_os = "linux")]
    {
        let palace = home.path("palace").to_str().unwrap().to_owned();
        let is_left = || {
            let mut lines = std::fs::read_dir("/proc")
                .unwrap()
                .flatten()
                .flat_map(|process| std::fs::read_to_string(process.path().join("cmdline")));
            lines.any(|line| line.contains(&palace))
        };
        // It gives up its lock a moment before it ends.
        let mut patience = 0..600;
        while is_left() {
            assert!(patience.next().is_some(), "a worker is still running");
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    }
}
