//! Secrets stay in their drawers, and come out only for `--reveal`.

use serde_json::json;

use crate::compat::{ask, serve};
use crate::support::{Home, Transcript, column, string, transcript};

/// Every made-up secret here has it.
const MARK: &str = "zq7";

fn token(prefix: &str) -> String {
    format!("{prefix}{}", "Zq7Xw2".repeat(7))
}

fn key() -> String {
    let lines: String =
        (0..40).map(|line| format!("{line:04}{}\n", "Zq7+Xw2/Lm".repeat(6))).collect();
    format!("-----BEGIN {0}-----\n{lines}Zq7=\n-----END {0}-----\n", "OPENSSH PRIVATE KEY")
}

fn conversation() -> Transcript {
    Transcript::new("s")
        .user(format!(
            "Deploy the kiosk with {} please, and tell me how the kiosk deploy went",
            token("ghp_")
        ))
        .call("Bash", json!({ "command": format!("cd kiosk\nAPI_TOKEN={} ./deploy", token("")) }))
        .failure(&format!("kiosk refused postgres://kiosk:{}@db/kiosk", token("")))
        .reply(&format!(
            "The kiosk deploy failed. Its key is\n\n{}\nand the kiosk needs a new one.",
            key()
        ))
        .title(&format!("Kiosk {}", token("sk-ant-")))
}

#[test]
fn no_output_has_a_secret_and_reveal_has_every_byte() {
    let home = Home::with_model();
    home.mine(&transcript("s"), conversation().text());
    let note = home.note(&format!("The kiosk's first key was {}", token("glpat-")));
    home.json(&["edit", &note, &format!("The kiosk's key is {}", token("xoxb-"))]);
    home.json(&["pin", &note]);
    home.json(&["kg", "add", "kiosk", "has", &token("npm_")]);
    home.json(&["todo", "add", &format!("Rotate {}", token("hf_")), "--wing", "ferry"]);
    home.json(&["diary", "write", "pilot", &format!("Saw {}", token("AIza")), "--wing", "ferry"]);
    home.write("palace/identity.md", format!("I use {}", token("ghs_")));
    home.json(&["index"]);
    let ids = home.each("id");

    let mut outputs = Vec::new();
    let show = format!("show --revisions {}", ids.join(" "));
    let timeline = format!("timeline {}", ids[0]);
    let forget = format!("forget --dry-run --containing {}", token("ghp_"));
    for line in [
        "search kiosk",
        "search key --mode vector",
        "list",
        "threads",
        "map",
        "status",
        "doctor",
        "export",
        "wake-up --wing ferry",
        "wake-up --wing w",
        "kg query kiosk",
        "kg timeline",
        "todo list --wing ferry",
        "diary read pilot",
        &show,
        &timeline,
        &forget,
    ] {
        for flags in ["", " --json"] {
            let output = home.run(&format!("{line}{flags}").split(' ').collect::<Vec<_>>());
            output.says(0, &[]);
            outputs.push(output.to_string());
        }
    }
    outputs.push(home.run(&["kg", "end", "kiosk", "has", "nothing"]).to_string());
    home.json(&["export", "--format", "markdown", "pages"]);
    outputs.extend(
        home.files("pages")
            .iter()
            .map(|page| format!("{} {}", page.display(), std::fs::read_to_string(page).unwrap())),
    );
    outputs.push(home.hook("session-start", "t", json!({})).to_string());
    outputs
        .push(home.prompt("u", "Why did the kiosk deploy fail, and which key did the kiosk need?"));
    home.settle();
    let mut server = home.mcp(&["--reveal"]);
    outputs.extend([
        server.call("read", json!({ "ids": ids })),
        server.call("search", json!({ "query": "kiosk" })),
        server.call("facts", json!({ "entity": "kiosk" })),
    ]);
    outputs.push(ask(&mut serve(&home), "get_drawers", json!({ "drawer_ids": ids })).to_string());
    for output in &outputs {
        assert!(!output.to_lowercase().contains(MARK), "{output}");
    }
    assert!(
        outputs[0].contains("ghp_******")
            && !home.indexed_terms().iter().any(|term| term.contains(MARK))
    );
    assert!(
        home.search(&[&token("ghp_"), "--mode", "keyword", "--reveal"])
            .iter()
            .all(|hit| hit.contains("ghp_"))
    );

    let revealed = home.json(&["show", "--reveal", &ids[0], &ids[3], &note])["drawers"].take();
    let said = conversation().records;
    assert_eq!(
        column(&revealed, "text")[..2],
        [string(&said[0]["message"]["content"]), string(&said[3]["message"]["content"][0]["text"])]
    );
    assert!(string(&revealed[2]["revisions"][0]["text"]).ends_with(&token("glpat-")));
    assert!(home.run(&["kg", "query", "kiosk", "--reveal"]).stdout.contains(&token("npm_")));
}

#[test]
fn writing_back_what_was_shown_loses_no_secret() {
    let (home, text) = (Home::new(), format!("Use {}", token("ghp_")));
    let id = home.note(&text);
    for again in [&home.list(&[])[0], &text] {
        home.json(&["edit", &id, again]);
    }
    assert_eq!((home.each("text"), home.each("revisions")), (vec![text], vec!["[]".to_owned()]));
}

#[test]
fn a_key_in_a_document_is_masked_across_its_sections() {
    let home = Home::new();
    let body: String =
        (0..200).map(|line| format!("{line:04}{}\n", "Zq7+Xw2/Lm".repeat(6))).collect();
    home.mine("keys.md", key().replacen('\n', &format!("\n{body}"), 1).repeat(2));
    assert!(!home.list(&[]).concat().to_lowercase().contains(MARK));
}

#[test]
fn names_and_facts_show_no_secret_either() {
    let (home, token) = (Home::new(), token("ghp_"));
    let id = home.note(&format!("Use {token} here"));
    let talk = Transcript::new("s").henceforth(json!({ "gitBranch": token })).user("hello");
    home.mine("s.jsonl", talk.text());
    let commands: [&[&str]; 10] = [
        &["add", "Lunch", "--wing", &token, "--room", &token],
        &["diary", "write", &token, "Slow day"],
        &["kg", "add", "db", "password", "sesame4242", "--evidence", &id, "--quote", &token],
        &["kg", "alias", &token, "db"],
        &["kg", "query", "db"],
        &["kg", "timeline"],
        &["list"],
        &["threads"],
        &["map"],
        &["export"],
    ];
    for args in commands {
        let run = home.run(args);
        run.says(0, &[]);
        let shown = run.stdout.to_lowercase();
        assert!(!shown.contains(MARK) && !shown.contains("sesame"), "{args:?}: {shown}");
    }
    home.run(&["kg", "query", "db", "--reveal"]).prints(&["sesame4242"]);
}

#[test]
fn json_escapes_what_a_terminal_would_act_on() {
    let (home, text) = (Home::new(), "a\u{9b}2J \u{202e}b é");
    home.note(text);
    for args in [&["list", "--json"][..], &["export"]] {
        home.run(args).prints(&[r"a\u009b2J \u202eb é"]);
    }
    assert_eq!(home.each("text"), [text]);
}
