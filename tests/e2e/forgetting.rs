//! What `forget` takes, and that it leaves no trace.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, chat, column, sorted, string, transcript};

const WORD: &str = "zanzibar";

fn forget(home: &Home, args: &[&str]) -> Value {
    home.json(&[&["forget", "--yes"], args].concat())
}

fn conversation() -> Transcript {
    let long =
        format!("{} The zanzibar crossing takes a day.", "The ferry leaves at dawn. ".repeat(200));
    Transcript::new("s")
        .henceforth(json!({ "gitBranch": "feature/zanzibar-route" }))
        .user("Plan the zanzibar route")
        .call("Read", json!({ "file_path": "/gone/ferry/zanzibar.md" }))
        .failure("no such file")
        .reply(&long)
        .user("Now round the night fares")
        .reply("Night fares are rounded.")
        .title("Zanzibar route")
}

#[test]
fn a_word_is_in_no_result_and_no_file_though_a_server_runs_and_its_source_is_mined_again() {
    let home = Home::with_model();
    let mut server = home.mcp(&[]);
    home.mine("filler.jsonl", chat((0..300).map(|number| format!("cargo manifest {number}"))));
    home.mine(&transcript("s"), conversation().text());
    let edited = home.note("The code is zanzibar");
    home.json(&["edit", &edited, "The code has changed"]);
    let kept =
        string(
            &home.json(&["add", "Berths are booked", "--wing", "tram", "--room", "Zanzibar trip"])
                ["id"],
        )
        .to_owned();
    home.json(&[
        "add",
        "Lunch",
        "--wing",
        "tram",
        "--room",
        "meals",
        "--invalidates-when",
        "zanzibar opens",
    ]);
    home.json(&["tunnel", "add", "tram/meals", "chats/cargo-manifest", "--label", "via zanzibar"]);
    let prompt = &home.each("id")[300];
    home.json(&[
        "kg",
        "add",
        "route",
        "is",
        "planned",
        "--evidence",
        prompt,
        "--evidence",
        &kept,
        "--quote",
        "the zanzibar route",
    ]);
    home.json(&["kg", "add", "Ferry", "calls_at", "Zanzibar"]);
    home.json(&["kg", "alias", "Spice Island", "Zanzibar"]);
    let spooled =
        serde_json::from_str::<Value>(include_str!("../data/spool-v1.json")).unwrap().to_string();
    home.json(&["index"]);
    home.write(
        "palace/spool/a-00000000.json",
        spooled.replace("\"text\":\"", "\"text\":\"zanzibar "),
    );
    home.write("palace/spool/b-00000000.unreadable", "{\"text\": \"zanzibar");
    assert!(server.call("search", json!({ "query": WORD })).contains(WORD));
    let vectors = home.count_vectors();

    assert_eq!(forget(&home, &["--containing", WORD])["is_purged"], true);
    assert!(home.count_vectors() < vectors);
    for copy in [conversation(), conversation().forked("t"), conversation().resumed("u")] {
        assert_eq!(home.mine("copy/s.jsonl", copy.text())["added"], 0);
    }
    home.json(&["mine", "home/.claude"]);
    assert!(
        !server
            .call("search", json!({ "query": "zanzibar route crossing" }))
            .to_lowercase()
            .contains(WORD)
    );
    assert_eq!(home.traces(WORD), [""; 0]);

    assert_eq!(
        home.list(&["--host", "claude-code", "--wing", "ferry"]),
        ["Night fares are rounded.", "Now round the night fares", "no such file"]
    );
    assert!(
        ["ferry/night-fares", "tram/general"]
            .iter()
            .all(|room| home.rooms().contains(&(*room).to_owned())),
        "{:?}",
        home.rooms()
    );
    assert_eq!(home.json(&["kg", "timeline"])["facts"][0]["evidence"], json!([kept]));
    home.assert_healthy();
}

#[test]
fn forgetting_by_id_takes_the_names_that_were_made_from_it_and_no_others() {
    let home = Home::new();
    let talk = Transcript::new("s")
        .user("Zanzibar tariffs, please")
        .reply("Done.")
        .user("And the night fares?")
        .reply("Night fares are next.");
    home.mine("s.jsonl", talk.title("Zanzibar tariffs").text());
    let (ids, title) = (home.each("id"), || column(&home.json(&["threads"])["threads"], "title"));
    forget(&home, &[&ids[1]]);
    assert_eq!(
        (title(), home.rooms()),
        (vec!["Zanzibar tariffs".to_owned()], vec!["ferry/zanzibar-tariffs".to_owned()])
    );
    forget(&home, &[&ids[0]]);
    assert_eq!(
        (title(), home.rooms()),
        (vec!["And the night fares?".to_owned()], vec!["ferry/night-fares".to_owned()])
    );
    assert_eq!(home.traces(WORD), [""; 0]);
}

