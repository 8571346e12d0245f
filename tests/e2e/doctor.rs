//! `doctor`: what it finds, and what it cures.

use std::fs::{self, File};
use std::time::SystemTime;

use serde_json::json;

use crate::support::{Dice, Home, Transcript, chat, column, lines, sorted, string, transcript};

fn age(home: &Home, file: &str) {
    File::options()
        .write(true)
        .open(home.path(file))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
}

#[test]
fn a_sound_palace_is_told_so() {
    let home = Home::with_model();
    home.run(&["doctor"]).says(0, &[]);
    home.write(&transcript("s"), Transcript::new("s").user("Which berth?").reply("Nine.").text());
    home.json(&["setup", "--yes"]);
    home.settle();
    insta::assert_snapshot!(home.run(&["doctor"]));
}

#[test]
fn what_hooks_have_missed_is_found_and_filed() {
    let home = Home::new();
    let talk = Transcript::new("s").user("one");
    home.write(&transcript("s"), talk.text());
    home.json(&["setup", "--yes"]);
    home.settle();
    home.write(&transcript("s"), talk.reply("two").text());
    home.write(&transcript("t"), Transcript::new("t").user("three").text());
    assert!(home.run(&["doctor"]).stdout.contains("warning  capture    2 new messages on the way"));
    age(&home, &transcript("t"));
    assert_eq!(home.failures(&[]), ["capture"]);
    assert!(home.failures(&["--fix"]).is_empty());
    assert_eq!(home.each("text"), ["one", "two", "three"]);
}

#[test]
fn a_changed_format_raises_the_alarm_and_new_bookkeeping_does_not() {
    let home = Home::new();
    let talk =
        Transcript::new("s").user("one").metadata(json!({ "type": "weather", "sessionId": "s" }));
    home.mine("s.jsonl", talk.text());
    home.assert_healthy();
    home.mine(
        "s.jsonl",
        talk.text()
            + &lines(&[
                json!({ "type": "human_turn", "sessionId": "s", "message": { "content": "two" } }),
            ]),
    );
    assert_eq!(home.failures(&["--fix"]), ["capture"]);
    assert!(
        home.run(&["doctor"])
            .stdout
            .contains("1 record that Loci cannot read or does not know, in $ROOT/s.jsonl")
    );
}

#[test]
fn a_text_that_changed_on_disk_is_named_mended_if_it_can_be_and_never_deleted() {
    let home = Home::new();
    let long = "The ferry leaves at dawn. ".repeat(100);
    home.mine("c.jsonl", chat([&long]));
    let note = home.note("Berth nine");
    home.database()
        .execute("UPDATE texts SET body = CAST(substr(body, 1, 8) AS BLOB)", [])
        .unwrap();
    assert_eq!(home.failures(&[]), ["drawers"]);
    home.run(&["show", &note]).says(0, &["has changed on disk"]);

    assert_eq!(home.failures(&["--fix"]), ["drawers"]);
    assert_eq!(home.each("text"), [&long, "Berth ni"]);
    home.run(&["backup", "a.db"]).says(0, &["1 drawer has changed on disk"]);
    home.json(&["edit", &note, "Berth nine"]);
    home.assert_healthy();

    home.run(&["restore", "a.db"]).says(0, &["1 drawer has changed on disk"]);
    home.json(&["edit", &note, "Berth ten"]);
    home.assert_healthy();
}

