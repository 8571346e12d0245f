//! How well halls are told, on model-labelled messages. `--nocapture` prints the figures.

use serde_json::Value;

use crate::support::{Home, column, string};

const HALLS: [&str; 6] = ["facts", "events", "discoveries", "preferences", "advice", "none"];

/// Prints a table for pairs of (label, hall given), and returns the share that agree.
pub(crate) fn score(name: &str, pairs: &[(String, String)]) -> f64 {
    let count = |test: &dyn Fn(&str, &str) -> bool| {
        pairs.iter().filter(|(label, given)| test(label, &given.replace('-', "none"))).count()
    };
    for hall in HALLS {
        let (right, labelled, given) = (
            count(&|a, b| a == hall && b == hall),
            count(&|a, _| a == hall),
            count(&|_, b| b == hall),
        );
        println!("{name}: {hall:12} labelled {labelled:3}, given {given:3}, right {right:3}");
    }
    let right = count(&|label, given| label == given);
    println!("{name}: {right} of {} right", pairs.len());
    right as f64 / pairs.len() as f64
}

fn accuracy(name: &str, labelled: &str) -> f64 {
    let messages: Vec<Value> =
        labelled.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let lines = messages.iter().map(|message| {
        format!("{}\n", serde_json::json!({ "role": message["voice"], "content": message["text"] }))
    });
    let home = Home::new();
    home.mine("messages.jsonl", lines.collect::<String>());
    let given = column(&home.drawers().into(), "hall");
    assert_eq!(given.len(), messages.len());
    score(
        name,
        &messages
            .iter()
            .map(|message| string(&message["hall"]).to_owned())
            .zip(given)
            .collect::<Vec<_>>(),
    )
}

#[test]
fn on_the_messages_that_it_was_tuned_on() {
    assert!(accuracy("tuning", include_str!("../data/halls/tuning.jsonl")) > 0.8);
}

#[test]
fn on_messages_that_were_held_out() {
    assert!(accuracy("held-out", include_str!("../data/halls/held-out.jsonl")) > 0.7);
}
