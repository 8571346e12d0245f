//! With another model, a damaged one, or none.

use std::fs;

use crate::support::{Home, MODEL, chat, fetch_model};

/// Copies the default model into a folder of the test's own.
fn copy_model(home: &Home, folder: &str) {
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        home.write(&format!("{folder}/{file}"), fs::read(MODEL.join(file)).unwrap());
    }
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
        &["all-MiniLM-L6-v2 is not downloaded", "HF_HUB_OFFLINE", "loci index"],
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
    let repository = "hf/hub/models--sentence-transformers--all-MiniLM-L6-v2";
    for file in ["model.safetensors", "tokenizer.json", "config.json"] {
        let home = Home::new();
        let cache = home.path("hf");
        let home = home.set("HF_HOME", cache.to_str().unwrap());
        home.write(&format!("{repository}/refs/main"), "abc");
        copy_model(&home, &format!("{repository}/snapshots/abc"));
        fs::File::options()
            .write(true)
            .open(home.path(&format!("{repository}/snapshots/abc/{file}")))
            .unwrap()
            .set_len(200)
            .unwrap();
        assert_works_by_keyword(&home, &[file, "damaged", "`loci index` downloads it again"]);
    }
}

#[test]
fn bad_settings_cost_only_meaning_search() {
    let home = Home::with_model();
    home.write("palace/config.toml", "\nmodle = \"multilingual\"\n");
    assert_works_by_keyword(&home, &["config.toml: line 2: unknown field `modle`"]);
}

#[test]
fn changing_the_model_embeds_again_and_mixes_nothing() {
    fetch_model("multilingual");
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

    home.write("palace/config.toml", "# mine\nmodel = \"multilingual\"\n");
    assert_eq!(home.json(&["status"])["pending_vectors"], 3);
    assert_eq!(home.json(&["index"])["embedded"], 3);
    assert_eq!(home.search(&["when does the train leave"])[0], texts[1]);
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
