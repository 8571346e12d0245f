//! A repository's commits as drawers, and its manifests as facts.

use serde_json::json;

use crate::support::{Home, Transcript, column, string, transcript};

fn manifest(dependencies: &str) -> String {
    format!("[package]\nname = \"ferry\"\n[dependencies]\n{}\n", dependencies.replace(", ", "\n"))
}

fn mine(home: &Home) -> serde_json::Value {
    home.json(&["mine", ".", "--no-embed"])
}

fn dependencies(home: &Home, day: &str) -> String {
    let facts = home.facts(&["ferry", "--as-of", day]);
    facts.iter().filter_map(|fact| fact.strip_prefix("depends_on ")).collect::<Vec<_>>().join(", ")
}

#[test]
fn commits_are_filed_once_with_their_author_time_and_files() {
    let home = Home::new().with_repository();
    home.commit(
        "2025-01-02",
        "Round fares down\n\nThe harbour board asked for it.",
        &[("src/fares.rs", "")],
    );
    assert_eq!((&mine(&home)["commits"], &mine(&home)["commits"]), (&json!(1), &json!(0)));
    let filed = home.drawer("Round fares down");
    assert_eq!(
        (string(&filed["author"]), string(&filed["wing"]), string(&filed["room"])),
        ("Pilot", "ferry", "commits")
    );
    assert!(
        string(&filed["said_at"]).starts_with("2025-01-02")
            && filed["paths"].to_string().contains("src/fares.rs")
    );
    assert!(home.search(&["harbour board"])[0].contains("asked for it"));

    let later = home.commit("2025-01-03", "Name the walrus berth", &[]);
    assert_eq!(mine(&home)["commits"], 1);
    home.json(&["forget", string(&home.drawer("Name the walrus")["id"]), "--yes"]);
    home.commit("2025-01-04", "Paint the gangway", &[]);
    assert_eq!(mine(&home)["commits"], 1);
    assert!(!home.export().contains(&later[..7]) && home.traces("walrus").is_empty());
    home.assert_healthy();
}

#[test]
fn dependencies_follow_the_main_line_through_branches_merges_and_rewrites() {
    let home = Home::new().with_repository();
    let foreign = ("examples/a/Cargo.toml", &*manifest("no = \"1\""));
    home.commit(
        "2025-01-02",
        "Begin",
        &[("Cargo.toml", &manifest("log = \"0.4\", Inflector = \"0.1\"")), foreign],
    );
    home.git("2025-01-05", &["switch", "--create", "never"]);
    home.commit("2025-01-05", "Try", &[("Cargo.toml", &manifest("tokio = \"1\""))]);
    home.git("2025-01-06", &["switch", "--create", "dice", "main"]);
    home.commit(
        "2025-01-06",
        "Roll",
        &[("Cargo.toml", &manifest("log = \"0.5\", rand = \"0.9\""))],
    );
    home.git("2025-01-07", &["switch", "main"]);
    mine(&home);
    assert_eq!(dependencies(&home, "2025-01-09"), "Inflector 0.1, log 0.4");

    home.git("2025-01-10", &["merge", "--no-ff", "dice", "--message", "Merge"]);
    home.commit("2025-01-20", "Quieten", &[("Cargo.toml", &manifest("rand = \"0.9\""))]);
    mine(&home);
    let days = ["2025-01-01", "2025-01-09", "2025-01-11", "2025-01-21"];
    assert_eq!(
        days.map(|day| dependencies(&home, day)),
        ["", "Inflector 0.1, log 0.4", "log 0.5, rand 0.9", "rand 0.9"]
    );
    let merge = home.git("2025-01-21", &["rev-parse", "HEAD^"]);
    assert!(merge.starts_with(string(&home.json(&["kg", "query", "rand"])["facts"][0]["commit"])));

    home.git("2025-01-21", &["reset", "--hard", "HEAD^"]);
    mine(&home);
    assert_eq!(dependencies(&home, "2025-01-21"), "log 0.5, rand 0.9");
}

#[test]
fn what_a_shallow_or_partial_clone_lacked_is_taken_when_it_comes() {
    for (flag, fetch) in
        [("--depth=1", &["--unshallow"][..]), ("--filter=blob:none", &["--refetch", "--no-filter"])]
    {
        let home = Home::new().with_repository();
        home.commit("2025-01-02", "Begin", &[("Cargo.toml", &manifest("log = \"0.4\""))]);
        home.commit("2025-02-02", "Go on", &[("Cargo.toml", &manifest("log = \"0.5\""))]);
        home.git("2025-02-03", &["config", "uploadpack.allowFilter", "true"]);
        home.git(
            "2025-02-03",
            &["clone", flag, &format!("file://{}", home.path("ferry").display()), "../copy/ferry"],
        );
        let home = home.within("copy/ferry");
        mine(&home);
        assert_eq!(dependencies(&home, "2025-01-09"), "", "{flag}");
        home.git("2025-02-03", &[&["-C", "../copy/ferry", "fetch"], fetch].concat());
        mine(&home);
        assert_eq!(dependencies(&home, "2025-01-09"), "log 0.4", "{flag}");
    }
}

#[test]
fn a_bare_repository_gives_its_commits_and_none_of_its_files() {
    let home = Home::new().with_repository();
    home.commit("2025-01-02", "Begin", &[]);
    home.git("2025-01-02", &["clone", "--bare", ".", "../bare.git"]);
    home.json(&["mine", "../bare.git", "--no-embed"]);
    assert_eq!(home.each("text"), ["Begin"]);
}

#[test]
fn hooks_keep_the_commits_current_unless_told_not_to() {
    for (setting, filed) in [("", 1), ("[hooks]\ncommits = false", 0)] {
        let home = Home::new().with_repository();
        home.write("palace/config.toml", setting);
        home.commit(
            "2025-03-01",
            "Round fares down",
            &[("Cargo.toml", &manifest("log = \"0.4\""))],
        );
        home.write(
            &transcript("one"),
            Transcript::new("one").in_folder(home.path("ferry")).user("Hello.").text(),
        );
        home.hook("stop", "one", json!({ "cwd": home.path("ferry") }));
        home.settle();
        assert_eq!(
            column(&home.drawers().into(), "room").iter().filter(|it| *it == "commits").count(),
            filed
        );
    }
}

#[test]
fn what_is_private_or_secret_in_a_message_stays_so() {
    let home = Home::new().with_repository();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    home.commit(
        "2025-01-02",
        &format!("Use {token} <private>the walrus account</private>"),
        &[("a.rs", "")],
    );
    mine(&home);
    let told = home.run(&["why", "a.rs"]).stdout + &home.run(&["list"]).stdout;
    assert!(told.contains("Use ") && !told.contains(&token) && !told.contains("walrus"), "{told}");
    assert_eq!(home.traces("walrus"), [""; 0]);
}

#[test]
fn without_git_the_documents_are_filed_and_the_cause_is_named() {
    let home = Home::new().with_repository().set("PATH", "/nowhere");
    home.commit("2025-01-02", "Begin", &[("README.md", "The night boat takes the north berth.")]);
    home.run(&["mine", ".", "--no-embed"]).says(0, &["git could not be started", "install it"]);
    assert_eq!(home.drawers().len(), 1);
}
