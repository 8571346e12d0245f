//! What a salvage says that it lost.

use std::fs;

use serde_json::json;

use crate::support::Home;

#[test]
fn the_facts_and_tunnels_that_were_lost_are_counted() {
    let home = Home::new();
    for room in ["a", "b", "c", "d"] {
        home.json(&["add", room, "--wing", "w", "--room", room]);
        home.json(&["kg", "add", "ferry", "calls_at", &format!("port {room}")]);
    }
    let tunnels = ["w/b", "w/c", "w/d"].map(|end| home.json(&["tunnel", "add", "w/a", end]));
    // What was taken away on purpose is no loss.
    home.json(&["tunnel", "remove", tunnels[0]["id"].as_str().unwrap()]);
    home.json(&["forget", "--containing", "port d", "--yes"]);
    let sound = fs::read(home.path("palace/palace.db")).unwrap();

    for (trees, lost, words) in [
        ("name = 'paths'", [0, 0], "Salvaged 4 drawers"),
        ("name = 'assertions'", [3, 0], "Lost 3 facts and 0 tunnels."),
        (
            "name IN ('entities', 'tunnels', 'journal_entries')",
            [3, 2],
            "Lost 3 facts and 2 tunnels.",
        ),
        ("tbl_name IN ('assertions', 'tunnels')", [3, 2], "Lost 3 facts and 2 tunnels."),
    ] {
        home.write("palace/palace.db", &sound);
        let (mut damaged, db) = (sound.clone(), home.database());
        let sql = format!("SELECT rootpage FROM sqlite_schema WHERE {trees}");
        for root in db.prepare(&sql).unwrap().query_map([], |row| row.get::<_, usize>(0)).unwrap() {
            damaged[(root.unwrap() - 1) * 4096..][..4096].fill(0);
        }
        drop(db);
        home.write("palace/palace.db", &damaged);
        let fixed = home.json(&["doctor", "--fix"]);
        let salvaged = &fixed["salvaged"];
        assert_eq!(
            json!([salvaged["lost_facts"], salvaged["lost_tunnels"]]),
            json!(lost),
            "{trees}"
        );
        assert!(fixed["repairs"].to_string().contains(words), "{fixed}");
    }
}
