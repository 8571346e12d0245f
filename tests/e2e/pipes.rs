//! A named pipe in a file's place hangs nothing. A test here fails by never ending.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Home, Transcript, transcript};

fn put_pipe(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
}

fn use_it(home: &Home) {
    for line in [
        "status",
        "search berth",
        "wake-up --wing w",
        "add more --wing w",
        "export",
        "backup b.db",
        "tidy",
        "forget --containing more --yes",
        "doctor",
        "doctor --fix --salvage",
        "restore a.db",
    ] {
        let output = home.run(&line.split(' ').collect::<Vec<_>>());
        assert!(output.code < 2 && !output.stderr.contains("panicked"), "{line}\n{output}");
    }
}

#[test]
fn in_place_of_the_database_or_the_settings_it_is_named() {
    for name in [
        "palace.db",
        "palace.db-wal",
        "palace.db-shm",
        "palace.db-journal",
        "config.toml",
        "identity.md",
    ] {
        let home = Home::new();
        home.note("berth nine");
        home.json(&["backup", "a.db"]);
        put_pipe(&home.path("palace").join(name));
        home.run(&["backup", "b.db"]).says(1, &[name, "not a regular file"]);
        use_it(&home);
    }
}

#[test]
fn in_place_of_what_can_be_made_again_it_costs_nothing() {
    let home = Home::with_model();
    home.write(&transcript("s"), Transcript::new("s").user("berth nine").text());
    home.hook("stop", "s", json!({}));
    home.settle();
    home.json(&["backup", "a.db"]);
    let files = ["index", "locks", "hooks"].map(|folder| home.files(&format!("palace/{folder}")));
    files.concat().iter().for_each(|file| put_pipe(file));
    put_pipe(&home.path("palace/spool/a-00000000.json"));

    assert_eq!(home.search(&["berth"]), ["berth nine"]);
    home.run(&["index"]).says(0, &["set aside"]);
    home.assert_healthy();
    home.write(&transcript("t"), Transcript::new("t").user("berth ten").text());
    home.hook("stop", "t", json!({}));
    assert_eq!(home.each("text"), ["berth nine", "berth ten"]);
    put_pipe(&home.path("palace/tidy-plan.md"));
    use_it(&home);
}

#[test]
fn in_place_of_a_projects_settings_it_is_passed_over() {
    for name in [".loci.toml", ".git", ".git/config"] {
        let home = Home::new();
        home.write("ferry/a.md", "berth nine");
        put_pipe(&home.path("ferry").join(name));
        let said = Transcript::new("s").user("berth ten").text();
        home.mine("s.jsonl", said.replace("/gone/ferry", home.path("ferry").to_str().unwrap()));
        assert_eq!(home.each("wing"), ["ferry"]);
    }
}
