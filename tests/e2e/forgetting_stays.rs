//! Nothing brings a forgotten text back, or keeps it.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, Transcript, column, lines, string};

const NONE: [&str; 0] = [];

fn forget(home: &Home, args: &[&str]) -> Value {
    home.json(&[&["forget", "--yes"], args].concat())
}

fn forget_drawer(home: &Home, opening: &str) -> Value {
    forget(home, &[string(&home.drawer(opening)["id"])])
}

#[test]
fn a_document_that_is_edited_or_renamed_gives_only_what_is_new() {
    let note = |key: &str| {
        format!("# Ropes\nCoil them clockwise.\n\n# Key\n{key}\n\n# Flags\nHoist them at eight.\n")
    };
    for by_text in [false, true] {
        let home = Home::new();
        home.mine("notes/deck.md", note("The spare key is under the walrus statue. Ask first."));
        home.mine("notes/deck.md", note("The spare key is under the walrus statue."));
        let current = home.json(&["search", "walrus"])["hits"][0]["id"].clone();
        forget(
            &home,
            &if by_text { vec!["--containing", "walrus"] } else { vec![string(&current)] },
        );
        assert_eq!(home.traces("walrus"), NONE);

        home.mine(
            "notes/deck.md",
            note("The spare key is now under the walrus statue. Bring a torch."),
        );
        assert_eq!(home.search(&["torch"]), ["Bring a torch.\n\n"]);
        fs::remove_file(home.path("notes/deck.md")).unwrap();
        home.mine("notes/old/deck-2.md", note("The spare key is under\nthe walrus statue."));
        home.json(&["mine", "notes", "--no-embed", "--wing", "elsewhere"]);
        assert_eq!(home.traces("walrus"), NONE);
        assert_eq!(home.search(&["hoist"]).len(), 2);

        home.mine("notes/zoo.md", "# Zoo\nThe walrus is fed at noon.\n");
        assert_eq!(home.search(&["walrus"]).len(), 1);
        home.assert_healthy();
    }
}

#[test]
fn a_chat_that_is_edited_or_renamed_does_not_but_a_later_conversation_does() {
    let secret = "The safe opens with walrus seven";
    let as_text = |_: u8, turns: &[&str]| -> String {
        turns
            .iter()
            .zip(["User", "Assistant"].iter().cycle())
            .map(|(text, role)| format!("{role}: {text}\n"))
            .collect()
    };
    let as_lines = |day: u8, turns: &[&str]| {
        let line = |(text, role)| json!({ "role": role, "content": text, "timestamp": format!("2025-03-0{day}T10:00:00Z") });
        lines(&turns.iter().zip(["user", "assistant"].iter().cycle()).map(line).collect::<Vec<_>>())
    };
    for (ending, file) in [("txt", as_text as fn(u8, &[&str]) -> String), ("jsonl", as_lines)] {
        let home = Home::new();
        let mine = |name: &str, day, turns: &[&str]| {
            home.mine(&format!("{name}.{ending}"), file(day, turns))
        };
        mine(
            "safe",
            1,
            &["Good morning", "Ready for the day?", secret, "I will keep that in mind"],
        );
        forget_drawer(&home, secret);
        mine(
            "safe",
            1,
            &[
                "Good morning",
                "Ready for the day?",
                "The safe opens with walrus seven!!",
                "I will keep that in mind",
            ],
        );
        mine("safe", 1, &["Morning!", "Ready for the day?", secret, "I will keep that in mind"]);
        mine(
            "renamed",
            1,
            &["Good morning", "Ready for the day?", secret, "I will keep that in mind", "Bye"],
        );
        assert_eq!(home.traces("walrus"), NONE, "{ending}");
        assert_eq!(home.drawer("Bye")["voice"], "user");
        home.assert_healthy();

        mine("later", 2, &[secret, "Thank you for telling me again"]);
        assert_eq!(home.search(&["walrus"]), [secret], "{ending}");
    }
}

