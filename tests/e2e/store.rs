//! `palace.db` as a lasting format.

use std::fs;

use crate::support::{Home, Transcript, chat};

#[test]
fn a_palace_from_a_newer_version_is_refused_untouched() {
    let home = Home::new();
    home.note("hello");
    home.database().pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(home.path("palace/palace.db")).unwrap();
    for args in [&["status"][..], &["add", "more", "--wing", "w"], &["index"]] {
        home.run(args).says(1, &["format 999", "upgrade Loci"]);
    }
    assert!(fs::read(home.path("palace/palace.db")).unwrap() == before);
}

#[test]
fn another_programs_file_is_left_alone() {
    let home = Home::new();
    home.write("palace/palace.db", "");
    home.database().execute("CREATE TABLE theirs (x)", []).unwrap();
    home.run(&["add", "x", "--wing", "w"]).says(1, &["is not a palace"]);
    home.write("palace/palace.db", "this is not a database at all");
    home.run(&["status"]).says(1, &["damaged", "doctor --fix"]);
}

#[test]
fn reading_creates_nothing() {
    let home = Home::new();
    for args in [
        &["status"][..],
        &["search", "x"],
        &["list"],
        &["threads"],
        &["map"],
        &["index"],
        &["export"],
    ] {
        home.run(args).says(0, &[]);
    }
    assert!(!home.path("palace").exists());
}

#[cfg(unix)]
#[test]
fn a_palace_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    home.mine("c.jsonl", chat(["hello"]));
    for path in ["palace", "palace/palace.db", "palace/index"] {
        assert_eq!(home.path(path).metadata().unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
    assert_eq!(
        home.database()
            .pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0))
            .unwrap(),
        "wal"
    );
}

#[test]
fn the_same_note_in_the_same_room_is_the_first() {
    let home = Home::new();
    let first = home.note("hello");
    assert_eq!(home.note("hello"), first);
    assert_ne!(home.json(&["add", "hello", "--wing", "w", "--room", "other"])["id"], first);
}

#[test]
fn the_journals_clock_only_advances_and_ignores_a_stopped_clock() {
    let home = Home::new();
    let last = || {
        home.database()
            .query_row("SELECT clock FROM journal_entries ORDER BY seq DESC", [], |row| {
                row.get::<_, i64>(0)
            })
            .unwrap()
    };
    home.json(&["add", "a", "--wing", "w", "--now", "4999-01-01"]);
    // The year 4000: as if the system's clock had since been set back.
    let ahead = 64_060_588_800_000_i64 << 16;
    assert!(last() < ahead);
    home.database().execute("UPDATE palace SET clock = ?", [ahead]).unwrap();
    home.note("b");
    assert_eq!(last(), ahead + 1);
}

#[test]
fn a_copy_writes_as_a_new_origin() {
    let (home, copy) = (Home::new(), Home::new());
    home.note("one");
    home.note("two");
    copy.write("palace/palace.db", fs::read(home.path("palace/palace.db")).unwrap());
    copy.note("three");
    let origins = |home: &Home| {
        home.database()
            .query_row("SELECT count(DISTINCT origin) FROM journal_entries", [], |row| {
                row.get::<_, u8>(0)
            })
            .unwrap()
    };
    assert_eq!((origins(&home), origins(&copy)), (1, 2));
    assert_eq!(copy.search(&["one two three", "--mode", "keyword"]).len(), 3);
}

#[test]
fn a_tombstone_keeps_a_drawer_out() {
    let home = Home::new();
    home.note("hello");
    let id = loci_palace::DrawerId::hosted("claude-code", "s-0", 0);
    home.database().execute("INSERT INTO tombstones VALUES (?, NULL, 0, 0)", [id]).unwrap();
    let report = home.mine("s.jsonl", Transcript::new("s").user("gone").user("kept").text());
    assert_eq!(
        (report["added"].as_u64(), report["skipped"]["forgotten"].as_u64()),
        (Some(1), Some(1))
    );
}

/// The ids that readers derive, where `loci-palace` pins only the hash. If this fails, every
/// existing palace would file its transcripts a second time.
#[test]
fn ids_of_sources_never_change() {
    let home = Home::new();
    let refusal = "The user doesn't want to proceed; the user said:\nno";
    let queued = serde_json::json!({ "type": "attachment", "uuid": null, "attachment": { "type": "queued_command", "prompt": "and?" } });
    home.mine(
        "s.jsonl",
        Transcript::new("s")
            .user("yes")
            .call("Bash", serde_json::json!({}))
            .failure(refusal)
            .record(queued)
            .text(),
    );
    home.mine("c.jsonl", chat(["yes", "yes"]));
    let lines: Vec<String> = home
        .drawers()
        .iter()
        .map(|drawer| format!("{} {} {}", drawer["thread"], drawer["id"], drawer["voice"]))
        .collect();
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_running_server_stops_when_a_newer_version_has_migrated_its_palace() {
    let home = Home::new();
    home.note("hello");
    let mut server = home.mcp(&[]);
    server.call("search", serde_json::json!({ "query": "hello" }));
    home.database().pragma_update(None, "user_version", 999).unwrap();
    let refusal = server.refusal("remember", serde_json::json!({ "text": "more" }));
    assert!(refusal.contains("restart this program"), "{refusal}");
}
