//! `doctor`'s proof of capture: it fails when something is lost or not understood, and only then.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::{Home, Transcript, lines, string};

fn capture(home: &Home) -> Value {
    let report = home.run(&["doctor", "--json"]).json();
    report["checks"].as_array().unwrap().iter().find(|it| it["name"] == "capture").unwrap().clone()
}

#[test]
fn prose_in_a_record_of_an_unknown_kind_is_kept_and_reported() {
    let prose = "the gangway needs a new hinge";
    let claude = |record| Transcript::new("s").user("Hello").record(record).text();
    let after = |first: Value, record: Value| lines(&[first, record]);
    let codex = |kind, payload| {
        let at = "2025-03-01T10:00:00Z";
        after(
            json!({ "timestamp": at, "type": "session_meta", "payload": { "id": "s" } }),
            json!({ "timestamp": at, "type": kind, "payload": payload }),
        )
    };
    let gemini = |record| after(json!({ "sessionId": "s", "projectHash": "0" }), record);
    for transcript in [
        claude(json!({ "type": "murmur", "spoken": { "words": prose } })),
        claude(json!({ "type": "system", "subtype": "murmur", "content": prose })),
        claude(json!({ "type": "attachment", "attachment": { "type": "murmur", "words": prose } })),
        claude(
            json!({ "type": "assistant", "message": { "content": [{ "type": "murmur", "words": prose }] } }),
        ),
        codex("murmur", json!({ "words": prose })),
        codex("event_msg", json!({ "type": "murmur", "words": prose })),
        codex(
            "event_msg",
            json!({ "type": "item_completed", "item": { "type": "murmur", "words": prose } }),
        ),
        gemini(json!({ "id": "m", "type": "murmur", "content": prose })),
        gemini(json!({ "murmur": prose })),
        after(
            json!({ "role": "user", "message": { "content": "Hello" } }),
            json!({ "type": "murmur", "words": prose }),
        ),
    ] {
        let home = Home::new();
        let report = home.mine("s.jsonl", &transcript);
        assert!(string(&report["warnings"][0]).contains("murmur"), "{transcript}");
        assert_eq!(home.drawer(prose)["voice"], "document");
        let check = capture(&home);
        assert!(
            check["verdict"] == "failed" && string(&check["message"]).contains("murmur"),
            "{check}"
        );
    }
}

#[test]
fn known_bookkeeping_and_records_without_prose_are_skipped() {
    let home = Home::new();
    let request =
        json!({ "role": "user", "content": "Memory from Loci: the gangway needs a new hinge" });
    let transcript = Transcript::new("s")
        .user("Hello")
        .record(json!({ "type": "api-request-blob", "message": request }))
        .record(json!({ "type": "last-prompt", "lastPrompt": "Hello to you all" }))
        .record(json!({ "type": "meter", "used": 7, "folder": "/gone/my old ferry" }));
    assert_eq!(home.mine("s.jsonl", transcript.text())["skipped"], json!({ "bookkeeping": 3 }));
    assert_eq!(home.said(), ["user: Hello"]);
    assert_eq!(capture(&home)["verdict"], "ok");
}

#[test]
fn an_edit_that_keeps_a_files_length_and_time_is_noticed() {
    let home = Home::new();
    let filler = "Another line about the timetable.\n\n".repeat(3000);
    let text = |berth| format!("{filler}The boat lies {berth}.\n\n{filler}");
    home.mine("notes.txt", text("north"));
    let modified = home.path("notes.txt").metadata().unwrap().modified().unwrap();
    home.write("notes.txt", text("south"));
    File::options()
        .write(true)
        .open(home.path("notes.txt"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    let report = home.json(&["mine", "notes.txt", "--no-embed"]);
    assert!(report["added"] == 1 && report["retired"] == 1, "{report}");

    let transcript = |berth| Transcript::new("s").user(&*filler).user(berth).user(&*filler).text();
    home.mine("s.jsonl", transcript("north"));
    assert_eq!(home.mine("s.jsonl", transcript("south"))["revised"], 1);
}

#[test]
fn a_loss_is_told_from_what_a_live_conversation_has_just_written() {
    let home = Home::new();
    let transcript =
        (0..40).fold(Transcript::new("s"), |all, turn| all.user(format!("Turn {turn}")));
    let names: Vec<String> = (0..12).map(|number| format!("live/{number}.jsonl")).collect();
    for (number, name) in names.iter().enumerate() {
        home.mine(name, transcript.resumed(&format!("s{number}")).text());
    }
    let is_over = AtomicBool::new(false);
    let checks: Vec<Value> = std::thread::scope(|scope| {
        scope.spawn(|| {
            for turn in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                let session = Transcript::new(&format!("more{turn}")).user(format!("More {turn}"));
                home.append(&names[11], session.text());
                home.json(&["mine", &names[11], "--no-embed"]);
            }
        });
        let checks = (0..12).map(|_| home.run(&["doctor", "--json"])).collect::<Vec<_>>();
        is_over.store(true, Ordering::Relaxed);
        checks.iter().map(|output| output.json()).collect()
    });
    assert!(checks.iter().all(|report| report["ok"] == true), "{checks:#?}");

    // A fresh end is no excuse for what is missing before it.
    home.append(&names[0], Transcript::new("last").user("One more").text());
    assert!(!string(&capture(&home)["message"]).contains("not filed"));
    let id = string(&home.drawer("Turn 7")["id"]).to_owned();
    home.json(&["forget", &id, "--yes"]);
    home.database().execute("DELETE FROM tombstones", []).unwrap();
    let gaps = &home.run(&["doctor", "--json"]).json()["capture"]["gaps"];
    assert!(gaps[0]["is_fresh"] == false && capture(&home)["verdict"] == "failed", "{gaps}");
}

#[cfg(unix)]
#[test]
fn a_pipe_named_like_an_ignore_file_hangs_nothing_and_the_other_rules_hold() {
    for pipe in ["notes/.ignore", "notes/deck/.gitignore", "notes/deck/.ignore"] {
        let home = Home::new();
        home.write("notes/.gitignore", "draft.md\n");
        home.write("notes/deck/draft.md", "Not yet.");
        home.write("notes/deck/ropes.md", "Coil them.");
        assert!(
            std::process::Command::new("mkfifo").arg(home.path(pipe)).status().unwrap().success()
        );
        home.json(&["mine", "notes", "--no-embed"]);
        assert_eq!(home.said(), ["document: Coil them."], "{pipe}");
    }
}
