//! Wings and rooms.

use serde_json::json;

use crate::support::{Home, Transcript, chat, column};

/// Files a session whose only message is its own name.
fn work_in(home: &Home, session: &str, folder: impl AsRef<std::path::Path>) {
    home.mine(
        &format!("t/{session}.jsonl"),
        Transcript::new(session).in_folder(folder).user(session).text(),
    );
}

fn wings(home: &Home) -> Vec<String> {
    column(&home.drawers().into(), "wing")
}

/// Lays out a repository as git does, since tests may not need git.
fn repository(home: &Home, folder: &str, remote: &str) {
    home.write(
        &format!("{folder}/.git/config"),
        format!("[core]\n\tbare = false\n[remote \"origin\"]\n\turl = {remote}\n"),
    );
}

#[test]
fn a_repository_is_one_wing_across_subfolders_worktrees_and_clones() {
    let home = Home::new();
    repository(&home, "code/ferry", "https://sam:hunter2@example.com/crew/ferry.git");
    repository(&home, "code/second-clone", "git@example.com:crew/ferry");
    home.write("code/ferry/kiosk/src/a.rs", "");
    home.write("code/ferry/.git/worktrees/hotfix/commondir", "../..\n");
    home.write(
        "tmp/hotfix/.git",
        format!("gitdir: {}\n", home.path("code/ferry/.git/worktrees/hotfix").display()),
    );

    for (session, folder) in [
        ("a", "tmp/hotfix"),
        ("b", "code/ferry/kiosk/src"),
        ("c", "code/second-clone"),
        ("d", "code/ferry/.claude/worktrees/gone"),
    ] {
        work_in(&home, session, home.path(folder));
    }
    assert_eq!(wings(&home), ["ferry"; 4]);
    assert!(
        !String::from_utf8_lossy(&std::fs::read(home.path("palace/palace.db")).unwrap())
            .contains("hunter2")
    );
}

#[test]
fn folders_that_are_gone_join_their_project_in_either_order() {
    let folders = [
        "/gone/ferry/kiosk",
        "/gone/ferry-worktrees/qx/src",
        "/gone/ferry",
        "/gone/ferry/.claude/worktrees/9/core",
    ];
    for order in [[0, 1, 2, 3], [3, 2, 1, 0]] {
        let home = Home::new();
        order.into_iter().for_each(|at| work_in(&home, &format!("s{at}"), folders[at]));
        assert_eq!(wings(&home), ["ferry"; 4]);
        assert_eq!(home.list(&["--wing", "Ferry"]).len(), 4);
        assert_eq!(home.rooms(), ["ferry/general"]);
    }
}

#[test]
fn a_folder_of_projects_does_not_swallow_them() {
    let home = Home::new();
    let outside_git =
        Transcript::new("top").in_folder("/gone/code").henceforth(json!({ "gitBranch": "HEAD" }));
    home.mine("top.jsonl", outside_git.user("top").text());
    work_in(&home, "dotfiles", "/Users/sam");
    work_in(&home, "a", "/gone/code/ferry");
    work_in(&home, "b", "/Users/sam/orchard");
    assert_eq!(wings(&home), ["code", "sam", "ferry", "orchard"]);
}

#[test]
fn unrelated_folders_of_one_name_stay_apart_until_they_share_a_locator() {
    let home = Home::new();
    for client in ["north", "south"] {
        repository(&home, &format!("{client}/api"), &format!("git@example.com:{client}/api"));
        work_in(&home, client, home.path(&format!("{client}/api")));
    }
    assert_eq!(wings(&home), ["api", "south-api"]);

    repository(&home, "south/api", "git@example.com:north/api");
    work_in(&home, "later", home.path("south/api"));
    assert_eq!(wings(&home), ["api"; 3]);
    // Nothing moved, so the merge can be undone.
    home.database().execute("UPDATE wings SET merged_into = NULL, home = no", []).unwrap();
    assert_eq!(wings(&home)[..2], ["api", "south-api"]);
}

#[test]
fn notes_and_transcripts_of_one_project_meet() {
    let home = Home::new();
    home.json(&["add", "before", "--wing", "Ferry"]);
    home.json(&["add", "mine alone", "--wing", "personal"]);
    work_in(&home, "s", "/gone/ferry");
    work_in(&home, "p", "/gone/personal");
    home.json(&["add", "after", "--wing", "FERRY"]);
    assert_eq!(wings(&home), ["Ferry", "personal", "Ferry", "gone-personal", "Ferry"]);
}

