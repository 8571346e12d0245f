//! A project's files, Claude Code's memory, and following them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::support::{Home, Transcript, sorted, string, transcript};

const BERTHS: &str = "# Berths\n\nThe night boat lies north.\n\n";
const FARES: &str = "## Fares\n\nBicycles pay two coins.\n";

fn project() -> Home {
    let home = Home::new();
    home.write("ferry/.git/HEAD", "ref: refs/heads/main\n");
    home.write("ferry/docs/guide.md", [BERTHS, FARES].concat());
    home
}

fn mine(home: &Home, args: &[&str]) -> Value {
    home.json(&[&["mine", "--no-embed"], args].concat())
}

#[test]
fn a_project_is_filed_by_folder_without_what_is_ignored_hidden_or_binary() {
    let home = project();
    for (path, content) in [
        (".gitignore", "out/\n*.log\n"),
        ("README", "A ferry."),
        ("src/tides/table.rs", "fn high() {}\n"),
        ("out/made.rs", "fn made() {}\n"),
        ("run.log", "started"),
        (".env", "KEY=1"),
        ("Cargo.lock", "version = 4"),
        ("logo.dat", "\0\x01\x02"),
    ] {
        home.write(&format!("ferry/{path}"), content);
    }
    assert_eq!(mine(&home, &["ferry", "--mode", "convos"])["added"], 0);
    mine(&home, &["ferry"]);
    assert_eq!(home.each("text"), ["A ferry.", BERTHS, FARES, "fn high() {}\n"]);
    assert_eq!(home.rooms(), ["ferry/docs", "ferry/general", "ferry/tides"]);
    assert_eq!(
        home.list(&["--file", "table.rs", "--voice", "document", "--memory", "semantic"]),
        ["fn high() {}\n"]
    );

    assert_eq!(mine(&home, &["ferry/docs"])["added"], 0);
    assert_eq!(mine(&home, &["ferry", "--include-ignored", "out"])["added"], 1);
    assert_eq!(mine(&home, &["ferry", "--no-gitignore"])["added"], 1);
}

#[test]
fn a_changed_section_leaves_search_stays_as_history_and_can_return() {
    let home = project();
    mine(&home, &["ferry"]);
    let free = FARES.replace("two coins", "nothing");
    let changed = home.mine("ferry/docs/guide.md", [BERTHS, &free].concat());
    assert_eq!(
        ["added", "unchanged", "retired"].map(|count| changed[count].as_u64()),
        [Some(1); 3]
    );
    assert_eq!(home.search(&["bicycles"]), [free]);
    assert_eq!(home.search(&["bicycles", "--include-expired"]).len(), 2);

    assert_eq!(home.mine("ferry/docs/guide.md", [BERTHS, FARES].concat())["added"], 0);
    assert_eq!(home.search(&["bicycles"]), [FARES]);
    home.mine("ferry/docs/guide.md", "");
    assert_eq!((home.search(&["bicycles night"]).len(), home.drawers().len()), (0, 3));
}

#[test]
fn two_projects_keep_their_own_files_of_one_name() {
    let home = project();
    home.write("tram/.git/HEAD", "ref: refs/heads/main\n");
    home.write("tram/docs/guide.md", BERTHS);
    mine(&home, &["ferry", "tram"]);
    assert_eq!(home.each("wing"), ["ferry", "ferry", "tram"]);
    assert_eq!(home.search(&["bicycles"]).len(), 1);
}

#[test]
fn a_private_span_is_dropped_across_headings() {
    let home = Home::new();
    home.mine("notes.md", "# One\n\nOpen <private>secret\n\n# Two\n\nsecret</private> again\n");
    assert_eq!(home.each("text").concat(), "# One\n\nOpen  again\n");
}

#[test]
fn claude_codes_memory_is_filed_by_its_kind() {
    let home = project();
    home.write(
        &transcript("s"),
        Transcript::new("s").in_folder(home.path("ferry")).user("Hello").text(),
    );
    home.write("ferry/.gitignore", "docs\n.claude/agent-memory-local\n");
    for (path, content) in [
        ("home/.claude/CLAUDE.md", "mine"),
        ("home/.claude/settings.json", "{}"),
        ("home/.claude/skills/tides/SKILL.md", "skill"),
        ("home/.claude/agent-memory/pilot/MEMORY.md", "user scope"),
        ("home/.claude/projects/-gone-ferry/memory/a.md", "---\ntype: feedback\n---\nfeedback"),
        (
            "home/.claude/projects/-gone-ferry/memory/b.md",
            "---\nmetadata:\n  type: project\n  modified: 2025-02-03T04:05:06Z\n---\nproject",
        ),
        ("ferry/CLAUDE.md", "ours"),
        ("ferry/.claude/agent-memory/pilot/MEMORY.md", "project scope"),
        ("ferry/.claude/agent-memory-local/pilot/MEMORY.md", "local scope"),
    ] {
        home.write(path, content);
    }
    mine(&home, &["home/.claude", "ferry"]);
    let describe = |drawer: &Value| {
        let [text, wing, voice, memory] =
            ["text", "wing", "voice", "memory"].map(|field| string(&drawer[field]));
        format!("{}: {wing} {voice} {memory}", text.lines().last().unwrap())
    };
    assert_eq!(
        sorted(home.drawers().iter().map(describe).collect()),
        [
            "Hello: ferry user episodic",
            "feedback: ferry document procedural",
            "local scope: ferry diary episodic",
            "mine: personal document semantic",
            "ours: ferry document semantic",
            "project scope: ferry diary episodic",
            "project: ferry document semantic",
            "skill: personal document procedural",
            "user scope: personal diary episodic",
        ]
    );
    assert_eq!(home.list(&["--hall", "facts", "--before", "2025-02-04"]).len(), 1);
    assert_eq!(home.json(&["diary", "read", "pilot"])["drawers"].as_array().unwrap().len(), 3);
}

