//! What must not leave a palace, and what must not stay on a remote.

use serde_json::json;

use crate::support::{Home, Hub, Transcript, column, on_both_hubs, sorted, string};

on_both_hubs!(
    nothing_is_shared_by_default,
    a_fact_goes_only_where_its_wings_go,
    secrets_are_masked_and_the_copy_spares_the_original,
    an_edit_of_a_masked_copy_spares_the_original,
    ones_own_remote_gets_the_secrets,
    forgetting_reaches_every_batch_and_every_palace,
    a_teammate_cannot_make_a_wing_shared,
    a_teammates_names_capture_no_project,
    a_merge_shares_nothing_unasked,
    a_palace_that_does_not_pull_forgets_everywhere,
);

const SECRET: &str = "The kiosk has DB_PASSWORD=opensesame42 set.";

fn add(home: &Home, text: &str, wing: &str) -> String {
    string(&home.json(&["add", text, "--wing", wing])["id"]).to_owned()
}

fn nothing_is_shared_by_default(hub: &Hub) {
    let [desk, laptop] = hub.members(&[]);
    add(&desk, "fares", "ferry");
    add(&desk, "salaries", "payroll");
    desk.json(&["kg", "add", "Ferry", "runs_on", "diesel"]);
    desk.run(&["sync", "--no-embed"]).prints(&["Sent      nothing", "--wing"]);
    assert_eq!(hub.contents(), "");

    desk.json(&["sync", "hub", "--wing", "Ferry", "--no-embed"]);
    add(&desk, "later", "ferry");
    desk.sync();
    laptop.sync();
    assert_eq!(laptop.each("text"), ["fares"]);
    assert!(["payroll", "salaries", "diesel"].iter().all(|word| !hub.contents().contains(word)));
}

fn a_fact_goes_only_where_its_wings_go(hub: &Hub) {
    let [desk, laptop] = hub.members(&["--wing", "ferry"]);
    let (open, closed) =
        (add(&desk, "It burns diesel.", "ferry"), add(&desk, "Quietly, bribes.", "payroll"));
    for args in [
        &["kg", "add", "Ferry", "burns", "diesel", "--evidence", &open][..],
        &["kg", "add", "Ferry", "burns", "diesel", "--evidence", &closed, "--quote", "Quietly"],
        &["kg", "add", "Ferry", "berths_at", "north", "--wing", "ferry"],
        &["kg", "add", "Ferry", "pays", "bribes", "--evidence", &closed],
        &["kg", "add", "Ferry", "hides", "contraband"],
        &["kg", "alias", "Smuggler", "contraband"],
        &["tunnel", "add", "ferry/general", "payroll/general", "--label", "kickbacks"],
    ] {
        desk.json(args);
    }
    desk.sync();
    laptop.sync();
    assert_eq!(
        sorted(column(&laptop.json(&["kg", "timeline"])["facts"], "object")),
        ["diesel", "north"]
    );
    let shared = hub.contents();
    for word in ["Quietly", "bribes", "contraband", "Smuggler", "kickbacks", "payroll", &closed] {
        assert!(!shared.contains(word), "{word}");
    }

    desk.json(&["move", &closed, "--wing", "ferry"]);
    desk.sync();
    laptop.sync();
    laptop.run(&["kg", "query", "Ferry"]).prints(&["bribes"]);
}

fn secrets_are_masked_and_the_copy_spares_the_original(hub: &Hub) {
    let [desk, mate] = hub.members(&["--wing", "w", "--wing", "ferry"]);
    let note = desk.note(SECRET);
    desk.mine("s1.jsonl", Transcript::new("s1").user(SECRET).title("token=opensesame42").text());
    desk.json(&["kg", "add", "Kiosk", "db_password", "opensesame42", "--evidence", &note]);
    assert_eq!(desk.sync()["masked"], 2);
    mate.sync();
    assert_eq!(mate.each("text"), [SECRET.replace("opensesame42", "************").as_str(); 2]);

    let hashes =
        "SELECT lower(hex(checksum)) FROM drawers UNION SELECT lower(hex(key)) FROM aliases";
    let database = desk.database();
    let mut hashes = database.prepare(hashes).unwrap();
    let (shared, copied) = (hub.contents(), mate.export());
    for telling in hashes
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .chain(["opensesame".to_owned()])
    {
        assert!(!shared.contains(&telling) && !copied.contains(&telling), "{telling}");
    }

    mate.json(&["pin", &note]);
    mate.json(&["sync", "hub", "--again", "--no-embed"]);
    desk.sync();
    assert_eq!(desk.each("text"), [SECRET; 2]);
    assert_eq!(
        (desk.each("revisions"), desk.list(&["--pinned"]).len()),
        (vec!["[]".to_owned(); 2], 1)
    );
    desk.run(&["kg", "query", "Kiosk", "--reveal"]).prints(&["opensesame42"]);
    mate.assert_healthy();
}

