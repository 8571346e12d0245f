//! `import mempalace` and `import claude-mem`.

use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::compat::{ask, serve};
use crate::support::{Home, Transcript, column, sorted};

const PALACE: &str = "home/.config/mempalace/palace";

fn database(home: &Home, file: &str, sql: &str) -> Connection {
    home.write(file, "");
    let db = Connection::open(home.path(file)).unwrap();
    db.pragma_update(None, "journal_mode", "wal").and_then(|()| db.execute_batch(sql)).unwrap();
    db
}

pub(crate) fn contents(folder: impl AsRef<std::path::Path>) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).ok())).collect()
}

/// Ids, texts and metadata.
fn rows() -> Vec<(&'static str, &'static str, Value)> {
    let at = "2025-03-01T19:00:00.250000";
    let chunk = |index| json!({ "wing": "tram", "room": "depot", "parent_drawer_id": "drawer_long", "chunk_index": index, "filed_at": at });
    vec![
        (
            "drawer_berth",
            "Berth nine.",
            json!({ "wing": "ferry", "room": "berths", "filed_at": at }),
        ),
        ("drawer_long_chunk_000001", "the is oiled. ", chunk(1)),
        ("drawer_long_chunk_000000", " The la", chunk(0)),
        (
            "diary_1",
            "Counted belts.",
            json!({ "wing": "ferry", "room": "diary", "type": "diary_entry", "agent": "clerk", "filed_at": at }),
        ),
    ]
}

fn chroma(home: &Home) -> Connection {
    let db = database(
        home,
        &format!("{PALACE}/chroma.sqlite3"),
        "CREATE TABLE collections (id, name);
         CREATE TABLE segments (id, collection, scope);
         CREATE TABLE embeddings (id INTEGER PRIMARY KEY, segment_id, embedding_id, seq_id);
         CREATE TABLE embedding_metadata (id, key, string_value, int_value, float_value);
         CREATE TABLE max_seq_id (segment_id, seq_id);
         CREATE TABLE embeddings_queue (seq_id INTEGER PRIMARY KEY, operation, topic, id, metadata);
         INSERT INTO collections VALUES ('c', 'mempalace_drawers'), ('d', 'mempalace_closets');
         INSERT INTO segments VALUES ('s', 'c', 'METADATA');
         INSERT INTO max_seq_id VALUES ('s', 4);",
    );
    for ((id, text, mut metadata), no) in rows().into_iter().zip(1..) {
        metadata["chroma:document"] = json!(text);
        db.execute("INSERT INTO embeddings VALUES (?1, 's', ?2, ?1)", (no, id)).unwrap();
        db.execute(
            "INSERT INTO embeddings_queue VALUES (?, 2, 'x/c', ?, ?)",
            (no, id, metadata.to_string()),
        )
        .unwrap();
        for (key, value) in metadata.as_object().unwrap() {
            db.execute(
                "INSERT INTO embedding_metadata VALUES (?, ?, ?, ?, NULL)",
                (no, key, value.as_str(), value.as_i64()),
            )
            .unwrap();
        }
    }
    db
}

fn exact(home: &Home) -> Connection {
    let db = database(
        home,
        &format!("{PALACE}/sqlite_exact.sqlite3"),
        "CREATE TABLE collections (id INTEGER PRIMARY KEY, name TEXT);
         CREATE TABLE documents (collection_id INTEGER, id TEXT, document TEXT, metadata_json TEXT);
         INSERT INTO collections VALUES (1, 'mempalace_drawers');",
    );
    for (id, text, metadata) in rows() {
        db.execute("INSERT INTO documents VALUES (1, ?, ?, ?)", (id, text, metadata.to_string()))
            .unwrap();
    }
    db
}

fn import(home: &Home, args: &[&str]) -> Value {
    home.json(&[&["import", "--no-embed"], args].concat())
}

