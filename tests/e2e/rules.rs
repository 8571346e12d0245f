//! A rule that is remembered reaches the agent, and so does its correction.

use serde_json::json;

use crate::support::{Home, Transcript, cited, context, string};

fn wake(home: &Home, session: &str) -> String {
    context(&home.hook("session-start", session, json!({}))).to_owned()
}

#[test]
fn a_projects_preferences_and_procedures_are_in_its_wake_up() {
    let home = Home::new();
    let mut server = home.mcp(&[]);
    server.call("remember", json!({ "text": "Never push directly to main" }));
    server.call("remember", json!({ "text": "提交之前先运行测试", "hall": "preferences" }));
    home.json(&["add", "Tag, build, upload.", "--wing", "ferry", "--memory", "procedural"]);
    home.json(&["add", "Never prune in frost", "--wing", "orchard"]);
    home.json(&["add", "Never sail in fog", "--wing", "ferry", "--expires", "yesterday"]);
    home.json(&["add", "The crane is yellow", "--wing", "ferry"]);
    for number in 0..20 {
        home.json(&["add", &format!("{number} {}", "trivia ".repeat(60)), "--wing", "personal"]);
    }
    let text = wake(&home, "s");
    let has = |words| text.contains(words);
    assert!(["push directly", "先运行测试", "Tag, build"].into_iter().all(has), "{text}");
    assert!(!["frost", "fog", "crane"].into_iter().any(has), "{text}");
}

#[test]
fn many_rules_leave_room_for_the_work() {
    let home = Home::new();
    let talk = Transcript::new("s").user("Paint the hull").reply("The hull is painted.");
    home.mine("s.jsonl", talk.text());
    let mut server = home.mcp(&[]);
    for number in 0..100 {
        server.call(
            "remember",
            json!({ "text": format!("Never moor at berth {number} in a westerly wind") }),
        );
    }
    let text = wake(&home, "next");
    assert!(text.matches("Never moor").count() > 50 && text.contains("is painted"), "{text}");
}

#[test]
fn a_correction_takes_a_notes_place_in_the_wake_up_and_in_hints() {
    const PROMPT: &str = "Which port does the staging database listen on?";
    for pin in [true, false] {
        let home = Home::new();
        let mut server = home.mcp(&[]);
        let old = json!({ "text": "Always have the staging database listen on port 8443", "room": "db", "pin": pin });
        let old = cited(&server.call("remember", old)).to_owned();
        assert!(home.prompt("live", PROMPT).contains("8443"));

        let new = json!({ "text": "The staging database listens on port 9443", "replaces": old });
        let filed = server.call("remember", new.clone());
        assert!(filed.ends_with(&format!("in ferry/db. It replaces [{old}].")), "{filed}");
        for text in [wake(&home, "woken"), home.prompt("live", PROMPT), home.prompt("new", PROMPT)]
        {
            assert!(text.contains("9443") && !text.contains("8443"), "{pin}: {text}");
        }
        assert_eq!(home.list(&["--pinned"]).len(), usize::from(pin));
        home.run(&["show", &old]).prints(&["8443", "folded under"]);
        assert!(server.refusal("remember", new).contains(cited(&filed)));
    }
}

#[test]
fn only_a_note_is_replaced_and_an_edited_rule_stays_one() {
    let home = Home::new();
    home.mine("s.jsonl", Transcript::new("s").user("Hello").text());
    let said = json!({ "text": "Goodbye", "replaces": home.drawers()[0]["id"] });
    assert!(home.mcp(&[]).refusal("remember", said).contains("is no note"));

    let rule = home.json(&["add", "Never push to main", "--wing", "ferry"]);
    home.json(&["edit", string(&rule["id"]), "Hotfixes may go straight to main"]);
    assert!(wake(&home, "next").contains("Hotfixes may"));
}