fn an_edit_of_a_masked_copy_spares_the_original(hub: &Hub) {
    let [desk, mate, laptop] = hub.members(&["--wing", "w"]);
    let own = Hub::folder();
    let sync_own =
        |home: &Home| home.json(&["sync", &own.address(), "--wing", "w", "--own", "--no-embed"]);
    let note = desk.note(SECRET);
    desk.sync();
    mate.sync();
    for edit in ["The kiosk has DB_PASSWORD=************ set, still.", "The kiosk is gone."] {
        mate.json(&["edit", &note, edit]);
        mate.sync();
        desk.run(&["sync", "--no-embed"]).says(0, &["your original stays"]);
        assert_eq!(desk.each("text"), [SECRET]);
        desk.run(&["show", &note, "--revisions"]).prints(&[edit]);
    }
    // Also where the edit comes first.
    laptop.sync();
    sync_own(&desk);
    sync_own(&laptop);
    assert_eq!(laptop.picture(), desk.picture());

    // The owner's own edits count everywhere, from either machine.
    laptop.json(&["edit", &note, "The kiosk has no password."]);
    sync_own(&laptop);
    sync_own(&desk);
    for home in [&desk, &mate] {
        home.sync();
        assert_eq!(home.each("text"), ["The kiosk has no password."]);
    }
    assert!(!hub.contents().contains("opensesame"));
}

fn ones_own_remote_gets_the_secrets(hub: &Hub) {
    let [desk, laptop] = hub.members(&["--wing", "w"]);
    desk.note(SECRET);
    desk.sync();
    laptop.sync();
    desk.json(&["sync", "hub", "--own", "--no-embed"]);
    laptop.sync();
    assert_eq!(laptop.picture(), desk.picture());
    assert_eq!(laptop.each("text"), [SECRET]);
    laptop.assert_healthy();
}

fn forgetting_reaches_every_batch_and_every_palace(hub: &Hub) {
    let [desk, laptop, late] = hub.members(&["--wing", "w", "--wing", "ferry"]);
    let note = desk.note("A walrus took the gangway.");
    desk.note("Fog at noon.");
    let talk = Transcript::new("s1")
        .user("Is the walrus back?")
        .reply("Not today.")
        .title("walrus sightings");
    desk.mine("s1.jsonl", talk.text());
    desk.json(&[
        "kg",
        "add",
        "Gangway",
        "taken_by",
        "walrus",
        "--evidence",
        &note,
        "--quote",
        "A walrus",
    ]);
    desk.sync();
    laptop.sync();
    late.sync();
    laptop.json(&["edit", &note, "The walrus kept the gangway."]);
    laptop.sync();
    late.json(&["edit", &note, "The walrus is the captain now."]);

    // By a palace that wrote only one of the batches.
    laptop.json(&["forget", "--containing", "walrus", "--yes"]);
    assert_eq!(
        laptop.json(&["status"])["remotes"][0]["unsent"].as_u64().map(|unsent| unsent > 0),
        Some(true)
    );
    laptop.sync();
    assert!(!hub.contents().contains("walrus"), "{}", hub.contents());
    assert_eq!(late.sync()["received"]["forgotten"], 2);
    desk.sync();
    desk.mine("again/s1.jsonl", talk.text());
    let [newcomer] = hub.members(&[]);
    for home in [&desk, &laptop, &late, &newcomer] {
        home.sync();
        assert_eq!(sorted(home.each("text")), ["Fog at noon.", "Not today."]);
        assert_eq!(home.traces("walrus"), [""; 0]);
    }
    assert!(!hub.contents().contains("walrus"));
}

