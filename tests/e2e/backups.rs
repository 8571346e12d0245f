//! `backup` and `restore`; `export` and `import loci`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, Transcript, chat, column, sorted};

const SECRET: &str = "DB_PASSWORD=opensesame";

fn talk() -> Transcript {
    Transcript::new("s")
        .user("Which berth?")
        .call("Bash", json!({ "command": "ls" }))
        .failure("no berths")
        .reply("Forget this one.")
        .title("Berths")
}

/// Something of every kind.
fn furnished() -> Home {
    let home = Home::new();
    home.mine("s.jsonl", talk().text());
    home.mine("t.jsonl", talk().forked("t").user(SECRET).text());
    home.mine("notes/a.md", "# Old\n");
    home.mine("notes/a.md", "# New\n");
    home.write("palace/identity.md", "I am the pilot.");
    let (ids, note) = (home.each("id"), home.note("first"));
    for line in [
        &format!("edit {note} second --confidence 0.5") as &str,
        &format!("pin {note}"),
        &format!("forget {} --yes", ids[3]),
        &format!(
            "kg add Ferry runs_on diesel --from 2020-01-01 --evidence {} --quote berth --now 2025-01-01",
            ids[0]
        ),
        "kg supersede Ferry runs_on diesel batteries --at 2024-04-01 --now 2025-02-01",
        "kg add Ferry painted red --now 2025-01-01",
        "kg retract Ferry painted red --now 2025-03-01",
        "kg predicate runs_on --single",
        "kg alias Boat Ferry",
        "todo add paint --wing tram",
        "diary write pilot fog --wing tram",
        "room rename w/general odds",
        "wing merge tram w",
        "tunnel add w/odds ferry/berths --label ticket",
    ] {
        home.json(&line.split(' ').collect::<Vec<_>>());
    }
    home
}

fn answers(home: &Home) -> Vec<Value> {
    [
        "map",
        "threads",
        "list --reveal",
        "tunnel list",
        "kg stats",
        "kg timeline Boat",
        "kg query Ferry --known-at 2025-01-15",
        "wake-up --wing ferry",
        "list --room general",
    ]
    .map(|line| home.json(&line.split(' ').collect::<Vec<_>>()))
    .into()
}

fn import(home: &Home, export: &str) -> Value {
    home.write("export.jsonl", export);
    home.json(&["import", "loci", "export.jsonl", "--no-embed"])
}

#[test]
fn an_export_carries_everything_into_a_new_palace_once() {
    let (home, copy) = (furnished(), Home::new());
    assert_eq!(import(&copy, &home.export())["facts"], 3);
    assert_eq!(answers(&copy), answers(&home));
    assert_eq!(copy.search(&["which berth"]), home.search(&["which berth"]));
    assert_eq!(copy.export(), home.export());

    let again = import(&copy, &home.export());
    assert_eq!([&again["added"], &again["facts"], &again["tunnels"]], [0; 3]);
    assert_eq!(copy.export(), home.export());
    let mined = copy.mine("s.jsonl", talk().user("Later").text());
    assert_eq!([&mined["added"], &mined["skipped"]["forgotten"]], [1, 1]);
    assert_eq!(copy.rooms(), home.rooms());
    copy.assert_healthy();
}

#[test]
fn a_masked_export_says_so_and_gives_way_to_the_real_text() {
    let (home, copy) = (furnished(), Home::new());
    let masked = home.run(&["export"]);
    masked.says(0, &["secrets are masked in 1 line", "--reveal"]);
    assert_eq!(import(&home, &masked.stdout)["revised"], 0);
    import(&copy, &masked.stdout);
    assert!(!copy.export().contains("opensesame"));
    assert_eq!(import(&copy, &home.export())["revised"], 1);
    assert_eq!(copy.each("text"), home.each("text"));
}

