//! Any id that Loci prints opens, whatever it names.

use serde_json::json;

use crate::compat::{ask, serve};
use crate::support::{Home, Transcript, column, string};

const SESSION: &str = "0b6f3c52-5d0e-4a53-9a47-6d1f2f0c7e11";

#[test]
fn every_kind_of_id_opens_with_show_read_and_both_searches() {
    let home = Home::new();
    let talk = Transcript::new(SESSION).user("Which berth is ours?").reply("Nine, by the crane.");
    home.mine("s.jsonl", talk.text());
    let note = home.note("We switched from npm to pnpm.");
    let spent = home.json(&["add", "The gate was open", "--wing", "old", "--expires", "yesterday"]);
    let tunnel = home.json(&["tunnel", "add", "w/general", "old/general", "--label", "one quay"]);
    let fact = json!({ "subject": "Night Boat", "predicate": "calls_at", "object": "Pier 4" });
    let fact = ask(&mut serve(&home), "kg_add", fact);
    let (threads, plan, map) = (home.json(&["threads"]), home.json(&["tidy"]), home.json(&["map"]));
    let (thread, wing) = (string(&threads["threads"][0]["id"]), &map["wings"][0]);

    let mut server = home.mcp(&[]);
    for (id, words) in [
        (&note[..10], "npm to pnpm"),
        (&format!("[{}]", note.to_uppercase()), "npm to pnpm"),
        (string(&spent["id"]), "gate was open"),
        (&thread[..10], "by the crane"),
        (SESSION, "by the crane"),
        (&string(&tunnel["id"])[..10], "one quay"),
        (string(&plan["suggestions"][0]["id"]), "w uses pnpm"),
        (string(&wing["id"]), &format!("wing: {}", string(&wing["name"]))),
        (string(&fact["triple_id"]), "Night Boat calls_at Pier 4"),
    ] {
        home.run(&["show", id]).prints(&[words]);
        home.run(&["search", id]).prints(&[words]);
        for answer in [
            server.call("read", json!({ "ids": [id] })),
            server.call("search", json!({ "query": id })),
        ] {
            assert!(answer.contains(words), "{id}: {answer}");
        }
    }
    let shown = home.json(&["show", thread]);
    assert_eq!(column(&shown["drawers"], "voice"), ["user", "assistant"]);
    assert_eq!(column(&shown["named"], "id"), [thread]);
    home.run(&["show", "ffffffffff"]).says(1, &["no drawer has the id"]);
}

#[test]
fn an_id_in_a_query_leads_the_hits_and_keeps_to_the_filters() {
    let home = Home::new();
    let id = &home.note("The crane is yellow.")[..10];
    let mention = format!("See {id} about the colour.");
    home.json(&["add", &mention, "--wing", "other"]);
    for query in [id, &format!("what colour does [{id}] give?")] {
        assert_eq!(home.search(&[query]), ["The crane is yellow.", &mention]);
    }
    assert_eq!(home.search(&[id, "--wing", "other"]), [mention]);
}