#[test]
fn each_way_of_naming_takes_just_that() {
    let cases: [(&[&str], &[&str]); 7] = [
        (&["--thread", "a.jsonl"], &["b1", "note"]),
        (&["--source", "in/b.jsonl"], &["a1", "a2", "note"]),
        (&["--source", "in"], &["note"]),
        (&["--wing", "W"], &["a1", "a2", "b1"]),
        (&["--room", "deck"], &["b1", "note"]),
        (&["--before", "2025-01-01"], &["a1", "a2", "note"]),
        (&["--containing", "1", "--since", "2025-01-01"], &["a2", "b1", "note"]),
    ];
    for (args, left) in cases {
        let home = Home::new();
        home.write("in/a.jsonl", chat(["a1", "a2"]));
        home.json(&["mine", "in", "--no-embed", "--room", "deck"]);
        home.mine("in/b.jsonl", chat(["b1"]).replace("2025", "2024"));
        std::fs::remove_file(home.path("in/b.jsonl")).unwrap();
        home.note("note");
        assert_eq!(forget(&home, args)["forgotten"], 4 - left.len(), "{args:?}");
        assert_eq!(sorted(home.each("text")), left, "{args:?}");
        assert_eq!(home.json(&["status"])["drawers"], left.len());
        home.assert_healthy();
    }
}

#[test]
fn nothing_goes_without_a_preview_a_condition_and_a_yes() {
    let home = Home::new();
    let first = Transcript::new("s").user("Zanzibar").reply("zanzibar");
    home.mine("s.jsonl", first.text());
    home.mine("t.jsonl", first.resumed("t").user("more").text());
    home.json(&["kg", "add", "trip", "goes", "south", "--evidence", &home.each("id")[0]]);

    home.run(&["forget", "--yes"]).says(2, &["that would be everything"]);
    home.run(&["forget", "--yes", "--containing", " "]).says(2, &["that would be everything"]);
    assert_eq!(forget(&home, &["--wing", "fery"])["forgotten"], 0);
    insta::assert_snapshot!(home.run_with_input(&["forget", "--thread", "s"], b"n\n"));
    home.run(&["forget", "--containing", "Zanzibar", "--dry-run"])
        .says(0, &["1 more have it in another letter case"]);
    assert_eq!(home.drawers().len(), 3);

    home.run_with_input(&["forget", "--thread", "s"], b"y\n").says(0, &[]);
    assert_eq!(
        (home.said(), &home.json(&["status"])["facts"]),
        (vec!["user: more".to_owned()], &json!(0))
    );
}

#[test]
fn a_purge_that_is_held_up_shows_in_status_until_it_is_resumed() {
    let home = Home::new();
    let id = home.note(WORD);
    home.search(&[WORD]);
    let reader = home.database();
    reader.execute_batch("BEGIN; SELECT count(*) FROM texts").unwrap();
    home.run(&["forget", &id, "--yes"]).says(1, &["traces of what was forgotten", "loci index"]);
    assert!(home.search(&[WORD]).is_empty());
    home.run(&["status"]).says(0, &["traces of what was forgotten"]);
    let answer = home.mcp(&[]).call("forget", json!({ "id": home.note("another") }));
    assert!(answer.contains("traces of what was forgotten"), "{answer}");

    reader.execute_batch("COMMIT").unwrap();
    home.json(&["index"]);
    assert_eq!((&home.json(&["status"])["is_purging"], home.traces(WORD)), (&json!(false), vec![]));
}

#[test]
fn a_name_goes_for_having_the_text_or_its_words_and_the_preview_shows_it() {
    let home = Home::new();
    for room in ["planning", "ask-ann"] {
        home.json(&["add", "Berths are booked", "--wing", "tram", "--room", room]);
    }
    for fact in [
        ["Joanna", "plans", "routes"],
        ["ferry", "planned_by", "Bo"],
        ["ann lee", "steers", "ferry"],
    ] {
        home.json(&[&["kg", "add"], &fact[..]].concat());
    }
    home.run(&["forget", "--containing", "Ann", "--yes"])
        .prints(&["room \"ask-ann\" goes", "1 fact and 1 name"]);
    assert_eq!(
        sorted(column(&home.json(&["kg", "timeline"])["facts"], "subject")),
        ["Joanna", "ferry"]
    );
    assert_eq!(sorted(home.rooms()), ["tram/general", "tram/planning"]);
}

#[test]
fn an_earlier_export_brings_back_no_alias_and_no_waiting_title() {
    let home = Home::new();
    home.note("kept");
    let title =
        json!({ "type": "summary", "leafUuid": "elsewhere", "summary": "Zanzibar tariffs" });
    home.mine("s.jsonl", Transcript::new("s").metadata(title).user("hello").text());
    home.json(&["kg", "add", "Ferry", "calls_at", "Unguja"]);
    home.json(&["kg", "alias", "Zanzibar", "Unguja"]);
    let export = home.run(&["export"]).stdout;
    assert!(export.contains("Zanzibar tariffs"));
    home.write("old.jsonl", export);

    forget(&home, &["--source", "s.jsonl"]);
    assert_eq!(
        forget(&home, &["--containing", WORD])["names"],
        json!(["graph's name \"Zanzibar\""])
    );
    home.json(&["import", "loci", "old.jsonl"]);
    assert_eq!((home.traces(WORD), &home.json(&["status"])["facts"]), (vec![], &json!(1)));
    home.assert_healthy();
}
