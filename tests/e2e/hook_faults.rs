//! Hooks never hurt their host, and capture never fails silently.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Home, Transcript, context, string, transcript};

const EVENTS: [&str; 8] = [
    "session-start",
    "prompt",
    "stop",
    "subagent-start",
    "subagent-stop",
    "pre-compact",
    "session-end",
    "file-read",
];

fn turn() -> Transcript {
    Transcript::new("s").user("Keep <private>hunter2</private>the night sailing").reply("Kept.")
}

const SAID: [&str; 2] = ["user: Keep the night sailing", "assistant: Kept."];

fn with_transcript() -> Home {
    let home = Home::new();
    home.write(&transcript("s"), turn().text());
    home
}

fn fire_all(home: &Home) {
    for event in EVENTS {
        let reply = home.hook(
            event,
            "s",
            json!({ "prompt": "which sailings do we keep", "agent_type": "reviewer" }),
        );
        assert!(reply.get("decision").is_none(), "{event}: {reply}");
    }
}

#[test]
fn bad_input_is_recorded_and_the_next_good_call_clears_it() {
    let home = with_transcript();
    for input in [&b""[..], b"{\"session_id\": ", b"[1]", b"null", b"\xff\xfe\x00", b"not json"] {
        for event in EVENTS {
            home.raw_hook(&["hook", event], input);
        }
        assert_eq!(
            home.faults().iter().filter(|fault| fault.ends_with(" input")).count(),
            EVENTS.len()
        );
    }
    home.run(&["status"]).says(0, &["the stop hook failed: its input was not valid JSON"]);
    fire_all(&home);
    assert!(home.faults().is_empty());
    assert!(home.run(&["status"]).stdout.contains("it has worked since"));
    assert_eq!(home.said(), SAID);
}