#[test]
fn any_index_file_may_be_deleted_truncated_or_flipped() {
    let home = Home::with_model();
    // Enough for sketches. Their vectors are of a few texts, and so cost little.
    home.mine(
        "c.jsonl",
        chat((0..2200).map(|number| ["tide", "gull", "rope and anchor"][number % 3])),
    );
    home.note("The night boat leaves the north berth");
    home.json(&["index"]);
    let results = || home.json(&["search", "north berth rope", "--mode", "keyword"])["hits"].take();
    let (expected, mut dice) = (results(), Dice(0));
    let sound: Vec<_> = home
        .files("palace/index")
        .into_iter()
        .map(|file| (fs::read(&file).unwrap(), file))
        .filter(|(bytes, _)| !bytes.is_empty())
        .collect();
    assert!(sound.iter().any(|(_, file)| file.extension().unwrap() == "sketches"));

    let mut kinds = std::collections::HashSet::new();
    for (bytes, file) in sound
        .iter()
        .filter(|(_, file)| kinds.insert(file.extension().unwrap()) || file.ends_with("meta.json"))
    {
        let mut flipped = bytes.clone();
        flipped[dice.below(bytes.len() as u64) as usize] ^= 1 << dice.below(8);
        for harmed in [None, Some(&bytes[..bytes.len() / 2]), Some(&flipped)] {
            fs::remove_dir_all(home.path("palace/index")).unwrap();
            for (bytes, file) in &sound {
                fs::create_dir_all(file.parent().unwrap())
                    .and_then(|()| fs::write(file, bytes))
                    .unwrap();
            }
            harmed.map_or_else(|| fs::remove_file(file), |bytes| fs::write(file, bytes)).unwrap();
            let has_checksum = !matches!(file.extension().unwrap().to_str(), Some("json" | "db"));
            assert!(!home.failures(&[]).is_empty() || !has_checksum, "{}", file.display());
            assert_eq!(home.failures(&["--fix"]), [""; 0], "{}", file.display());
            assert_eq!(results(), expected, "{}", file.display());
        }
    }
}

/// Notes, which no transcript can bring back, and a little of everything else.
fn furnished() -> (Home, Vec<u8>) {
    let home = Home::new();
    let texts = (0..400).map(|number| {
        format!("{number} {}", blake3::hash(&[number as u8]).to_hex().repeat(number % 7))
    });
    home.mine(
        "c.jsonl",
        chat(
            texts.chain([(0..900_u32)
                .map(|n| blake3::hash(&n.to_le_bytes()).to_string())
                .collect()]),
        ),
    );
    fs::remove_file(home.path("c.jsonl")).unwrap();
    home.mine("s.jsonl", Transcript::new("s").user("Which berth?").reply("Nine.").text());
    let (gone, note) = (home.note("forgotten"), home.note("first"));
    home.json(&["edit", &note, "second"]);
    home.json(&["kg", "add", "ferry", "uses", "nine", "--evidence", &note]);
    home.json(&["forget", &gone, "--yes"]);
    let bytes = fs::read(home.path("palace/palace.db")).unwrap();
    (home, bytes)
}

