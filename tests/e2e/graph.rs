//! The knowledge graph: what is true, what was true, and what was believed.

use serde_json::{Value, json};

use crate::compat::{ask, serve};
use crate::support::{Home, column, sorted, string};

/// Runs `loci kg …`, written as one line with `+` for a space within an argument.
#[track_caller]
fn kg(home: &Home, line: &str) -> Value {
    let words: Vec<String> =
        format!("kg {line}").split(' ').map(|word| word.replace('+', " ")).collect();
    home.json(&words.iter().map(String::as_str).collect::<Vec<_>>())
}

#[track_caller]
fn objects(home: &Home, line: &str) -> Vec<String> {
    sorted(column(&kg(home, line)["facts"], "object"))
}

#[track_caller]
fn windows(home: &Home, entity: &str) -> Vec<String> {
    let facts = &kg(home, &format!("timeline {entity}"))["facts"];
    let days = |field| {
        column(facts, field).into_iter().map(|time| time.chars().take(10).collect::<String>())
    };
    let spans = days("valid_from").zip(days("valid_to"));
    column(facts, "object")
        .iter()
        .zip(spans)
        .map(|(object, (from, to))| format!("{object} {from} {to}"))
        .collect()
}

#[test]
fn an_undeclared_predicate_keeps_every_value_and_says_so() {
    let home = Home::new();
    home.run(&["kg", "add", "api", "uses", "Redis"]).says(0, &[]);
    home.run(&["kg", "add", "api", "uses", "Postgres"])
        .says(0, &["\"api uses Redis\" holds as well", "supersede it"]);
    assert_eq!(kg(&home, "add Redis uses TLS")["warnings"], json!([]));
    assert_eq!(objects(&home, "query api"), ["Postgres", "Redis"]);
    assert_eq!(objects(&home, "query redis"), ["Redis", "TLS"]);
    assert_eq!(home.json(&["status"])["facts"], 3);

    kg(&home, "predicate uses --multi");
    assert_eq!(kg(&home, "add api uses Kafka")["warnings"], json!([]));
}

#[test]
fn a_later_value_ends_the_earlier_in_any_order_of_arrival() {
    let (declare, a, b) = (
        "predicate hosted_on --single",
        "add api hosted_on A --from 2024",
        "add api hosted_on B --from 2025",
    );
    for order in [[declare, a, b], [declare, b, a], [b, a, declare]] {
        let home = Home::new();
        order.iter().for_each(|line| drop(kg(&home, line)));
        assert_eq!(objects(&home, "query api"), ["B"]);
        for (time, object) in [
            ("2024-07-01", "A"),
            ("2024-12-31T23:59:59.999Z", "A"),
            ("2025-01-01", "B"),
            ("2025-01-01T00:00:00Z", "B"),
        ] {
            assert_eq!(objects(&home, &format!("query api --as-of {time}")), [object], "{time}");
        }
        assert!(objects(&home, "query api --as-of 2023").is_empty());

        kg(&home, "add api hosted_on A --from 2025-04");
        assert_eq!(
            windows(&home, "api"),
            ["A 2024-01-01 2025-01-01", "B 2025-01-01 2025-04-01", "A 2025-04-01 -"]
        );
    }
}

#[test]
fn a_few_predicates_ship_single() {
    let home = Home::new();
    kg(&home, "add Zoë lives_in Oslo --from 2020");
    assert_eq!(
        kg(&home, "add ZOE\u{308} Lives-In Turin --from 2023")["ended"][0]["object"],
        "Oslo"
    );
    assert_eq!(objects(&home, "query zoë"), ["Turin"]);
}

#[test]
fn a_correction_changes_what_was_true_and_not_what_was_believed() {
    let home = Home::new();
    kg(&home, "add api hosted_on A --now 2025-03-01");
    kg(&home, "supersede api hosted_on A B --at 2025-03-03 --now 2025-03-10");
    assert_eq!(objects(&home, "query api --as-of 2025-03-05"), ["B"]);
    assert_eq!(objects(&home, "query api --as-of 2025-03-05 --known-at 2025-03-05"), ["A"]);

    kg(&home, "retract api hosted_on B --now 2025-03-20");
    assert_eq!(objects(&home, "query api --as-of 2025-03-05"), ["A"]);
    assert_eq!(objects(&home, "query api --known-at 2025-03-15"), ["B"]);
}

