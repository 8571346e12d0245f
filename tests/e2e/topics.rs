//! Rooms that are a project's lasting topics, and one wing for a project whose folders are gone.

use crate::support::{Home, Transcript, string};

const WORK: [(&str, &str); 9] = [
    ("auth/login.rs", "The auth login form forgets the redirect."),
    ("auth/tokens.rs", "Refresh the auth tokens before they lapse."),
    ("auth/logout.rs", "Make auth log out of every device."),
    ("parser/dates.rs", "The parser chokes on leap days."),
    ("parser/quotes.rs", "Teach the parser about nested quotes."),
    ("parser/spans.rs", "Have the parser report column numbers."),
    ("release/notes.sh", "Generate the release notes from tags."),
    ("release/sign.sh", "Sign the release archives."),
    ("logo.svg", "Give it a rounder mascot."),
];

fn work(session: &str, (path, request): (&str, &str)) -> Transcript {
    Transcript::new(session).user(request).edit(path, "a", "b").reply(&format!("Done. {request}"))
}

fn with_work() -> Home {
    let home = Home::new();
    WORK.iter().zip(0..).for_each(|(it, nth)| {
        home.mine_session(&format!("s{nth}"), &work(&format!("s{nth}"), *it))
    });
    home
}

#[test]
fn conversations_gather_in_a_few_rooms_which_stay_as_the_palace_grows() {
    let home = with_work();
    assert_eq!(home.rooms(), ["ferry/auth", "ferry/general", "ferry/parser", "ferry/release"]);
    home.mine_session(
        "new",
        &work("new", ("auth/passwords.rs", "Let auth accept longer passwords.")),
    );
    assert_eq!(home.rooms(), ["ferry/auth", "ferry/general", "ferry/parser", "ferry/release"]);
    assert_eq!(
        [home.drawer("Let auth")["room"].clone(), home.drawer("Teach the")["room"].clone()],
        ["auth", "parser"]
    );
    // A conversation that goes on stays in its topic.
    home.mine_session(
        "s3",
        &work("s3", WORK[3]).user("And on the first of March, too.").reply("Mended."),
    );
    assert_eq!(home.drawer("And on the first")["room"], "parser");
    home.assert_healthy();
}

#[test]
fn a_rooms_old_name_leads_on_until_something_is_forgotten() {
    let home = with_work();
    home.mine_session("new", &work("new", WORK[0]).title("Walrus redirect"));
    assert!(home.list(&["--room", "walrus-redirect"]).contains(&WORK[0].1.to_owned()));
    let hit = &home.json(&["threads", "--thread", "new"])["threads"][0];
    home.json(&["forget", "--thread", string(&hit["id"]), "--yes"]);
    assert_eq!(home.traces("walrus"), [""; 0]);
}

#[test]
fn what_a_person_named_or_moved_is_left_alone() {
    let home = with_work();
    home.json(&["room", "rename", "ferry/auth", "gatekeeping"]);
    home.json(&["move", string(&home.drawer("Sign the")["thread"]), "--room", "trust"]);
    home.json(&["index", "--rebuild"]);
    assert_eq!(
        [home.drawer("Make auth")["room"].clone(), home.drawer("Sign the")["room"].clone()],
        ["gatekeeping", "trust"]
    );
}

#[test]
fn a_projects_vanished_worktrees_are_one_wing_and_its_neighbours_are_not() {
    let home = Home::new();
    let folders = [
        "/gone/code/ferry",
        "/gone/code/ferry/.claude/worktrees/12",
        "/gone/worktrees/ferry/winter",
        "/gone/code/ferry-issue-90",
        "/gone/code/ferry-admin",
        "/gone/client/ferry",
    ];
    for (folder, nth) in folders.iter().zip(0..) {
        let session = format!("s{nth}");
        home.mine_session(
            &session,
            &Transcript::new(&session)
                .in_folder(folder)
                .user(WORK[nth].1)
                .edit("src/fares.rs", "a", "b")
                .edit("src/tides.rs", "a", "b"),
        );
    }
    assert_eq!(
        WORK[..6].iter().map(|it| home.drawer(it.1)["wing"].clone()).collect::<Vec<_>>(),
        ["ferry", "ferry", "ferry", "ferry", "ferry-admin", "client-ferry"]
    );
}
