//! Facts that nobody entered.

use serde_json::json;

use crate::support::{Home, Hub, Transcript, context, string};

fn asked(session: &str) -> Transcript {
    Transcript::new(session).user("Get the fare tables ready for the winter.")
}

fn mined(said: &Transcript) -> Home {
    let home = Home::new();
    home.mine_session("one", said);
    home
}

#[test]
fn what_succeeded_becomes_facts_with_evidence() {
    let home = mined(
        &asked("one")
            .run("pnpm add zod@^3.1 && pnpm add -D vitest", "+ zod 3.1.4\n+ vitest 2.0.1")
            .edit("src/fares.ts", "a", "b")
            .edit("src/tides.ts", "a", "b")
            .run("pnpm build", "built in 2s")
            .run("pnpm test 2>&1 | tail -3", "12 passed")
            .run("git commit -m 'Add fares'", "[main 1a2b3c4] Add fares"),
    );
    assert_eq!(
        home.facts(&["ferry"]),
        [
            "builds_with pnpm build",
            "depends_on vitest 2.0.1",
            "depends_on zod 3.1.4",
            "package_manager pnpm",
            "tests_with pnpm test",
            "written_in TypeScript"
        ]
    );
    let fact = &home.json(&["kg", "query", "zod"])["facts"][0];
    assert!(fact["derived"] == true && string(&fact["valid_from"]).starts_with("2025-03-01"));
    home.run(&["show", string(&fact["evidence"][0])]).prints(&["pnpm add zod"]);
    assert_eq!(home.facts(&["src/fares.ts"]), ["changed src/fares.ts"]);
    assert_eq!(home.facts(&["1a2b3c4"]), ["committed 1a2b3c4"]);
    home.run(&["wake-up", "--wing", "ferry"]).prints(&["Test: “pnpm test”"]);
    home.assert_healthy();
}

#[test]
fn what_failed_or_was_only_spoken_of_gives_nothing() {
    let manifest = "[dependencies]\nserde = \"1\"\n";
    let home = mined(
        &asked("one")
            .reply("You could run `cargo add rand`, and then `cargo test`.")
            .run_in_vain("cargo add serdee", "error: the crate `serdee` could not be found")
            .run_in_vain(
                "npm install left-pad",
                "The user doesn't want to proceed with this tool use.",
            )
            .run("cargo test 2>&1 | tail -3", "test result: FAILED. 1 passed; 2 failed")
            .run("cargo add nothing || true", "error: the crate `nothing` could not be found")
            .run("echo 'cargo add log'", "cargo add log")
            .run("cat <<EOF\nnpm install chalk\nEOF", "npm install chalk")
            .run("cat Cargo.toml", manifest)
            .run(
                "source /tmp/v/bin/activate && pip install pandas",
                "Successfully installed pandas-2.0",
            )
            .run(
                "git clone https://example.com/y.git && cd y && npm install leftpad",
                "added 1 package",
            )
            .run("cargo add nosuch 2>/dev/null; cargo fetch", "    Finished")
            .run("cargo test --manifest-path ../other/Cargo.toml", "test result: ok")
            .run("npm install -g typescript", "added 1 package")
            .run("cd /srv/tram && cargo add tokio && cargo build", "Finished")
            .edit("examples/demo/Cargo.toml", "", "anyhow = \"1\"")
            .call("Write", json!({ "file_path": "/srv/tram/Cargo.toml", "content": manifest }))
            .result("Done.")
            .call("Write", json!({ "file_path": "/gone/ferry/Cargo.toml", "content": manifest }))
            .failure("Permission denied"),
    );
    home.run(&["kg", "export"]).prints(&["changed"]);
    let all = home.run(&["kg", "export"]).stdout;
    assert!(
        !all.contains("depends_on") && !all.contains("_with") && !all.contains("package_manager"),
        "{all}"
    );
}

