//! A folder is as large as the palace, and not as its history.

use std::fs;

use crate::support::{Home, Hub, chat, sorted};

const MINE: &[&str] = &["--all-wings", "--own"];

fn size(hub: &Hub) -> u64 {
    hub.files().iter().map(|file| file.metadata().unwrap().len()).sum()
}

#[test]
fn many_syncs_leave_few_batches_and_a_machine_that_was_away_catches_up() {
    let hub = Hub::folder();
    let [desk, away] = hub.members(MINE);
    let [kept, gone] = ["A note that is pinned again and again.", "A walrus took the gangway."]
        .map(|text| desk.note(text));
    desk.sync();
    away.sync();
    away.note("Written while away.");
    let stale =
        (hub.files()[0].with_extension("conflicted copy"), fs::read(&hub.files()[0]).unwrap());
    desk.json(&["forget", &gone, "--yes"]);
    for round in 0..70 {
        desk.json(&[["pin", "unpin"][round % 2], &kept]);
        desk.sync();
        assert!(hub.files().len() <= 33);
    }
    desk.json(&["sync", "--compact", "--no-embed"]);
    assert_eq!((hub.files().len(), hub.contents().matches("pinned again").count()), (1, 1));

    fs::write(&stale.0, stale.1).unwrap();
    let (away, [newcomer]) =
        (away.set("LOCI_NOW", "2026-06-15T12:00:00Z"), hub.members(&["--own"]));
    for home in [&newcomer, &away, &desk, &newcomer] {
        home.sync();
    }
    for home in [&desk, &away, &newcomer] {
        assert_eq!(
            sorted(home.each("text")),
            ["A note that is pinned again and again.", "Written while away."]
        );
    }
    assert!(!hub.contents().contains("walrus") && !stale.0.exists());
}

#[test]
fn what_was_sent_again_or_forgotten_takes_no_room() {
    let hub = Hub::folder();
    let [desk]: [Home; 1] = hub.members(MINE);
    for name in ["kept", "dropped"] {
        let file = format!("{name}.jsonl");
        desk.write(
            &file,
            chat((0..900).map(|number| {
                format!("{name} {}", blake3::hash(format!("{name}{number}").as_bytes()))
            })),
        );
        desk.json(&["mine", &file, "--wing", name, "--no-embed"]);
    }
    desk.sync();
    let whole = size(&hub);
    for _ in 0..2 {
        desk.json(&["sync", "--again", "--no-embed"]);
    }
    desk.json(&["sync", "--compact", "--no-embed"]);
    assert!(size(&hub) < whole * 11 / 10, "{} of {whole}", size(&hub));
    desk.json(&["forget", "--wing", "dropped", "--yes"]);
    desk.json(&["sync", "--compact", "--no-embed"]);
    assert!(size(&hub) < whole * 7 / 10, "{} of {whole}", size(&hub));
    let [newcomer] = hub.members(&["--own"]);
    newcomer.sync();
    assert!(newcomer.picture() == desk.picture());
}
