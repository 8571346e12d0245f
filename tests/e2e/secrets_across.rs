//! A secret that lies across two drawers.

use std::fs;

use crate::support::{Home, Hub, Transcript, chat, on_both_hubs, sorted};

on_both_hubs!(a_half_that_was_sent_alone_is_masked_on_the_remote, the_halves_may_come_in_any_order);

/// Every made-up secret here has it, in both halves.
const MARK: &str = "zq7";

const HALVES: [&str; 4] = [
    "The kiosk uses ghp_Zq7Xw2Zq7Xw2",
    "Zq7Xw2Zq7Xw2Zq7Xw2Zq7Xw2 for deploys.",
    "And the kiosk's password:",
    "Zq7sesame42",
];

const MASKED: [&str; 4] = [
    "The kiosk uses ghp_************",
    "************************ for deploys.",
    "And the kiosk's password:",
    "***********",
];

#[track_caller]
fn assert_hidden(home: &Home) {
    let _ = home.run(&["index"]);
    let show = format!("show --revisions {}", home.each("id").join(" "));
    for line in ["search kiosk", "list", "threads", "map", "export", "wake-up", &show] {
        let output = home.run(&line.split(' ').collect::<Vec<_>>());
        output.says(0, &[]);
        assert!(!output.to_string().to_lowercase().contains(MARK), "{line}\n{output}");
    }
    assert!(!home.indexed_terms().iter().any(|term| term.contains(MARK)));
}

#[test]
fn it_is_masked_whether_its_halves_are_filed_together_or_in_turn() {
    for step in [4, 1] {
        let home = Home::new();
        for count in (step..=4).step_by(step) {
            home.mine("talk.jsonl", chat(&HALVES[..count]));
        }
        assert_hidden(&home);
        assert_eq!(sorted(home.list(&[])), sorted(MASKED.map(str::to_owned).into()));
        assert_eq!(home.each("text"), HALVES);
        home.assert_healthy();

        let other = Home::new();
        other.write("export.jsonl", home.export());
        other.json(&["import", "loci", "export.jsonl"]);
        assert_hidden(&other);

        home.json(&["forget", "--containing", "kiosk", "--yes"]);
        assert_hidden(&home);
    }
}

#[test]
fn a_key_is_masked_through_blocks_and_sections() {
    let lines: Vec<String> =
        (0..400).map(|line| format!("{line:04}{}\n", "Zq7+Xw2/Lm".repeat(6))).collect();
    let opening = format!("The kiosk's key:\n-----BEGIN {}-----\n", "PRIVATE KEY");
    let home = Home::new();
    let blocks = lines[..30].chunks(6).map(<[String]>::concat);
    let talk = blocks
        .fold(Transcript::new("s").user("Which key?").reply(&opening), |talk, block| {
            talk.reply(&block)
        });
    home.mine("s.jsonl", talk.text());
    home.mine("keys.txt", opening + &lines.concat());
    assert!(home.drawers().len() > 9);
    assert_hidden(&home);
}

#[test]
fn harmless_neighbours_are_untouched() {
    let home = Home::new();
    let token = format!("Use ghp_{}", "Zq7Xw2".repeat(6));
    let texts =
        [&token, "Thanks, that worked.", "Enter the password:", "I forgot it.", "API_KEY=", "Done"];
    home.mine("talk.jsonl", chat(texts));
    let shown = home.list(&[]);
    assert!(texts[1..].iter().all(|text| shown.iter().any(|shown| shown == text)), "{shown:?}");
}

/// `seams-format-5.zip` is a palace in which the release of that format filed and indexed [`HALVES`].
#[test]
fn it_is_masked_in_a_palace_of_an_earlier_release() {
    let home = Home::new();
    let frozen =
        fs::File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/seams-format-5.zip"));
    zip::ZipArchive::new(frozen.unwrap()).unwrap().extract(home.path("")).unwrap();
    assert_eq!(sorted(home.list(&[])), sorted(MASKED.map(str::to_owned).into()));
    assert_hidden(&home);
    home.assert_healthy();
}

fn a_half_that_was_sent_alone_is_masked_on_the_remote(hub: &Hub) {
    let [desk, mate, late] = hub.members(&["--all-wings"]);
    for count in 1..=4 {
        desk.mine("talk.jsonl", chat(&HALVES[..count]));
        desk.sync();
        mate.sync();
    }
    assert!(!hub.contents().to_lowercase().contains(MARK), "{}", hub.contents());
    assert_hidden(&mate);
    late.sync();
    assert_eq!(sorted(late.each("text")), sorted(MASKED.map(str::to_owned).into()));

    late.json(&["sync", "hub", "--again", "--no-embed"]);
    desk.sync();
    assert_eq!(desk.each("text"), HALVES);
    assert_eq!(desk.each("revisions"), ["[]"; 4]);
}

/// Each of two machines has the part of a conversation that the other lacks.
fn the_halves_may_come_in_any_order(hub: &Hub) {
    let whole = Transcript::new("s")
        .user(HALVES[0])
        .reply(HALVES[1])
        .user(HALVES[2])
        .user(HALVES[3])
        .text();
    let [desk, laptop] = hub.members(&["--all-wings", "--own"]);
    for (home, skipped) in [(&desk, 1), (&laptop, 0)] {
        home.mine(
            "s.jsonl",
            whole.split_inclusive('\n').skip(skipped).step_by(2).collect::<String>(),
        );
    }
    for home in [&desk, &laptop, &desk] {
        home.sync();
    }
    for home in [&desk, &laptop] {
        assert_eq!(sorted(home.list(&[])), sorted(MASKED.map(str::to_owned).into()));
        assert_eq!(sorted(home.each("text")), sorted(HALVES.map(str::to_owned).into()));
    }
}
