//! A palace that cannot be written can be read, and works again once it can.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Confined, Home, Transcript, chat, column, transcript};

const ANSWER: &str = "My automobile broke down beside a motorway.";

#[track_caller]
fn search(user: &Confined, args: &[&str]) -> Vec<String> {
    let output = user.run(&[&["search", "--json"], args].concat());
    output.says(0, &[]);
    column(&output.json()["hits"], "text")
}

/// Searches, exports and backs up, and checks that the palace's files stay as they are.
#[track_caller]
fn assert_readable(home: &Home, word: &str, drawers: usize) {
    let files = || home.files("palace").into_iter().map(|file| (fs::read(&file).unwrap(), file));
    let (before, user): (Vec<_>, _) = (files().collect(), home.confined(None));
    assert!(search(&user, &[word, "--mode", "keyword"])[0].contains(word));
    user.run(&["status"]).says(0, &[]);
    user.run(&["doctor"]).prints(&["warning  access", "is read-only"]);
    user.run(&["add", "more", "--wing", "w"]).says(1, &["is read-only", "make it writable"]);

    let (export, imported, restored) = (user.run(&["export"]), Home::new(), Home::new());
    imported
        .run_with_input(&["import", "loci", "--no-embed"], export.stdout.as_bytes())
        .says(0, &[]);
    user.run(&["backup", "a.db"]).says(0, &[]);
    restored.json(&["restore", home.path("a.db").to_str().unwrap()]);
    assert_eq!([imported.drawers().len(), restored.drawers().len()], [drawers; 2]);
    assert!(files().eq(before));
    home.set_writable("palace", true);
}

#[test]
fn it_is_read_whether_its_indexes_are_whole_behind_or_missing() {
    let home = Home::with_model();
    home.write("c.jsonl", chat([ANSWER, "Lunch is at noon."]));
    home.json(&["mine", "c.jsonl"]);
    home.set_writable("palace", false);
    assert_eq!(search(&home.confined(None), &["car trouble", "--mode", "vector"])[0], ANSWER);
    assert_readable(&home, "motorway", 2);

    let lock = File::open(home.path("palace/locks/keywords")).unwrap();
    lock.lock().unwrap();
    home.mine("d.jsonl", chat((0..300).map(|number| format!("crate {number}"))));
    drop(lock);
    home.set_writable("palace", false);
    assert_eq!(search(&home.confined(None), &["299"])[0], "crate 299");
    assert_readable(&home, "299", 302);

    for folder in ["palace/index", "palace/locks"] {
        fs::remove_dir_all(home.path(folder)).unwrap();
    }
    home.set_writable("palace", false);
    assert_eq!(search(&home.confined(None), &["motorway"]), [ANSWER]);
    assert_readable(&home, "299", 302);
}

#[test]
fn what_is_only_in_its_log_is_read_too() {
    for files in
        [&["palace.db", "palace.db-wal", "palace.db-shm"][..], &["palace.db", "palace.db-wal"]]
    {
        let (home, copy) = (Home::new(), Home::new());
        home.note("first");
        let open = home.database();
        open.execute_batch("BEGIN; SELECT count(*) FROM texts").unwrap();
        home.note("walrus");
        for file in files.iter().map(|name| format!("palace/{name}")) {
            copy.write(&file, fs::read(home.path(&file)).unwrap());
        }
        copy.set_writable("palace", false);
        assert_readable(&copy, "walrus", 2);
    }
}

#[test]
fn one_of_an_older_format_is_read_and_stays_as_it_is() {
    for frozen in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/palaces")).unwrap()
    {
        let (home, frozen) = (Home::new(), File::open(frozen.unwrap().path()).unwrap());
        zip::ZipArchive::new(frozen).unwrap().extract(home.path("")).unwrap();
        home.set_writable("palace", false);
        assert_readable(&home, "kiosk", 6);
    }
}

#[test]
fn one_that_was_read_only_for_a_moment_works_again() {
    let home = Home::new();
    let user = home.confined(None);
    home.note("first");
    home.set_writable("palace/palace.db", false);
    assert_eq!(search(&user, &["first"]), ["first"]);
    home.set_writable("palace/palace.db", true);
    user.run(&["add", "second", "--wing", "w"]).says(0, &[]);

    // As any other program that read it meanwhile leaves it.
    home.write("palace/palace.db-shm", [0; 32_768]);
    home.set_writable("palace/palace.db-shm", false);
    user.run(&["add", "third", "--wing", "w"]).says(0, &[]);
    assert_eq!(home.each("text"), ["first", "second", "third"]);
}

#[test]
fn a_running_server_and_the_hooks_go_on_when_it_is_writable_again() {
    let home = Home::new();
    let user = home.confined(None);
    home.note("first");
    home.set_writable("palace", false);
    home.write(&transcript("s"), Transcript::new("s").user("said meanwhile").text());
    user.run_with_input(&["hook", "stop"], &home.payload("s", json!({})).to_string()).says(0, &[]);
    home.settle();
    user.run(&["backup", "a.db"]).says(0, &["waits in the spool"]);

    let mut server =
        user.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ask = |method: &str, params| {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        writeln!(server.stdin.as_ref().unwrap(), "{request}").unwrap();
        replies.next().unwrap().unwrap()
    };
    let client = json!({ "name": "test", "version": "1" });
    ask(
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
    );
    let remember = json!({ "name": "remember", "arguments": { "text": "second", "wing": "w" } });
    assert!(ask("tools/call", remember.clone()).contains("is read-only"));
    home.set_writable("palace", true);
    assert!(ask("tools/call", remember).contains("Filed"));
    server.wait().unwrap();
    user.run(&["index"]).says(0, &[]);
    assert_eq!(home.each("text"), ["first", "second", "said meanwhile"]);
}
