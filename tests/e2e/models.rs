//! With another model, a damaged one, or none.

use std::fs;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use serde_json::json;

use crate::support::{Home, MODEL, chat, fetch_model};

const ENGLISH: &str = "hf/hub/models--sentence-transformers--all-MiniLM-L6-v2";
const FILES: [&str; 7] = [
    "config.json",
    "tokenizer.json",
    "model.safetensors",
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
];

/// Copies the English model, which is the smaller, into a folder of the test's own.
fn copy_model(home: &Home, folder: &str) {
    let model = fetch_model("english");
    for file in FILES {
        home.write(&format!("{folder}/{file}"), fs::read(model.join(file)).unwrap());
    }
}

/// A home with a cache of its own that holds the English model alone, and that model's folder there.
fn with_english() -> (Home, String) {
    let home = Home::new();
    let (cache, commit) = (home.path("hf"), fetch_model("english").file_name().unwrap().to_owned());
    let folder = format!("{ENGLISH}/snapshots/{}", commit.display());
    copy_model(&home, &folder);
    home.write("palace/config.toml", "model = \"english\"\n");
    (home.set("HF_HOME", cache.to_str().unwrap()), folder)
}

/// A mirror that has only the latest commit, with the files of this folder.
fn with_hub(home: Home, files: &Path) -> Home {
    let (hub, files) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), files.to_owned());
    let address = format!("http://{}", hub.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in hub.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let file = request[0].split(' ').nth(1).unwrap().split_once("/resolve/main/");
            let body = file.and_then(|(_, file)| fs::read(files.join(file)).ok());
            let (status, body) = body.map_or((404, Vec::new()), |body| (200, body));
            let head = format!(
                "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            let _ = client.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    home.set("HF_HUB_OFFLINE", "0").set("HF_ENDPOINT", &address)
}

#[track_caller]
fn assert_works_by_keyword(home: &Home, says: &[&str]) {
    home.write("c.jsonl", chat(["the gangway is loose"]));
    home.run(&["mine", "c.jsonl"]).says(0, says);
    home.run(&["index"]).says(0, says);
    for mode in ["hybrid", "vector"] {
        let output = home.run(&["search", "gangway", "--mode", mode, "--json"]);
        output.says(0, says);
        assert!(
            output.json()["hits"][0]["text"] == "the gangway is loose"
                && output.json()["mode"] == "keyword"
        );
    }
    assert_eq!(home.json(&["status"])["pending_vectors"], 1);
}

#[test]
fn offline_everything_works_by_keyword_and_says_so() {
    let home = Home::new();
    assert_works_by_keyword(
        &home,
        &["multilingual-r2 is not downloaded", "HF_HUB_OFFLINE", "loci index"],
    );
    assert_eq!(home.json(&["status"])["model"]["ready"], false);
}

#[test]
fn a_hub_that_refuses_is_reported() {
    let hub = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let home = Home::new()
        .set("HF_HUB_OFFLINE", "0")
        .set("HF_ENDPOINT", &format!("http://{}", hub.local_addr().unwrap()));
    std::thread::spawn(move || hub.incoming().take(64).for_each(drop));
    home.write("c.jsonl", chat(["hello"]));
    home.run(&["mine", "c.jsonl"]).says(0, &["could not be downloaded", "when there is a network"]);
    assert_eq!(home.said(), ["user: hello"]);
}

#[test]
fn a_truncated_model_is_named() {
    for file in ["model.safetensors", "tokenizer.json", "config.json"] {
        let (home, folder) = with_english();
        let path = home.path(&format!("{folder}/{file}"));
        fs::File::options().write(true).open(path).unwrap().set_len(200).unwrap();
        assert_works_by_keyword(&home, &[file, "damaged", "`loci index` downloads it again"]);
    }
}

#[test]
fn a_cache_that_lacks_a_small_file_is_not_trusted() {
    let (home, folder) = with_english();
    fs::remove_file(home.path(&format!("{folder}/1_Pooling/config.json"))).unwrap();
    assert_works_by_keyword(&home, &["all-MiniLM-L6-v2 is not downloaded"]);

    // Nor for a model of the user's choosing, of which another tool has fetched a part.
    let (home, _) = with_english();
    let repository = "hf/hub/models--someone--own";
    copy_model(&home, &format!("{repository}/snapshots/abc"));
    home.write(&format!("{repository}/refs/main"), "abc");
    home.json(&["model", "someone/own"]);
    fs::remove_file(home.path(&format!("{repository}/snapshots/abc/modules.json"))).unwrap();
    assert_works_by_keyword(&home, &["someone/own is not downloaded"]);
}

#[test]
fn a_changed_byte_is_noticed_and_only_the_published_file_replaces_it() {
    let (home, folder) = with_english();
    let weights = home.path(&format!("{folder}/model.safetensors"));
    let mut bytes = fs::read(&weights).unwrap();
    bytes[50_000_001] ^= 1;
    fs::write(&weights, &bytes).unwrap();
    assert_works_by_keyword(&home, &["model.safetensors", "checksum"]);
    home.run(&["status"]).says(0, &["checksum"]);

    home.write("mirror/model.safetensors", bytes);
    let mirror = home.path("mirror");
    let home = with_hub(home, &mirror);
    home.run(&["index"]).says(0, &["is not the published one"]);
    fs::copy(fetch_model("english").join("model.safetensors"), mirror.join("model.safetensors"))
        .unwrap();
    assert_eq!(home.json(&["index"])["embedded"], 1);
}

#[test]
fn the_former_default_serves_until_the_new_one_has_come_and_embedded_all() {
    let (home, _) = with_english();
    home.note("My automobile broke down.");
    home.note("The soup needs more salt.");
    home.json(&["index"]);
    // As the last release left it.
    fs::remove_file(home.path("palace/config.toml")).unwrap();
    let vectors = fs::read_dir(home.path("palace/index/vectors")).unwrap().next().unwrap().unwrap();
    let vectors = rusqlite::Connection::open(vectors.path().join("vectors.db")).unwrap();
    vectors.execute("UPDATE state SET json = json_remove(json, '$.model')", []).unwrap();
    drop(vectors);

    let found = home.json(&["search", "car trouble"]);
    assert_eq!(
        (&found["hits"][0]["text"], &found["warnings"]),
        (&json!("My automobile broke down."), &json!([]))
    );
    home.note("The kitten is asleep.");
    let indexed = home.run(&["--json", "index"]);
    indexed.says(0, &["search goes on with sentence-transformers/all-MiniLM-L6-v2"]);
    assert_eq!(
        (&indexed.json()["embedded"], &indexed.json()["pending_vectors"]),
        (&json!(1), &json!(0))
    );

    // A hook's worker fetches the new one and embeds.
    let home = with_hub(home, &MODEL);
    assert_eq!(
        home.json(&["status"])["model"]["stand_in"],
        "sentence-transformers/all-MiniLM-L6-v2"
    );
    home.hook("session-start", "s", json!({}));
    home.settle();
    let status = home.json(&["status"]);
    assert!(
        status["model"].get("stand_in").is_none() && status["pending_vectors"] == 0,
        "{status}"
    );
    assert_eq!(home.search(&["котёнок спит"])[0], "The kitten is asleep.");
}

#[test]
fn bad_settings_cost_only_meaning_search() {
    let home = Home::with_model();
    home.write("palace/config.toml", "\nmodle = \"multilingual\"\n");
    assert_works_by_keyword(&home, &["config.toml: line 2: unknown field `modle`"]);
}

#[test]
fn changing_the_model_embeds_again_and_mixes_nothing() {
    fetch_model("english");
    let home = Home::with_model();
    let texts = ["Кошка спит на диване.", "Поезд отправляется в семь.", "The dog barks at night."];
    home.write("c.jsonl", chat(texts));
    home.json(&["mine", "c.jsonl"]);
    let scores = |home: &Home| {
        crate::support::column(
            &home.json(&["search", "when does the train leave", "--mode", "vector"])["hits"],
            "score",
        )
    };
    let before = scores(&home);

    home.write("palace/config.toml", "# mine\nmodel = \"english\"\n");
    home.run(&["status"]).says(0, &["multilingual-r2 until the new model has embedded"]);
    assert_eq!(scores(&home), before);
    assert_eq!(home.json(&["index"])["embedded"], 3);
    assert_eq!(home.search(&["a noisy pet"])[0], texts[2]);
    assert_ne!(scores(&home), before);

    assert_eq!(home.json(&["model", "default"])["embedded"], 0, "its vectors were kept");
    assert_eq!(scores(&home), before);
    assert_eq!(
        fs::read_to_string(home.path("palace/config.toml")).unwrap(),
        "# mine\nmodel = \"default\"\n"
    );
}

#[test]
fn a_model_in_a_folder_needs_no_hub_and_a_bad_one_changes_nothing() {
    let home = Home::new();
    copy_model(&home, "mini");
    home.note("My automobile broke down.");
    assert_eq!(home.json(&["model", "mini"])["embedded"], 1);

    home.write("other/config.json", r#"{"model_type": "mpnet"}"#);
    home.run(&["model", "other"]).says(1, &["mpnet, and only BERT"]);
    assert_eq!(home.search(&["car trouble"]), ["My automobile broke down."]);
}
