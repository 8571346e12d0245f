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

#[test]
fn an_mcp_request_past_a_limit_is_told_which_and_the_next_is_served() {
    let home = Home::new();
    let mut server = home.mcp(&[]);
    let nested = |levels| (0..levels).fold(json!("\"]"), |inner, _| json!([inner]));
    let refusal = server.refusal("search", json!({ "query": "x", "wing": nested(70) }));
    assert!(refusal.contains("limit of 64 levels"), "{refusal}");
    let reply = server.request("ping", json!({ "_meta": { "a": nested(200) } }));
    assert!(reply["error"]["message"].as_str().unwrap().contains("limit of 64 levels"));
    assert!(server.call("remember", json!({ "text": "[{".repeat(99) })).starts_with("Filed"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_mcp_line_of_any_length_is_answered_and_is_not_held() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let home = Home::new();
    let mut server =
        home.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, part) = (server.stdin.take().unwrap(), "x".repeat(1 << 20));
    write!(input, r#"{{"method":"tools/call","params":{{"id":1,"arguments":{{"text":""#).unwrap();
    (0..400).for_each(|_| input.write_all(part.as_bytes()).unwrap());
    writeln!(input, r#""}}}},"jsonrpc":"2.0","id":"last"}}"#).unwrap();
    writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": 2, "method": "ping" })).unwrap();

    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let refusal = replies.next().unwrap();
    assert!(refusal.contains(r#""id":"last""#) && refusal.contains("limit of 16 MB"), "{refusal}");
    assert!(replies.next().unwrap().contains(r#""id":2,"result""#));
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() < 200_000, "{peak}");
    drop(input);
    assert!(server.wait().unwrap().success());
}
