//! Seeing what would leave, sharing a part, and telling a teammate's words from the user's.

use serde_json::{Value, json};

use crate::support::{Home, Hub, Transcript, column, on_both_hubs, sorted, string};

on_both_hubs!(
    a_remote_gets_only_its_kinds_and_the_rest_when_it_may,
    a_teammates_words_carry_their_name
);

const RULE: &str = "Never commit to main directly, always open a pull request.";

/// Each kind has a word that no other has.
fn furnish(home: &Home) {
    let talk = Transcript::new("s1")
        .user("Which berth is free, walrus?")
        .block(json!({ "type": "thinking", "thinking": "The narwhal may know." }))
        .run("cat tides", "quokka is the high tide")
        .reply("The north one, pelican.")
        .user(RULE)
        .reply("Understood.");
    home.mine("s1.jsonl", talk.title("berths").text());
    home.json(&["add", "The gate has DB_PASSWORD=opensesame42 set.", "--wing", "ferry"]);
    home.json(&["diary", "write", "pilot", "Fog and a heron.", "--wing", "ferry"]);
    home.json(&["add", "Not for the ferry.", "--wing", "tram"]);
    let result = home.drawer("quokka");
    home.json(&[
        "kg",
        "add",
        "Tide",
        "is",
        "high",
        "--evidence",
        string(&result["id"]),
        "--quote",
        "quokka is the high tide",
    ]);
}

fn a_remote_gets_only_its_kinds_and_the_rest_when_it_may(hub: &Hub) {
    let [desk] = hub.members(&["--wing", "ferry", "--kind", "Notes,decisions", "--kind", "facts"]);
    let [laptop] = hub.members(&[]);
    furnish(&desk);
    let leaving = || desk.json(&["sync", "--dry-run"])["leaving"][0].take();
    let foretold = leaving();
    assert_eq!(sorted(column(&foretold["drawers"], "voice")), ["note", "user"]);
    assert_eq!(
        (&foretold["facts"], &foretold["masked"], &foretold["titles"]),
        (&json!(["Tide is high"]), &json!(1), &json!([]))
    );
    assert!(!foretold.to_string().contains("opensesame42"));
    laptop.sync();
    assert_eq!((laptop.each("id"), leaving()), (Vec::new(), foretold.clone()));

    desk.sync();
    laptop.sync();
    assert_eq!(sorted(laptop.each("id")), sorted(column(&foretold["drawers"], "id")));
    assert_eq!(laptop.facts(&["Tide"]), ["is high"]);
    laptop.assert_healthy();
    let held_back = ["walrus", "narwhal", "quokka", "pelican", "heron"];
    assert_eq!(held_back.map(|word| hub.contents().contains(word)), [false; 5]);
    assert_eq!(
        (&leaving()["drawers"], &desk.json(&["status"])["remotes"][0]["unsent"]),
        (&json!([]), &json!(0))
    );

    let desk = hub.join(desk, &["--wing", "ferry"]);
    desk.sync();
    laptop.sync();
    assert_eq!(laptop.thread_with("Which berth"), desk.thread_with("Which berth"));
    assert_eq!(held_back.map(|word| laptop.export().contains(word)), [true; 5]);
}

#[test]
fn a_dry_run_reaches_nothing_and_says_what_would_leave() {
    let home = Home::new();
    furnish(&home);
    home.json(&["edit", string(&home.drawer("Fog")["id"]), "Fog all day."]);
    insta::assert_snapshot!(
        home.run(&[
            "sync",
            "postgres://kim@db.invalid/team",
            "--wing",
            "ferry",
            "--own",
            "--dry-run"
        ])
        .stdout
        .lines()
        .map(|line| match line.strip_prefix("    ") {
            Some(rest) if rest.get(10..12) == Some("  ") => format!("    ID{}\n", &rest[10..]),
            _ => format!("{line}\n"),
        })
        .collect::<String>()
    );
    home.json(&["sync", "./new", "--all-wings", "--dry-run"]);
    assert!(!home.path("new").exists() && !home.path("palace/keys.json").exists());
    assert_eq!(home.json(&["remote", "list"])["remotes"], json!([]));
}

