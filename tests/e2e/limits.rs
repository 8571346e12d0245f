//! What is too large is refused by name, and the rest is filed.

use serde_json::json;

use crate::agents::{rollout, turn};
use crate::support::{Home, chat};

#[test]
fn a_line_of_twelve_megabytes_is_filed_and_one_past_the_limit_is_named() {
    let home = Home::new();
    let (large, too_large) = ("ab ".repeat(4 << 20), "x".repeat(65 << 20));
    home.write("c.jsonl", chat([&large, "one", "LONG", "two"]).replace("LONG", &too_large));
    home.run(&["mine", "c.jsonl", "--no-embed", "--room", "r"])
        .says(0, &["c.jsonl:3: it has 65 MB, and a line may have 64"]);
    assert!(home.each("text") == [&large, "one", "two"]);
    assert_eq!(home.failures(&[]), ["capture"]);
}

#[test]
fn a_message_without_whitespace_reads_back_exactly() {
    let home = Home::new();
    let text: String =
        (0..32_768_u32).map(|number| blake3::hash(&number.to_le_bytes()).to_string()).collect();
    home.mine("c.jsonl", chat([&text, "needle"]));
    assert!(text.len() == 2 << 20 && home.list(&["--thread", "c.jsonl"])[0] == text);
    assert_eq!(home.search(&["needle"]), ["needle"]);
}

#[test]
fn a_record_that_is_nested_too_deeply_is_named() {
    let home = Home::new();
    let records = [vec![("response_item", json!("DEEP"))], turn("t", "one", "two")].concat();
    home.write(
        "r.jsonl",
        rollout("s", 1, &records).replace("\"DEEP\"", &["[".repeat(200), "]".repeat(200)].concat()),
    );
    home.run(&["mine", "r.jsonl", "--no-embed"]).says(0, &["r.jsonl:2:", "nested over 128 levels"]);
    assert_eq!(home.each("text"), ["one", "two"]);
}

#[test]
fn a_query_and_its_hits_are_bounded() {
    let home = Home::new();
    home.mine("c.jsonl", chat(vec!["cargo"; 10_001]));
    let found = home.json(&["search", "cargo", "--mode", "keyword", "--limit", "99999"]);
    assert!(
        found["hits"].as_array().unwrap().len() == 10_000
            && found["warnings"].to_string().contains("10000 hits at most")
    );
    assert!(
        home.mcp(&[])
            .refusal("search", json!({ "query": "cargo ".repeat(50_000) }))
            .contains("may have 256")
    );
}
