//! MemPalace's tools and command lines.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Home, Mcp, Transcript, column, string, transcript};

/// As in `benches/compat.py`, which recorded the fields that MemPalace 3.11 answers with.
const OPAQUE: &str = "wings rooms taxonomy rooms_per_wing by_source metadata sqlite_integrity library_versions updates item";

pub(crate) fn serve(home: &Home) -> Mcp {
    home.mcp(&["--compat", "mempalace"])
}

/// The answer, or the code of a protocol error.
pub(crate) fn ask(server: &mut Mcp, tool: &str, arguments: Value) -> Value {
    let reply = server.request(
        "tools/call",
        json!({ "name": format!("mempalace_{tool}"), "arguments": arguments }),
    );
    let text = reply["result"]["content"][0]["text"].as_str();
    text.map_or(reply["error"]["code"].clone(), |text| serde_json::from_str(text).unwrap())
}

fn fields(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    value
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|item| fields(item, &format!("{path}/*"), found));
    for (key, inner) in value.as_object().into_iter().flatten() {
        found.insert(format!("{path}/{key}"));
        if !OPAQUE.split(' ').any(|opaque| opaque == key) {
            fields(inner, &format!("{path}/{key}"), found);
        }
    }
}

#[test]
fn every_tool_answers_with_mempalaces_fields_except_where_that_is_meant() {
    let home = Home::with_model();
    home.write("harbour/README.md", "# Harbour\n\nThe office opens when the first boat is in.\n");
    let mut server = serve(&home);
    let mut script = include_str!("../data/mempalace/calls.jsonl")
        .replace("\"$project\"", &json!(home.path("harbour")).to_string());
    let mut called = BTreeSet::new();
    for (number, recorded) in include_str!("../data/mempalace/fields.txt").lines().enumerate() {
        let call: Value = serde_json::from_str(script.lines().nth(number).unwrap()).unwrap();
        let answer = ask(&mut server, string(&call["tool"]), call["with"].clone());
        for (name, field) in call["keep"].as_object().into_iter().flatten() {
            script = script.replace(
                &format!("\"${name}\""),
                &answer.pointer(string(field)).unwrap().to_string(),
            );
        }
        let mut found = answer.as_i64().iter().map(i64::to_string).collect();
        fields(&answer, "", &mut found);
        assert_eq!(
            found.iter().eq(recorded.split_whitespace()),
            call["differs"].is_null(),
            "{call}\n{answer:#}\n{recorded}"
        );
        called.insert(format!("mempalace_{}", string(&call["tool"])));
    }
    let offered = column(&server.request("tools/list", json!({}))["result"]["tools"], "name");
    assert_eq!((offered.len(), offered.into_iter().collect()), (35, called));
}

#[test]
fn a_similar_drawer_is_kept_and_a_missing_fact_is_refused() {
    let home = Home::with_model();
    let mut server = serve(&home);
    let item = |content| json!({ "wing": "ferry", "room": "fares", "content": content });
    for content in ["The night fare is 4 coins.", "The night fare is 5 coins."] {
        ask(&mut server, "checkpoint", json!({ "items": [item(content)] }));
    }
    assert_eq!(home.list(&["--wing", "ferry", "--room", "fares"]).len(), 2);
    let found = ask(
        &mut server,
        "search",
        json!({ "query": "what does it cost after dark", "wing": "ferry" }),
    );
    assert_eq!(column(&found["results"], "room"), ["fares"; 2]);

    let fact = json!({ "subject": "Ferry", "predicate": "runs_on", "object": "diesel" });
    assert_eq!(ask(&mut server, "kg_invalidate", fact.clone())["success"], false);
    ask(&mut server, "kg_add", fact.clone());
    let mut ended = fact;
    ended["ended"] = json!("2025-02-28");
    assert_eq!(ask(&mut server, "kg_invalidate", ended)["success"], true);
    let count = |day| {
        ask(&mut server, "kg_query", json!({ "entity": "ferry", "as_of": day }))["count"].take()
    };
    assert_eq!(["2025-02-28", "2025-03-01"].map(count), [1, 0]);
}

#[test]
fn deleting_by_source_takes_only_that_source_and_only_when_told() {
    let home = Home::new();
    let mut server = serve(&home);
    for source in ["/notes/a.md", "/notes/a.md.bak"] {
        ask(
            &mut server,
            "add_drawer",
            json!({ "wing": "w", "room": "r", "content": source, "source_file": source }),
        );
    }
    for arguments in
        [json!({ "source_file": "/notes/a.md" }), json!({ "source_file": "", "dry_run": false })]
    {
        ask(&mut server, "delete_by_source", arguments);
    }
    assert_eq!(home.drawers().len(), 2);
    ask(&mut server, "delete_by_source", json!({ "source_file": "/notes/a.md", "dry_run": false }));
    assert_eq!(home.each("text"), ["/notes/a.md.bak"]);
}

#[test]
fn sync_takes_a_deleted_file_out_of_search_and_keeps_it() {
    let home = Home::new();
    home.write("harbour/kept.md", "Cranes lift boats.");
    home.write("harbour/gone.md", "Cranes nest here.");
    let mut server = serve(&home);
    ask(&mut server, "mine", json!({ "source": home.path("harbour") }));
    std::fs::remove_file(home.path("harbour/gone.md")).unwrap();
    for (apply, left) in [(false, 2), (true, 1)] {
        ask(&mut server, "sync", json!({ "project_dir": home.path("harbour"), "apply": apply }));
        assert_eq!(home.search(&["cranes"]).len(), left);
    }
    assert_eq!(home.drawers().len(), 2);
    home.settle();
}

#[test]
fn its_everyday_command_lines_work() {
    let home = Home::new();
    home.write("harbour/mempalace.yaml", "wing: old_harbour\nrooms: []\n");
    home.write("harbour/README.md", "Cranes lift boats.");
    home.write("talks/a.jsonl", Transcript::new("a").user("Cranes again").text());
    home.write("talks/readme.md", "Cranes, but no conversation.");
    home.write("more/b.jsonl", Transcript::new("b").user("Cranes once more").text());
    for line in [
        "init harbour --yes --no-llm",
        "mine harbour --mode projects --agent me",
        "mine talks --mode convos --wing talk",
        "sweep more",
        "wake-up --wing talk",
    ] {
        home.json(&line.split(' ').collect::<Vec<_>>());
    }
    assert_eq!(
        home.list(&["--wing", "old_harbour", "--file", "README.md"]),
        ["Cranes lift boats."]
    );
    assert_eq!(
        [home.search(&["cranes"]).len(), home.search(&["cranes", "--results", "2"]).len()],
        [3, 2]
    );

    home.write(&transcript("s"), Transcript::new("s").user("Saved by its hook").text());
    let payload = home.payload("s", json!({})).to_string();
    home.raw_hook(
        &["hook", "run", "--hook", "precompact", "--harness", "claude-code"],
        payload.as_bytes(),
    );
    assert_eq!(home.search(&["saved"]), ["Saved by its hook"]);
    home.settle();
    assert_eq!(home.faults(), [""; 0]);
}
