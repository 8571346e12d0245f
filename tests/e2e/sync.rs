//! What travels between palaces, and when.

use std::fs;

use serde_json::json;

use crate::support::{Home, Hub, Transcript, column, on_both_hubs, sorted, string, transcript};

on_both_hubs!(
    everything_travels,
    both_of_two_edits_are_kept,
    a_drawer_in_several_batches_is_received_once,
    vectors_travel_with_their_drawers_or_after_them,
    a_copied_palace_takes_a_new_origin,
    a_conversation_is_synced_as_it_starts_goes_on_and_ends,
    a_renamed_wing_goes_on_being_shared,
);

const MINE: &[&str] = &["--all-wings", "--own"];

fn everything_travels(hub: &Hub) {
    let [desk, laptop] = hub.members(MINE);
    let talk = Transcript::new("s1")
        .user("Which berth?")
        .call("Read", json!({ "file_path": "/gone/ferry/berths.md" }));
    desk.mine(
        "s1.jsonl",
        talk.result("North\0, and 'ü' \\").reply("The north one.").title("berths").text(),
    );
    let note = desk.note("Bicycles pay two coins.");
    for args in [
        &["edit", &note, "Bicycles travel free."][..],
        &["pin", &note],
        &["move", &note, "--room", "fares"],
        &["todo", "add", "Paint the hull", "--wing", "ferry"],
        &["diary", "write", "pilot", "Fog all morning."],
        &["tunnel", "add", "ferry/berths", "w/fares", "--label", "One ticket"],
        &[
            "kg",
            "add",
            "Ferry",
            "runs_on",
            "diesel",
            "--from",
            "2020-01-01",
            "--evidence",
            &note,
            "--now",
            "2025-01-01",
        ],
        &["kg", "supersede", "Ferry", "runs_on", "diesel", "batteries", "--at", "2024-04-01"],
        &["kg", "alias", "the boat", "Ferry"],
    ] {
        desk.json(args);
    }
    desk.run(&["sync", "--no-embed"]).prints(&[
        "Synced with hub",
        "Received  nothing",
        "7 drawers, 2 facts",
    ]);
    laptop
        .run(&["sync", "--no-embed"])
        .prints(&["Received  7 drawers, 2 facts", "Sent      nothing"]);

    assert_eq!(laptop.picture(), desk.picture());
    assert_eq!(laptop.search(&["bicycles"]), ["Bicycles travel free."]);
    let runs_on = |flags: &[&str]| {
        column(&laptop.json(&[&["kg", "query", "the boat"], flags].concat())["facts"], "object")
    };
    assert_eq!(runs_on(&[]), ["batteries"]);
    assert_eq!(runs_on(&["--as-of", "2023-01-01"]), ["diesel"]);
    let believed = laptop.json(&["kg", "query", "Ferry", "--known-at", "2025-02-01"]);
    assert_eq!(column(&believed["facts"], "object"), ["diesel"]);
    laptop.run(&["diary", "read", "pilot"]).prints(&["Fog all morning."]);
    laptop.assert_healthy();

    // The transcript itself may come later, by other means.
    laptop.mine("s1.jsonl", desk.read("s1.jsonl"));
    assert_eq!(laptop.picture(), desk.picture());
}

fn a_drawer_in_several_batches_is_received_once(hub: &Hub) {
    let [desk, laptop] = hub.members(MINE);
    let note = desk.note("Bicycles pay two coins.");
    desk.sync();
    desk.json(&["pin", &note]);
    desk.sync();
    let received = laptop.json(&["sync", "--no-embed"])["synced"][0]["received"].take();
    assert_eq!([&received["batches"], &received["drawers"]], [2, 1]);
}

fn both_of_two_edits_are_kept(hub: &Hub) {
    let [desk, laptop] = hub.members(MINE);
    let note = desk.note("The fare is 2.");
    desk.sync();
    laptop.sync();
    desk.json(&["edit", &note, "The fare is 3."]);
    desk.json(&["pin", &note]);
    laptop.json(&["edit", &note, "The fare is 4."]);
    for home in [&laptop, &desk, &laptop] {
        home.sync();
    }
    for home in [desk, laptop] {
        let drawer = &home.drawers()[0];
        assert_eq!((&drawer["text"], &drawer["pinned"]), (&json!("The fare is 4."), &json!(true)));
        assert_eq!(column(&drawer["revisions"], "text"), ["The fare is 2.", "The fare is 3."]);
    }
}

