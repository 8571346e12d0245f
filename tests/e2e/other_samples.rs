//! Checks on other programs' real files, which are not part of this repository. They are ignored
//! unless asked for; CONTRIBUTING.md says where the files come from.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::compat::{ask, serve};
use crate::support::{Home, column, sorted, string};
use crate::takeover::contents;

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} names no folder")).into()
}

fn mine(home: &Home, name: &str) -> Value {
    home.json(&["mine", folder("LOCI_SAMPLES").join(name).to_str().unwrap(), "--no-embed"])
}

#[test]
#[ignore = "needs LOCI_SAMPLES"]
fn every_message_is_filed_once_in_its_voice_and_at_its_time() {
    // The prompts and replies, and the time of the first prompt. Cursor records no times.
    let samples = [
        ("codex", [9, 37], "2025-10-21T20:04:19"),
        ("gemini-cli", [11, 21], "2025-10-21T20:04:20"),
        ("cursor", [3, 5], ""),
        ("chatgpt", [12, 11], "2024-07-29T13:48:37"),
        ("claude-ai", [6, 6], "2024-03-18T19:00:00"),
        ("slack", [12, 3], "2016-01-15T08:17:45"),
    ];
    for (name, counts, first) in samples {
        let home = Home::new();
        assert_eq!(mine(&home, name)["warnings"], json!([]), "{name}");
        let said = ["user", "assistant"]
            .map(|voice| home.json(&["list", "--voice", voice, "--host", name])["drawers"].take());
        assert_eq!(said.each_ref().map(|drawers| column(drawers, "id").len()), counts, "{name}");
        assert!(sorted(column(&said[0], "said_at"))[0].starts_with(first), "{name}");
        assert_eq!(mine(&home, name)["added"], 0, "{name}");
    }
}

#[test]
#[ignore = "needs LOCI_SAMPLES"]
fn codex_joins_the_wing_that_claude_code_made() {
    let home = Home::new();
    mine(&home, "claude-code");
    mine(&home, "codex");
    let threads = home.json(&["threads", "--host", "codex", "--wing", "irrlicht"]);
    assert_eq!(threads["total"], 3, "{threads:#}");
}

#[test]
#[ignore = "needs LOCI_MEMPALACE"]
fn mempalaces_own_answers_are_given_after_the_import() {
    let source = folder("LOCI_MEMPALACE");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(source.join("expected.json")).unwrap()).unwrap();
    let (home, before) = (Home::new().set("LOCI_NOW", "2027-01-01"), contents(&source));
    let import = || {
        let imported = home.json(&[
            "import",
            "mempalace",
            source.join("home").to_str().unwrap(),
            "--no-embed",
        ]);
        ["added", "facts", "tunnels"].map(|count| imported[count].clone())
    };
    assert_eq!(
        import(),
        ["logical_drawers", "facts", "tunnels"].map(|count| expected["counts"][count].clone())
    );
    assert_eq!(import(), [0; 3]);
    assert!(contents(&source) == before);
    assert_eq!(home.read("palace/identity.md"), expected["identity"]);

    let mut server = serve(&home);
    let rows = |list: &Value, fields: &[&str]| {
        let row = |item: &Value| {
            fields.iter().map(|field| format!("{} ", item.pointer(field).unwrap())).collect()
        };
        sorted(list.as_array().unwrap().iter().map(row).collect())
    };
    let listed = ask(&mut server, "list_drawers", json!({ "limit": 100 }));
    let fields = ["/wing", "/room"];
    assert_eq!(rows(&listed["drawers"], &fields), rows(&expected["drawers"], &fields));
    for drawer in expected["drawers"].as_array().unwrap() {
        let found = ask(&mut server, "get_drawer", json!({ "drawer_id": drawer["drawer_id"] }));
        let fields = ["/content", "/wing", "/room"];
        assert_eq!(rows(&json!([found]), &fields), rows(&json!([drawer]), &fields));
    }
    for id in expected["deleted_drawer_ids"].as_array().unwrap() {
        assert_eq!(home.run(&["show", string(id)]).code, 1);
    }
    for (id, file) in expected["stored_source_files"].as_object().unwrap() {
        assert_eq!(home.json(&["show", id])["drawers"][0]["source"], *file);
    }
    for entry in expected["diary_entries"].as_array().unwrap() {
        let diary = ask(&mut server, "diary_read", json!({ "agent_name": entry["agent"] }));
        let fields = ["/content", "/topic", "/date"];
        assert!(
            rows(&diary["entries"], &fields).contains(&rows(&json!([entry]), &fields)[0]),
            "{diary:#}"
        );
    }

    let fields = ["/subject", "/predicate", "/object", "/valid_from", "/valid_to", "/current"];
    assert_eq!(
        rows(&ask(&mut server, "kg_timeline", json!({}))["timeline"], &fields),
        rows(&expected["facts"], &fields)
    );
    assert_eq!(ask(&mut server, "kg_stats", json!({})), expected["kg_stats"]);
    for answer in expected["kg_as_of"].as_array().unwrap() {
        let found = ask(
            &mut server,
            "kg_query",
            json!({ "entity": answer["entity"], "as_of": answer["as_of"] }),
        );
        assert_eq!(rows(&found["facts"], &fields), rows(&answer["facts"], &fields));
        let native = home.json(&[
            "kg",
            "query",
            string(&answer["entity"]),
            "--as-of",
            string(&answer["as_of"]),
        ]);
        assert_eq!(
            sorted(column(&native["facts"], "object")),
            sorted(column(&answer["facts"], "object"))
        );
    }
    let fields = ["/source/wing", "/source/room", "/target/wing", "/target/room", "/label"];
    assert_eq!(
        rows(&ask(&mut server, "list_tunnels", json!({})), &fields),
        rows(&expected["tunnels"], &fields)
    );
}