#[test]
fn a_later_command_or_removal_ends_the_window_in_whatever_order_they_are_filed() {
    let home = Home::new();
    home.mine_session(
        "two",
        &asked("two")
            .run("cargo remove log", "")
            .run("cargo nextest run", "")
            .run("cargo test fares", "")
            .days_later(10),
    );
    home.mine_session("one", &asked("one").run("cargo add log", "").run("cargo test", ""));
    assert_eq!(
        home.facts(&["ferry", "--as-of", "2025-03-05"]),
        ["depends_on log", "package_manager cargo", "tests_with cargo test"]
    );
    assert_eq!(
        home.facts(&["ferry", "--as-of", "2025-03-20"]),
        ["package_manager cargo", "tests_with cargo nextest run"]
    );
}

#[test]
fn a_package_keeps_its_spelling_and_no_stale_version() {
    let said = asked("one")
        .edit("a.ts", "a", "b")
        .edit("b.ts", "a", "b")
        .run("npm i typescript@5.0.0", "");
    let home = mined(
        &said
            .run("npm i typescript@latest", "")
            .run("uv add typing_extensions", "")
            .run("uv remove typing-extensions", ""),
    );
    assert_eq!(
        home.facts(&["ferry"]),
        [
            "depends_on typescript",
            "package_manager npm",
            "package_manager uv",
            "written_in TypeScript"
        ]
    );
}

#[test]
fn a_person_has_the_last_word_on_a_derived_fact() {
    let home = mined(&asked("one").run("cargo add log rand", "").run("cargo test", ""));
    home.json(&["kg", "retract", "ferry", "depends_on", "log"]);
    home.json(&["kg", "add", "ferry", "tests_with", "just test", "--from", "2025-01-01"]);
    home.mine_session("two", &asked("two").run("cargo test --all", "").days_later(3));
    home.json(&["index", "--rebuild"]);
    assert_eq!(
        home.facts(&["ferry", "--as-of", "2025-04-01"]),
        ["depends_on rand", "package_manager cargo", "tests_with just test"]
    );
}

#[test]
fn an_ended_fact_returns_only_with_later_evidence() {
    let home = mined(&asked("one").run("cargo add log", ""));
    home.json(&["kg", "end", "ferry", "depends_on", "log", "--at", "2025-04-01"]);
    home.json(&["wing", "rename", "ferry", "boat"]);
    let depends =
        |day| home.facts(&["boat", "--as-of", day]).contains(&"depends_on log".to_owned());
    assert!(depends("2025-03-15") && !depends("2025-06-01"));
    home.mine_session("two", &asked("two").run("cargo add log", "").days_later(60));
    assert!(!depends("2025-04-15") && depends("2025-06-01"));
}

#[test]
fn a_command_of_codexs_counts_only_with_its_status() {
    let item = |payload| json!({ "timestamp": "2025-03-01T10:00:00Z", "type": "response_item", "payload": payload });
    let mut records = vec![
        json!({ "timestamp": "2025-03-01T10:00:00Z", "type": "session_meta", "payload": { "id": "one", "cwd": "/gone/ferry" } }),
    ];
    for (name, output) in [
        ("log", "Exit code: 0\nOutput:\n"),
        ("rand", "approval policy is Never; reject command"),
        ("libc", "aborted"),
    ] {
        let arguments = json!({ "command": format!("cargo add {name}") }).to_string();
        records.push(item(json!({ "type": "function_call", "name": "shell_command", "call_id": name, "arguments": arguments })));
        records.push(item(
            json!({ "type": "function_call_output", "call_id": name, "output": output }),
        ));
    }
    let home = Home::new();
    home.mine("rollout.jsonl", crate::support::lines(&records));
    assert_eq!(home.facts(&["ferry"]), ["depends_on log", "package_manager cargo"]);
}

