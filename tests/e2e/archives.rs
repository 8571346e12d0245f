//! Zips that must not be trusted.

use serde_json::json;

use crate::exports::conversation;
use crate::support::{Home, zipped};

fn refused(zip: &[u8], words: &[&str]) {
    let home = Home::new();
    home.write("in/export.zip", zip);
    home.run(&["mine", "in/export.zip", "--no-embed"]).says(1, words);
    assert!(home.drawers().is_empty());
    assert_eq!(home.files("in").len() + home.files("home").len(), 1);
}

#[test]
fn a_zip_that_names_a_path_outside_itself_is_refused_whole() {
    let chats = json!([conversation(0, 2)]).to_string();
    for name in ["../x.json", "a/../../x.json", "/x.json", "..\\x.json", "C:\\x.json"] {
        refused(
            &zipped(&[("conversations.json", chats.as_bytes()), (name, b"[]")]),
            &["names a path outside itself", "x.json"],
        );
    }
}

#[test]
fn a_zip_that_expands_past_the_limit_is_refused_also_within_another() {
    let swollen = zipped(&[("conversations.json", &vec![b' '; 65 << 20])]);
    for zip in [&swollen, &zipped(&[("inner.zip", &swollen)])] {
        refused(zip, &["would expand to 65 MB", "past the limit of 64 MB", "unpack it"]);
    }
}

#[test]
fn a_zip_that_is_cut_short_or_of_something_else_is_named() {
    let whole =
        zipped(&[("conversations.json", json!([conversation(0, 2)]).to_string().as_bytes())]);
    refused(&whole[..whole.len() / 2], &["the zip cannot be read", "download it again"]);
    refused(&zipped(&[("boat.png", b"\x89PNG\r\n\x1a\n")]), &["not a transcript, export or text"]);
}