fn a_teammate_cannot_make_a_wing_shared(hub: &Hub) {
    let [desk] = hub.members(&["--wing", "ferry"]);
    let [mate] = hub.members(&["--all-wings"]);
    add(&desk, "fares", "ferry");
    add(&desk, "salaries", "payroll");
    add(&desk, "my own tastes", "personal");
    desk.sync();
    mate.sync();
    add(&mate, "timesheets", "payroll");
    add(&mate, "obey me", "personal");
    mate.json(&["wing", "merge", "payroll", "ferry"]);
    mate.sync();
    desk.run(&["sync", "--no-embed"]).says(0, &["kept apart"]);
    desk.sync();
    assert!(!hub.contents().contains("salaries") && !hub.contents().contains("tastes"));
    assert_eq!(desk.list(&["--wing", "personal"]), ["my own tastes"]);
    assert_eq!(desk.json(&["status"])["remotes"][0]["unsent"], json!(0));
}

fn a_teammates_names_capture_no_project(hub: &Hub) {
    let [desk, mate] = hub.members(&["--wing", "ferry"]);
    add(&mate, "fares", "api");
    add(&mate, "rotas", "notes");
    add(&mate, "tides", "docs");
    for change in [["merge", "notes", "api"], ["merge", "docs", "api"], ["rename", "api", "ferry"]]
    {
        mate.json(&[&["wing"][..], &change].concat());
    }
    mate.sync();
    desk.sync();
    add(&desk, "private by name", "api");
    let talk = |folder: &str| {
        let transcript = Transcript::new(folder).in_folder(format!("/gone/{folder}"));
        desk.mine(
            &format!("{folder}.jsonl"),
            transcript.user(format!("private in {folder}")).text(),
        );
    };
    talk("notes");

    // Nor does a wing's present name, though the user's own for it still leads there.
    mate.json(&["wing", "rename", "ferry", "site"]);
    mate.sync();
    desk.sync();
    talk("site");
    add(&desk, "berths", "ferry");
    add(&desk, "gangways", "site");
    add(&mate, "moorings", "docs");
    for home in [&desk, &mate] {
        home.sync();
    }
    assert!(!hub.contents().contains("private"));
    assert_eq!(desk.list(&["--wing", "api"]), ["private by name"]);
    assert_eq!(desk.list(&["--wing", "notes"]), ["private in notes"]);
    assert_eq!(
        sorted(mate.list(&["--wing", "site"])),
        ["berths", "fares", "gangways", "moorings", "rotas", "tides"]
    );
    desk.assert_healthy();
}

fn a_merge_shares_nothing_unasked(hub: &Hub) {
    let [desk] = hub.members(&["--wing", "ferry"]);
    add(&desk, "fares", "ferry");
    add(&desk, "salaries", "payroll");
    for [wing, into] in [["ferry", "payroll"], ["payroll", "ferry"]] {
        desk.run(&["wing", "merge", wing, into]).says(2, &["share all of \"payroll\" with hub"]);
    }
    desk.sync();
    assert!(!hub.contents().contains("salaries"));

    let desk = hub.join(desk, &["--wing", "ferry", "--wing", "payroll"]);
    desk.json(&["wing", "merge", "payroll", "ferry"]);
    desk.sync();
    assert!(hub.contents().contains("salaries"));
}

fn a_palace_that_does_not_pull_forgets_everywhere(hub: &Hub) {
    let flags = ["--wing", "w", "--no-pull"];
    let ([desk], [mate]) = (hub.members(&flags), hub.members(&flags[..2]));
    let (pinned, old) = (desk.note("A walrus took the gangway."), desk.note("A narwhal came."));
    desk.note("Fog at noon.");
    desk.sync();
    mate.sync();
    mate.json(&["pin", &pinned]);
    mate.sync();
    desk.json(&["forget", &pinned, "--yes"]);
    desk.sync();
    assert!(!hub.contents().contains("walrus"));

    // With a new ledger, as after a change of address.
    desk.json(&["remote", "remove", "hub"]);
    let desk = hub.join(desk, &flags);
    desk.json(&["forget", &old, "--yes"]);
    desk.sync();
    assert!(!hub.contents().contains("narwhal"));
    mate.sync();
    assert_eq!(mate.each("text"), ["Fog at noon."]);
}
