//! All that release 804b36d writes, as `scripts/freeze-palace.sh` had it write it.

use serde_json::Value;

use crate::support::{Home, sorted};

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