#[test]
fn the_fingerprints_and_their_key_are_in_no_export_or_batch() {
    let (home, other) = (Home::new(), Home::new());
    let stored = |home: &Home| -> (Vec<u8>, String) {
        home.mine(
            "notes/a.md",
            "# A\nThe spare key is under the walrus statue.\n\n# B\nCoil the ropes.\n",
        );
        forget(home, &["--containing", "walrus"]);
        let sql = "SELECT secret, group_concat(body) FROM fingerprint_key, remnants";
        home.database().query_row(sql, [], |row| row.try_into()).unwrap()
    };
    let ((secret, remnants), (_, others)) = (stored(&home), stored(&other));
    assert_ne!(remnants, others);
    let hex: String = secret.iter().map(|byte| format!("{byte:02x}")).collect();
    assert!(!home.export().contains(&hex) && !home.export().contains("remnant"));

    let (hub, mate) = (home.path("hub").display().to_string(), Home::new());
    fs::create_dir(&hub).unwrap();
    for palace in [&home, &mate] {
        palace.json(&["sync", &hub, "--all-wings", "--own", "--no-embed"]);
    }
    let keys: u64 = mate
        .database()
        .query_row("SELECT count(*) FROM fingerprint_key WHERE secret = ?", [secret], |row| {
            row.get(0)
        })
        .unwrap();
    assert!(keys == 0 && mate.said().len() == 1);
}

#[test]
fn an_older_backup_and_the_database_that_it_replaces_keep_nothing_forgotten() {
    let home = Home::new();
    let walrus = home.note("A walrus took the gangway");
    home.note("The narwhal is late");
    home.json(&["add", "Paint the hull", "--wing", "heron-project"]);
    home.json(&["kg", "add", "heron", "nests_on", "mast"]);
    home.json(&["kg", "add", "gangway", "taken_by", "walrus", "--evidence", &walrus]);
    home.mine(
        "notes/a.md",
        "# A\nThe spare key is under the puffin statue.\n\n# B\nCoil the ropes.\n",
    );
    home.json(&["backup", "old.db"]);
    forget(&home, &[&walrus]);
    forget(&home, &["--containing", "heron"]);
    forget_drawer(&home, "# A");
    home.note("The narwhal came after the backup");

    home.json(&["restore", "old.db"]);
    home.mine(
        "notes/b.md",
        "# A\nThe spare key is under the puffin statue.\n\n# B\nCoil the ropes.\n",
    );
    assert_eq!(["walrus", "heron", "puffin"].map(|word| home.traces(word)), [NONE; 3]);
    assert_eq!(home.search(&["narwhal"]), ["The narwhal is late"]);
    home.assert_healthy();

    // Only the replaced database has the second of these.
    forget(&home, &["--containing", "narwhal"]);
    forget_drawer(&home, "Paint the hull");
    assert_eq!([home.traces("narwhal"), home.traces("paint the hull")], [NONE; 2]);
    let kept = home.json(&["list", "--palace", "palace/replaced/1"]);
    assert_eq!(column(&kept["drawers"], "text"), ["# B\nCoil the ropes.\n"]);
}

#[test]
fn a_damaged_database_that_was_replaced_keeps_nothing_forgotten() {
    let home = Home::new();
    home.note("A walrus took the gangway");
    home.note("The narwhal is late");
    let mut bytes = fs::read(home.path("palace/palace.db")).unwrap();
    bytes[..16].fill(0);
    home.write("palace/palace.db", bytes);
    let _ = home.run(&["doctor", "--fix", "--salvage"]);
    forget_drawer(&home, "A walrus");
    assert_eq!(home.traces("walrus"), NONE);
    assert_eq!(home.said(), ["note: The narwhal is late"]);
}