#[test]
fn either_backend_is_taken_over_once_and_left_as_it_was() {
    for backend in [chroma, exact] {
        let home = Home::new().set("TZ", "Asia/Tokyo");
        // While it is open, all of it is still in its log.
        let _open = backend(&home);
        let end = |wing, room| json!({ "wing": wing, "room": room });
        home.write("home/.config/mempalace/tunnels.json", json!([{ "source": end("ferry", "berths"), "target": end("tram", "depot"), "label": "One crane" }]).to_string());
        home.write("home/.mempalace/identity.txt", "I am the clerk.\n");
        let before = contents(home.path("home"));

        let first = import(&home, &["mempalace"]);
        assert_eq!([&first["added"], &first["tunnels"]], [3, 1]);
        for path in ["home", PALACE] {
            let again = import(&home, &["mempalace", path]);
            assert_eq!([&again["added"], &again["tunnels"], &again["unchanged"]], [0, 0, 3]);
        }
        assert!(contents(home.path("home")) == before);

        assert_eq!(
            sorted(home.said()),
            ["diary: Counted belts.", "note:  The lathe is oiled. ", "note: Berth nine."]
        );
        assert_eq!(home.each("said_at"), ["2025-03-01T10:00:00.250Z"; 3]);
        assert_eq!(
            column(
                &home.json(&["show", "drawer_berth", "drawer_long_chunk_000001"])["drawers"],
                "room"
            ),
            ["berths", "depot"]
        );
        assert_eq!(
            column(&home.json(&["diary", "read", "clerk"])["drawers"], "text"),
            ["Counted belts."]
        );
        assert_eq!(column(&home.json(&["tunnel", "list"])["tunnels"], "label"), ["One crane"]);
        assert!(home.run(&["wake-up", "--wing", "ferry"]).stdout.contains("I am the clerk."));

        let refusal = ask(
            &mut serve(&home),
            "delete_drawer",
            json!({ "drawer_id": "drawer_long_chunk_000001" }),
        );
        assert!(refusal["error"].to_string().contains("give the id drawer_long"), "{refusal}");
        home.run(&["search", "x", "--palace", PALACE])
            .says(1, &["is MemPalace's", "loci import mempalace"]);

        home.json(&[
            "tunnel",
            "remove",
            &column(&home.json(&["tunnel", "list"])["tunnels"], "id")[0],
        ]);
        home.json(&["forget", "drawer_berth", "--yes"]);
        let last = import(&home, &["mempalace"]);
        assert_eq!([&last["skipped"]["forgotten"], &last["tunnels"]], [1, 0]);
    }
}

#[test]
fn writes_that_are_still_in_the_queue_are_applied() {
    let home = Home::new();
    let queued = r#"INSERT INTO embeddings_queue (operation, topic, id, metadata) VALUES
        (0, 'x/c', 'drawer_new', '{"chroma:document": "Late.", "wing": "ferry", "room": "berths"}'),
        (1, 'x/c', 'drawer_berth', '{"chroma:document": "Berth ten."}'),
        (3, 'x/c', 'diary_1', NULL),
        (0, 'x/d', 'closet', '{"chroma:document": "An index line.", "wing": "ferry"}')"#;
    chroma(&home).execute_batch(queued).unwrap();
    import(&home, &["mempalace"]);
    assert_eq!(sorted(home.list(&["--wing", "ferry"])), ["Berth ten.", "Late."]);
}

#[test]
fn a_fact_that_ends_on_a_day_holds_through_that_day() {
    let home = Home::new();
    let _open = database(
        &home,
        "home/.mempalace/knowledge_graph.sqlite3",
        "CREATE TABLE entities (id, name);
         CREATE TABLE triples (subject, predicate, object, valid_from, valid_to);
         INSERT INTO entities VALUES ('ferry_line', 'Ferry Line');
         INSERT INTO triples VALUES ('ferry_line', 'runs_on', 'diesel', '2019-05-01', '2024-03-31'),
           ('ferry_line', 'runs_on', 'diesel', '2024-06-01T12:00:00Z', '2024-07-01T00:00:00Z'),
           ('ferry_line', 'runs_on', 'wind', 'some day', NULL);",
    );
    let first = home.run(&["--json", "import", "mempalace", "--no-embed"]);
    first.says(0, &["left out the fact", "some day"]);
    assert_eq!([&first.json()["facts"], &import(&home, &["mempalace"])["facts"]], [2, 0]);
    let holds = |time| {
        !column(&home.json(&["kg", "query", "Ferry Line", "--as-of", time])["facts"], "object")
            .is_empty()
    };
    assert_eq!(
        ["2024-03-31T23:59:59Z", "2024-04-01", "2024-06-30", "2024-07-01"].map(holds),
        [true, false, true, false]
    );
}