/// A palace in which `api on` has this history, with a semicolon between the commands.
fn with_history(lines: &str) -> Home {
    let home = Home::new();
    lines.split("; ").for_each(|line| drop(kg(&home, &line.replacen(' ', " api on ", 1))));
    home
}

#[test]
fn an_end_that_would_erase_a_fact_or_cut_an_earlier_window_is_refused() {
    let home = with_history("add A --from 2020 --to 2022; add A --from 2024");
    let (mut server, mut other) = (home.mcp(&[]), serve(&home));
    for (at, words) in
        [("2024", "would erase it"), ("2021", "earlier window"), ("2022", "earlier window")]
    {
        home.run(&["kg", "end", "api", "on", "A", "--at", at]).says(1, &[words]);
        home.run(&["kg", "supersede", "api", "on", "A", "B", "--at", at]).says(1, &[words]);
        let end = json!({ "subject": "api", "predicate": "on", "object": "A", "at": at, "action": "end" });
        let new = json!({ "subject": "api", "predicate": "on", "object": "B", "at": at, "replaces": "A" });
        let theirs = json!({ "subject": "api", "predicate": "on", "old_object": "A", "new_object": "B", "at": at });
        let theirs = ask(&mut other, "kg_supersede", theirs).to_string();
        for refusal in
            [server.refusal("record_fact", end), server.refusal("record_fact", new), theirs]
        {
            assert!(refusal.contains(words), "{refusal}");
        }
    }
    assert_eq!(windows(&home, "api"), ["A 2020-01-01 2022-01-01", "A 2024-01-01 -"]);

    // With no window left open, the time says which is meant.
    kg(&home, "end api on A --at 2025");
    kg(&home, "end api on A --at 2021");
    assert_eq!(windows(&home, "api"), ["A 2020-01-01 2021-01-01", "A 2024-01-01 2025-01-01"]);
}

#[test]
fn a_retraction_reopens_what_it_alone_had_ended() {
    for (more, expected) in [
        ("", &["A 2020-01-01 -"][..]),
        ("; end B --at 2023", &["A 2020-01-01 -"]),
        ("; end A --at 2022", &["A 2020-01-01 2022-01-01"]),
        ("; supersede B C --at 2023", &["A 2020-01-01 2023-01-01", "C 2023-01-01 -"]),
        ("; add A --from 2023 --to 2024", &["A 2020-01-01 2024-01-01"]),
    ] {
        let home = with_history(&format!("add A --from 2020; supersede A B --at 2022{more}"));
        let told = home.run(&["kg", "retract", "api", "on", "B"]);
        match more.contains("end A") {
            true => told.says(0, &["stays ended"]),
            false => told.prints(&["Reopened: api on A"]),
        }
        assert_eq!(windows(&home, "api"), expected, "{more}");
    }
}

#[test]
fn evidence_for_a_value_that_has_come_back_is_not_outdated() {
    let home = Home::new();
    let [first, second, back] =
        ["We host on A.", "We host on B.", "We tried B, and are back on A."]
            .map(|text| home.note(text));
    let ends = || column(&home.json(&["show", &first, &second, &back])["drawers"], "ended_at");
    kg(&home, &format!("add api on A --from 2020 --evidence {first}"));
    kg(&home, &format!("supersede api on A B --at 2022 --evidence {second},{back}"));
    assert_eq!(ends(), ["2022-01-01T00:00:00Z", "-", "-"]);
    kg(&home, &format!("supersede api on B A --at 2024 --evidence {back}"));
    assert_eq!(ends(), ["-", "2024-01-01T00:00:00Z", "-"]);
}

