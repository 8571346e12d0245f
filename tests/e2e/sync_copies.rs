//! What the tools that carry a folder make of its batches.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Home, Hub, sorted};

/// Where a tool may put the batch `LANE/SHARD/STEM.batch` of the folder `HUB`.
const COPIES: &[&str] = &[
    "LANE/SHARD/STEM.sync-conflict-20250615-120000-ABCDEFG.batch",
    "LANE/SHARD/STEM (Kim's conflicted copy 2025-06-15).batch",
    "LANE/SHARD/STEM (conflicted copy 2025-06-15 120000).batch",
    "LANE/SHARD/STEM 2.batch",
    "LANE/SHARD/STEM (1).batch",
    "LANE/SHARD/Copy of STEM.batch",
    "LANE/SHARD/.syncthing.STEM.batch.tmp",
    "LANE/SHARD/.~5f3a",
    "LANE/SHARD (1)/STEM.batch",
    "LANE/.unfinished.tmp",
    "LANE (Kim's conflicted copy 2025-06-15)/SHARD/STEM.batch",
    "LANE.sync-conflict-20250615-120000-ABCDEFG/SHARD/STEM copy.batch",
    "HUB (conflicted copy)/LANE/SHARD/STEM.batch",
    "../HUB (Kim's conflicted copy 2025-06-15)/LANE/SHARD/STEM.batch",
    "STEM.batch",
];

fn put(batch: &Path, shape: &str, bytes: &[u8]) -> PathBuf {
    let mut above = batch.ancestors().map(|path| path.file_name().unwrap().to_str().unwrap());
    let stem = above.next().unwrap().trim_end_matches(".batch");
    let name = ["SHARD", "LANE", "HUB"]
        .iter()
        .zip(above)
        .fold(shape.replace("STEM", stem), |name, (part, value)| name.replace(part, value));
    let copy = batch.ancestors().nth(3).unwrap().join(name);
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    fs::write(&copy, bytes).unwrap();
    copy
}

/// A hub with one batch, and the palace that wrote it with the id of its walrus.
fn walrus(flags: &[&str]) -> (Hub, Home, String) {
    let hub = Hub::folder();
    let [desk] = hub.members(&[&["--wing", "w"], flags].concat());
    let note = desk.note("A walrus took the gangway.");
    desk.note("Fog at noon.");
    desk.sync();
    (hub, desk, note)
}

#[test]
fn a_batch_is_taken_under_any_name_and_forgotten_there() {
    for shape in COPIES {
        let (hub, _, note) = walrus(&[]);
        let batch = hub.files().remove(0);
        let copy = put(&batch, shape, &fs::read(&batch).unwrap());
        fs::remove_file(batch).unwrap();
        let [laptop, late] = hub.members(&["--wing", "w"]);
        assert_eq!(laptop.sync()["received"]["drawers"], 2, "{shape}");
        assert_eq!(laptop.sync()["received"]["batches"], 0, "{shape}");

        laptop.json(&["forget", &note, "--yes"]);
        laptop.sync();
        late.sync();
        assert!(!copy.exists() && late.each("text") == ["Fog at noon."], "{shape}");
    }
}

#[test]
fn no_copy_keeps_what_was_forgotten_or_brings_it_back() {
    for flags in [&[][..], &["--no-pull"]] {
        let (hub, desk, note) = walrus(flags);
        let batch = hub.files().remove(0);
        let bytes = fs::read(&batch).unwrap();
        let put_all =
            |bytes| COPIES.iter().map(|shape| put(&batch, shape, bytes)).collect::<Vec<_>>();
        let copies = put_all(&bytes);
        let are_gone = || copies.iter().all(|copy| !copy.exists());
        desk.json(&["forget", &note, "--yes"]);
        desk.sync();
        assert!(are_gone());

        // From a machine that was away, whole or in part.
        for bytes in [&bytes[..], &bytes[..bytes.len() - 1]] {
            put_all(bytes);
            desk.sync();
            assert!(are_gone());
            put_all(bytes);
            let [newcomer] = hub.members(&[]);
            newcomer.sync();
            assert_eq!(newcomer.each("text"), ["Fog at noon."]);
            assert!(are_gone() && newcomer.traces("walrus").is_empty());
        }
    }
}

#[test]
fn a_whole_copy_stands_in_for_a_torn_batch_and_a_placeholder_is_reported() {
    let (hub, ..) = walrus(&[]);
    let batch = hub.files().remove(0);
    let bytes = fs::read(&batch).unwrap();
    fs::remove_file(&batch).unwrap();
    put(&batch, "LANE/SHARD/.STEM.batch.icloud", b"bplist00");
    let [laptop] = hub.members(&[]);
    laptop.run(&["sync", "--no-embed"]).says(0, &["batch 1 of", "incomplete"]);

    fs::write(&batch, &bytes[..60]).unwrap();
    put(&batch, COPIES[0], &bytes);
    assert_eq!(laptop.sync()["received"]["drawers"], 2);
}

#[test]
fn another_remote_within_the_folder_is_no_copy() {
    let (hub, desk, _) = walrus(&[]);
    let other = Home::new();
    other.note("salaries");
    other.json(&["sync", &format!("{}/payroll 2", hub.address()), "--wing", "w", "--no-embed"]);
    desk.sync();
    assert_eq!(sorted(desk.each("text")), ["A walrus took the gangway.", "Fog at noon."]);
}

#[cfg(unix)]
#[test]
fn a_special_file_named_like_a_batch_hangs_nothing() {
    let (hub, desk, note) = walrus(&[]);
    let batch = hub.files().remove(0);
    let beside = |name: &str| batch.with_file_name(name);
    let fifos = [
        beside("00000007-0123456789.batch"),
        batch.with_extension("copy.batch"),
        beside("../.unfinished.tmp"),
    ];
    assert!(std::process::Command::new("mkfifo").args(fifos).status().unwrap().success());
    std::os::unix::fs::symlink("/dev/zero", beside("00000008-0123456789.batch")).unwrap();
    fs::create_dir(beside("00000009-0123456789.batch")).unwrap();

    let [laptop] = hub.members(&[]);
    assert_eq!(laptop.sync()["received"]["drawers"], 2);
    desk.json(&["forget", &note, "--yes"]);
    desk.sync();
    laptop.sync();
    assert_eq!(laptop.each("text"), ["Fog at noon."]);
}
