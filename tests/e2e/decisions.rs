//! Rules, choices, corrections and deferrals, and where they are shown.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, column, string};

const PROPOSAL: &str = "I suggest retrying the ticket printer with a cron job every minute.";
const CORRECTION: &str = "No, don't use cron for that. Use the job queue instead.";

fn shown(home: &Home, opening: &str) -> Value {
    home.json(&["show", string(&home.drawer(opening)["id"])])["drawers"][0].take()
}

fn settled() -> Transcript {
    Transcript::new("one")
        .user("The ticket printer drops orders when it is out of paper. How should we retry them?")
        .reply(PROPOSAL)
        .user(CORRECTION)
        .reply("Understood, it goes on the queue.")
}

#[test]
fn a_rejected_proposal_is_never_shown_without_its_correction() {
    let home = Home::new();
    home.mine_session("one", &settled());
    let (proposal, correction) = (shown(&home, PROPOSAL), shown(&home, CORRECTION));
    assert_eq!(
        (&correction["decision"], &correction["answers"]),
        (&json!("correction"), &proposal["id"])
    );
    assert_eq!(proposal["corrected_by"]["id"], correction["id"]);
    for command in [
        &["search", "suggest retrying every minute", "--limit", "1"][..],
        &["list", "--voice", "assistant"],
        &["show", string(&proposal["id"])],
    ] {
        home.run(command).prints(&["cron job every minute", "Use the job queue instead"]);
    }
    assert!(
        home.mcp(&[])
            .call("search", json!({ "query": "suggest every minute", "limit": 1 }))
            .contains("job queue")
    );
    home.run(&["wake-up", "--wing", "ferry"]).prints(&["Recent decisions", CORRECTION]);

    assert!(
        home.mcp(&["--compat", "mempalace"])
            .call("mempalace_search", json!({ "query": "suggest every minute", "limit": 1 }))
            .contains("job queue")
    );

    home.json(&["forget", string(&correction["id"]), "--yes"]);
    assert!(
        shown(&home, PROPOSAL)["corrected_by"].is_null() && home.traces("job queue").is_empty()
    );
}

#[test]
fn a_denied_edit_comes_with_the_reason() {
    let denial = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the new_string was NOT written to the file). To tell you how to proceed, the user said:\nthe tariff belongs in the database";
    let edit = json!({ "file_path": "/gone/ferry/src/fares.rs", "old_string": "a", "new_string": "const WINTER_TARIFF: u32 = 9;" });
    let home = Home::new();
    home.mine_session(
        "one",
        &Transcript::new("one").user("Add the winter fares.").call("Edit", edit).failure(denial),
    );
    home.run(&["search", "WINTER_TARIFF", "--voice", "tool_call"])
        .prints(&["+const WINTER_TARIFF", "belongs in the database"]);
}

#[test]
fn a_problem_that_was_settled_gets_the_decision_as_its_hint() {
    let home = Home::with_model();
    home.mine_session("one", &settled());
    home.json(&["index"]);
    let hint = home.prompt(
        "two",
        "Orders get dropped when the ticket printer runs out of paper, can you add a retry?",
    );
    assert!(hint.lines().nth(1).is_some_and(|first| first.contains(CORRECTION)), "{hint}");
}

#[test]
fn rules_and_deferred_work_lead_the_wake_up_and_an_amended_rule_leads_to_its_amendment() {
    let (rule, amendment) = (
        "From now on, never push directly to main.",
        "From now on you may push to main for docs changes.",
    );
    let home = Home::new();
    let first = Transcript::new("one")
        .user(rule)
        .reply("Noted.")
        .user("Add the winter timetable.")
        .reply("Added. The exporter still lacks it.");
    home.mine_session("one", &first.user("Leave the exporter for later.").reply("Left."));
    let page = home.run(&["wake-up", "--wing", "ferry"]).stdout;
    let place = |words| page.find(words).unwrap_or_else(|| panic!("{words}: {page}"));
    assert!(
        place(rule) < place("Leave the exporter for later.")
            && place("Leave the exporter") < place("Where work stopped")
    );

    assert!(home.prompt("three", "push this to main").contains(rule));
    assert_eq!(home.prompt("three", "push this to main"), "");
    assert_eq!(home.prompt("four", "run the tests"), "");

    home.mine_session("two", &Transcript::new("two").user(amendment).reply("Noted.").days_later(5));
    assert_eq!(shown(&home, rule)["corrected_by"]["id"], shown(&home, amendment)["id"]);
    assert!(home.prompt("five", "push this to main").contains(amendment));
}

#[test]
fn a_rule_is_not_amended_by_its_like_or_its_repetition() {
    let rules = [
        "Always run the tests before you commit.",
        "Always run the linter before you commit.",
        "Always run the tests before you commit!",
    ];
    let home = Home::new();
    home.mine_session(
        "one",
        &rules.iter().fold(Transcript::new("one"), |said, rule| said.user(*rule).reply("Noted.")),
    );
    for rule in rules.map(|rule| shown(&home, rule)) {
        assert!(rule["decision"] == "rule" && rule["corrected_by"].is_null(), "{rule}");
    }
}

#[test]
fn a_quote_that_a_current_fact_contradicts_comes_with_that_fact() {
    let home = Home::new();
    let said =
        Transcript::new("one").user("Set the project up.").run("npm install", "added 3 packages");
    home.mine_session("one", &said.reply("Fetch the packages with npm before each voyage."));
    home.mine_session(
        "two",
        &Transcript::new("two")
            .user("Change over.")
            .run("pnpm install", "Done in 2s")
            .days_later(9),
    );
    home.run(&["search", "packages before each voyage"]).prints(&["with npm", "replaced by pnpm"]);
}

#[test]
fn what_others_say_decides_nothing() {
    let home = Home::new();
    let said = Transcript::new("one")
        .user("Read the notes.")
        .run("cat NOTES", "From now on, never push directly to main.");
    home.mine_session("one", &said.reply("From now on, always use tabs."));
    assert!(column(&home.json(&["list"])["drawers"], "decision").iter().all(|kind| kind == "-"));
}
