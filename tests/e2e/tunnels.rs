use loci_palace::{Note, Palace};
use serde_json::Value;

use crate::support::{Home, sorted, string};

/// Four wings in a row: `a` and `b` share a room's name, and so do `c` and `d`.
fn palace() -> Home {
    let home = Home::new();
    for place in [
        "a/auth",
        "b/Auth",
        "b/billing",
        "c/login",
        "d/login",
        "a/general",
        "b/general",
        "a/todo",
        "b/todo",
        "a/diary",
        "b/diary",
    ] {
        let (wing, room) = place.split_once('/').unwrap();
        home.json(&["add", &format!("token {place}"), "--wing", wing, "--room", room]);
    }
    home
}

fn ends(answer: &Value) -> Vec<String> {
    let place = |end: &Value| format!("{}/{}", string(&end["wing"]), string(&end["room"]));
    answer["tunnels"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tunnel| format!("{} {}", place(&tunnel["from"]), place(&tunnel["to"])))
        .collect()
}

#[test]
fn rooms_of_one_name_are_joined_unless_every_wing_may_have_one() {
    let home = palace();
    assert_eq!(ends(&home.json(&["tunnel", "list"])), ["a/auth b/Auth", "c/login d/login"]);
    assert_eq!(ends(&home.json(&["tunnel", "list", "--wing", "d"])), ["c/login d/login"]);
}

#[test]
fn a_walk_goes_so_many_hops_through_both_kinds() {
    let home = palace();
    let id = home.json(&["tunnel", "add", "c/login", "B/auth"])["id"].clone();
    let again = home.json(&["tunnel", "add", "b/auth", "c/login", "--label", "one provider"]);
    assert_eq!((&again["id"], string(&again["label"])), (&id, "one provider"));

    let walk = |hops| ends(&home.json(&["tunnel", "walk", "a/auth", "--hops", hops]));
    assert_eq!(walk("1"), ["a/auth b/Auth"]);
    assert_eq!(walk("9"), ["a/auth b/Auth", "b/Auth c/login", "c/login d/login"]);

    home.json(&["tunnel", "remove", &string(&id)[..6]]);
    assert_eq!(walk("9"), ["a/auth b/Auth"]);
    home.run(&["tunnel", "remove", string(&id)]).says(1, &["no tunnel has the id"]);
}

#[test]
fn search_reaches_connected_rooms_and_no_others() {
    let home = palace();
    home.json(&["tunnel", "add", "a/general", "c/login"]);
    let search = |more: &[&str]| sorted(home.search(&[&["token", "--wing", "a"], more].concat()));
    assert_eq!(search(&[]).len(), 4);
    let reached: Vec<String> =
        search(&["--tunnels"]).into_iter().filter(|text| !text.contains("a/")).collect();
    assert_eq!(reached, ["token b/Auth", "token c/login"]);
    assert_eq!(search(&["--room", "general", "--tunnels"]), ["token a/general", "token c/login"]);
}

#[test]
fn a_tunnel_needs_two_rooms_that_exist() {
    let home = palace();
    home.run(&["tunnel", "add", "a/auth", "b/biling"]).says(1, &["did you mean \"billing\"?"]);
    home.run(&["tunnel", "add", "a/auth", "A/Auth"]).says(2, &["a tunnel needs two"]);
    home.run(&["tunnel", "walk", "auth"]).says(2, &["WING/ROOM"]);
    home.json(&["add", "x", "--wing", "org/app", "--room", "ci/cd"]);
    assert_eq!(
        ends(&home.json(&["tunnel", "add", "org/app/ci/cd", "a/auth"])),
        ["org/app/ci/cd a/auth"]
    );
}

#[test]
fn tunnels_follow_renames_and_merges() {
    let home = palace();
    home.json(&["tunnel", "add", "b/billing", "c/login"]);
    home.json(&["room", "rename", "b/billing", "invoices"]);
    home.json(&["wing", "merge", "d", "c"]);
    home.json(&["room", "rename", "a/auth", "sessions"]);
    assert_eq!(ends(&home.json(&["tunnel", "list"])), ["b/invoices c/login"]);
}

#[test]
fn very_many_rooms_of_one_name_are_listed_once_each_and_still_all_joined() {
    let home = Home::new();
    let palace = Palace::create(&home.path("palace")).unwrap();
    for wing in 10..35 {
        let mut note = Note::new("token", format!("w{wing}"));
        note.room = Some("auth".into());
        palace.add(&note).unwrap();
    }
    let all = home.json(&["tunnel", "list"]);
    assert_eq!(ends(&all), Vec::from_iter((11..35).map(|wing| format!("w10/auth w{wing}/auth"))));
    assert_eq!(all["total"], 25 * 24 / 2);
    home.run(&["tunnel", "list"]).prints(&["276 more"]);
    assert_eq!(ends(&home.json(&["tunnel", "list", "--wing", "w20"])).len(), 24);
    assert_eq!(ends(&home.json(&["tunnel", "walk", "w20/auth"])).len(), 24);
    let widened = home.json(&["list", "--wing", "w20", "--room", "auth", "--tunnels"]);
    assert_eq!(widened["total"], 25);
}
