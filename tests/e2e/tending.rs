//! The memory record, todos, diaries, and a person's corrections.

use serde_json::json;

use crate::support::{Home, Transcript, column, sorted, string};

#[test]
fn the_memory_record_is_shown_and_filtered() {
    let home = Home::new();
    home.note("port plain");
    let flags = [
        "--memory",
        "procedural",
        "--confidence",
        "0.4",
        "--expires",
        "30d",
        "--invalidates-when",
        "we leave Heroku",
    ];
    home.json(&[&["add", "port guessed", "--wing", "w"], &flags[..]].concat());

    let shown = home.run(&["search", "guessed"]).stdout;
    assert!(shown.contains("procedural · confidence 0.4 · expires 2025-07-15 12:00 · void when we leave Heroku · added directly"), "{shown}");
    for filter in [
        &["--memory", "procedural"][..],
        &["--max-confidence", "0.5"],
        &["--expires-before", "2025-08"],
        &["--conditional"],
    ] {
        assert_eq!(home.search(&[&["port"], filter].concat()), ["port guessed"], "{filter:?}");
    }
    assert_eq!(home.search(&["port", "--min-confidence", "0.5"]), ["port plain"]);
    home.run(&["list", "--min-confidence", "50"]).says(2, &["from 0 to 1"]);
}

#[test]
fn an_expired_drawer_leaves_search_and_wake_up_but_can_be_asked_for() {
    let home = Home::with_model();
    let add =
        |text, more: &[&str]| home.json(&[&["add", text, "--wing", "personal"], more].concat());
    add("The office is open all year.", &[]);
    let id =
        add("The office is closed this week.", &["--expires", "2025-06-20", "--pin"])["id"].clone();
    let later =
        |args: &[&str]| home.search(&[&["office closed", "--now", "2025-06-20"], args].concat());

    assert_eq!(home.search(&["office closed"]).len(), 2);
    for narrowing in [&["--mode", "keyword"][..], &["--mode", "vector"], &["--wing", "personal"]] {
        assert_eq!(later(narrowing), ["The office is open all year."]);
    }
    assert_eq!(later(&["--include-expired"]).len(), 2);
    assert_eq!(later(&["--expired"]), ["The office is closed this week."]);
    assert_eq!(
        home.json(&["show", string(&id), "--now", "2025-06-20"])["drawers"][0]["is_expired"],
        true
    );
    assert!(home.run(&["wake-up"]).stdout.contains("closed"));
    assert!(!home.run(&["wake-up", "--now", "2025-06-20"]).stdout.contains("closed"));

    // Said again, it holds again.
    assert_eq!(add("The office is closed this week.", &["--now", "2025-06-20"])["id"], id);
    assert_eq!(later(&[]).len(), 2);
}

#[test]
fn an_edit_keeps_the_old_text_and_outlasts_its_source() {
    let home = Home::new();
    home.mine("s.jsonl", Transcript::new("s").user("use port 8443").text());
    let id = string(&home.drawers()[0]["id"]).to_owned();
    home.json(&["edit", &id, "use port 9443<private> or else</private>", "--confidence", "0.7"]);
    assert_eq!(home.search(&["9443"]), ["use port 9443"]);
    assert!(home.search(&["8443"]).is_empty());

    home.mine("s.jsonl", Transcript::new("s").user("use port 7443").text());
    let drawer = &home.json(&["edit", &id, "--confidence", "none"])["drawers"][0];
    assert_eq!((string(&drawer["text"]), &drawer["confidence"]), ("use port 9443", &json!(null)));
    assert_eq!(column(&drawer["revisions"], "text"), ["use port 8443"]);

    home.run(&["edit", &id, "changed", "--confidence", "7"]).says(2, &["from 0 to 1"]);
    home.run(&["edit", &id, " "]).says(2, &["empty"]);
    assert_eq!(home.said(), ["user: use port 9443"]);
}

#[test]
fn what_a_person_moved_stays_where_it_was_put() {
    let home = Home::new();
    let talk = Transcript::new("s").user("one").reply("two").title("Harbour lights");
    home.mine("s.jsonl", talk.text());
    let id = string(&home.drawers()[0]["id"]).to_owned();
    home.json(&["move", &id, "--wing", "other", "--hall", "advice"]);
    let talk = talk.title("Tide tables").user("three");
    home.mine("s.jsonl", talk.text());
    assert_eq!(home.rooms(), ["ferry/tide-tables", "other/harbour-lights"]);
    assert_eq!(home.search(&["one", "--wing", "other", "--hall", "advice"]), ["one"]);

    home.json(&["move", "s", "--wing", "boats", "--room", "charts"]);
    home.mine("s.jsonl", talk.title("Fares").user("four").text());
    assert_eq!(home.list(&["--wing", "boats", "--room", "charts"]), ["four", "three", "two"]);
}

