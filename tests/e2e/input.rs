//! Files as they really are: in other encodings, damaged, or something else altogether.

use serde_json::json;

use crate::support::{Home, Transcript, chat, column};

/// U+010A and U+0A05 each hold a newline's byte in UTF-16.
const TEXTS: [&str; 2] = ["Ċafé \u{a05} 😀", "second"];

#[test]
fn encodings_and_line_endings_change_nothing() {
    for clean in [chat(TEXTS), Transcript::new("s").user(TEXTS[0]).user(TEXTS[1]).text()] {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
        };
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let variants = [
            clean.clone().into_bytes(),
            windows.clone().into_bytes(),
            format!("\n \n{}", clean.replace('\n', "\n\n")).into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            clean.trim_end().into(),
            utf16(&windows, u16::to_le_bytes),
            utf16(&windows, u16::to_be_bytes),
        ];
        let home = Home::new();
        for (number, variant) in variants.iter().enumerate() {
            let report = home.mine(&format!("{number}/s.jsonl"), variant);
            assert_eq!(
                (&report["warnings"], &report["revised"]),
                (&json!([]), &json!(0)),
                "variant {number}"
            );
            assert_eq!(
                report[if number == 0 { "added" } else { "unchanged" }],
                2,
                "variant {number}"
            );
        }
        assert_eq!(column(&home.drawers().into(), "text"), TEXTS);
    }
}

#[test]
fn a_utf16_file_resumes() {
    let home = Home::new();
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    home.mine("c.jsonl", utf16(format!("\u{feff}{}", chat([TEXTS[0]]))));
    home.append("c.jsonl", utf16(chat([TEXTS[1]])));
    assert_eq!(
        home.json(&["mine", "c.jsonl", "--no-embed"])["bytes_read"],
        utf16(chat([TEXTS[1]])).len()
    );
    assert_eq!(column(&home.drawers().into(), "text"), TEXTS);
}

#[test]
fn a_lone_surrogate_or_a_damaged_line_costs_only_itself() {
    let home = Home::new();
    let transcript =
        Transcript::new("s").user("cut HALF").call("Bash", json!({ "command": "HALF" }));
    home.mine("s.jsonl", transcript.text().replace("HALF", r"\ud83d"));
    let damage = |text: String| {
        text.bytes().map(|it| if it == b'~' { 0xe9 } else { it }).collect::<Vec<_>>()
    };
    home.write("c.jsonl", damage(chat(["one", "caf~", "two"])));
    home.write("t.jsonl", damage(Transcript::new("t").user("caf~").user("three").text()));
    home.run(&["mine", "c.jsonl", "t.jsonl", "--no-embed"])
        .says(0, &["c.jsonl:2: it is not UTF-8", "t.jsonl:1: it is not UTF-8"]);
    assert_eq!(
        home.said(),
        [
            "user: cut \u{fffd}",
            r#"tool_call: {"command":"\ufffd"}"#,
            "user: one",
            "user: two",
            "user: three"
        ]
    );
}

#[test]
fn another_encoding_is_refused_with_the_way_to_convert_it() {
    let unmarked = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for (name, bytes) in [
        ("a.jsonl", unmarked(&chat(TEXTS))),
        ("b.md", unmarked("# Notes\nCoil the ropes.\n")),
        ("c.jsonl", b"{\"role\":\"user\",\"content\":\"caf\xe9\"}\n".to_vec()),
        ("d.txt", b"User: caf\xe9?\nAssistant: Oui.\n".to_vec()),
    ] {
        let home = Home::new();
        home.write(name, bytes);
        home.run(&["mine", name, "--no-embed"]).says(1, &[name, "not UTF-8", "iconv"]);
        assert!(home.said().is_empty());
    }
}

#[test]
fn faults_are_named_and_the_rest_is_filed() {
    let home = Home::new();
    let lines: Vec<String> =
        Transcript::new("s").user("one").user("two").text().lines().map(str::to_owned).collect();
    home.write(
        "p/a.jsonl",
        format!(
            "not json\n{}\n{{\"type\": \"user\", \"mess\n[1]\n{{\"type\": \"user\"}}\n{}\n",
            lines[0], lines[1]
        ),
    );
    home.write("p/b.jsonl", "{\"level\": \"info\"}\n");
    home.write(
        "p/c.jsonl",
        "{\"type\": \"summary\", \"summary\": \"Only a title\", \"leafUuid\": \"x\"}\n",
    );
    home.write("p/empty.jsonl", "");
    home.write("p/photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0");
    insta::assert_snapshot!(home.run(&["mine", "p", "--no-embed"]));
    assert_eq!(home.said(), ["user: one", "user: two"]);
}

#[test]
fn a_missing_path_fails_and_creates_no_palace() {
    let home = Home::new();
    home.run(&["mine", "nowhere"]).says(1, &["nowhere", "check the path"]);
    assert!(!home.path("palace").exists());
}

#[test]
fn a_folder_with_nothing_to_file_warns() {
    let home = Home::new();
    home.write("blank.jsonl", " \n");
    home.run(&["mine", "blank.jsonl"]).says(0, &["holds no messages"]);
    home.write("p/boat.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0");
    home.run(&["mine", "p"]).says(0, &["found no"]);
    home.run(&["mine", "p/boat.png"]).says(1, &["boat.png: not a transcript"]);
}

#[test]
fn deep_nesting_and_a_huge_word_are_filed() {
    let home = Home::new();
    let nested = format!("{}{}", "[".repeat(50_000), "]".repeat(50_000));
    let word = "x".repeat(2 << 20);
    home.mine(
        "s.jsonl",
        Transcript::new("s")
            .call("Bash", json!("DEEP"))
            .result(word.as_str())
            .text()
            .replace("\"DEEP\"", &nested),
    );
    assert!(column(&home.drawers().into(), "text") == [nested, word]);
}