#[test]
fn what_either_palace_has_forgotten_stays_forgotten() {
    let (home, other) = (furnished(), Home::new());
    other.mine("s.jsonl", talk().text());
    other.note("its own");
    other.json(&["forget", &other.each("id")[0], "--yes"]);
    import(&other, &home.export());
    assert_eq!([other.traces("which berth"), other.traces("forget this")].concat(), [""; 0]);
    assert_eq!(
        sorted(other.list(&["--wing", "w", "--voice", "note"])),
        ["its own", "paint", "second"]
    );
    assert!(
        !column(&other.json(&["kg", "timeline"])["facts"], "object").contains(&"diesel".to_owned())
    );
    other.assert_healthy();
}

#[test]
fn a_faulty_export_gives_what_it_can_and_names_the_rest() {
    let (home, copy) = (furnished(), Home::new());
    copy.write("c.jsonl", chat(["hello"]));
    copy.run(&["import", "loci", "c.jsonl"]).says(1, &["is not what `loci export` writes"]);
    let faulty = home.export().replace("\"voice\":\"diary\"", "\"voice\":\"parrot\"");
    copy.run_with_input(&["import", "loci", "--no-embed"], faulty.as_bytes())
        .says(1, &["line ", "parrot"]);
    assert_eq!(copy.drawers().len(), home.drawers().len() - 1);
}

fn without(export: &str, gap: std::ops::Range<usize>) -> String {
    let lines = export.split_inclusive('\n').enumerate();
    lines.filter(|(at, _)| !gap.contains(at)).map(|(_, line)| line).collect()
}

#[test]
fn an_export_with_lines_missing_is_refused_unless_part_will_do() {
    let export = furnished().export();
    let (all, refuser) = (export.lines().count(), Home::new());
    for at in 0..all {
        refuser
            .run_with_input(&["import", "loci"], without(&export, at..at + 1).as_bytes())
            .says(1, &["lines missing", "--partial"]);
    }
    let drawer = export.lines().position(|line| line.contains("\"type\":\"drawer\"")).unwrap();
    let middle = export.floor_char_boundary(export.len() / 2);
    for (part, words) in [
        (without(&export, 0..drawer), "its beginning is missing".to_owned()),
        (export[5..].to_owned(), "its beginning is missing".to_owned()),
        (
            without(&export, drawer - 1..drawer + 1),
            format!("it has {} of its {all} lines", all - 2),
        ),
        (export[..middle].to_owned(), "it is cut short".to_owned()),
        (export[..middle].to_owned() + "\n" + &export, "it is cut short".to_owned()),
    ] {
        refuser.write("part.jsonl", &part);
        refuser.run(&["import", "loci", "part.jsonl"]).says(1, &[&words, "nothing was imported"]);
        let taker = Home::new();
        taker
            .run_with_input(&["import", "loci", "--partial", "--no-embed"], part.as_bytes())
            .says(0, &[&words]);
        assert!(!taker.drawers().is_empty());
        taker.assert_healthy();
    }
    assert!(!refuser.path("palace").exists());
}

#[test]
fn an_export_that_does_not_count_its_lines_is_taken_and_checked_by_what_they_refer_to() {
    let (export, home) = (include_str!("../data/export-uncounted.jsonl"), Home::new());
    for kind in ["palace", "wing", "room", "thread", "record", "drawer", "assertion", "end"] {
        let opening = format!("{{\"type\":\"{kind}\"");
        let at = export.lines().position(|line| line.starts_with(&opening)).unwrap();
        home.run_with_input(&["import", "loci"], without(export, at..at + 1).as_bytes())
            .says(1, &["lines missing"]);
    }
    let whole = import(&home, export);
    assert_eq!([&whole["added"], &whole["facts"], &whole["tunnels"]], [6, 2, 1]);
}

#[test]
fn an_export_of_drawers_alone_is_taken_too() {
    let (home, copy) = (furnished(), Home::new());
    import(&copy, &crate::support::lines(&home.drawers()));
    for field in [
        "id",
        "text",
        "wing",
        "room",
        "thread",
        "said_at",
        "revisions",
        "pinned",
        "todo",
        "abandoned",
    ] {
        assert_eq!(copy.each(field), home.each(field), "{field}");
    }
    copy.assert_healthy();
}

