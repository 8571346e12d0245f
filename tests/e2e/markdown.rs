//! `export --format markdown` and `wake-up --format memory-md`.

use std::fs;

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::json;

use crate::support::{Home, Output, Transcript, string};

fn export(home: &Home) -> Output {
    home.run(&["export", "--format", "markdown", "out/pages"])
}

fn pages(home: &Home) -> Vec<(String, String)> {
    let root = home.path("out/pages");
    let page = |path: std::path::PathBuf| {
        (
            path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/"),
            fs::read_to_string(&path).unwrap(),
        )
    };
    home.files("out").into_iter().filter(|path| path.extension().is_some()).map(page).collect()
}

#[test]
fn the_tree_is_readable_and_every_link_leads_to_a_page() {
    let home = Home::new();
    let talk = Transcript::new("s")
        .user("Which berth is <b>free</b>?")
        .call("Bash", json!({ "command": "ls berths" }))
        .failure("no berths")
        .reply("Try **nine**.");
    home.mine("s.jsonl", talk.title("Berths [north]").text());
    home.json(&["kg", "add", "Ferry", "calls at", "North Berth"]);
    export(&home).says(0, &[]);

    let pages = pages(&home);
    insta::assert_snapshot!(
        pages.iter().map(|(name, text)| format!("==> {name}\n{text}\n")).collect::<String>()
    );
    for (name, text) in &pages {
        for event in Parser::new(text) {
            if let Event::Start(Tag::Link { dest_url, .. }) = event {
                assert!(
                    home.path("out/pages").join(name).with_file_name(&*dest_url).is_file(),
                    "{name}: {dest_url}"
                );
            }
        }
    }
    assert_eq!(home.json(&["mine", "out", "--no-embed"])["added"], 0);
    home.run(&["mine", "out/pages/ferry"]).says(1, &["would file everything twice"]);
}

#[test]
fn no_name_leads_out_of_the_folder_or_onto_another() {
    let home = Home::new();
    let names = ["../x", "..", "/x", "..\\x", "C:\\x", "x", "NUL", "index.md", ".git"];
    for (number, name) in names.iter().enumerate() {
        home.json(&["add", &format!("text {number}"), "--wing", name, "--room", name]);
    }
    let outside = || {
        home.files("")
            .into_iter()
            .filter(|path| {
                !path.starts_with(home.path("out/pages")) && !path.starts_with(home.path("palace"))
            })
            .collect::<Vec<_>>()
    };
    let before = outside();
    export(&home).says(0, &[]);
    assert_eq!(outside(), before);
    let written: String = pages(&home).into_iter().map(|(_, text)| text).collect();
    assert!(home.each("text").iter().all(|text| written.contains(text)));
}

#[test]
fn exporting_again_drops_what_was_forgotten_and_spares_a_persons_files() {
    let home = Home::new();
    let id = home.note("A secret");
    home.write("out/pages/mine.md", "my own");
    export(&home).says(1, &["holds other files"]);
    fs::remove_file(home.path("out/pages/mine.md")).unwrap();
    export(&home).says(0, &[]);

    home.write("out/pages/mine.md", "my own");
    home.json(&["forget", &id, "--yes"]);
    export(&home).says(0, &[]);
    assert!(pages(&home).iter().all(|(_, text)| !text.contains("secret")));
    assert_eq!(home.read("out/pages/mine.md"), "my own");
}

#[test]
fn the_memory_index_fits_and_is_not_filed_again() {
    let home = Home::new();
    home.write(
        "palace/identity.md",
        (0..400).map(|line| format!("Строка {line}\n")).collect::<String>(),
    );
    home.json(&["todo", "add", "Paint the hull", "--wing", "w"]);
    let briefing =
        home.json(&["wake-up", "--wing", "w", "--format", "memory-md", "--budget", "90000"]);
    let text = string(&briefing["text"]);
    assert!((100..=200).contains(&text.lines().count()) && text.len() < 25_000, "{text}");
    assert_eq!(home.mine("MEMORY.md", text)["skipped"], json!({ "recalled": 1 }));
    home.mine("MEMORY.md", format!("{text}\n- Use pnpm\n"));
    assert_eq!(home.list(&["--voice", "document"]), ["\n- Use pnpm\n"]);
}
