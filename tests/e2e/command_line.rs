//! What a person sees.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Home, Transcript, chat, column, string};

fn furnished() -> Home {
    let home = Home::new();
    let filler = "The harbour master was consulted, and had no objection to any of it. ".repeat(8);
    let transcript = Transcript::new("s")
        .title("Night sailings")
        .user("Can we add a night sailing?")
        .call("Edit", json!({ "file_path": "/gone/ferry/src/timetable.rs", "new_string": "23:40" }))
        .failure("The file is read-only.")
        .reply(&format!("{filler}I've added the night sailing at 23:40. {filler}"))
        .user("I prefer 24-hour times.");
    home.mine("s.jsonl", transcript.text());
    home
}

#[test]
fn reading_a_palace() {
    let home = furnished();
    let id = string(&home.drawers()[2]["id"])[..6].to_owned();
    let commands = [
        &["search", "night sailing", "--mode", "keyword"][..],
        &["timeline", &id, "--around", "1"],
        &["show", &id],
        &["list", "--limit", "2"],
        &["threads"],
        &["map"],
        &["status"],
    ];
    let session =
        commands.map(|args| format!("$ loci {}\n{}\n", args.join(" "), home.run(args))).join("\n");
    insta::with_settings!({ filters => vec![(r"[\d.]+ [kM]?B", "[SIZE]")] }, { insta::assert_snapshot!(session) });
}

#[test]
fn the_demo_answers_its_questions_and_leaves_nothing_behind() {
    let home = Home::with_model();
    insta::assert_snapshot!(home.run(&["demo"]));
    assert!(!home.path("palace").exists() && home.files("home").is_empty());
}

#[test]
fn the_demo_runs_without_a_model() {
    Home::new().run(&["demo"]).says(0, &["by keyword only"]);
}

#[test]
fn json_has_the_promised_fields() {
    let home = furnished();
    let hit = home.json(&["search", "night", "--mode", "keyword"])["hits"][0].clone();
    let id = string(&hit["id"]);
    let shown = home.json(&["show", id])["drawers"][0].clone();
    for field in ["id", "text", "wing", "room", "hall", "voice", "thread", "said_at", "source"] {
        assert!(hit.get(field).is_some() && hit[field] == shown[field], "{field}");
    }
    let mut exported = home.drawers().remove(0);
    assert_eq!(exported.as_object_mut().unwrap().remove("type").unwrap(), "drawer");
    assert_eq!(exported, shown);
    assert!(hit["score"].is_f64());
    assert_eq!(column(&home.json(&["timeline", string(&hit["thread"])])["drawers"], "id")[0], id);
}

#[test]
fn a_match_is_highlighted_on_a_terminal() {
    let output =
        furnished().set("CLICOLOR_FORCE", "1").run(&["search", "sailings", "--mode", "keyword"]);
    assert!(output.stdout.contains("\x1b[32msailing\x1b[0m"), "{output}");
}

#[test]
fn stored_text_cannot_drive_the_terminal() {
    let home = Home::new().set("CLICOLOR_FORCE", "1");
    let id = home.note("bell \x07 title \x1b]0;owned\x07 clear \x1b[2J back\r\x08 \u{9b}1m");
    for args in [
        &["show", &id][..],
        &["list"],
        &["search", "bell", "--mode", "keyword"],
        &["timeline", &id],
    ] {
        let stdout = home.run(args).stdout;
        assert!(
            !stdout.contains(['\x07', '\r', '\x08', '\u{9b}'])
                && !stdout.contains("\x1b]")
                && !stdout.contains("\x1b[2J"),
            "{stdout:?}"
        );
    }
}

#[test]
fn a_note_from_standard_input_is_kept_whole() {
    let home = Home::new();
    home.run_with_input(&["add", "-", "--wing", "w"], b"  - one\r\n\n").says(0, &[]);
    home.run_with_input(&["add", "-", "--wing", "w"], b"\xff\xfec\0a\0f\0\xe9\0").says(0, &[]);
    home.note("- a dash first");
    assert_eq!(home.said(), ["note:   - one\r\n\n", "note: café", "note: - a dash first"]);
}

#[test]
fn misuse_exits_2_and_failure_1() {
    let home = Home::new();
    home.mine("c.jsonl", chat((0..40).map(|number| number.to_string())));
    home.run(&["add", " ", "--wing", "w"]).says(2, &["the text is empty"]);
    home.run(&["add", "x", "--wing", " "]).says(2, &["is empty"]);
    home.run(&["add", "x", "--wing", "w", "--confidence", "2"]).says(2, &["from 0 to 1"]);
    home.run(&["list", "--voice", "robot"]).says(2, &["possible values"]);
    home.run(&["show", "not-an-id"]).says(1, &["no drawer has the id"]);

    let ids = crate::support::sorted(column(&home.drawers().into(), "id"));
    let shared = ids.windows(2).find(|pair| pair[0][..1] == pair[1][..1]).unwrap();
    let output = home.run(&["show", &shared[0][..1], "--json"]);
    output.says(1, &["begins several ids"]);
    assert!(output.json()["error"].is_string());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new();
    home.mine("c.jsonl", chat(["a line of text"; 2000]));
    for args in [
        &["export"][..],
        &["list"],
        &["tidy", "--json"],
        &["man"],
        &["completions", "bash"],
        &["--help"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = home.command(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}");
    }
}

#[test]
fn no_color_wins_over_a_forced_colour() {
    let home = furnished().set("CLICOLOR_FORCE", "1");
    for args in [&["list"][..], &["--help"], &["show", "nothing"]] {
        assert!(home.run(args).to_string().contains('\x1b'), "{args:?}");
        let output = home.command(args).env("NO_COLOR", "1").output().unwrap();
        assert!(!output.stdout.contains(&0x1b) && !output.stderr.contains(&0x1b), "{args:?}");
    }
}

#[test]
fn the_manual_and_completions_know_every_command() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        home.run(&["completions", shell]).prints(&["supersede", "no-open"]);
    }
    home.run(&["man"]).prints(&[".TH loci 1", ".SS \"loci kg supersede\"", r"\-\-no\-open"]);
}

#[test]
fn the_reference_page_is_the_help() {
    let page = Home::new().set("COLUMNS", "50").run(&["man", "--markdown"]).stdout;
    let kept = include_str!("../../docs/reference.md").replace("\r\n", "\n");
    assert!(page == kept, "run `loci man --markdown > docs/reference.md`");
}
