//! Forgetting in a wing that a palace only receives is that palace's own affair, for good.

use crate::support::{Home, Hub, Postgres, Transcript, on_both_hubs, sorted};

on_both_hubs!(
    sharing_the_wing_later_deletes_nothing,
    nor_does_an_import_or_a_restore,
    nor_does_ones_other_machine,
    after_unsharing_only_ones_own_is_recalled,
);

const SHARED: &[&str] = &["--wing", "w", "--wing", "ferry"];

/// An owner who has shared a note, a fact and a conversation about a walrus, and a reader who has
/// taken them. Also all that the owner can see.
fn team(hub: &Hub) -> (Home, Home, Vec<String>) {
    let ([owner], [reader]) = (hub.members(SHARED), hub.members(&[]));
    let note = owner.note("A walrus took the gangway.");
    owner.note("Fog at noon.");
    owner.json(&["kg", "add", "Gangway", "taken_by", "walrus", "--evidence", &note]);
    let talk = Transcript::new("s1").user("Is the walrus back?").reply("Not today.");
    owner.mine("s1.jsonl", talk.title("walrus sightings").text());
    owner.sync();
    reader.sync();
    let had = holdings(&owner);
    (owner, reader, had)
}

fn holdings(home: &Home) -> Vec<String> {
    let titles = crate::support::column(&home.json(&["threads"])["threads"], "title");
    let facts = crate::support::column(&home.json(&["kg", "timeline"])["facts"], "object");
    sorted([home.each("text"), titles, facts].concat())
}

fn forget_walrus(home: &Home) {
    home.json(&["forget", "--containing", "walrus", "--yes"]);
}

/// The reader shares everything, and neither it nor the team is changed by that.
#[track_caller]
fn assert_spares(hub: &Hub, reader: Home, owner: &Home, had: &[String]) -> Home {
    let reader = hub.join(reader, &["--all-wings"]);
    reader.sync();
    reader.json(&["sync", "hub", "--again", "--no-embed"]);
    let [newcomer] = hub.members(&[]);
    for home in [owner, &newcomer] {
        home.sync();
        assert_eq!(holdings(home), had);
    }
    assert_eq!(reader.traces("walrus"), [""; 0]);
    reader
}

fn sharing_the_wing_later_deletes_nothing(hub: &Hub) {
    let (owner, reader, had) = team(hub);
    let [silent] = hub.members(&[]);
    silent.sync();
    forget_walrus(&reader);
    reader.run(&["sync", "--no-embed"]).says(0, &["stays on the remote"]);
    let reader = assert_spares(hub, reader, &owner, &had);
    // With no sync between the forgetting and the sharing.
    forget_walrus(&silent);
    assert_spares(hub, silent, &owner, &had);

    // What it forgets from now on goes for everyone, from the very batches that hold the rest.
    reader.json(&["forget", "--containing", "Fog", "--yes"]);
    reader.sync();
    owner.sync();
    assert_eq!(
        holdings(&owner),
        had.into_iter().filter(|it| !it.contains("Fog")).collect::<Vec<_>>()
    );
    assert!(hub.contents().contains("A walrus took") && !hub.contents().contains("Fog"));

    forget_walrus(&owner);
    owner.sync();
    assert!(!hub.contents().contains("walrus"));
}

fn nor_does_an_import_or_a_restore(hub: &Hub) {
    let (owner, reader, had) = team(hub);
    forget_walrus(&reader);
    let (imported, restored) = (Home::new(), Home::new());
    imported.write("export.jsonl", reader.export());
    imported.json(&["import", "loci", "export.jsonl"]);
    let backup = restored.path("backup.db");
    reader.json(&["backup", backup.to_str().unwrap()]);
    restored.json(&["restore", backup.to_str().unwrap(), "--yes"]);
    for home in [imported, restored] {
        assert_spares(hub, home, &owner, &had);
    }
}

fn nor_does_ones_other_machine(hub: &Hub) {
    let (owner, reader, had) = team(hub);
    let (own, laptop) = (Hub::folder(), Home::new());
    let sync_own =
        |home: &Home| home.json(&["sync", &own.address(), "--all-wings", "--own", "--no-embed"]);
    sync_own(&reader);
    sync_own(&laptop);
    forget_walrus(&reader);
    sync_own(&reader);
    sync_own(&laptop);
    assert!(!own.contents().contains("walrus"));
    assert_spares(hub, laptop, &owner, &had);
}

fn after_unsharing_only_ones_own_is_recalled(hub: &Hub) {
    let (owner, reader, had) = team(hub);
    let reader = hub.join(reader, SHARED);
    reader.note("My own walrus.");
    reader.sync();
    owner.sync();
    let reader = hub.join(reader, &[]);
    forget_walrus(&reader);
    reader.sync();
    assert!(!hub.contents().contains("My own"));
    assert_spares(hub, reader, &owner, &had);
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn postgres_letting_a_role_write_later_deletes_nothing() {
    let server = Postgres::start();
    server.add_role("kim");
    let [owner, kim] = ["ops", "kim"].map(|role| server.member(Home::new(), role, SHARED));
    owner.note("A walrus took the gangway.");
    owner.sync();
    owner.json(&["remote", "grant", "hub", "kim", "w"]);
    kim.sync();
    forget_walrus(&kim);
    owner.json(&["remote", "grant", "hub", "kim", "w", "--write"]);
    kim.json(&["sync", "hub", "--again", "--no-embed"]);
    owner.sync();
    assert_eq!(owner.each("text"), ["A walrus took the gangway."]);

    // Its own words it takes back as soon as it may.
    let note = kim.note("A narwhal came.");
    kim.sync();
    owner.json(&["remote", "grant", "hub", "kim", "w"]);
    kim.json(&["forget", &note, "--yes"]);
    kim.run(&["sync", "--no-embed"]).says(1, &["still on the remote"]);
    owner.json(&["remote", "grant", "hub", "kim", "w", "--write"]);
    kim.sync();
    assert!(!Hub::Server(server).contents().contains("narwhal"));
}