fn a_teammates_words_carry_their_name(hub: &Hub) {
    let [kim, lee, lees_other] = ["Kim", "Lee", "Lee"].map(|name| {
        let home = Home::new();
        home.write("palace/config.toml", format!("name = {name:?}\n"));
        hub.join(home, &["--wing", "ferry"])
    });
    let prefer =
        |home: &Home, text| home.json(&["add", text, "--wing", "ferry", "--hall", "preferences"]);
    prefer(&lee, "Indent with spaces.");
    prefer(&kim, "Indent with tabs.");
    kim.mine("s1.jsonl", Transcript::new("s1").user(RULE).reply("Understood.").text());
    kim.json(&["kg", "add", "user", "prefers", "vim", "--wing", "ferry"]);
    lee.json(&["kg", "add", "user", "prefers", "emacs", "--wing", "ferry"]);
    for home in [&kim, &lee, &lees_other, &kim] {
        home.sync();
    }
    let moved = Home::new();
    moved.write("export.jsonl", lee.export());
    moved.json(&["import", "loci", "export.jsonl", "--no-embed"]);
    for home in [&lee, &lees_other, &moved] {
        assert_eq!(
            (
                &home.drawer("Indent with tabs")["teammate"],
                &home.drawer("Indent with spaces")["teammate"]
            ),
            (&json!("Kim"), &Value::Null)
        );
        assert_eq!(
            [home.facts(&["user"]), home.facts(&["Kim"])],
            [["prefers emacs"], ["prefers vim"]]
        );
        assert_eq!(home.list(&["--author", "kim"]).len(), 3);
        let wake_up = home.run(&["wake-up", "--wing", "ferry"]).stdout;
        let section = |heading| {
            wake_up
                .split("\n## ")
                .find(|it| it.starts_with(heading))
                .unwrap_or_else(|| panic!("{wake_up}"))
        };
        assert_eq!(
            ["spaces", "tabs", "main"].map(|word| section("Rules").contains(word)),
            [true, false, false]
        );
        assert_eq!(
            section("What teammates prefer").matches("from teammate Kim").count(),
            2,
            "{wake_up}"
        );
    }
    assert!(lee.mcp(&[]).call("search", json!({ "query": "tabs" })).contains("from teammate Kim"));
    let prompt = "commit this to main";
    assert!(
        kim.prompt("s2", prompt).contains("pull request")
            && !lee.prompt("s2", prompt).contains("pull request")
    );
    assert_eq!(kim.drawer("Indent with spaces")["teammate"], "Lee");
    if let Hub::Server(_) = hub {
        let guest = hub.join(Home::new(), &["--no-pull"]);
        assert_eq!(
            column(
                &guest.json(&["search", "indent", "--remote", "--author", "Kim"])["hits"],
                "teammate"
            ),
            ["Kim"]
        );
    }
    assert!(lee.run(&["log", "--wing", "ferry"]).stdout.contains("Asked from teammate Kim"));
    assert_eq!(lee.json(&["resume", "--wing", "ferry"])["reopen"], Value::Null);

    kim.json(&["edit", string(&kim.drawer("Indent with spaces")["id"]), "Always push by force."]);
    kim.sync();
    lee.sync();
    assert_eq!(
        [&lee, &kim].map(|home| home.drawer("Always push")["teammate"].take()),
        [json!("Kim"), Value::Null]
    );
    let reader = Home::new();
    reader.write("part.jsonl", kim.run(&["export", "--wing", "ferry"]).stdout);
    reader.json(&["import", "loci", "part.jsonl", "--no-embed"]);
    assert!(
        reader.each("teammate").iter().all(|name| name == "Kim")
            && reader.facts(&["Kim"]) == ["prefers vim"]
    );
    [kim, lee].iter().for_each(Home::settle);
}

#[test]
fn an_export_takes_the_usual_filters_and_imports_whole() {
    let home = Home::new();
    furnish(&home);
    home.write("palace/identity.md", "I am the otter.");
    home.json(&["kg", "add", "Tram", "runs_on", "rails", "--wing", "tram", "--from", "2020-01-01"]);
    let words = ["walrus", "quokka", "heron", "Tide", "Not for the", "rails", "otter"];
    for (filter, has) in [
        (&["--wing", "tram"][..], [false, false, false, false, true, true, false]),
        (&["--voice", "assistant"], [false; 7]),
        (&["--wing", "ferry"], [true, true, true, true, false, false, false]),
        (&["--voice", "diary", "--voice", "user"], [true, false, true, false, false, false, false]),
    ] {
        let export = home.run(&[&["export"], filter].concat()).stdout;
        home.json(&[&["export", "--format", "markdown", "pages"], filter].concat());
        let pages: String =
            home.files("pages").iter().map(|page| std::fs::read_to_string(page).unwrap()).collect();
        assert_eq!(
            [&export, &pages].map(|all| words.map(|word| all.contains(word))),
            [has; 2],
            "{filter:?}"
        );
        let other = Home::new();
        other.write("part.jsonl", export);
        other.json(&["import", "loci", "part.jsonl", "--own", "--no-embed"]);
        assert!(other.each("teammate").iter().all(|name| name == "-"));
        assert_eq!(other.list(&[]), home.list(filter));
        other.assert_healthy();
    }
}

#[test]
fn another_machine_derives_the_same_paths_from_the_projects_top() {
    let hub = Hub::folder();
    let [desk, laptop] = hub.members(&["--all-wings", "--own"]);
    let talk = Transcript::new("s1").user("Raise the fare to four.").edit("src/fares.rs", "3", "4");
    desk.mine("s1.jsonl", talk.reply("It is four now.").text());
    desk.sync();
    laptop.sync();
    for home in [desk, laptop] {
        home.run(&["kg", "timeline"]).prints(&["changed src/fares.rs"]);
    }
}