#[test]
fn a_renamed_or_merged_room_goes_on_receiving_its_threads() {
    let home = Home::new();
    let talk = Transcript::new("s").user("one").title("Tide tables");
    home.mine("s.jsonl", talk.text());
    home.json(&["add", "note", "--wing", "ferry", "--room", "charts"]);
    home.run(&["room", "rename", "ferry/tide-tables", "Charts"]).says(2, &["loci room merge"]);
    home.json(&["room", "rename", "ferry/tide-tables", "tides"]);
    home.mine("s.jsonl", talk.user("two").text());
    home.mine("t.jsonl", Transcript::new("t").user("three").title("Tide tables").text());
    assert_eq!(home.rooms(), ["ferry/charts", "ferry/tides"]);

    home.json(&["room", "rename", "ferry/tides", "tide-tables"]);
    assert_eq!(home.rooms(), ["ferry/charts", "ferry/tide-tables"]);
    home.json(&["room", "merge", "ferry/tide-tables", "ferry/charts"]);
    assert_eq!(home.rooms(), ["ferry/charts"]);
    assert_eq!(home.list(&["--room", "tides"]).len(), 4);
}

#[test]
fn wings_are_renamed_and_merged_and_set_apart_again() {
    let home = Home::new();
    home.mine("s.jsonl", Transcript::new("s").user("one").text());
    home.note("two");
    home.run(&["wing", "rename", "ferry", "W"]).says(2, &["loci wing merge"]);
    home.run(&["wing", "rename", "fery", "x"]).says(1, &["did you mean \"ferry\"?"]);
    home.json(&["wing", "rename", "ferry", "Boats"]);
    home.mine("t.jsonl", Transcript::new("t").user("three").text());
    home.json(&["add", "four", "--wing", "ferry"]);
    assert_eq!(sorted(home.list(&["--wing", "boats"])), ["four", "one", "three"]);

    home.json(&["wing", "merge", "w", "boats"]);
    assert_eq!(home.rooms(), ["Boats/general"]);
    assert_eq!(home.list(&["--wing", "boats"]).len(), 4);
    home.json(&["wing", "merge", "w", "--undo"]);
    assert_eq!(home.list(&["--wing", "w"]), ["two"]);
}

#[test]
fn todos_belong_to_the_wing_of_the_folder() {
    let home = Home::new();
    home.write("app/.git/HEAD", "ref: refs/heads/main\n");
    home.write("app/src/main.rs", "");
    home.json(&["todo", "add", "elsewhere", "--wing", "other"]);
    let home = home.within("app/src");
    let first = home.json(&["todo", "add", "rotate the keys"]);
    home.json(&["todo", "add", "write the changelog"]);
    assert_eq!([&first["wing"], &first["memory"], &first["todo"]], ["app", "working", "open"]);
    let list =
        |more: &[&str]| column(&home.json(&[&["todo", "list"], more].concat())["drawers"], "text");
    assert_eq!(list(&[]), ["rotate the keys", "write the changelog"]);

    home.run(&["todo", "done", string(&first["id"]), &home.note("no todo")])
        .says(1, &["is not a todo"]);
    assert_eq!(list(&[]).len(), 2);
    home.json(&["todo", "done", string(&first["id"])]);
    assert_eq!((list(&[]).len(), list(&["--all"]).len()), (1, 2));
    assert_eq!(home.json(&["todo", "add", "rotate the keys"])["id"], first["id"]);
    assert_eq!(list(&[]).len(), 2);

    // The project's conversations join its todos.
    home.mine("s.jsonl", Transcript::new("s").in_folder(home.path("app")).user("hello").text());
    assert_eq!(home.list(&["--wing", "app"]).len(), 3);
}

#[test]
fn each_agent_has_a_diary_read_whole_and_newest_first() {
    let home = Home::new();
    let long = format!("Flaky tests again.\n\n{}", "  More detail.\n".repeat(400));
    for (agent, text, at) in [
        ("Code Reviewer", "All quiet.", "2025-03-02"),
        ("code-reviewer", &long, "2025-03-03"),
        ("code_reviewer", "All quiet.", "2025-03-01"),
        ("planner", "Flaky plans.", "2025-03-04"),
    ] {
        home.json(&["diary", "write", agent, text, "--at", at]);
    }
    let read = |more: &[&str]| {
        column(&home.json(&[&["diary", "read", "CODE-REVIEWER"], more].concat())["drawers"], "text")
    };
    assert_eq!(read(&[]), [&long, "All quiet.", "All quiet."]);
    assert_eq!(read(&["--last", "1"]), [long.as_str()]);
    assert_eq!(
        home.search(&["flaky", "--voice", "diary", "--author", "planner"]),
        ["Flaky plans."]
    );
    assert_eq!(
        column(&home.json(&["diary", "list"])["diaries"], "agent"),
        ["planner", "Code Reviewer"]
    );
    assert_eq!(home.rooms(), ["personal/diary"]);
    home.run(&["diary", "read", "planer"]).says(0, &["did you mean \"planner\"?"]);
}
