//! The command line, MCP and the JSON API, which must answer alike.

use serde_json::{Value, json};

use crate::serve::Server;
use crate::support::{Home, Transcript, column, fetch_model, sorted, string};

/// The same in each: the results in their order, and the warnings.
#[derive(Debug, PartialEq)]
struct Answer(Vec<String>, Vec<String>);

fn from_json(answer: &Value, results: Vec<String>) -> Answer {
    let warnings = answer["warnings"].as_array().unwrap().iter();
    // Each spells a next step in its own way.
    Answer(results, warnings.map(|it| string(it).replace("`loci map`", "`status`")).collect())
}

fn from_mcp(text: &str, result: fn(&str) -> Option<&str>) -> Answer {
    let notes = text.lines().filter_map(|line| line.strip_prefix("Note: "));
    Answer(
        text.lines().filter_map(result).map(String::from).collect(),
        notes.map(String::from).collect(),
    )
}

fn id_in(line: &str) -> Option<&str> {
    line.trim_start_matches("Forgot ").strip_prefix('[')?.get(..10)
}

fn short(ids: impl IntoIterator<Item = String>) -> Vec<String> {
    ids.into_iter().map(|id| id[..10].to_owned()).collect()
}

/// Two projects that speak of the same, seen from within one of them.
fn furnished() -> Home {
    let home = Home::with_model().within("ferry");
    let project = home.path("ferry");
    let home = home.set("CLAUDE_PROJECT_DIR", project.to_str().unwrap());
    home.write("ferry/.loci.toml", "");
    home.mine("ferry/berths.md", "The night boat takes the north berth, by the crane.");
    for text in
        ["The night boat has berth nine.", "A night tram has no berth.", "Walrus ate the gangway."]
    {
        home.json(&["add", text, "--wing", "tram"]);
    }
    home.json(&["add", "The walrus came back.", "--wing", "tram"]);
    for fact in [
        "Ferry runs_on diesel --from 2022",
        "Ferry calls_at Quay --from 2020",
        "Pilot steers Ferry --from 2019",
        "Ferry painted red --from 2018 --to 2019",
    ] {
        home.json(&["kg", "add"].into_iter().chain(fact.split(' ')).collect::<Vec<_>>());
    }
    home.json(&["index"]);
    home
}

#[test]
fn search_facts_and_forget_give_the_same_results_and_warnings_in_each() {
    let home = furnished();
    let (mut agent, web) = (home.mcp(&[]), Server::start(&home));
    let hits = |answer: Value| from_json(&answer, short(column(&answer["hits"], "id")));
    let (mut answers, query) = (Vec::new(), "night boat berth");
    for options in [
        json!({}),
        json!({ "mode": "keyword" }),
        json!({ "wing": "tram", "voice": "note" }),
        json!({ "wing": "fery" }),
        json!({ "remote": true }),
    ] {
        let (mut flags, mut route) = (Vec::new(), format!("search?q={}", query.replace(' ', "+")));
        for (name, value) in options.as_object().unwrap() {
            flags.push(value.as_str().map_or(format!("--{name}"), |it| format!("--{name}={it}")));
            route += &format!("&{name}={}", value.as_str().unwrap_or("true"));
        }
        let typed = ["search", query].into_iter().chain(flags.iter().map(String::as_str));
        let cli = hits(home.json(&typed.collect::<Vec<_>>()));
        let mut arguments = options.clone();
        arguments["query"] = query.into();
        assert_eq!(from_mcp(&agent.call("search", arguments), id_in), cli, "{options}");
        assert_eq!(hits(web.get(&route)), cli, "{options}");
        answers.push(cli);
    }
    assert!(string(&home.drawer("The night boat takes")["id"]).starts_with(&answers[1].0[0]));
    assert!(answers[3].1[0].contains("ferry") && answers[4].1[0].contains("no PostgreSQL remote"));

    let facts = |answer: Value| {
        let [subjects, predicates] =
            ["subject", "predicate"].map(|it| column(&answer["facts"], it));
        from_json(
            &answer,
            subjects.iter().zip(predicates).map(|(a, b)| format!("{a} {b}")).collect(),
        )
    };
    fn fact_in(line: &str) -> Option<&str> {
        line.match_indices(' ').nth(1).filter(|_| line.ends_with(')')).map(|(end, _)| &line[..end])
    }
    for (entity, holding, ever) in [("Ferry", 3, 4), ("Fery", 0, 0)] {
        let cli = facts(home.json(&["kg", "query", entity, "--as-of", "2024"]));
        let told = agent.call("facts", json!({ "entity": entity, "as_of": "2024" }));
        assert_eq!(from_mcp(&told, fact_in), cli);
        // The web's are in the order of their starts, so that they can be paged.
        let Answer(paged, warnings) = facts(web.get(&format!("facts?entity={entity}&as_of=2024")));
        assert_eq!((sorted(paged), &warnings), (sorted(cli.0.clone()), &cli.1));
        assert_eq!((cli.0.len(), cli.1.is_empty()), (holding, holding > 0));

        let cli = facts(home.json(&["kg", "timeline", entity]));
        let told = agent.call("facts", json!({ "entity": entity, "history": true }));
        assert_eq!(from_mcp(&told, fact_in), cli);
        assert_eq!(facts(web.get(&format!("facts?entity={entity}"))), cli);
        assert_eq!(cli.0.len(), ever);
    }
    drop((agent, web));

    // Each forgets the same drawer, in a copy of its own.
    let id = string(&home.drawer("Walrus ate")["id"]).to_owned();
    let export = home.export();
    let [by_cli, by_agent, by_web] = [(); 3].map(|()| {
        let copy = Home::new();
        copy.run_with_input(&["import", "loci", "--no-embed"], export.as_bytes()).says(0, &[]);
        copy
    });
    let gone = |answer: Value| from_json(&answer, short([string(&answer["ids"][0]).to_owned()]));
    let cli = gone(by_cli.json(&["forget", &id, "--yes"]));
    assert_eq!(from_mcp(&by_agent.mcp(&[]).call("forget", json!({ "id": id })), id_in), cli);
    assert_eq!(
        gone(Server::start(&by_web).post("forget", json!({ "ids": [id], "confirm": true }))),
        cli
    );
    assert!(cli.0 == [&id[..10]] && cli.1[0].contains("Walrus"), "{cli:?}");
    assert!(by_agent.said() == by_cli.said() && by_web.said() == by_cli.said());
}

