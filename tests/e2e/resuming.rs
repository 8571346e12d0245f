//! Files that grow, shrink and are copied.

use serde_json::json;

use crate::support::{Home, Transcript, column, sorted, string};

fn opening() -> Transcript {
    let queued = json!({ "type": "attachment", "uuid": null, "attachment": { "type": "queued_command", "prompt": "and?", "commandMode": "prompt" } });
    Transcript::new("s").user("yes").record(queued).reply("first").user("yes").reply("second")
}

#[test]
fn mining_again_or_a_copy_adds_nothing() {
    let home = Home::new();
    assert_eq!(home.mine("a/s.jsonl", opening().text())["added"], 5);
    let before = home.drawers();
    for path in ["a/s.jsonl", "b/renamed.txt"] {
        let report = home.mine(path, opening().text());
        assert_eq!((&report["added"], &report["unchanged"]), (&json!(0), &json!(5)));
    }
    assert_eq!(home.drawers(), before);

    let elsewhere = Home::new();
    elsewhere.mine("other/s.jsonl", opening().text());
    assert_eq!(column(&elsewhere.drawers().into(), "id"), column(&before.into(), "id"));
}

#[test]
fn a_new_turn_costs_only_that_turn() {
    let home = Home::new();
    let long = (0..700)
        .fold(Transcript::new("s"), |transcript, turn| transcript.reply(&format!("reply {turn}")))
        .call("Read", json!({ "file_path": "/gone/ferry/a.rs" }));
    home.mine("s.jsonl", long.text());
    let journalled = || {
        home.database()
            .query_row("SELECT count(*) FROM journal_entries", [], |row| row.get::<_, u32>(0))
            .unwrap()
    };
    let before = journalled();

    let turn = long.clone().result("fn main() {}").text().split_off(long.text().len());
    home.append("s.jsonl", &turn);
    let report = home.json(&["mine", "s.jsonl", "--no-embed"]);
    assert_eq!(
        (&report["added"], &report["unchanged"], &report["bytes_read"]),
        (&json!(1), &json!(701), &json!(turn.len()))
    );
    assert_eq!(journalled() - before, 2, "one entry for the drawer, and one for its thread");
    // The call was in the earlier run.
    assert_eq!(
        home.list(&["--tool", "read", "--file", "a.rs", "--voice", "tool_result"]),
        ["fn main() {}"]
    );
}

#[test]
fn a_half_written_line_waits_for_the_next_run() {
    let home = Home::new();
    let text = Transcript::new("s").user("first").reply("café").text();
    let cut = text.find('é').unwrap() + 1;
    let report = home.mine("s.jsonl", &text.as_bytes()[..cut]);
    assert!(
        string(&report["warnings"][0])
            .ends_with("s.jsonl:2: the last line is unfinished, and waits for the next run")
    );
    assert_eq!(home.said(), ["user: first"]);

    // A whole record does not need its newline.
    home.append("s.jsonl", &text.as_bytes()[cut..text.len() - 1]);
    assert_eq!(home.json(&["mine", "s.jsonl", "--no-embed"])["warnings"], json!([]));
    home.append("s.jsonl", "\n");
    assert_eq!(home.json(&["mine", "s.jsonl", "--no-embed"])["added"], 0);
    assert_eq!(home.said(), ["user: first", "assistant: café"]);
}

#[test]
fn a_shortened_or_rewritten_file_loses_nothing() {
    let home = Home::new();
    home.mine("s.jsonl", opening().text());
    let before = home.said();
    assert_eq!(home.mine("s.jsonl", Transcript::new("s").user("yes").text())["added"], 0);
    assert_eq!(home.mine("s.jsonl", "")["added"], 0);

    let mut rewritten =
        opening().user("a much longer third prompt, so that the file is no shorter").reply("third");
    rewritten.records.remove(2);
    assert_eq!(home.mine("s.jsonl", rewritten.text())["added"], 2);
    std::fs::remove_file(home.path("s.jsonl")).unwrap();
    assert_eq!(home.said()[..5], before);
    assert_eq!(home.list(&["--thread", "s"]).len(), 7);
}