#[test]
fn a_secret_object_is_not_given_away_as_an_entity() {
    let home = Home::new();
    kg(&home, "add db password sesame4242 --from 2024");
    kg(&home, "add vault password sesame4343+blue");
    let mut seen = vec![home.mcp(&[]).call("facts", json!({ "entity": "sesame42" }))];
    seen.push(ask(&mut serve(&home), "kg_query", json!({ "entity": "blue" })).to_string());
    for line in
        ["query sesame42", "path db sesame42", "alias x sesame42", "alias pw sesame4242", "stats"]
    {
        seen.push(kg(&home, line).to_string());
    }
    let told = seen.join("\n");
    assert!(!told.contains("sesame4242") && !told.contains("sesame4343"), "{told}");
    home.run(&["kg", "stats", "--reveal"]).prints(&["sesame4242"]);
}

#[test]
fn confirming_a_fact_does_not_shield_it_from_a_correction() {
    let home = Home::new();
    kg(&home, "add Ed lives_in Oslo --now 2024-01-01");
    kg(&home, "add Ed lives_in Oslo --now 2025-03-08");
    kg(&home, "add Ed lives_in Rome --from 2025-03-03 --now 2025-03-10");
    assert_eq!(objects(&home, "query Ed"), ["Rome"]);
    assert_eq!(objects(&home, "query Ed --now 2025-03-05"), ["Oslo"]);
}

#[test]
fn a_fact_asserted_twice_is_one_fact_with_two_citations() {
    let home = Home::new();
    let (first, second) =
        (home.note("The API now runs on\nPostgreSQL 17."), home.note("pg is what the api uses"));
    kg(&home, "alias pg PostgreSQL");
    kg(
        &home,
        &format!("add api uses PostgreSQL --evidence {} --quote runs+on+PostgreSQL", &first[..8]),
    );
    assert_eq!(kg(&home, &format!("add API uses PG --evidence {second}"))["is_new"], false);

    let facts = &kg(&home, "query pg")["facts"];
    assert_eq!(column(facts, "object"), ["PostgreSQL"]);
    assert_eq!(facts[0]["evidence"], json!([first, second]));
    assert_eq!(facts[0]["quotes"][0]["text"], "runs on PostgreSQL");

    kg(&home, "alias pg --undo");
    assert_eq!(objects(&home, "query api"), ["PostgreSQL", "pg"]);
}

#[test]
fn bad_evidence_records_nothing() {
    let home = Home::new();
    let note = home.note("The API runs on PostgreSQL.");
    let add = ["kg", "add", "api", "uses", "MySQL", "--evidence"];
    home.run(&[&add[..], &[&note, "--quote", "runs on MySQL"]].concat())
        .says(1, &["is not in the evidence"]);
    home.run(&[&add[..], &["ffffffffffff"]].concat()).says(1, &["no drawer has the id"]);
    assert_eq!(kg(&home, "stats")["assertions"], 0);
}

#[test]
fn mistakes_are_refused_with_a_way_forward() {
    let home = Home::new();
    kg(&home, "add api uses Redis --from 2025-03");
    for (line, code, words) in [
        ("end api uses Reddis", 1, "did you mean \"api uses Redis\"?"),
        ("supersede apy uses Redis Valkey", 1, "did you mean \"api uses Redis\"?"),
        ("retract api use Redis", 1, "did you mean \"api uses Redis\"?"),
        ("end api uses Redis --at 2025-02", 1, "not after its start"),
        ("add api uses Kafka --from 2025 --to 2024", 1, "not after its start"),
        ("add api uses Kafka --from 03/04/2025", 2, "is ambiguous"),
        ("add api uses Kafka --confidence 2", 2, "from 0 to 1"),
        ("add api uses Redis --from 2025-03 --to 2025-04", 0, "to cut it short, end it"),
        ("add Ed lives_in Rome --from 2025", 0, ""),
        ("add Ed lives_in Oslo --from 2020", 0, "is not current, since Rome starts later"),
        ("alias cache Reddis", 0, "if you meant \"Redis\""),
        ("query apy", 0, "did you mean \"api\"?"),
    ] {
        home.run(&format!("kg {line}").split(' ').collect::<Vec<_>>()).says(code, &[words]);
    }
    assert_eq!(windows(&home, "api"), ["Redis 2025-03-01 -"]);
}

