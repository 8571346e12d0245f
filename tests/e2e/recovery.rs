//! `index/` is derived, so any harm to it heals.

use std::fs;

use crate::support::{Home, chat};

const ANSWER: &str = "My automobile broke down beside a motorway.";

fn furnished() -> Home {
    let home = Home::with_model();
    home.write("c.jsonl", chat([ANSWER, "Lunch is at noon.", "The printer jams."]));
    home.json(&["mine", "c.jsonl"]);
    home
}

#[track_caller]
fn assert_whole(home: &Home, after: &str) {
    assert_eq!(home.search(&["motorway", "--mode", "keyword"]), [ANSWER], "{after}");
    let found = home.json(&["search", "car trouble"]);
    assert!(
        found["hits"][0]["text"] == ANSWER && found["warnings"] == serde_json::json!([]),
        "{after}: {found}"
    );
}

#[test]
fn search_recovers_from_a_deleted_index() {
    let home = furnished();
    fs::remove_dir_all(home.path("palace/index")).unwrap();
    assert_eq!(home.json(&["status"])["pending_vectors"], 3);
    assert_whole(&home, "deleting");
    assert_eq!(home.json(&["status"])["pending_vectors"], 0);
}

#[test]
fn search_recovers_from_any_truncated_index_file() {
    let home = furnished();
    // Segments get new names each time, so files are told apart by their endings.
    let kind = |file: &std::path::Path| {
        file.to_str()
            .unwrap()
            .rsplit('.')
            .take(if file.extension().is_some_and(|it| it == "json") { 2 } else { 1 })
            .collect::<String>()
    };
    for wanted in home.files("palace/index").iter().map(|file| kind(file)) {
        for share in [0, 2] {
            let Some(file) =
                home.files("palace/index").into_iter().find(|file| kind(file) == wanted)
            else {
                continue;
            };
            let file = fs::File::options().write(true).open(file).unwrap();
            file.set_len(file.metadata().unwrap().len().checked_div(share).unwrap_or(0)).unwrap();
            drop(file);
            assert_whole(&home, &wanted);
        }
    }
}

#[test]
fn an_index_of_another_history_is_not_trusted() {
    let home = furnished();
    let backup = fs::read(home.path("palace/palace.db")).unwrap();
    home.note("a pelican that the backup never saw");
    home.json(&["index"]);

    fs::write(home.path("palace/palace.db"), backup).unwrap();
    home.json(&["add", "a cormorant in its place", "--wing", "w", "--now", "2025-06-16"]);
    assert!(home.search(&["pelican", "--mode", "keyword"]).is_empty());
    assert_eq!(home.search(&["cormorant", "--mode", "keyword"]), ["a cormorant in its place"]);
    assert_eq!(home.json(&["status"])["pending_vectors"], 4);
}

#[test]
fn a_rebuild_reuses_the_vectors() {
    let home = furnished();
    let store =
        home.files("palace/index").into_iter().find(|file| file.ends_with("vectors.db")).unwrap();
    // Were they computed again, this swap would be undone.
    let vectors = rusqlite::Connection::open(store).unwrap();
    vectors
        .execute("UPDATE vectors SET numbers = (SELECT numbers FROM vectors WHERE no = 1)", [])
        .unwrap();
    let rebuilt = home.json(&["index", "--rebuild"]);
    assert_eq!((rebuilt["keywords"].as_u64(), rebuilt["embedded"].as_u64()), (Some(3), Some(3)));
    assert_eq!(
        vectors
            .query_row("SELECT count(DISTINCT numbers) FROM vectors", [], |row| row.get::<_, u8>(0))
            .unwrap(),
        1
    );
}

#[test]
fn a_large_backlog_is_embedded_human_words_first() {
    let home = Home::with_model();
    let reply = |number| {
        format!(
            "{}\n",
            serde_json::json!({ "role": "assistant", "content": format!("Step {number} of the build went as planned."), "timestamp": "2025-05-01" })
        )
    };
    home.mine("c.jsonl", chat([ANSWER]) + &(0..400).map(reply).collect::<String>());
    let output = home.run(&["search", "car trouble", "--json"]);
    output.says(0, &["can be found only by keyword so far", "loci index"]);
    assert_eq!(output.json()["hits"][0]["text"], ANSWER);
}

#[test]
fn forgetting_in_a_copied_palace_keeps_the_other_drawers_vectors() {
    let (home, copy) = (furnished(), Home::with_model());
    for file in home.files("palace") {
        let relative = file.strip_prefix(home.path("")).unwrap();
        copy.write(relative.to_str().unwrap(), fs::read(&file).unwrap());
    }
    copy.json(&["forget", "--containing", "printer", "--yes"]);
    assert_eq!(copy.count_vectors(), 2);
    assert_eq!(copy.json(&["status"])["pending_vectors"], 0);
    assert!(copy.traces("printer").is_empty());
    assert_whole(&copy, "forgetting");
    copy.assert_healthy();
}

#[cfg(unix)]
#[test]
fn want_of_room_costs_no_vectors() {
    let home = furnished();
    home.mine("d.jsonl", chat((0..200).map(|number| format!("crate {number}"))));
    assert_eq!(home.confined(Some(100_000)).run(&["index"]).code, 1);
    assert_eq!(home.count_vectors(), 3);
}