#[test]
fn new_text_under_an_old_id_is_a_revision() {
    let home = Home::new();
    home.mine("a.jsonl", Transcript::new("s").reply("the heron").text());
    assert_eq!(home.mine("b.jsonl", Transcript::new("s").reply("the egret").text())["revised"], 1);
    assert_eq!(home.mine("c.jsonl", Transcript::new("s").reply("the heron").text())["revised"], 0);

    assert_eq!(home.search(&["egret heron", "--mode", "keyword"]), ["the egret"]);
    assert!(home.search(&["heron", "--mode", "keyword"]).is_empty());
    let drawer = home.drawers().remove(0);
    assert_eq!(column(&drawer["revisions"], "text"), ["the heron"]);
    assert!(
        home.run(&["show", string(&drawer["id"]), "--revisions"])
            .stdout
            .ends_with("the egret\n\nUntil 2025-06-15 12:00:\nthe heron\n")
    );
}

#[test]
fn resumed_and_forked_copies_add_only_their_new_messages_in_any_order() {
    let fork = opening().forked("f").user("in the fork");
    let files = [
        opening(),
        opening().resumed("r").user("on resuming"),
        fork.forked("g").user("in its fork"),
        fork,
    ];
    let mut outcomes = Vec::new();
    for order in [[0, 1, 3, 2], [3, 2, 1, 0], [2, 3, 0, 1], [1, 0, 3, 2]] {
        let home = Home::new();
        for file in order {
            home.mine(&format!("{file}.jsonl"), files[file].text());
        }
        assert_eq!(
            home.list(&["--thread", "f"]),
            ["yes", "and?", "first", "yes", "second", "in the fork"],
            "{order:?}"
        );
        assert_eq!(
            sorted(column(&home.json(&["threads"])["threads"], "drawers")),
            ["5", "6", "6", "7"]
        );
        let drawers = home.drawers();
        outcomes.push(sorted(
            drawers
                .iter()
                .map(|drawer| format!("{} {}", drawer["text"], drawer["said_at"]))
                .collect(),
        ));
    }
    assert_eq!(outcomes[0].len(), 8);
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:#?}");
}

#[test]
fn replays_around_a_compaction_are_filed_once() {
    let home = Home::new();
    let mut transcript =
        opening().record(json!({ "type": "system", "subtype": "compact_boundary" }));
    let (same_uuid, mut new_uuid) = (transcript.records[3].clone(), transcript.records[4].clone());
    new_uuid["uuid"] = json!("replayed");
    transcript.records.extend([same_uuid, new_uuid]);
    let report = home.mine("s.jsonl", transcript.text());
    assert_eq!((&report["added"], &report["unchanged"]), (&json!(5), &json!(2)));
    assert!(home.drawers().iter().all(|drawer| drawer["abandoned"] == false));
}

#[test]
fn a_dry_run_counts_truly_and_writes_nothing() {
    let home = Home::new();
    home.write("p/a.jsonl", opening().text());
    home.write("p/b.jsonl", opening().resumed("r").user("more").text());
    home.write("p/c.jsonl", crate::support::chat(["yes", "yes"]));
    let rehearsed = home.json(&["mine", "p", "--dry-run"]);
    assert!(!home.path("palace").exists());
    let mined = home.json(&["mine", "p", "--no-embed"]);
    assert_eq!(
        (&rehearsed["added"], &rehearsed["unchanged"]),
        (&mined["added"], &mined["unchanged"])
    );
    assert_eq!(
        (&mined["added"], &home.json(&["mine", "p", "--dry-run"])["added"]),
        (&json!(8), &json!(0))
    );
}

#[test]
fn a_corrected_line_takes_its_place_in_the_thread() {
    let home = Home::new();
    let whole = opening().text();
    home.mine("s.jsonl", whole.replace("\"first\"", "first"));
    home.mine("s.jsonl", whole);
    assert_eq!(home.list(&["--thread", "s"]), ["yes", "and?", "first", "yes", "second"]);
}