#[test]
fn a_project_can_name_its_wing_and_room() {
    let home = Home::new();
    home.write("one/.loci.toml", "id = \"f-1\"\nwing = \"Island Ferries\"\nroom = \"kiosks\"\n");
    home.write("two/.loci.toml", "\u{feff}id = \"f-1\"\r\n");
    home.write("bad/.loci.toml", "wnig = \"x\"\n");
    work_in(&home, "a", home.path("one/sub"));
    work_in(&home, "b", home.path("two"));
    assert_eq!(home.rooms(), ["Island Ferries/general", "Island Ferries/kiosks"]);

    home.write("c.jsonl", Transcript::new("c").in_folder(home.path("bad")).user("c").text());
    home.run(&["mine", "c.jsonl", "--no-embed"])
        .says(0, &[".loci.toml: line 1: unknown field `wnig`"]);
    assert_eq!(wings(&home)[2], "bad");
}

#[test]
fn a_room_follows_the_best_name_so_far_and_ends_where_one_import_would() {
    let stages = [
        (Transcript::new("s").user("hi"), "general"),
        (
            Transcript::new("s")
                .user("hi")
                .user("Look at the ticket scanner")
                .reply("The ticket scanner is slow."),
            "ticket-scanner",
        ),
    ];
    let titled = stages[1].0.clone().title("Speed up the barcode reader");
    let branched =
        titled.clone().henceforth(json!({ "gitBranch": "fix/88-laser-driver" })).reply("ok");
    let back = branched.clone().henceforth(json!({ "gitBranch": "main" })).reply("merged");
    let named = back
        .clone()
        .metadata(json!({ "type": "custom-title", "customTitle": "Gate 4" }))
        .title("Ignored");

    let growing = Home::new();
    let later = [
        (titled, "speed-barcode-reader"),
        (branched, "laser-driver"),
        (back, "laser-driver"),
        (named, "gate-4"),
    ];
    for (transcript, room) in stages.into_iter().chain(later) {
        let fresh = Home::new();
        for home in [&growing, &fresh] {
            home.mine("s.jsonl", transcript.text());
            assert_eq!(home.rooms(), [format!("ferry/{room}")]);
        }
    }
}

#[test]
fn an_old_title_goes_to_the_thread_that_it_describes() {
    let summary = json!({ "type": "summary", "summary": "Winter fares", "leafUuid": "a-1" });
    let files = [
        Transcript::new("a").user("hi").reply("ok"),
        Transcript::new("b").metadata(summary).user("hi"),
    ];
    for order in [[0, 1], [1, 0]] {
        let home = Home::new();
        for at in order {
            home.mine(&format!("{at}.jsonl"), files[at].text());
        }
        assert_eq!(home.list(&["--room", "winter-fares"]), ["ok", "hi"]);
        assert_eq!(home.list(&["--room", "general"]), ["hi"]);
    }
}

#[test]
fn rooms_of_like_meaning_share_a_name_across_wings() {
    let home = Home::new();
    for (session, folder, title) in [
        ("a", "/gone/ferry", "Auth migration"),
        ("b", "/gone/orchard", "Migrating the authentication service"),
        ("c", "/gone/orchard", "Database migration"),
    ] {
        home.mine(
            &format!("{session}.jsonl"),
            Transcript::new(session).in_folder(folder).user("hi").title(title).text(),
        );
    }
    assert_eq!(
        home.rooms(),
        ["ferry/auth-migration", "orchard/auth-migration", "orchard/database-migration"]
    );
}

#[test]
fn a_place_that_the_user_chose_outlasts_the_rules() {
    let home = Home::new();
    let transcript = Transcript::new("s").user("hi");
    home.mine("s.jsonl", transcript.text());
    home.json(&["mine", "s.jsonl", "--wing", "archive", "--room", "Old Things", "--no-embed"]);
    home.mine("s.jsonl", transcript.reply("more").title("A new title").text());
    home.mine("c.jsonl", chat(["hello"]));
    assert_eq!(home.rooms(), ["archive/Old Things", "chats/general"]);
    assert_eq!(home.list(&["--room", "old_things"]).len(), 2);
}

#[test]
fn paths_are_relative_to_the_repository_in_every_worktree() {
    let home = Home::new();
    for (session, checkout) in [("a", "/gone/ferry"), ("b", "/gone/ferry/.claude/worktrees/9")] {
        let transcript = Transcript::new(session)
            .in_folder(checkout)
            .call("Edit", json!({ "file_path": format!("{checkout}/src/fare.rs") }))
            .result("ok");
        home.mine(&format!("{session}.jsonl"), transcript.text());
    }
    assert_eq!(column(&home.drawers().into(), "paths"), [r#"["src/fare.rs"]"#; 4]);
}

#[test]
fn settings_written_later_rename_a_project_when_it_is_next_worked_on() {
    let home = Home::new();
    work_in(&home, "a", home.path("app"));
    work_in(&home, "b", home.path("app"));
    home.write("app/.loci.toml", "wing = \"Ferries\"");
    home.mine(
        "t/a.jsonl",
        Transcript::new("a").in_folder(home.path("app")).user("a").reply("ok").text(),
    );
    assert_eq!(wings(&home), ["Ferries"; 3]);
}
