//! Whatever goes wrong on the way, a sync loses and doubles nothing.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use crate::support::{Dice, Home, Hub, Postgres, chat, on_both_hubs, sorted};

on_both_hubs!(kills_lose_and_double_nothing, an_emptied_remote_is_filled_again);

const MINE: &[&str] = &["--all-wings", "--own"];

fn kills_lose_and_double_nothing(hub: &Hub) {
    let (palaces, mut dice) = (hub.members::<2>(MINE), Dice(7));
    let (mut expected, mut span, mut landed) = (Vec::new(), None, 0);
    for round in 0.. {
        let home = &palaces[round % 2];
        let texts: Vec<String> =
            (0..700).map(|number| format!("cargo r{round}n{number}x")).collect();
        home.mine(&format!("r{round}.jsonl"), chat(&texts));
        expected.extend(texts);
        if round % 3 == 2 {
            home.json(&["forget", "--containing", &expected.pop().unwrap(), "--yes"]);
        }
        let mut command = home.command(&["sync", "--no-embed"]);
        let (start, mut child) =
            (Instant::now(), command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        if round > 1 {
            std::thread::sleep(span.unwrap() * dice.below(1000) as u32 / 1000);
            child.kill().unwrap();
        }
        let has_finished = child.wait().unwrap().success();
        span = if round > 1 { span } else { Some(start.elapsed()) };
        landed += usize::from(!has_finished);
        if landed == 6 {
            break;
        }
    }
    let [newcomer] = hub.members(&[]);
    for home in [&palaces[0], &palaces[1], &palaces[0], &newcomer] {
        home.sync();
    }
    for home in palaces.iter().chain([&newcomer]) {
        assert!(sorted(home.each("text")) == sorted(expected.clone()));
        home.assert_healthy();
    }
}

fn an_emptied_remote_is_filled_again(hub: &Hub) {
    let [desk, laptop] = hub.members(MINE);
    desk.note("one");
    desk.sync();
    hub.empty();
    desk.run(&["sync", "--no-embed"]).says(0, &["sent everything again"]);
    laptop.sync();
    assert_eq!(
        (desk.each("text"), laptop.each("text")),
        (vec!["one".to_owned()], vec!["one".to_owned()])
    );
}

#[test]
fn a_lost_batch_is_made_up_for_once() {
    let hub = Hub::folder();
    let [desk, laptop] = hub.members(MINE);
    for text in ["one", "two"] {
        desk.note(text);
        desk.sync();
    }
    fs::remove_file(&hub.files()[0]).unwrap();
    let sent_on = |day| {
        desk.json(&["sync", "--no-embed", "--now", day])["synced"][0]["sent"]["drawers"].take()
    };
    assert_eq!(["2025-07-01", "2025-07-01", "2025-07-02", "2025-07-09"].map(sent_on), [0, 0, 2, 0]);
    laptop.sync();
    assert_eq!(laptop.picture(), desk.picture());
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn postgres_restored_and_written_to_since_is_filled_again() {
    let server = Postgres::start();
    let [desk, laptop] = [(); 2].map(|()| server.member(Home::new(), "ops", MINE));
    let admin = |sql| server.psql("postgres", "postgres", sql).unwrap();
    let say = |home: &Home, text| (home.note(text), home.sync());
    say(&desk, "one");
    admin("CREATE DATABASE backup TEMPLATE team OWNER ops");
    say(&desk, "two");
    admin("DROP DATABASE team");
    admin("ALTER DATABASE backup RENAME TO team");
    say(&laptop, "three");
    for home in [&desk, &laptop] {
        home.sync();
        assert_eq!(sorted(home.each("text")), ["one", "three", "two"]);
    }
}

#[test]
fn a_half_copied_batch_waits_for_its_other_half() {
    let hub = Hub::folder();
    let [desk, laptop] = hub.members(MINE);
    for text in ["one", "two", "three", "four"] {
        desk.note(text);
        desk.sync();
    }
    let (files, whole): (Vec<_>, Vec<_>) =
        hub.files().into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).unzip();
    fs::remove_file(&files[0]).unwrap();
    fs::write(&files[1], &whole[1][..whole[1].len() / 2]).unwrap();
    fs::write(&files[2], vec![0; whole[2].len()]).unwrap();
    // What Syncthing and Dropbox leave about.
    fs::write(files[3].with_extension("sync-conflict-20250615-120000-ABCDEFG.batch"), &whole[3])
        .unwrap();
    fs::write(files[3].with_file_name(".syncthing.x.batch.tmp"), "half").unwrap();
    laptop.run(&["sync", "--no-embed"]).says(0, &["batch 2 of", "batch 3 of", "incomplete"]);
    assert_eq!(laptop.each("text"), ["four"]);
    laptop.run(&["status"]).prints(&["batch 2 of", "incomplete"]);

    for at in [2, 1, 0] {
        fs::write(&files[at], &whole[at]).unwrap();
        assert_eq!(laptop.sync()["received"]["drawers"], 1);
    }
    assert!(laptop.json(&["status"])["remotes"][0]["fault"].is_null());
    assert_eq!(laptop.picture(), desk.picture());
}

#[test]
fn a_batch_that_comes_back_from_the_bin_brings_nothing_back() {
    let hub = Hub::folder();
    let [desk, laptop] = hub.members(MINE);
    let note = desk.note("A walrus took the gangway.");
    desk.sync();
    let file = hub.files().remove(0);
    let bytes = fs::read(&file).unwrap();
    desk.json(&["forget", &note, "--yes"]);
    desk.sync();
    fs::write(&file, &bytes).unwrap();
    laptop.sync();
    assert!(laptop.drawers().is_empty() && laptop.traces("walrus").is_empty());
    assert!(!hub.contents().contains("walrus"));
}

#[test]
fn a_sync_with_no_changes_reads_and_writes_no_batch() {
    let hub = Hub::folder();
    let [desk, laptop] = hub.members(MINE);
    desk.mine("long.jsonl", chat((0..1200).map(|number| format!("cargo {number}"))));
    desk.sync();
    laptop.sync();
    let files = hub.files();
    files.iter().for_each(|file| fs::write(file, "unreadable").unwrap());
    for home in [desk, laptop] {
        let output = home.run(&["sync", "--no-embed"]);
        output.prints(&["Received  nothing", "Sent      nothing"]);
        assert_eq!(output.stderr, "");
    }
    assert!(files.len() > 2 && hub.files() == files);
}

#[test]
fn a_missing_drive_is_reported_and_not_replaced() {
    let home = Home::new();
    home.note("one");
    home.json(&["remote", "add", "hub", "./usb", "--wing", "w"]);
    home.json(&["remote", "add", "spare", "./spare", "--wing", "w"]);
    home.sync();
    fs::rename(home.path("usb"), home.path("unplugged")).unwrap();
    home.note("two");
    home.run(&["sync", "--no-embed"]).says(1, &["hub: ", "connect its drive"]);
    home.run(&["status"]).prints(&["1 change to send; the last try failed", "spare: synced"]);
    assert!(!home.path("usb").exists());

    fs::rename(home.path("unplugged"), home.path("usb")).unwrap();
    assert_eq!(home.sync()["sent"]["drawers"], 1);
    assert!(home.json(&["status"])["remotes"][0]["fault"].is_null());
}

#[test]
fn a_damaged_batch_goes_when_its_writer_sends_again() {
    let hub = Hub::folder();
    let [desk, laptop] = hub.members(MINE);
    desk.note("one");
    desk.sync();
    let mut bytes = fs::read(&hub.files()[0]).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&hub.files()[0], bytes).unwrap();
    laptop
        .run(&["sync", "--compact", "--no-embed"])
        .says(0, &["sync --again", "nothing is compacted"]);
    for home in [&desk, &laptop] {
        assert_eq!(home.run(&["sync", "--again", "--no-embed"]).stderr, "");
    }
    assert_eq!(laptop.each("text"), ["one"]);
}
