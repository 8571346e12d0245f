//! `tidy`: its plan, carrying that out, and taking it back.

use serde_json::Value;

use crate::support::{Home, chat, column, string};

fn add(home: &Home, text: &str, flags: &str) -> String {
    let flags: Vec<&str> = flags.split(' ').collect();
    string(&home.json(&[&["add", text], &flags[..]].concat())["id"]).to_owned()
}

fn kg(home: &Home, words: &str) -> Value {
    home.json(&format!("kg {words}").split(' ').collect::<Vec<_>>())
}

fn untidy() -> Home {
    let home = Home::new();
    add(
        &home,
        "The staging database runs on port 5433.",
        "--wing ferry --room deploys --at 2025-01-01",
    );
    add(&home, "Staging DB runs on port 5433", "--wing ferry --room deploys --at 2025-02-01");
    add(&home, "The limit is 100", "--wing ferry --room deployment --at 2025-01-01");
    add(&home, "The limit is 500", "--wing ferry --room deploy --at 2025-03-01");
    add(&home, "Branch is half rebased", "--wing ferry --memory working --expires 2025-06-01");
    add(&home, "Tokens last an hour", "--wing ferry --room token-refresh");
    add(
        &home,
        "We switched from MySQL to Postgres.",
        "--wing tram --room refresh-token-rotation --at 2025-04-01",
    );
    home.write("c.jsonl", chat(["token?", "refresh?"]));
    home.json(&["mine", "c.jsonl", "--wing", "ferry", "--no-embed"]);
    for words in [
        "add tram uses MySQL --from 2020",
        "add api hosted_on Heroku --from 2021",
        "add api hosted_on Fly.io --from 2024",
        "add api uses Node.js --from 2021",
        "add api uses Redis --from 2021",
        "add web uses Node.js --from 2021",
        "add cli uses NodeJS --from 2021",
    ] {
        kg(&home, words);
    }
    home
}

fn kinds(home: &Home) -> Vec<String> {
    column(&home.json(&["tidy"])["suggestions"], "kind")
}

/// All that tidying may change.
fn state(home: &Home) -> Value {
    let views = [
        &["list"][..],
        &["threads"],
        &["map"],
        &["tunnel", "list"],
        &["kg", "timeline"],
        &["kg", "stats"],
    ];
    views.iter().map(|args| home.json(args)).collect()
}

#[test]
fn the_plan_changes_nothing_and_has_every_kind() {
    let home = untidy();
    let before = state(&home);
    insta::with_settings!({ filters => vec![(r"\b[0-9a-f]{10}\b", "[ID]")] }, { insta::assert_snapshot!(home.run(&["tidy"])) });
    home.run(&["tidy", "--apply"]).prints(&["Nothing was changed"]);
    assert_eq!(state(&home), before);
}

#[test]
fn applying_rewrites_no_drawer_and_can_be_undone() {
    let home = untidy();
    let (before, said, planned) = (state(&home), home.said(), kinds(&home));
    let tidied = home.json(&["tidy", "--accept", "all", "--apply"]);
    assert_eq!(tidied["applied"].as_array().unwrap().len(), planned.len(), "{tidied}");

    assert_eq!(home.said(), said);
    assert_eq!(home.search(&["5433", "--mode", "keyword"]), ["Staging DB runs on port 5433"]);
    assert_eq!(home.search(&["limit", "--mode", "keyword"]), ["The limit is 500"]);
    assert_eq!(home.drawers()[0]["folded_under"], home.drawers()[1]["id"]);
    assert_eq!(
        home.rooms(),
        ["ferry/attic", "ferry/deploys", "ferry/token-refresh", "tram/refresh-token-rotation"]
    );
    assert_eq!(column(&kg(&home, "query api")["facts"], "object"), ["Fly.io", "Node.js", "Redis"]);
    assert_eq!(column(&kg(&home, "query cli")["facts"], "object"), ["Node.js"]);
    let switched = &kg(&home, "query tram")["facts"];
    assert_eq!(column(switched, "object"), ["Postgres"]);
    assert_eq!(switched[0]["quotes"][0]["text"], "We switched from MySQL to Postgres.");
    assert!(kinds(&home).is_empty());
    home.assert_healthy();

    let copy = Home::new();
    copy.write("export.jsonl", home.export());
    copy.json(&["import", "loci", "export.jsonl", "--no-embed"]);
    assert_eq!(copy.each("folded_under"), home.each("folded_under"));

    assert_eq!(home.json(&["tidy", "--undo"])["left"], 0);
    assert_eq!(state(&home), before);
    assert_eq!(kinds(&home), planned);
    home.run(&["tidy", "--undo"]).says(1, &["no tidying to undo"]);
    home.assert_healthy();
}

#[test]
fn only_the_lines_marked_in_the_file_are_carried_out() {
    let home = untidy();
    let plan = home.json(&["tidy"]);
    let ids = column(&plan["suggestions"], "id");
    let marked = home
        .read("palace/tidy-plan.md")
        .replace(&format!("[ ] {}", ids[0]), &format!("[X] {}", ids[0]))
        .replace(&format!("[ ] {}", ids[1]), &format!("[-] {}", ids[1]));
    let utf16 = format!("\u{feff}{}", marked.replace('\n', "\r\n"));
    home.write(
        "palace/tidy-plan.md",
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );

    assert_eq!(column(&home.json(&["tidy", "--apply"])["applied"], "id"), [ids[0].clone()]);
    assert!(!home.run(&["tidy"]).stdout.contains(&ids[1]));
    assert!(
        !column(&home.json(&["tidy", "--accept", "all", "--apply"])["applied"], "id")
            .contains(&ids[1])
    );
    home.run(&["tidy", "--accept", "zzz"]).says(1, &["no suggestion has the id"]);
}

