//! `why`, `resume` and `log`.

use serde_json::{Value, json};

use crate::serve::Server;
use crate::support::{Home, Transcript, column, string};

const ROUNDING: &str = "let fare = (fare / 10) * 10; // whole tens";
const WINTER: &str = "let fare = fare + winter_surcharge(day);";

/// Two conversations that edited `src/fares.rs`, of which the later stopped in the middle.
fn worked_in() -> Home {
    let home = Home::new().with_repository();
    let project = home.path("ferry");
    let home = home.set("CLAUDE_PROJECT_DIR", project.to_str().unwrap());
    let one = Transcript::new("one")
        .in_folder(&project)
        .user("Round every fare down to whole tens, since the machines give no small change.")
        .edit("src/fares.rs", "fare", &format!("{ROUNDING}\nfare"))
        .run("cargo test", "test result: ok")
        .reply("Fares are now rounded down, and the tests pass.");
    let two = Transcript::new("two")
        .in_folder(&project)
        .henceforth(json!({ "gitBranch": "winter" }))
        .user("Commit")
        .reply("There is nothing to commit.")
        .user("Add a surcharge for winter sailings to the fare calculation.")
        .edit("src/fares.rs", "fare", &format!("{WINTER}\nfare"))
        .reply("I added it as a constant.")
        .user("No, don't hard-code it. Read it from the tariff table instead.")
        .run_in_vain("cargo test", "src/fares.rs:2:19: cannot find function `winter_surcharge`")
        .run("cargo clippy", "Finished");
    home.commit(
        "2025-03-01",
        "Round fares down",
        &[("src/fares.rs", &format!("{ROUNDING}\nfare\n"))],
    );
    home.commit(
        "2025-03-08",
        "Charge more in winter",
        &[("src/fares.rs", &format!("{ROUNDING}\n{WINTER}\nfare\n"))],
    );
    home.mine_session("one", &one);
    home.mine_session("two", &two.days_later(7));
    home.json(&["mine", ".", "--no-embed"]);
    home
}

fn sessions(answer: &Value) -> Vec<String> {
    column(&answer["threads"], "source")
        .iter()
        .map(|it| it.rsplit(['/', '\\']).next().unwrap().replace(".jsonl", ""))
        .collect()
}

#[test]
fn why_gives_the_conversation_and_the_commit_of_a_line_across_a_rename() {
    let home = worked_in();
    home.git("2025-04-01", &["mv", "src/fares.rs", "src/prices.rs"]);
    home.commit("2025-04-01", "Rename", &[]);
    for (line, session, asked, message) in [
        (1, "one", "Round every", "Round fares down"),
        (2, "two", "Add a surcharge", "Charge more in winter"),
    ] {
        let why = home.json(&["why", &format!("src/prices.rs:{line}")]);
        assert_eq!(
            (sessions(&why)[0].as_str(), string(&why["commits"][0]["message"])),
            (session, message)
        );
        assert!(string(&why["threads"][0]["request"]["text"]).starts_with(asked));
        assert_eq!(why["threads"][0]["commits"][0]["message"], message);
    }
    home.run(&["why", "src/prices.rs:2"]).prints(&[
        "wrote this line",
        &format!("+{WINTER}"),
        "Read it from the tariff table",
    ]);
}

#[test]
fn why_knows_a_file_that_is_gone_and_explains_a_bad_path() {
    let home = worked_in();
    home.run(&["why", "src/fares.rs:99"]).says(2, &["has 3 lines"]);
    home.run(&["why", "src"]).says(2, &["is a folder"]);
    home.run(&["why", "src/none.rs"]).says(0, &["nothing on record"]);
    std::fs::rename(home.path("ferry"), home.path("away")).unwrap();
    let home = home.within("");
    for path in ["src/fares.rs", "fares.rs", home.path("ferry/src/fares.rs").to_str().unwrap()] {
        assert_eq!(home.json(&["why", path])["total"], 2, "{path}");
    }
}

#[test]
fn resume_hands_on_the_goal_the_decisions_and_what_failed() {
    let home = worked_in();
    home.commit(
        "2025-03-20",
        "Move the berths",
        &[("src/berths.rs", ""), ("payroll/crew.txt", "")],
    );
    home.write("palace/config.toml", "exclude = [\"payroll\"]");
    home.run(&["resume"]).prints(&[
        "Add a surcharge for winter",
        "Read it from the tariff table",
        "Its last run",
        "cannot find function",
        "Changed by others: src/berths.rs",
        "claude --resume two",
    ]);
    let earlier = home.json(&["resume", "one"]);
    assert_eq!(
        (&earlier["failed"], &earlier["done"]["last_passed"]["text"]),
        (&json!([]), &json!("cargo test"))
    );
    home.run(&["resume", "nonesuch"]).says(1, &["no thread has the id"]);
    Home::new().run(&["resume"]).says(1, &["no conversation to resume"]);
}

#[test]
fn the_log_has_each_real_request_and_takes_filters() {
    let home = worked_in();
    let log = |filters: &[&str]| sessions(&home.json(&[&["log"], filters].concat()));
    assert_eq!(log(&[]), ["two", "one"]);
    assert_eq!(log(&["--now", "2025-03-09", "--since", "monday"]), ["two"]);
    assert_eq!(log(&["--branch", "main"]), ["one"]);
    assert_eq!(log(&["--file", "src/berths.rs"]), [""; 0]);
    home.run(&["log", "--file", "src/fares.rs"]).prints(&[
        "Asked: “Add a surcharge",
        "the tests pass",
        "“Round fares down”",
        &format!("+{ROUNDING}"),
    ]);
}

#[test]
fn every_front_end_gives_the_same_answers() {
    let home = worked_in();
    let (mut agent, web) = (home.mcp(&[]), Server::start(&home));
    let path = home.path("ferry/src/fares.rs:2").display().to_string();
    for (command, route, arguments) in [
        (&["why", &path][..], format!("why?path={path}"), json!({ "path": path })),
        (&["resume", "one"], "resume?thread=one".to_owned(), json!({ "thread": "one" })),
        (&["log", "--wing", "ferry"], "log?wing=ferry".to_owned(), json!({ "wing": "ferry" })),
    ] {
        let mut answer = web.get(&route);
        // A handoff comes ready to be copied too.
        answer.as_object_mut().unwrap().remove("text");
        assert_eq!(answer, home.json(command));
        let told = home.portable(&agent.call(command[0], arguments));
        home.run(command)
            .stdout
            .lines()
            .for_each(|line| assert!(told.contains(line.trim()), "{line}: {told}"));
    }
}