fn vectors_travel_with_their_drawers_or_after_them(hub: &Hub) {
    let [desk, laptop] = [(); 2].map(|()| hub.join(Home::with_model(), MINE));
    let [plain] = hub.members(MINE);
    desk.note("The night boat ties up by the old crane.");
    desk.json(&["index"]);
    desk.note("Tickets are sold at the kiosk.");
    assert_eq!(desk.sync()["sent"]["vectors"], 1);
    desk.json(&["index"]);
    let sent = desk.sync()["sent"].take();
    assert_eq!((&sent["drawers"], &sent["vectors"]), (&json!(0), &json!(1)));

    assert_eq!(laptop.sync()["received"]["vectors"], 2);
    assert_eq!(laptop.count_vectors(), desk.count_vectors());
    laptop.json(&["index"]);
    assert_eq!(laptop.count_vectors(), desk.count_vectors());
    assert!(
        laptop.search(&["where does the vessel moor", "--mode", "vector"])[0].contains("crane")
    );
    assert_eq!(laptop.sync()["sent"]["batches"], 0);
    desk.json(&["index", "--rebuild"]);
    assert_eq!(desk.sync()["sent"]["batches"], 0);
    let received = plain.sync()["received"].take();
    assert_eq!((&received["drawers"], &received["vectors"]), (&json!(2), &json!(0)));
}

#[test]
fn another_models_vectors_are_left_alone() {
    let hub = Hub::folder();
    let [desk, laptop] = [(); 2].map(|()| hub.join(Home::with_model(), MINE));
    laptop.json(&["model", crate::support::fetch_model("english").to_str().unwrap()]);
    desk.note("The night boat ties up by the old crane.");
    assert_eq!(desk.json(&["sync"])["synced"][0]["sent"]["vectors"], 1);
    assert_eq!(laptop.json(&["sync"])["synced"][0]["received"]["vectors"], 0);
    assert_eq!(laptop.search(&["Where does the ship dock?", "--mode", "vector"]).len(), 1);
}

fn a_copied_palace_takes_a_new_origin(hub: &Hub) {
    let [desk, copy] = hub.members(MINE);
    desk.note("before");
    desk.sync();
    fs::remove_dir_all(copy.path("palace")).unwrap();
    for file in desk.files("palace") {
        copy.write(
            file.strip_prefix(desk.path("")).unwrap().to_str().unwrap(),
            fs::read(&file).unwrap(),
        );
    }
    desk.note("on the desk");
    copy.note("in the copy");
    desk.sync();
    copy.run(&["sync", "--no-embed"]).says(0, &["copied", "new origin"]);
    desk.sync();
    assert_eq!(sorted(desk.each("text")), ["before", "in the copy", "on the desk"]);
    assert_eq!(copy.picture(), desk.picture());
    let origin = |home: &Home| {
        home.database().query_row("SELECT origin FROM palace", [], |row| row.get::<_, i64>(0))
    };
    assert_ne!(origin(&desk), origin(&copy));
}

fn a_conversation_is_synced_as_it_starts_goes_on_and_ends(hub: &Hub) {
    let [desk] = hub.members(&["--wing", "ferry", "--auto"]);
    let [laptop] = hub.members(&["--wing", "w"]);
    laptop.note("From the laptop.");
    laptop.sync();
    desk.hook("session-start", "s1", json!({}));
    desk.await_sync();
    assert_eq!(desk.each("text"), ["From the laptop."]);

    let mut talk = Transcript::new("s1");
    let mut desk = desk;
    for (event, time, is_due) in
        [("stop", "12:01", false), ("stop", "12:06", true), ("session-end", "12:07", true)]
    {
        desk = desk.set("LOCI_NOW", &format!("2025-06-15T{time}:00Z"));
        talk = talk.user(format!("Which berth at {time}?")).reply("The north one.");
        desk.write(&transcript("s1"), talk.text());
        desk.hook(event, "s1", json!({}));
        if is_due {
            desk.await_sync()
        } else {
            desk.settle()
        }
        laptop.sync();
        assert_eq!(laptop.said().len() == desk.said().len(), is_due, "{time}");
    }
}

