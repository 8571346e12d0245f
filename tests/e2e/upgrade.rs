//! Palaces that a release filled from sources that it misread, as `scripts/freeze-misread.sh` made them.

use std::collections::BTreeSet;
use std::fs::{self, File};

use serde_json::json;

use crate::support::{Home, Transcript, column, sorted, string};

const SOURCES: [&str; 8] =
    ["claude", "codex", "gemini", "cursor", "chatgpt.json", "slack.zip", "slack", "notes"];

/// With one of its palaces, whose bookmarks are made to name the sources where they now lie.
fn thawed(palace: &str) -> Home {
    let home = Home::new();
    let frozen =
        File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/misread-format-5.zip"));
    zip::ZipArchive::new(frozen.unwrap()).unwrap().extract(home.path("old")).unwrap();
    fs::rename(home.path("old").join(palace), home.path("palace")).unwrap();
    let db = home.database();
    let first: String = db.query_row("SELECT path FROM sources", [], |row| row.get(0)).unwrap();
    let moved = [first.split("/sources/").next().unwrap().to_owned(), home.spelled("old")];
    for change in [
        "sources SET path = replace(path, ?1, ?2), state = replace(state, ?1, ?2)",
        "locators SET value = replace(value, ?1, ?2)",
    ] {
        db.execute(&format!("UPDATE {change}"), moved.clone()).unwrap();
    }
    db.execute("UPDATE sources SET path = replace(path, '/', ?)", [std::path::MAIN_SEPARATOR_STR])
        .unwrap();
    home
}

fn fresh() -> Home {
    let home = thawed("palace");
    fs::remove_file(home.path("palace/palace.db")).unwrap();
    for source in SOURCES {
        let _ = home.run(&["mine", &format!("old/sources/{source}"), "--no-embed"]);
    }
    home.json(&["import", "claude-mem", "old/sources/claude-mem.db", "--no-embed"]);
    home
}

/// Each thread's drawers, in order.
fn threads(home: &Home) -> BTreeSet<Vec<String>> {
    let thread = |id: &String| {
        let listed = home.json(&["list", "--thread", id]);
        let drawers = listed["drawers"].as_array().unwrap().iter();
        drawers
            .map(|it| format!("{} {} {} {}", it["wing"], it["voice"], it["author"], it["text"]))
            .collect()
    };
    column(&home.json(&["threads"])["threads"], "id").iter().map(thread).collect()
}

fn upgrade(home: &Home) {
    home.mine("elsewhere/empty.jsonl", "");
}

#[test]
fn the_next_mine_hook_or_fix_gives_the_words_and_voices_of_a_fresh_palace() {
    let mut wanted = threads(&fresh());
    // It was read rightly, though it would be refused now.
    wanted.insert(vec![r#""notes" "document" null "Le café est ouvert.\n""#.to_owned()]);
    let by_hook = |home: &Home| {
        home.write("s.jsonl", Transcript::new("s").title("Nothing yet").text());
        home.hook("stop", "s", json!({ "transcript_path": home.path("s.jsonl") }));
        home.settle();
    };
    let by_fix = |home: &Home| drop(home.run(&["doctor", "--fix"]));
    for step in [upgrade, by_hook, by_fix] {
        let home = thawed("palace");
        let (before, kept) = (
            home.drawers(),
            ["Redraw", "What is this?", "Why does the ramp", "The chain", "Lamps"],
        );
        let ids = kept.map(|opening| home.drawer(opening)["id"].clone());
        step(&home);
        let found = threads(&home);
        assert!(found == wanted, "{:#?}", found.symmetric_difference(&wanted).collect::<Vec<_>>());
        assert_eq!(kept.map(|opening| home.drawer(opening)["id"].clone()), ids);
        assert_eq!(home.drawer("The chain")["said_at"], "2025-03-17T03:15:00Z");
        assert!(before.iter().any(|it| string(&it["text"]).contains("bosun,41000")));
        // The digits alone may turn up in a file's time or a checksum.
        assert_eq!(home.traces("bosun,41000"), [""; 0]);
        assert!(!home.indexed_terms().iter().any(|term| term == "41000"));

        // Only the torn line is amiss, and a second reading changes nothing.
        assert_eq!(
            column(&home.run(&["doctor", "--json"]).json()["capture"]["gaps"], "unfiled"),
            ["0"]
        );
        let said = home.said();
        let _ = home.run(&["doctor", "--fix"]);
        assert_eq!(home.said(), said);
    }
}

#[test]
fn edits_marks_and_what_was_forgotten_stay_as_they_were() {
    let home = thawed("tended");
    upgrade(&home);
    for source in SOURCES {
        let _ = home.run(&["mine", &format!("old/sources/{source}"), "--no-embed"]);
    }
    let _ = home.run(&["doctor", "--fix"]);
    assert_eq!(home.drawer("What is fault")["text"], "What is fault 7?");
    assert_eq!(
        sorted(column(&home.json(&["list", "--pinned"])["drawers"], "voice")),
        ["assistant", "prompt"]
    );
    assert_eq!(home.drawer("keep the old awning")["voice"], "user");
    // The stretch before the first is gone, with the prompt that had been missed in it.
    assert_eq!(
        home.thread_with("proofed"),
        [
            "tool_result: proofed",
            "user: widen the margins",
            "user: send it to the printer",
            "assistant: Sent."
        ]
    );
    for word in ["sundays", "fenders", "only the green", "oak costs"] {
        assert_eq!(home.traces(word), [""; 0], "{word}");
    }
    assert!(!home.said().contains(&"assistant: Quarantine.".to_owned()));
    assert_eq!(home.drawer("About to sail")["voice"], "assistant");

    // A tombstone of that release knows no fingerprints, until its file is read again.
    home.write(
        "old/sources/notes/survey.md",
        "---\ncreated: 2023-04-02T14:30\n---\nThe hull is sound.\nThe mast is new.\n",
    );
    let _ = home.run(&["mine", "old/sources/notes", "--no-embed"]);
    assert_eq!(home.search(&["mast"]).len(), 1);
    assert_eq!(home.traces("hull is sound"), [""; 0]);
}