#[test]
fn dates_work_as_people_type_them_in_any_zone() {
    let home = Home::new().set("TZ", "America/New_York");
    for (number, (typed, time)) in [
        ("2025", "2025-01-01T00:00:00Z"),
        ("2025-03", "2025-03-01T00:00:00Z"),
        ("3 March 2025", "2025-03-03T00:00:00Z"),
        ("yesterday", "2025-06-14T00:00:00Z"),
        ("2025-03-03T09:30+05:30", "2025-03-03T04:00:00Z"),
        ("2025-03-03 09:30", "2025-03-03T14:30:00Z"),
    ]
    .into_iter()
    .enumerate()
    {
        let added =
            home.json(&["kg", "add", &number.to_string(), "began", "then", "--from", typed]);
        assert_eq!(added["fact"]["valid_from"], time, "{typed}");
    }
}

#[test]
fn paths_and_neighbourhoods_follow_the_date() {
    let home = Home::new();
    for line in [
        "add web calls api --from 2023",
        "add api uses Redis --from 2023 --to 2025",
        "add Redis runs_on metal --from 2023",
    ] {
        kg(&home, line);
    }
    assert_eq!(
        column(&kg(&home, "path web metal --as-of 2024")["facts"], "predicate"),
        ["calls", "uses", "runs_on"]
    );
    assert!(objects(&home, "path web metal").is_empty());
    assert_eq!(objects(&home, "neighbourhood web --hops 2 --as-of 2024"), ["Redis", "api"]);
    assert_eq!(objects(&home, "neighbourhood web --hops 9"), ["api"]);
}

#[test]
fn search_brings_current_facts_and_marks_outdated_hits() {
    let home = Home::new();
    let (old, cache) = (
        home.note("The billing api is hosted on Heroku."),
        home.note("The billing api caches in Redis."),
    );
    kg(&home, &format!("add billing+api hosted_on Heroku --from 2024 --evidence {old}"));
    kg(&home, &format!("add billing+api uses Redis --from 2024 --evidence {cache}"));
    let search = |query| home.json(&["search", query]);
    assert_eq!(search("heroku")["hits"][0].get("ended_at"), None);

    kg(&home, "supersede billing+api hosted_on Heroku Fly.io --at 2025-02");
    kg(&home, "end billing+api uses Redis --at 2026");
    let found = search("where is the Billing API hosted?");
    assert_eq!(column(&found["facts"], "object"), ["Fly.io", "Redis"]);
    assert_eq!(column(&found["hits"], "ended_at"), ["2025-02-01T00:00:00Z", "-"]);
    assert_eq!(found["hits"][0]["superseded_by"]["object"], "Fly.io");

    let later = &home.json(&["show", &cache, "--now", "2026-02"])["drawers"][0];
    assert_eq!(
        (string(&later["ended_at"]), later.get("superseded_by")),
        ("2026-01-01T00:00:00Z", None)
    );
}

#[test]
fn private_spans_stay_out_of_the_graph() {
    let home = Home::new();
    kg(&home, "add vault opens_with key<private>+hunter2</private>");
    assert_eq!(objects(&home, "query vault"), ["key"]);
}

#[test]
fn the_graph_as_people_see_it() {
    let home = Home::new();
    let note = home.note("We moved the api to Fly.io in February.");
    let mut seen = String::new();
    for line in [
        "predicate hosted_on --single",
        "add api hosted_on Heroku --from unknown",
        "add api hosted_on Render --from 2023-06",
        "add api hosted_on Fly.io --from 2025-02 --evidence NOTE --quote Fly.io --confidence 0.9",
        "add \"web\" calls api --from 2022",
        "query api",
        "timeline api",
        "stats",
        "export",
        "export --format mermaid",
    ] {
        let output =
            home.run(&format!("kg {line}").replace("NOTE", &note).split(' ').collect::<Vec<_>>());
        seen += &format!("$ loci kg {line}\n{output}\n\n");
    }
    insta::assert_snapshot!(seen.replace(&note[..10], "NOTE"));
}