#[test]
fn a_remote_that_fails_is_tried_ever_more_seldom_and_the_wake_up_says_so() {
    let hub = Hub::folder();
    let [mut desk] = hub.members(&["--wing", "w", "--auto"]);
    desk.note("one");
    desk.sync();
    let wake_up = |home: &Home| home.run(&["wake-up", "--wing", "w"]).stdout;
    assert!(!wake_up(&desk).contains("behind"));
    let away = format!("{} away", hub.address());
    std::fs::rename(hub.address(), &away).unwrap();
    for _ in 0..4 {
        desk.run(&["sync"]).says(1, &["connect its drive"]);
    }
    assert!(wake_up(&desk).contains("The remote hub is behind since 2025-06-15"));
    std::fs::rename(away, hub.address()).unwrap();
    for (time, is_due) in [("12:07", false), ("12:08", true)] {
        desk = desk.set("LOCI_NOW", &format!("2025-06-15T{time}:00Z"));
        desk.hook("session-start", time, json!({}));
        desk.settle();
        let has_caught_up = (0..if is_due { 600 } else { 10 }).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            !wake_up(&desk).contains("behind")
        });
        assert_eq!(has_caught_up, is_due);
    }
}

fn a_renamed_wing_goes_on_being_shared(hub: &Hub) {
    let [desk, laptop] = hub.members(&["--wing", "w"]);
    desk.note("one");
    laptop.note("two");
    desk.sync();
    laptop.sync();
    desk.json(&["wing", "rename", "w", "harbour"]);
    desk.sync();
    laptop.note("three");
    laptop.sync();
    desk.sync();
    assert_eq!(desk.each("wing"), ["harbour"; 3]);
    assert_eq!(laptop.picture(), desk.picture());
}

#[test]
fn remotes_are_named_listed_and_removed() {
    let home = Home::new();
    home.run(&["sync"]).says(2, &["loci remote add"]);
    home.note("one");
    home.write("palace/config.toml", "# mine\nexclude = [\"payroll\"]\n");
    home.json(&["remote", "add", "Stick", "usb", "--wing", "W", "--wing", "tarm"]);
    home.run(&["remote", "list"]).prints(&[
        "Stick  $ROOT/usb",
        "secrets masked",
        "1 change to send",
    ]);
    assert_eq!(home.json(&["sync", "stick", "--no-embed"])["synced"][0]["sent"]["drawers"], 1);
    home.run(&["sync", "--no-embed"]).says(0, &["tarm"]);
    home.run(&["sync", "stik"]).says(1, &["Stick", "./stik"]);
    assert!(!home.path("stik").exists());
    home.run(&["search", "one", "--remote", "stick"]).says(2, &["cannot be searched"]);
    home.run(&["sync", "./palace"]).says(2, &["is a palace"]);

    assert_eq!(string(&home.json(&["remote", "remove", "STICK"])["removed"]), "Stick");
    assert_eq!(home.json(&["remote", "list"])["remotes"], json!([]));
    assert_eq!(home.read("palace/config.toml").trim(), "# mine\nexclude = [\"payroll\"]");
}

#[test]
fn batches_of_the_first_format_are_still_read() {
    let home = Home::new();
    let frozen = std::io::Cursor::new(include_bytes!("../data/batches-v1.zip"));
    zip::ZipArchive::new(frozen).unwrap().extract(home.path("")).unwrap();
    home.run(&["sync", "hub", "--no-embed"]).prints(&["Received  6 drawers, 2 facts"]);
    let pinned = home.json(&[
        "show",
        &home.json(&["list", "--pinned"])["drawers"][0]["id"].as_str().unwrap()[..8],
    ]);
    assert_eq!(column(&pinned["drawers"], "text"), ["Bicycles travel free."]);
    assert!(home.export().contains("Bicycles pay two coins."));
    assert_eq!(
        column(&home.json(&["kg", "timeline", "the boat"])["facts"], "replaced_by"),
        ["batteries", "-"]
    );
    assert_eq!(column(&home.json(&["tunnel", "list"])["tunnels"], "label"), ["One ticket"]);
}
