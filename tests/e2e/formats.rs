//! A palace of each released format, as `scripts/freeze-palace.sh` made it.

use std::fs::File;

use crate::support::{Home, column};

const FIRST_RELEASED: u32 = 2;

#[test]
fn every_released_format_opens_whole() {
    let current = Home::new();
    current.note("hello");
    let latest: u32 =
        current.database().pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    // 7 and 8 came in one release.
    for format in (FIRST_RELEASED..=latest).filter(|format| *format != 7) {
        let home = Home::with_model();
        let frozen = File::open(format!(
            "{}/tests/data/palaces/format-{format}.zip",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        zip::ZipArchive::new(frozen).unwrap().extract(home.path("")).unwrap();

        let drawers = home.drawers();
        assert_eq!(
            column(&drawers.clone().into(), "voice"),
            ["user", "assistant", "user", "note", "note", "diary"]
        );
        assert_eq!(
            drawers[1]["text"],
            format!("The north berth. {}", "It lies by the old crane. ".repeat(60))
        );
        assert!(
            drawers[3]["pinned"] == true
                && drawers[3]["revisions"][0]["text"] == "Bicycles pay two coins."
        );
        assert_eq!(
            column(&home.json(&["kg", "timeline"])["facts"], "replaced_by"),
            ["batteries", "-"]
        );
        assert_eq!(column(&home.json(&["tunnel", "list"])["tunnels"], "label"), ["One ticket"]);
        assert_eq!(
            home.search(&["kiosk", "--mode", "keyword"]),
            ["The kiosk has DB_PASSWORD=********** set."]
        );
        assert_eq!(
            home.search(&["what does a bike cost", "--mode", "vector"])[0],
            "Bicycles travel free."
        );
        home.assert_healthy();

        assert_eq!(home.json(&["index"])["pending_vectors"], 0);
        assert!(
            home.traces("walrus").is_empty()
                && !home.indexed_terms().iter().any(|term| term.contains("sesam"))
        );
        home.note("A new note");
        home.assert_healthy();
    }
}
