//! All that release 804b36d writes, as `scripts/freeze-palace.sh` had it write it.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Home, Postgres, column, sorted};

fn unpacked() -> Home {
    let (home, frozen) = (Home::new(), std::io::Cursor::new(include_bytes!("../data/804b36d.zip")));
    zip::ZipArchive::new(frozen).unwrap().extract(home.path("")).unwrap();
    home
}

/// Compares with that release's own answers, in every field that it had but for those `local`.
#[track_caller]
fn assert_whole(home: &Home, palace: &str, local: &[&str]) {
    for (file, command, list) in [
        ("list.json", &["list", "--reveal"][..], "drawers"),
        ("facts.json", &["kg", "timeline"], "facts"),
        ("tunnels.json", &["tunnel", "list"], "tunnels"),
    ] {
        let then: Value = serde_json::from_str(&home.read(file)).unwrap();
        let now = home.json(&[command, &["--palace", palace]].concat());
        let fields =
            then[list][0].as_object().unwrap().keys().filter(|it| !local.contains(&it.as_str()));
        let described = |answer: &Value| {
            let one =
                |item: &Value| fields.clone().map(|it| format!("{it}={} ", item[it])).collect();
            sorted(answer[list].as_array().unwrap().iter().map(one).collect())
        };
        assert_eq!(described(&now), described(&then));
    }
    assert!(home.failures(&["--palace", palace]).is_empty());
}

#[test]
fn its_palace_backup_export_and_sync_folder_open_whole() {
    let home = unpacked();
    assert_whole(&home, "palace", &[]);
    home.json(&["restore", "backup.db", "--palace", "restored"]);
    assert_whole(&home, "restored", &[]);
    home.json(&["import", "loci", "export.jsonl", "--no-embed", "--palace", "imported"]);
    assert_whole(&home, "imported", &[]);
    home.json(&["sync", "./shared", "--own", "--no-embed", "--palace", "synced"]);
    assert_whole(&home, "synced", &["source", "filed_at"]);
}

#[test]
fn its_spool_is_filed_whole() {
    let home = unpacked();
    assert_eq!(home.json(&["index", "--palace", "spooled"])["unspooled"], 3);
    assert_eq!(home.list(&["--palace", "spooled"]), home.list(&["--host", "chat"]));
}

fn plain_batches(home: &Home) -> usize {
    home.files("shared")
        .iter()
        .filter(|file| fs::read(file).unwrap().starts_with(b"LOCISYNC\0\x01"))
        .count()
}

const SHARE: [&str; 5] = ["sync", "./shared", "--own", "--all-wings", "--no-embed"];

#[test]
fn its_folder_is_converted_by_hand_and_gets_nothing_plain_before() {
    let home = unpacked();
    home.json(&["remote", "add", "hub", "./shared", "--all-wings", "--own", "--auto"]);
    let before = home.files("shared");
    home.hook("session-end", "s1", json!({}));
    home.await_sync();
    assert_eq!(home.files("shared"), before);
    home.run(&["status"]).prints(&["is not encrypted"]);

    home.run(&SHARE).says(0, &["now encrypted", "loci remote join", "history"]);
    assert_eq!(plain_batches(&home), 0);
    home.json(&[&SHARE[..], &["--palace", "synced"]].concat());
    assert_whole(&home, "synced", &["source", "filed_at"]);
}

#[test]
fn a_late_plain_batch_is_taken_for_a_month_and_then_only_when_asked() {
    for (day, is_in_time) in [("2025-07-01", true), ("2025-08-01", false)] {
        let home = unpacked();
        let late = home
            .files("shared")
            .into_iter()
            .max_by_key(|file| file.metadata().unwrap().len())
            .unwrap();
        fs::rename(&late, home.path("on the way")).unwrap();
        let share = [&SHARE[..], &["--palace", "synced"]].concat();
        home.json(&share);
        fs::rename(home.path("on the way"), late).unwrap();
        let output = home.run(&[&share[..], &["--now", day]].concat());
        if !is_in_time {
            output.says(0, &["batch 2 of", "is not encrypted", "--take-plain"]);
            home.json(&[&share[..], &["--now", day, "--take-plain"]].concat());
        }
        assert_eq!(plain_batches(&home), 0);
        home.json(&[&SHARE[..], &["--palace", "third"]].concat());
        for palace in ["synced", "third"] {
            assert_whole(&home, palace, &["source", "filed_at"]);
        }
    }
}