#[test]
fn a_title_or_room_is_not_derived_again() {
    let home = Home::new();
    let session = Transcript::new("s")
        .user("Plan the refit")
        .reply("The refit is planned.")
        .user("It is for the walrus fleet");
    home.mine("s.jsonl", session.text());
    forget_drawer(&home, "It is for");
    home.mine("s.jsonl", session.title("Walrus fleet refit").text());
    assert_eq!(home.traces("walrus"), NONE);

    let session = Transcript::new("t")
        .user("Count the HERON nests. Those HERON nests matter.")
        .user("Heron is the client");
    home.mine("t.jsonl", session.text());
    forget(&home, &["--containing", "Heron"]);
    home.mine("t.jsonl", session.clone().reply("Nine HERON nests.").title("Heron nests").text());
    home.mine("fork.jsonl", session.resumed("u").title("Heron nests").text());
    let threads = &home.json(&["threads"])["threads"];
    assert!(!column(threads, "title").concat().contains("Heron"), "{threads}");
    assert!(!home.rooms().concat().contains("heron"), "{:?}", home.rooms());
}

#[test]
fn the_names_of_wings_diaries_tools_and_files_go_too() {
    let home = Home::new();
    let session = Transcript::new("s")
        .in_folder("/gone/heron")
        .user("Paint the hull")
        .call("mcp__heron__ask", json!({}))
        .result("Done");
    let mine_all = || {
        home.mine("heron/s.jsonl", session.text());
        home.mine("notes/heron-plan.md", "# Plan\nCoil the ropes.\n");
        home.mine("heron.txt", "User: Which berth?\nAssistant: The north one.\n");
    };
    mine_all();
    home.json(&["diary", "write", "heron-reviewer", "Fog all morning", "--wing", "Heron Ltd"]);
    let said = home.said();
    assert_eq!(forget(&home, &["--containing", "Heron"])["forgotten"], 0);
    assert_eq!(home.traces("heron"), NONE);

    mine_all();
    home.mine("heron/s.jsonl", session.clone().reply("Painted.").text());
    home.mine("notes/heron-plan.md", "# Plan\nCoil the ropes.\n\n# More\nHoist the flags.\n");
    assert_eq!(home.traces("heron"), NONE);
    assert_eq!(home.said()[..said.len()], said);
    assert_eq!(home.said().len(), said.len() + 3);
    assert_eq!(home.drawer("Painted.")["wing"], home.drawer("Paint the hull")["wing"]);
    home.assert_healthy();
}

#[test]
fn containing_is_exact_unless_case_is_to_be_ignored() {
    let home = Home::new();
    for text in ["Ask Éider first", "ask éIDER later", "ask the purser"] {
        home.note(text);
    }
    let preview = |flags: &[&str]| {
        home.json(&[&["forget", "--dry-run", "--containing", "Éider"], flags].concat())
    };
    assert_eq!(preview(&[])["ids"].as_array().unwrap().len(), 1);
    assert!(string(&preview(&[])["warnings"][0]).contains("--ignore-case"));
    forget(&home, &["--containing", "Éider", "--ignore-case"]);
    assert_eq!(home.said(), ["note: ask the purser"]);
    home.run(&["forget", "abcd", "--ignore-case"]).says(2, &["--containing"]);
}

#[test]
fn forgetting_one_message_says_where_its_rare_words_and_what_facts_go() {
    for is_mcp in [false, true] {
        let home = Home::new();
        let session = Transcript::new("s")
            .user("The locker code is zq7walrus")
            .reply("I will use zq7walrus then.");
        let session = (0..30)
            .fold(session, |all, turn| all.user(format!("Is the locker code long, try {turn}?")));
        home.mine("s.jsonl", session.text());
        let [id, echo] =
            ["The locker", "I will"].map(|opening| string(&home.drawer(opening)["id"]).to_owned());
        home.json(&["kg", "add", "locker", "opens_with", "a code", "--evidence", &id]);
        let told = match is_mcp {
            true => home.mcp(&[]).call("forget", json!({ "id": id })),
            false => home.run(&["forget", &id, "--yes"]).to_string(),
        };
        assert!(told.contains(&echo[..10]) && told.contains("locker opens_with a code"), "{told}");
        assert_eq!(told.lines().filter(|line| line.contains("still")).count(), 1, "{told}");
    }
}
