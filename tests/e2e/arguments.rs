//! An argument is honoured or refused, and never passed over in silence.

use serde_json::json;

use crate::compat::{ask, serve};
use crate::support::{Home, Transcript, cited, column};

#[test]
fn an_empty_query_gives_one_line_for_each_thread_if_asked() {
    let home = Home::new();
    for session in ["a", "b"] {
        let talk = Transcript::new(session).user("Early").user(format!("Late in {session}"));
        home.mine(&format!("{session}.jsonl"), talk.text());
    }
    let listed =
        home.mcp(&[]).call("search", json!({ "query": "", "wing": "ferry", "by_thread": true }));
    assert!(listed.matches("Late in").count() == 2 && !listed.contains("Early"), "{listed}");
}

#[test]
fn a_tool_refuses_what_would_have_no_effect() {
    let home = Home::new();
    let mut server = home.mcp(&[]);
    let todo = server.call("update_todos", json!({ "add": ["Paint the hull"] }));
    home.note("The hull is red");
    home.json(&["kg", "add", "hull", "is", "red", "--from", "2024"]);
    let tunnel = server.call("edit_tunnel", json!({ "from": "ferry/todo", "to": "w/general" }));
    let ending = |action, field: &str, value| json!({ "subject": "hull", "predicate": "is", "object": "red", "action": action, field: value });
    for (tool, arguments, words) in [
        ("search", json!({ "query": "", "wing": "w", "mode": "vector" }), "mode"),
        ("search", json!({ "query": "", "wing": "w", "rerank": true }), "rerank"),
        ("search", json!({ "query": "hull", "tunnels": true }), "tunnels"),
        ("facts", json!({ "entity": "hull", "history": true, "as_of": "2025" }), "history"),
        ("facts", json!({ "entity": "hull", "history": true, "path_to": "red" }), "history"),
        ("record_fact", ending("end", "replaces", "blue"), "replaces"),
        ("record_fact", ending("end", "evidence", cited(&todo)), "evidence"),
        ("record_fact", ending("retract", "wing", "w"), "wing"),
        ("tunnels", json!({ "hops": 1 }), "hops"),
        ("edit_tunnel", json!({ "remove": cited(&tunnel), "label": "x" }), "label"),
        ("update_todos", json!({ "done": [cited(&todo)], "wing": "w" }), "is in ferry"),
    ] {
        let refusal = server.refusal(tool, arguments.clone());
        assert!(refusal.contains(words), "{tool} {arguments}: {refusal}");
    }
    assert!(server.call("facts", json!({ "entity": "hull" })).contains("since 2024"));
    assert!(server.call("todos", json!({})).contains("Paint"));
}

#[test]
fn a_tool_honours_the_rest_or_says_how_far() {
    let home = Home::new();
    let mut server = home.mcp(&[]);
    for (wing, room) in [("a", "one"), ("b", "two"), ("c", "three")] {
        home.json(&["add", "rope", "--wing", wing, "--room", room]);
    }
    home.json(&["tunnel", "add", "a/one", "b/two"]);
    home.json(&["tunnel", "add", "a/one", "c/three"]);
    let walk = server.call("tunnels", json!({ "from": "a/one", "wing": "c" }));
    assert!(walk.contains("c/three") && !walk.contains("b/two"), "{walk}");
    assert!(
        server.call("search", json!({ "query": "rope", "limit": 500 })).contains("lowered to 200")
    );

    for pin in [true, false] {
        server.call("remember", json!({ "text": "Mind the gap", "pin": pin }));
        assert_eq!(home.list(&["--pinned"]).len(), usize::from(pin));
    }
}

#[test]
fn mempalaces_tools_say_which_arguments_did_nothing() {
    let home = Home::new();
    let mut server = serve(&home);
    let item = json!({ "wing": "w", "room": "r", "content": "rope", "source_file": "a.md" });
    for (tool, arguments, words) in [
        ("checkpoint", json!({ "items": [item] }), "source_file has no effect"),
        (
            "checkpoint",
            json!({ "items": [], "dedup_threshold": 0.5 }),
            "dedup_threshold has no effect",
        ),
        (
            "search",
            json!({ "query": "rope", "include_media": true }),
            "include_media has no effect",
        ),
        ("list_drawers", json!({ "limit": 500 }), "limit was taken as 100"),
        ("diary_write", json!({ "agent_name": "a", "entry": "x", "content": "y" }), "give one"),
    ] {
        let answer = ask(&mut server, tool, arguments).to_string();
        assert!(answer.contains(words), "{tool}: {answer}");
    }
}

#[test]
fn a_command_passes_over_no_flag() {
    let home = Home::new();
    home.json(&["add", "Push with --force-with-lease", "--wing", "w", "--author", "Ann"]);
    home.run(&["search", "--wnig", "w", "push"]).says(2, &["no flag --wnig"]);
    assert_eq!(home.search(&["--force-with-lease"]).len(), 1);
    home.run(&["list", "--author", "Ann", "--author", "Bob"])
        .says(0, &["no author is called \"Bob\""]);

    for year in ["2022", "2023", "2024"] {
        home.json(&["kg", "add", "api", "shipped", year, "--from", year]);
    }
    let timeline = home.json(&["kg", "timeline", "api", "--limit", "2"]);
    assert_eq!(column(&timeline["facts"], "object"), ["2023", "2024"]);
}