#[test]
fn two_machines_that_convert_its_folder_at_once_lose_nothing() {
    let homes = [(); 2].map(|()| unpacked().set("LOCI_PHRASE", "").set("LOCI_NEW_PHRASE", ""));
    for home in &homes {
        home.json(&SHARE);
    }
    // The tool that carries the folder brings each side's files to the other.
    let carry = || {
        for (from, to) in [(&homes[0], &homes[1]), (&homes[1], &homes[0])] {
            for file in from.files("shared") {
                to.write(
                    file.strip_prefix(from.path("")).unwrap().to_str().unwrap(),
                    fs::read(&file).unwrap(),
                );
            }
        }
    };
    let note = homes[1].note("Written meanwhile.");
    homes[1].json(&SHARE);
    carry();
    homes[0].run(&SHARE).says(0, &["a key that this palace lacks", "loci remote join"]);
    let phrase = homes[1].run(&["remote", "phrase", "./shared"]).stdout;
    homes[0].run_with_input(&["remote", "join", "./shared"], phrase.as_bytes()).prints(&["Joined"]);
    for home in [&homes[0], &homes[1], &homes[0]] {
        home.json(&SHARE);
        carry();
    }
    assert!(homes[0].each("id").contains(&note));
    homes[0].json(&["forget", &note, "--yes"]);
    homes[0].json(&SHARE);
    homes[0]
        .run_with_input(&["remote", "join", "./shared", "--palace", "third"], phrase.as_bytes())
        .prints(&["Joined"]);
    homes[0].json(&[&SHARE[..], &["--palace", "third"]].concat());
    assert_whole(&homes[0], "third", &["source", "filed_at"]);
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn its_postgres_database_is_taken_over_whole() {
    let (server, home) = (Postgres::start(), unpacked().set("PGPASSWORD", "throwaway"));
    home.write(
        "dump.sql",
        zstd::decode_all(&include_bytes!("../data/804b36d.sql.zst")[..]).unwrap(),
    );
    assert!(
        server
            .client("ops", "team")
            .arg("-f")
            .arg(home.path("dump.sql"))
            .output()
            .unwrap()
            .status
            .success()
    );
    let counts = || {
        server.sql("ops", "SELECT (SELECT count(*) FROM loci.drawers), (SELECT count(*) FROM loci.passages), (SELECT sum(holders) FROM loci.vocabulary)").unwrap()
    };
    let (address, before) = (server.address("ops"), counts());
    home.json(&["sync", &address, "--own", "--no-embed", "--palace", "synced"]);
    assert_whole(&home, "synced", &["source", "filed_at"]);
    assert_eq!(
        (
            counts(),
            server.sql("ops", "SELECT bool_and(room IS NOT NULL) FROM loci.passages").unwrap()
        ),
        (before, "t".to_owned())
    );

    let guest = server.member(Home::new(), "ops", &["--no-pull"]);
    assert_eq!(
        column(&guest.json(&["search", "Ferry", "--remote"])["facts"], "object"),
        ["batteries"]
    );
    assert_eq!(
        guest.search(&["bicycles", "--wing", "ferry", "--tunnels", "--remote"]),
        ["Bicycles travel free."]
    );
}

#[test]
fn what_it_shared_without_a_name_is_a_teammates_until_the_folder_is_called_ones_own() {
    let home = unpacked();
    let tellers = || column(&home.json(&["list", "--palace", "synced"])["drawers"], "teammate");
    home.json(&["sync", "./shared", "--no-embed", "--palace", "synced"]);
    assert!(tellers().iter().all(|name| name == "a teammate"));
    home.json(&["sync", "./shared", "--own", "--again", "--no-embed", "--palace", "synced"]);
    assert!(tellers().iter().all(|name| name == "-"));
    // Where they were filed, they stay the user's.
    home.json(&["sync", "./shared", "--again", "--no-embed"]);
    assert!(home.each("teammate").iter().all(|name| name == "-"));
}

#[test]
fn its_palace_is_upgraded_once_and_closed_to_its_running_server() {
    let home = unpacked();
    // That server's connection, and what each of its searches and writes begins with.
    let older = home.database();
    let head = || older.query_row("SELECT max(seq) FROM journal", [], |row| row.get::<_, i64>(0));
    assert!(head().is_ok());

    home.run(&["status"]).says(0, &["Upgrading the palace"]);
    assert!(!home.run(&["status"]).stderr.contains("Upgrading"));
    let write = older
        .execute("INSERT INTO journal (origin, clock, kind, key) VALUES (1, 1, 'text', x'')", []);
    for refusal in [head().unwrap_err(), write.unwrap_err()] {
        assert!(refusal.to_string().contains("Loci was upgraded; restart"), "{refusal}");
    }
    assert_whole(&home, "palace", &[]);
}

#[test]
fn a_kill_at_any_moment_of_its_upgrade_spoils_nothing() {
    for millis in (0..120).step_by(6) {
        let home = unpacked();
        let mut upgrade =
            home.command(&["status"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(millis));
        upgrade.kill().unwrap();
        upgrade.wait().unwrap();
        assert_whole(&home, "palace", &[]);
    }
}