#[test]
fn a_database_without_its_first_page_or_a_tables_root_is_salvaged_whole() {
    let (home, sound) = furnished();
    let before = home.export();
    let root: usize = home
        .database()
        .query_row("SELECT rootpage FROM sqlite_schema WHERE name = 'texts'", [], |row| row.get(0))
        .unwrap();
    for (page, kept) in [(1, "1"), (root, "2")] {
        let mut damaged = sound.clone();
        damaged[(page - 1) * 4096..page * 4096].fill(0xaa);
        home.write("palace/palace.db", &damaged);
        assert_eq!(home.failures(&[]), ["database"]);
        let fixed = home.json(&["doctor", "--fix"]);
        assert_eq!([&fixed["salvaged"]["drawers"], &fixed["salvaged"]["unread"]], [404, 0]);
        assert!(
            fs::read(home.path(&format!("palace/replaced/{kept}/palace.db"))).unwrap() == damaged
        );
        let lasting = |export: &str| {
            export
                .lines()
                .filter(|line| !line.contains("salvaged") && !line.contains("\"type\":\"thread\""))
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        assert_eq!(lasting(&home.export()), lasting(&before));
    }
}

#[test]
fn whichever_pages_are_lost_the_rest_is_kept_and_the_loss_is_counted() {
    let (home, sound) = furnished();
    let (before, mut dice) = (home.each("text"), Dice(0));
    for round in 0..8 {
        let mut damaged = sound.clone();
        for _ in 0..6 {
            let page = dice.below(sound.len() as u64 / 4096) as usize;
            damaged[page * 4096..][..4096].fill(0);
        }
        damaged.truncate(sound.len() - round % 2 * 20_000);
        home.write("palace/palace.db", &damaged);
        let fixed = home.run(&["doctor", "--fix", "--json"]).json();
        let (changed, whole): (Vec<_>, Vec<_>) =
            home.drawers().into_iter().partition(|drawer| drawer["is_damaged"] == true);
        assert_eq!(fixed["ok"], changed.is_empty(), "{fixed}");
        let after = column(&whole.into(), "text");
        let lost = before.iter().filter(|text| !after.contains(text)).count() - changed.len();
        assert!(
            lost as u64 <= fixed["salvaged"]["unread"].as_u64().unwrap() && lost < 120,
            "{lost} {fixed}"
        );
        assert!(
            sorted(after.clone()).windows(2).all(|pair| pair[0] != pair[1])
                && after.iter().all(|text| before.contains(text))
        );
        assert!(lost == 0 || string(&fixed["repairs"][0]).contains("could not be read"));
    }
}

#[test]
fn what_is_still_in_the_log_is_salvaged_too() {
    let (home, _) = furnished();
    let open = home.database();
    open.execute_batch("BEGIN; SELECT count(*) FROM texts").unwrap();
    home.note("only in the log");
    let copy = Home::new();
    copy.write("palace/palace.db-wal", fs::read(home.path("palace/palace.db-wal")).unwrap());
    copy.write(
        "palace/palace.db",
        [&[0; 16], &fs::read(home.path("palace/palace.db")).unwrap()[16..]].concat(),
    );
    loci_palace::Palace::salvage(&copy.path("palace")).unwrap();
    assert_eq!(copy.each("text").last().unwrap(), "only in the log");
}

#[test]
fn a_salvage_names_what_was_on_a_lost_page_and_keeps_every_drawer() {
    let (home, sound) = furnished();
    let threads = home.each("thread");
    for (table, harmed) in [
        ("entities", "facts"),
        ("revisions", "earlier texts"),
        ("tombstones", "the record of what was forgotten"),
    ] {
        home.write("palace/palace.db", &sound);
        let sql = "SELECT rootpage FROM sqlite_schema WHERE name = ?";
        let root: usize = home.database().query_row(sql, [table], |row| row.get(0)).unwrap();
        let mut damaged = sound.clone();
        damaged[(root - 1) * 4096..][..4096].fill(0);
        home.write("palace/palace.db", &damaged);
        let fixed = home.json(&["doctor", "--fix"]);
        assert_eq!(fixed["salvaged"]["harmed"], json!([harmed]));
        assert!(column(&fixed["checks"], "name").contains(&"salvage".to_owned()));
        assert_eq!(home.each("thread"), threads, "{table}");
    }
}

#[test]
fn a_wrong_header_costs_nothing() {
    let (home, sound) = furnished();
    for (byte, bits, flags) in
        [(47, 8, &["--fix"][..]), (63, sound[63] ^ 4, &["--fix"]), (68, 1, &["--fix", "--salvage"])]
    {
        let mut damaged = sound.clone();
        damaged[byte] ^= bits;
        home.write("palace/palace.db", &damaged);
        assert_eq!(home.failures(flags), [""; 0], "{byte}");
        assert_eq!(home.drawers().len(), 404);
    }
}

#[test]
fn a_database_that_is_emptied_or_gone_is_noticed_and_costs_no_backup() {
    let home = Home::new();
    home.mine("c.jsonl", chat(["kept"]));
    home.json(&["backup", "a.db"]);
    home.write("palace/palace.db", "");
    assert_eq!(home.failures(&[]), ["database"]);
    fs::remove_file(home.path("palace/palace.db")).unwrap();
    assert_eq!(home.failures(&[]), ["palace"]);

    home.note("anew");
    home.run(&["backup", "a.db"]).says(1, &["a backup of another palace"]);
    home.json(&["restore", "a.db"]);
    assert_eq!(home.each("text"), ["kept"]);
    home.json(&["backup", "a.db"]);
}

#[test]
fn hooks_that_were_switched_off_or_removed_are_noticed() {
    let home = Home::new();
    home.write("home/.claude/settings.json", "{}");
    home.json(&["setup", "--yes"]);
    home.settle();
    home.write(&transcript("s"), Transcript::new("s").user("one").text());
    home.hook("stop", "s", json!({}));
    home.settle();
    let settings = fs::read_to_string(home.path("home/.claude/settings.json")).unwrap();
    home.write(
        "home/.claude/settings.json",
        settings.replacen('{', r#"{"disableAllHooks": true,"#, 1),
    );
    assert_eq!(home.failures(&[]), ["hooks"]);
    home.write("home/.claude/settings.json", "{}");
    home.run(&["doctor"]).prints(&["warning  hooks      in no host's own settings"]);
}

#[test]
fn a_text_under_another_name_raises_the_alarm() {
    let home = Home::new();
    let talk = Transcript::new("s").user("one").block(json!({ "type": "text", "value": "two" }));
    home.mine("s.jsonl", talk.text());
    assert_eq!(home.failures(&[]), ["capture"]);
}