#[test]
fn input_in_another_shape_still_saves() {
    let odd = |home: &Home| {
        home.payload("s", json!({ "prompt": "cut \u{1}", "cwd": 7, "new": {} }))
            .to_string()
            .replace("\\u0001", "\\ud83d")
    };
    let shapes: [fn(String) -> Vec<u8>; 3] = [
        |text| text.into_bytes(),
        |text| format!("\u{feff}{text}\r\n").into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for shape in shapes {
        let home = with_transcript();
        home.raw_hook(&["hook", "Stop"], &shape(odd(&home)));
        assert_eq!(home.said(), SAID);
        assert!(home.faults().is_empty());
    }
}

#[test]
fn input_that_is_left_open_holds_nothing_up() {
    let home = with_transcript();
    for input in [String::new(), home.payload("s", json!({})).to_string()] {
        let mut command = home.command(&["hook", "stop"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut open = child.stdin.take().unwrap();
        open.write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"{}\n"[..]));
        assert_eq!(home.faults(), if input.is_empty() { &["stop input"][..] } else { &[] });
    }
    assert_eq!(home.said(), SAID);
}

#[test]
fn a_wrong_command_line_exits_0_and_still_saves() {
    for (line, hook) in [
        (&["hook", "stop", "--frobnicate"][..], "stop"),
        (&["--frobnicate", "hook", "pre-compact"], "pre-compact"),
        (&["hook", "stop", "--host", "nonesuch"], "stop"),
        (&["hook", "stop", "--now", "whenever"], "stop"),
        (&["hook", "teatime"], "unknown"),
        (&["hook"], "unknown"),
    ] {
        let home = with_transcript();
        assert_eq!(
            home.raw_hook(line, home.payload("s", json!({})).to_string().as_bytes()),
            json!({})
        );
        assert_eq!(home.said(), SAID, "{line:?}");
        assert_eq!(home.faults(), [format!("{hook} usage")]);
    }
    // Other commands still report misuse.
    assert_eq!(Home::new().run(&["search", "hook", "--frobnicate", "--limit"]).code, 2);
}

#[test]
fn a_missing_transcript_is_a_fault_only_once_there_should_be_one() {
    let home = Home::new();
    for event in ["session-start", "session-end"] {
        home.hook(event, "s", json!({}));
    }
    assert!(home.faults().is_empty());
    home.hook("stop", "s", json!({}));
    assert_eq!(home.faults(), ["stop transcript"]);

    let start = || home.hook("session-start", "next", json!({}));
    let reply = start();
    assert!(string(&reply["systemMessage"]).contains("capture has been failing"));
    assert!(context(&reply).contains("there is no transcript at"));
    assert!(start().get("systemMessage").is_none());

    home.write(&transcript("s"), turn().text());
    home.hook("stop", "s", json!({}));
    home.settle();
    assert_eq!((home.said(), home.faults()), (SAID.map(String::from).to_vec(), vec![]));
}

#[test]
fn an_unreadable_line_or_format_is_reported() {
    for content in [format!("{}{{oops\n", turn()), "plain words\n".to_owned()] {
        let home = Home::new();
        home.write(&transcript("s"), content);
        home.hook("stop", "s", json!({}));
        assert!(home.faults().iter().any(|fault| fault.ends_with(" transcript")));
    }
}

#[test]
fn bad_settings_stop_no_capture() {
    let home = with_transcript();
    home.write("palace/config.toml", "[hooks]\nreminder = 'sometimes'");
    fire_all(&home);
    assert_eq!(home.said(), SAID);
    home.run(&["status"]).says(0, &["hook failed", "config.toml: line 2", "prompt, stop, off"]);
    home.write("palace/config.toml", "");
    home.hook("stop", "s", json!({}));
    assert!(home.faults().is_empty());
}

#[test]
fn a_panic_or_a_hang_is_recorded_and_the_worker_saves_instead() {
    for (failpoint, words) in [("panic", "it panicked at"), ("hang", "it gave up after")] {
        let home = with_transcript().set("LOCI_FAILPOINT", failpoint);
        assert_eq!(home.hook("session-end", "s", json!({})), json!({}));
        home.settle();
        home.run(&["status"]).says(0, &["the session-end hook failed", words]);
        assert_eq!(home.said(), SAID);
    }
}

/// Breaks a palace, fires every hook over two turns, deletes the transcript, and mends the palace.
fn survives<T>(break_it: impl FnOnce(&Home) -> T, mend: impl FnOnce(&Home, T), cause: &str) {
    let home = with_transcript();
    home.note("from before");
    let broken = break_it(&home);
    fire_all(&home);
    home.write(&transcript("s"), turn().user("And the dawn one").text());
    assert_eq!(home.hook("pre-compact", "s", json!({})), json!({}));
    fs::remove_file(home.path(&transcript("s"))).unwrap();

    let status = home.run(&["status"]);
    assert!(
        ["hook failed", cause, "waits in the spool"]
            .iter()
            .all(|words| status.stderr.contains(words)),
        "{status}"
    );
    assert!(
        string(&home.hook("session-start", "next", json!({}))["systemMessage"])
            .contains("has been failing")
    );
    let spooled: Vec<_> = home
        .files("")
        .into_iter()
        .filter(|file| file.parent().unwrap().ends_with("spool"))
        .collect();
    assert_eq!(spooled.len(), 2, "{spooled:?}");
    assert!(spooled.iter().all(|file| !fs::read_to_string(file).unwrap().contains("hunter2")));

    mend(&home, broken);
    home.hook("session-start", "later", json!({}));
    home.settle();
    assert_eq!(home.said(), ["note: from before", SAID[0], SAID[1], "user: And the dawn one"]);
    assert_eq!(home.json(&["status"])["capture"]["spooled"], 0);
    assert!(!home.faults().iter().any(|fault| fault.ends_with(" save")));
}

#[test]
fn a_locked_palace_loses_nothing() {
    let lock = |home: &Home| {
        let db = home.database();
        db.execute_batch("BEGIN IMMEDIATE").unwrap();
        db
    };
    survives(lock, |_, db| drop(db), "stayed locked");
}

#[test]
fn a_damaged_palace_loses_nothing() {
    let damage = |home: &Home| {
        let whole = fs::read(home.path("palace/palace.db")).unwrap();
        home.write("palace/palace.db", "garbage ".repeat(1000));
        whole
    };
    let mend = |home: &Home, whole| {
        home.settle();
        home.write("palace/palace.db", whole);
    };
    survives(damage, mend, "is damaged");
}

/// A file in the folder's place stops even root, whom no permissions do.
#[test]
fn an_unwritable_palace_loses_nothing() {
    let block = |home: &Home| {
        fs::rename(home.path("palace"), home.path("aside")).unwrap();
        home.write("palace", "");
    };
    let mend = |home: &Home, ()| {
        home.settle();
        fs::remove_file(home.path("palace")).unwrap();
        fs::rename(home.path("aside"), home.path("palace")).unwrap();
    };
    survives(block, mend, "cannot use");
}

#[test]
fn index_and_mine_file_the_spool_too() {
    for command in [&["index"][..], &["mine", "home"]] {
        let home = with_transcript();
        home.write("palace/palace.db", "garbage ".repeat(1000));
        home.hook("pre-compact", "s", json!({}));
        home.settle();
        fs::remove_file(home.path("palace/palace.db")).unwrap();
        home.write("palace/spool/damaged-0.json", "{");
        home.run(command).says(0, &["damaged-0.unreadable", "set aside"]);
        assert_eq!(home.said(), SAID);
        assert!(home.faults().is_empty(), "{command:?}");
    }
}

#[test]
fn a_spool_from_the_first_release_is_filed() {
    let home = Home::new();
    home.write("palace/spool/a-00000000.json", include_str!("../data/spool-v1.json"));
    assert_eq!(home.json(&["index"])["unspooled"], 2);
    assert_eq!(home.said(), SAID);
}

#[test]
fn with_nowhere_to_write_the_user_is_told_at_once() {
    let home = with_transcript();
    home.write("palace", "");
    ["home/.local", "home/Local", "home/Library"].iter().for_each(|state| home.write(state, ""));
    assert!(
        string(&home.hook("stop", "s", json!({}))["systemMessage"]).contains("capture is failing")
    );
}

#[test]
fn another_host_that_runs_these_hooks_is_left_alone() {
    let home = with_transcript();
    assert_eq!(home.hook("stop", "s", json!({ "cursor_version": "2.1" })), json!({}));
    assert!(!home.path("palace").exists());
}

#[cfg(unix)]
#[test]
fn a_limit_on_a_files_size_kills_no_hook_no_worker_and_no_command() {
    for largest in [0, 20_000] {
        let home = with_transcript();
        home.note("from before");
        let (cramped, payload) = (home.confined(Some(largest)), home.payload("s", json!({})));
        for event in EVENTS {
            let output = cramped.run_with_input(&["hook", event], &payload.to_string());
            assert!(output.code == 0 && output.json().is_object(), "{event}\n{output}");
        }
        for command in [&["index"][..], &["backup", "a.db"], &["add", "more", "--wing", "w"]] {
            assert_eq!(cramped.run(command).code, 1, "{command:?}");
        }
        home.settle();
        if largest > 0 {
            assert!(home.faults().contains(&"worker save".to_owned()));
            home.json(&["index"]);
            assert_eq!(home.said()[1..], SAID);
        }
    }
}