#[test]
fn a_next_step_is_a_flag_in_the_command_line_and_a_parameter_in_the_api() {
    let home = Home::new();
    for session in ["s1", "s2"] {
        let said =
            Transcript::new(session).user(format!("Please repaint the hull of boat {session}."));
        home.mine_session(session, &said.edit("hull.txt", "red", "blue"));
    }
    home.run(&["log", "--wing", "ferry", "--limit", "1"]).says(0, &["raise --limit"]);
    let answer = Server::start(&home).get("log?wing=ferry&limit=1");
    assert_eq!(answer["warnings"], json!(["there are earlier ones; raise `limit`"]));
}

#[test]
fn an_id_in_its_brackets_does_wherever_an_id_does() {
    let home = furnished();
    let id = format!("[{:.10}]", string(&home.drawer("Walrus ate")["id"]));
    home.run(&["timeline", &id]).prints(&[&format!("▶ {}", &id[1..11])]);
    assert_eq!(home.json(&["pin", &id])["drawers"][0]["pinned"], true);
}

#[test]
fn explain_gives_the_signals_that_make_up_a_score() {
    let home = furnished();
    fetch_model("cross-encoder/ms-marco-MiniLM-L6-v2");
    let found = home.json(&["search", "north berth", "--explain", "--rerank"]);
    assert_eq!(found["reranked"], true);
    for hit in found["hits"].as_array().unwrap() {
        let signals = hit["signals"].as_array().unwrap();
        let of = |role: &'static str| {
            let own = signals.iter().filter(move |signal| signal["role"] == role);
            own.map(|signal| signal["weight"].as_f64().unwrap() * signal["value"].as_f64().unwrap())
        };
        let sum: f64 = of("relevance").chain(of("support")).sum();
        let score =
            sum * of("factor").map(|it| 1.0 + it).product::<f64>() + of("bonus").sum::<f64>();
        assert!((score - hit["score"].as_f64().unwrap()).abs() < 1e-4, "{hit}");
    }
    home.run(&["search", "north berth", "--explain"])
        .prints(&["words", "meaning", "home", "score"]);
    assert!(home.json(&["search", "north berth"])["hits"][0].get("signals").is_none());
}

#[test]
fn the_log_says_what_a_search_and_a_hook_did_and_nothing_that_was_said() {
    let home = Home::new().set("LOCI_LOG", "debug");
    home.note("A walrus took the gangway.");
    let search = home.run(&["search", "walrus"]).stderr;
    let payload = home.payload("s", json!({ "prompt": "Where is the walrus now?" })).to_string();
    let hook = home.run_with_input(&["hook", "prompt"], payload.as_bytes()).stderr;
    home.settle();
    assert!(search.contains("hits=1") && hook.contains("step=recall"), "{search}{hook}");
    assert!(![search, hook].concat().contains("walrus"));
}