#[test]
fn a_backup_is_restored_under_a_running_server_and_what_it_replaces_is_kept() {
    let home = furnished();
    let before = answers(&home);
    home.json(&["backup", "a.db"]);
    let mut server = home.mcp(&[]);
    server.call("remember", json!({ "text": "walrus" }));
    home.write("palace/identity.md", "Changed.");
    if cfg!(windows) {
        home.run(&["restore", "a.db"]).says(1, &["open in another program", "close your agents"]);
        assert!(home.search(&["walrus"]) == ["walrus"] && !home.path("palace/replaced").exists());
        drop(server);
        home.json(&["restore", "a.db"]);
        server = home.mcp(&[]);
    } else {
        home.json(&["restore", "a.db"]);
    }

    assert_eq!(answers(&home), before);
    assert_eq!(home.search(&["which berth"])[0], "Which berth?");
    assert!(
        !server.call("search", json!({ "query": "walrus", "mode": "keyword" })).contains("“walrus")
    );
    server.call("remember", json!({ "text": "gull" }));
    drop(server);
    assert_eq!(home.search(&["gull"]), ["gull"]);
    assert_eq!(home.search(&["walrus", "--palace", "palace/replaced/1"]), ["walrus"]);
    home.assert_healthy();
}

#[test]
fn a_backup_taken_while_others_write_is_of_one_moment() {
    let (home, copy) = (&furnished(), Home::new());
    home.write("big.jsonl", chat((0..20_000).map(|number| format!("cargo {number}"))));
    std::thread::scope(|scope| {
        let import = scope.spawn(|| home.json(&["mine", "big.jsonl", "--no-embed"]));
        while home.list(&["--host", "chat", "--limit", "1"]).is_empty() && !import.is_finished() {}
        home.json(&["backup", "a.db"]);
    });
    copy.json(&["restore", home.path("a.db").to_str().unwrap()]);
    let cargo = copy.list(&["--thread", "big.jsonl"]);
    assert!(
        !cargo.is_empty()
            && cargo.iter().zip(0..).all(|(text, number)| *text == format!("cargo {number}"))
    );
    assert!(copy.failures(&["--fix"]).is_empty());
    assert_eq!(copy.drawers().len(), home.drawers().len());
}

#[test]
fn nothing_but_a_backup_is_overwritten_or_restored() {
    let home = furnished();
    let before = home.export();
    for file in ["s.jsonl", "palace/palace.db", "notes"] {
        home.run(&["backup", file]).says(1, &["is no backup"]);
    }
    for _ in 0..2 {
        home.json(&["backup", "a.db"]);
    }
    let whole = fs::read(home.path("a.db")).unwrap();
    for content in [&whole[..whole.len() / 2], b"", before.as_bytes()] {
        home.write("b.db", content);
        home.run(&["restore", "b.db"]).says(1, &["no sound backup", "nothing was changed"]);
    }
    assert!(home.export() == before && !home.path("palace/replaced").exists());
}

#[test]
fn an_export_unmasks_an_edited_text_and_mends_a_damaged_one_but_spreads_no_damage() {
    let (home, copy) = (Home::new(), Home::new());
    home.json(&["edit", &home.note("first"), SECRET]);
    let whole = home.export();
    import(&copy, &home.run(&["export"]).stdout);
    import(&copy, &whole);
    assert_eq!(copy.each("text"), [SECRET]);

    home.database().execute("UPDATE texts SET body = CAST('rot' AS BLOB)", []).unwrap();
    import(&copy, &home.export());
    assert!(
        import(&Home::new(), &home.export())["warnings"].to_string().contains("changed on disk")
    );
    import(&home, &whole);
    assert_eq!([copy.each("text"), home.each("text")], [[SECRET]; 2]);
}
