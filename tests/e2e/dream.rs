//! `dream`, against a stand-in for a model's server.

use std::sync::mpsc;

use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::support::{Home, Transcript};

/// Answers every request with `content`. Returns its address, and the requests.
fn model(content: String) -> (String, mpsc::Receiver<String>) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (note, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
    listener.set_nonblocking(true).unwrap();
    let answer = move |request: String| {
        note.send(request).unwrap();
        std::future::ready(Json(json!({ "choices": [{ "message": { "content": content } }] })))
    };
    std::thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(
            async {
                axum::serve(
                    tokio::net::TcpListener::from_std(listener).unwrap(),
                    Router::new().route("/v1/chat/completions", post(answer)),
                )
                .await
            },
        )
    });
    (format!("http://{address}/v1"), requests)
}

fn proposal(quote: &str, object: &str) -> Value {
    json!({ "kind": "fact", "n": 1, "quote": quote, "subject": "timetable", "predicate": "hosted on", "object": object })
}

fn dream<'a>(address: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [&["dream", "--endpoint", address, "--model", "small"], flags].concat()
}

fn with_talk() -> (Home, String) {
    let (home, token) = (Home::new(), format!("ghp_{}", "a1B2c3".repeat(6)));
    let said = Transcript::new("one")
        .user(format!("The timetable lives on the quay server, with the key {token}."));
    home.mine_session("one", &said.reply("I will deploy it there."));
    (home, token)
}

#[test]
fn it_says_what_it_would_send_and_sends_nothing_unasked() {
    let ((home, _), (address, requests)) = (with_talk(), model(String::new()));
    home.run(&dream(&address, &["--dry-run"]))
        .says(0, &["2 messages of 1 conversation", "tokens", &address]);
    home.run(&dream(&address, &[])).says(1, &["This sends"]);
    home.run(&dream(&address, &["--yes", "--budget", "10"]))
        .says(0, &["--budget leaves 2 messages"]);
    assert!(requests.try_recv().is_err());
}

#[test]
fn only_verbatim_proposals_reach_the_review_and_can_be_undone() {
    let answer = json!({ "proposals": [proposal("lives on the quay server", "quay server"), proposal("lives in the cloud", "cloud")] });
    let ((home, token), (address, requests)) =
        (with_talk(), model(format!("Here you are:\n```json\n{answer}\n```")));
    let result = &home.json(&dream(&address, &["--yes"]))["result"];
    assert_eq!((&result["proposed"], &result["dropped"]), (&json!(1), &json!(1)));
    let sent = requests.recv().unwrap();
    assert!(sent.contains("quay server") && !sent.contains(&token));
    home.run(&dream(&address, &["--yes"])).says(0, &["nothing to send"]);

    assert_eq!(home.facts(&["timetable"]), [""; 0]);
    home.json(&["tidy", "--accept", "dream", "--apply"]);
    assert_eq!(home.facts(&["timetable"]), ["hosted_on quay server"]);
    home.json(&["tidy", "--undo"]);
    assert_eq!(home.facts(&["timetable"]), [""; 0]);
}

#[test]
fn a_failure_is_named_and_the_next_run_goes_on() {
    let ((home, _), (address, _requests)) =
        (with_talk(), model("I cannot help with that.".to_owned()));
    home.run(&dream(&address, &["--yes"])).says(1, &["not the JSON"]);
    home.run(&dream(&address.replace("v1", "v2"), &["--yes"])).says(1, &["404"]);
    home.run(&dream(&address, &["--dry-run"])).says(0, &["2 messages"]);
}