#[test]
fn values_that_overlap_there_all_hold_here() {
    let home = Home::new();
    let _open = database(
        &home,
        "home/.mempalace/knowledge_graph.sqlite3",
        "CREATE TABLE entities (id, name);
         CREATE TABLE triples (subject, predicate, object, valid_from, valid_to);
         INSERT INTO triples VALUES ('pilot', 'lives_in', 'Oslo', '2020-01-01', NULL), ('pilot', 'lives_in', 'Bergen', '2022-01-01', NULL);",
    );
    home.run(&["import", "mempalace", "--no-embed"])
        .says(0, &["lives_in has several values at once"]);
    assert_eq!(
        sorted(column(&home.json(&["kg", "query", "pilot"])["facts"], "object")),
        ["Bergen", "Oslo"]
    );
}

#[test]
fn a_wrong_path_or_a_damaged_file_is_named() {
    let home = Home::new();
    home.run(&["import", "mempalace"]).says(1, &["found nothing of MemPalace's"]);
    home.run(&["import", "claude-mem"]).says(1, &["found no claude-mem.db"]);
    assert!(!home.path("palace").exists());
    home.write("old/chroma.sqlite3", "not a database, but long enough to seem one");
    home.run(&["import", "mempalace", "old"])
        .says(1, &["chroma.sqlite3", "check that it is whole"]);
}

#[test]
fn claude_mems_prompts_are_the_users_and_the_rest_are_summaries() {
    for (content, memory) in
        [("content_session_id", "memory_session_id"), ("claude_session_id", "sdk_session_id")]
    {
        let home = Home::new();
        let schema = format!(
            r#"CREATE TABLE sdk_sessions ({content}, {memory}, project, user_prompt, started_at_epoch);
            CREATE TABLE user_prompts ({content}, prompt_text, created_at_epoch);
            CREATE TABLE observations ({memory}, title, narrative, facts, files_modified, created_at_epoch);
            CREATE TABLE session_summaries ({memory}, request, next_steps, created_at_epoch);
            INSERT INTO sdk_sessions VALUES ('old', 'm', 'ferry', 'Round fares', 1740000000000), ('s', NULL, 'ferry', 'Hello', 1740823200000);
            INSERT INTO user_prompts VALUES ('old', 'Round fares', 1740000000000);
            INSERT INTO observations VALUES ('m', 'Rounding', 'It rounds up.', '["Ten cents"]', '["src/fare.rs"]', 1740000001000);
            INSERT INTO session_summaries VALUES ('m', 'Fares', 'Tell the crew', 1740000002000);"#
        );
        let _open = database(&home, "home/.claude-mem/claude-mem.db", &schema);
        home.mine("s.jsonl", Transcript::new("s").user("Hello").text());
        assert_eq!([3, 0].map(|_| import(&home, &["claude-mem"])["added"].take()), [3, 0]);
        assert_eq!(
            home.said(),
            [
                "user: Hello",
                "user: Round fares",
                "summary: Rounding\n\nIt rounds up.\n\n- Ten cents",
                "summary: Request: Fares\n\nNext steps: Tell the crew"
            ]
        );
        assert_eq!(home.each("wing"), ["ferry"; 4]);
        assert_eq!(
            home.list(&["--file", "fare.rs", "--since", "1740000001", "--before", "1740000002"])
                .len(),
            1
        );
    }
}
