//! Projects and paths that are never filed.

use serde_json::json;

use crate::support::{Home, Transcript, transcript};

fn reading(file: &str) -> Transcript {
    Transcript::new("s")
        .user("Look around")
        .call("Read", json!({ "file_path": file }))
        .result("walrus")
        .reply("Seen.")
}

#[test]
fn an_excluded_project_is_not_filed_until_it_is_let_in() {
    for pattern in ["/gone/ferry", "Ferry/", "/gone/*"] {
        let home = Home::new();
        home.write("palace/config.toml", format!("exclude = ['{pattern}']"));
        let early =
            Transcript::new("s").in_folder("/gone/ferry/src").user("walrus").title("Walrus");
        home.write(&transcript("s"), early.text());
        home.hook("stop", "s", json!({}));
        home.settle();
        home.write(&transcript("s"), early.in_folder("/elsewhere").reply("walrus too").text());
        home.hook("stop", "s", json!({}));
        home.settle();
        assert_eq!(
            home.mine(
                "t.jsonl",
                Transcript::new("t").in_folder("/other/ferryboat").user("kept").text()
            )["added"],
            1
        );
        assert_eq!((home.traces("walrus"), home.faults()), (vec![], vec![]), "{pattern}");
        home.assert_healthy();

        home.write("palace/config.toml", "");
        assert_eq!(home.json(&["mine", "home/.claude", "--no-embed"])["added"], 2);
    }
}

#[test]
fn a_call_on_an_excluded_file_takes_its_result_with_it_even_into_the_spool() {
    let home = Home::new();
    home.write("palace/config.toml", "exclude = ['.env', 'keys/**']");
    home.write("palace/palace.db", "damaged, so that hooks must use the spool");
    let whole = reading("/gone/ferry/keys/old/a.txt").text();
    home.write(&transcript("s"), "");
    for line in whole.split_inclusive('\n') {
        home.append(&transcript("s"), line);
        home.hook("stop", "s", json!({}));
    }
    home.settle();
    assert!(!home.traces("look around").is_empty() && home.traces("walrus").is_empty());
    assert!(home.failures(&["--fix"]).is_empty());
    assert_eq!(home.said(), ["user: Look around", "assistant: Seen."]);
}

#[test]
fn a_project_can_exclude_itself_or_some_of_its_files() {
    for (settings, drawers) in
        [("exclude = true", 0), ("exclude = ['/private']", 3), ("exclude = yes", 0)]
    {
        let home = Home::new();
        home.write("ferry/.loci.toml", settings);
        home.write("ferry/README.md", "A ferry.");
        home.write("ferry/private/a.md", "walrus");
        home.mine(
            "s.jsonl",
            reading(home.path("ferry/private/a.md").to_str().unwrap())
                .text()
                .replace("\"/gone/ferry\"", &json!(home.path("ferry")).to_string()),
        );
        assert!(home.json(&["mine", "ferry", "--no-embed"])["skipped"]["excluded"].is_u64());
        assert_eq!((home.drawers().len(), home.traces("walrus")), (drawers, vec![]), "{settings}");
    }
}

#[test]
fn exclusions_that_cannot_be_read_stop_filing_and_say_so() {
    let home = Home::new();
    home.write("palace/config.toml", "exclude = ['ferry'\n");
    home.write(&transcript("s"), reading("a").text());
    home.run(&["mine", "home/.claude", "--no-embed"]).says(1, &["config.toml", "line 1"]);
    home.hook("stop", "s", json!({}));
    home.settle();
    assert!(home.drawers().is_empty() && home.faults().contains(&"stop save".to_owned()));
}

#[test]
fn no_way_into_an_excluded_folder_is_filed() {
    let home = Home::new();
    home.write("palace/config.toml", "exclude = ['~/payroll']");
    home.write("ferry/.loci.toml", "exclude = ['/private']");
    home.write("client/.loci.toml", "exclude = true");
    home.write("broken/.loci.toml", "exclude = ['[']");
    let talk = |session| Transcript::new(session).in_folder(home.path("ferry"));
    let mut kept = talk("s").user("kept");
    for file in
        ["~/payroll/a.csv", "../home/payroll/a.csv", "docs/../private/a.md", "../client/a.md"]
    {
        kept = kept.call("Read", json!({ "file_path": file })).result("walrus");
    }
    home.mine("s.jsonl", kept.in_folder(home.path("client")).user("walrus").text());
    home.mine("t.jsonl", talk("t").in_folder(home.path("ferry/private")).user("walrus").text());
    let report =
        home.mine("u.jsonl", talk("u").in_folder(home.path("broken")).user("walrus").text());
    assert!(report["warnings"].to_string().contains("correct its .loci.toml"), "{report}");
    assert_eq!((home.said(), home.traces("walrus")), (vec!["user: kept".to_owned()], vec![]));
}