#[test]
fn a_watched_folder_is_followed_into_new_folders() {
    let home = project();
    let mut watcher = home
        .command(&["mine", "ferry", "--watch", "--no-embed", "--json"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut rounds = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut round = || serde_json::from_str::<Value>(&rounds.next().unwrap().unwrap()).unwrap();
    let first = round();
    home.write("ferry/docs/guide.md", BERTHS);
    let second = round();
    home.write("ferry/crew/rota.md", "Deckhands swap on Sundays.");
    let third = round();
    home.write("ferry/crew/rota.pdf", b"%PDF-\0\0\0");
    while round()["skipped"]["unreadable"] != 1 {}
    watcher.kill().and_then(|()| watcher.wait()).unwrap();

    assert_eq!([&first["added"], &second["retired"], &third["added"]], [2, 1, 1]);
    assert_eq!(home.search(&["deckhands bicycles"]), ["Deckhands swap on Sundays."]);
}

#[cfg(unix)]
#[test]
fn a_watcher_reads_documents_after_its_program_was_replaced() {
    let home = project();
    let install = || {
        let line = r#"cp "$0" new && mv new loci"#;
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", line]).arg(env!("CARGO_BIN_EXE_loci")).current_dir(home.path(""));
        assert!(shell.status().unwrap().success());
    };
    install();
    let mut watcher =
        home.command_of(&home.path("loci"), &["mine", "ferry", "--watch", "--no-embed", "--json"]);
    let mut watcher = watcher.stdout(Stdio::piped()).spawn().unwrap();
    let mut rounds = BufReader::new(watcher.stdout.take().unwrap()).lines();
    rounds.next();
    install();
    home.write("ferry/tides.ipynb", r#"{"cells": [{"source": "plot(tides)"}]}"#);
    rounds.next();
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert_eq!(home.search(&["plot"]), ["plot(tides)"]);
}

#[test]
fn a_projects_files_are_documents_though_they_look_like_chats() {
    let home = project();
    let files = [
        ("CLAUDE.md", "User: a\nAssistant: b\nUser: c\nAssistant: d\n"),
        ("notes.txt", "> Note\n\nUse tabs\n\n> Never push\n\nok\n"),
        ("roles.md", "## User\n\nBuys tickets.\n\n## Bot\n\nSells them.\n"),
        ("run.log", "[2025-03-14 09:30:01] INFO: up\n[2025-03-14 09:30:02] ERROR: down\n"),
        ("cases.json", "{\n\"cases\": [\n{\"role\": \"user\", \"content\": \"a\"}\n]}\n"),
        ("staff.json", r#"[{"role": "admin", "content": "all"}]"#),
        ("captions.json", r#"[{"ts": 1, "text": "a boat"}]"#),
        ("conversations.json", r#"{"greeting": "hi"}"#),
        ("docs/agent-memory/design/a.md", "A plan."),
    ];
    files.iter().for_each(|(path, content)| home.write(&format!("ferry/{path}"), content));
    let mined = mine(&home, &["ferry"]);
    assert!(
        mined["files"] == files.len() + 1 && mined["warnings"] == Value::Array(Vec::new()),
        "{mined}"
    );
    assert_eq!(home.list(&["--voice", "document", "--wing", "ferry"]).len(), home.drawers().len());
}

#[test]
fn keys_ignored_data_and_broken_links_are_passed_over() {
    let home = project();
    home.write("ferry/.gitignore", "data/\n*.jsonl\n");
    home.write("ferry/deploy_key", "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n");
    home.write("ferry/prod.env.local", "TOKEN=1");
    for path in ["ferry/data/a.jsonl", "ferry/b.jsonl"] {
        home.write(path, crate::support::chat(["training text"]));
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("gone", home.path("ferry/python")).unwrap();
    mine(&home, &["ferry"]);
    assert_eq!(home.each("text"), [BERTHS, FARES]);
}

#[test]
fn of_two_checkouts_the_one_that_was_filed_last_is_current() {
    let home = Home::new();
    for (folder, text) in [("a", "Fares rise."), ("b", "Fares fall.")] {
        home.write(&format!("{folder}/.loci.toml"), "id = 'ferry'");
        home.write(&format!("{folder}/README.md"), text);
    }
    for (folder, text) in [("a", "Fares rise."), ("b", "Fares fall."), ("a", "Fares rise.")] {
        mine(&home, &[folder]);
        assert_eq!(home.search(&["fares"]), [text]);
    }
}

#[test]
fn a_private_tag_that_is_left_open_is_told_by_its_line() {
    let home = Home::new();
    home.write("notes.md", "<private>a\n</private>\n\nUse `<private>`.\nMore.\n");
    home.run(&["mine", "notes.md", "--no-embed"]).says(0, &["left open on line 4"]);
}