#[test]
fn a_line_whose_note_has_changed_is_left() {
    let home = Home::new();
    let (first, _) = (home.note("Use pnpm for installs"), home.note("use pnpm for installs."));
    home.json(&["tidy", "--accept", "duplicate"]);
    home.json(&["edit", &first, "Use yarn for installs"]);
    home.run(&["tidy", "--apply"]).says(0, &["has changed"]);
    assert_eq!(home.each("is_expired"), ["false", "false"]);
}

#[test]
fn undoing_leaves_what_was_changed_again() {
    let home = Home::new();
    let id = add(&home, "Branch is half rebased", "--wing w --memory working --expires 2025-06-01");
    home.json(&["tidy", "--accept", "expired", "--apply"]);
    home.json(&["move", &id, "--room", "keepsakes"]);
    assert_eq!(home.json(&["tidy", "--undo"])["left"], 1);
    assert_eq!(home.rooms(), ["w/keepsakes"]);
}

#[test]
fn the_plan_keeps_no_secret_and_nothing_forgotten() {
    let home = Home::new();
    home.note("The kiosk has DB_PASSWORD=opensesame1 set.");
    home.note("The kiosk has DB_PASSWORD=opensesame2 set.");
    home.note("We use Walrus for builds.");
    assert_eq!(kinds(&home), ["fact"]);
    home.json(&["forget", "--containing", "Walrus", "--yes"]);
    assert!(
        home.traces("walrus").is_empty() && !home.read("palace/tidy-plan.md").contains("Walrus")
    );
}

#[test]
fn there_is_nothing_to_tidy_in_no_palace() {
    let home = Home::new();
    home.run(&["tidy"]).prints(&["Nothing to tidy"]);
    home.run(&["tidy", "--apply"]).prints(&["Nothing was changed"]);
    assert!(!home.path("palace").exists());
}

fn summaries(home: &Home) -> Vec<String> {
    column(&home.json(&["tidy"])["suggestions"], "summary")
}

#[test]
fn a_switch_back_is_followed_whenever_the_plan_is_applied() {
    let switches =
        [("MySQL", "Postgres", 2021), ("Postgres", "MySQL", 2022), ("MySQL", "Postgres", 2023)];
    for is_applied_each_time in [false, true] {
        let home = Home::new();
        kg(&home, "add w uses MySQL --from 2020");
        for (old, new, year) in switches {
            add(
                &home,
                &format!("We switched from {old} to {new} in {year}."),
                &format!("--wing w --at {year}-01-01"),
            );
            if is_applied_each_time || year == 2023 {
                home.json(&["tidy", "--accept", "fact", "--apply"]);
            }
        }
        assert_eq!(column(&kg(&home, "query w --as-of 2022-06")["facts"], "object"), ["MySQL"]);
        assert_eq!(column(&kg(&home, "query w")["facts"], "object"), ["Postgres"]);
        assert!(!kinds(&home).contains(&"fact".to_owned()));
    }
}

#[test]
fn what_was_given_up_is_ended_and_not_recorded() {
    let home = Home::new();
    kg(&home, "add w uses Heroku --from 2020");
    kg(&home, "add w uses Jenkins --from 2020");
    for text in [
        "We use Redis.",
        "We no longer use Redis.",
        "We moved from Heroku to Render.",
        "We stopped using Jenkins.",
    ] {
        add(&home, text, "--wing w");
    }
    home.json(&["tidy", "--accept", "fact", "--apply"]);
    assert_eq!(column(&kg(&home, "query w")["facts"], "object"), ["Render"]);
}

#[test]
fn things_that_only_look_alike_are_left_alone() {
    let home = Home::new();
    for (text, flags) in [
        ("The port is 80", "--room authors"),
        ("The port is 443", "--room billing"),
        ("I indent by 2", "--author ann --room authorization"),
        ("I indent by 4", "--author bob --room authorization"),
        ("A note", "--room schedule"),
        ("Another", "--room scheduler"),
    ] {
        add(&home, text, &format!("--wing w {flags}"));
    }
    for fact in [
        "cli supports 3.11",
        "cli supports 3.12",
        "William manages api",
        "William manages web",
        "Williams has_endpoint /a",
        "Williams has_endpoint /b",
    ] {
        kg(&home, &format!("add {fact}"));
    }
    assert_eq!(summaries(&home), [""; 0]);
}

#[test]
fn a_lasting_note_stays_and_a_setting_has_its_last_value() {
    let home = Home::new();
    add(&home, "Use pnpm for installs", "--wing w --at 2025-01-01");
    add(&home, "use pnpm for installs.", "--wing w --at 2025-02-01 --expires 2025-12-01");
    for size in 1..=5 {
        add(&home, &format!("The batch size is {size}"), &format!("--wing w --at 2025-0{size}-01"));
    }
    home.json(&["tidy", "--accept", "all", "--apply"]);
    assert_eq!(home.search(&["pnpm", "--mode", "keyword"]), ["Use pnpm for installs"]);
    assert_eq!(home.search(&["batch", "--mode", "keyword"]), ["The batch size is 5"]);
}