#[test]
fn another_machine_derives_the_same_from_calls_that_name_only_their_folder() {
    let record = |kind, payload| json!({ "timestamp": "2025-03-01T10:00:00Z", "type": kind, "payload": payload });
    let mut records = vec![record("session_meta", json!({ "id": "one", "cwd": "/gone/ferry" }))];
    // From a worktree, and then from the main checkout.
    for (command, folder) in
        [("cargo test", "/gone/ferry/.claude/worktrees/7"), ("go build ./...", "/gone/ferry/api")]
    {
        let arguments = json!({ "command": command, "workdir": folder }).to_string();
        records.extend([
            json!({ "type": "function_call", "name": "shell_command", "call_id": command, "arguments": arguments }),
            json!({ "type": "function_call_output", "call_id": command, "output": "Exit code: 0\nOutput:\n" }),
        ].map(|item| record("response_item", item)));
    }
    let hub = Hub::folder();
    let [desk, laptop] = hub.members(&["--all-wings"]);
    desk.mine("rollout.jsonl", crate::support::lines(&records));
    for home in [desk, laptop] {
        home.sync();
        assert_eq!(
            home.facts(&["ferry"]),
            ["builds_with cd api && go build ./...", "tests_with cargo test"]
        );
    }
}

#[test]
fn a_fact_goes_with_its_evidence_and_leaves_no_trace() {
    let home = mined(&asked("one").run("cargo add walrusite", "Adding it").run("cargo test", ""));
    let fact = &home.json(&["kg", "query", "walrusite"])["facts"][0];
    home.json(&["forget", string(&fact["evidence"][0]), "--yes"]);
    assert_eq!(home.facts(&["ferry"]), ["tests_with cargo test"]);
    assert_eq!(home.traces("walrusite"), [""; 0]);
    home.assert_healthy();
}

#[test]
fn facts_are_derived_again_when_the_rules_change() {
    let home = mined(&asked("one").run("cargo test", ""));
    home.database()
        .execute_batch("UPDATE findings SET object = 'stale'; UPDATE derived SET version = 0")
        .unwrap();
    assert_eq!(home.facts(&["ferry"]), ["tests_with cargo test"]);
}

#[test]
fn hooks_derive_and_an_error_that_comes_again_is_given_its_fix_once() {
    let error = "Exit code 101\nsrc/tides.rs:14:9: cannot find value `DATUM` in this scope";
    let said = asked("one")
        .run_in_vain("cargo build", error)
        .edit("src/tides.rs", "use std::fmt;", "use std::fmt;\nuse crate::chart::DATUM;")
        .run("cargo build", "Finished");
    let home = Home::new();
    home.write(&crate::support::transcript("one"), said.text());
    home.hook("stop", "one", json!({}));
    home.settle();

    let after = |session, error: &str| {
        let fields = json!({ "hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": { "command": "cargo check" }, "error": error });
        home.hook("after-tool", session, fields)
    };
    let again = error.replace("tides.rs:14:9", "berths.rs:3:1");
    assert_eq!(
        context(&after("two", "src/a.rs:1:1: cannot find value `DRAUGHT` in this scope")),
        ""
    );
    let reply = after("two", &again.replace("src/", "Output: src/"));
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "PostToolUseFailure");
    assert!(
        context(&reply).contains("editing src/tides.rs")
            && context(&reply).contains("use crate::chart::DATUM"),
        "{reply}"
    );
    assert_eq!((context(&after("two", &again)), context(&after("one", &again))), ("", ""));

    home.json(&[
        "kg",
        "retract",
        error.lines().last().unwrap(),
        "fixed_by",
        "editing src/tides.rs",
    ]);
    assert_eq!(context(&after("three", &again)), "");
}

#[test]
fn passing_by_chance_or_on_other_code_is_no_fix() {
    let error = "error: connection refused by the tide service";
    let home = mined(
        &asked("one")
            .run_in_vain("cargo test", error)
            .run("docker ps", "tides")
            .edit("PLAN.md", "a", "b")
            .run("cargo test", "ok")
            .run_in_vain("cargo test", error)
            .edit("src/tides.rs", "a", "b")
            .run("git stash", "Saved")
            .run("cargo test", "ok"),
    );
    assert!(!home.run(&["kg", "export"]).stdout.contains("fixed_by"));
}
