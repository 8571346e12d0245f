//! Secrets are stored as they were said, and masked wherever a text is read.

mod assignments;
mod looks;
mod patterns;
mod pem;
mod seams;

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;

pub use self::seams::Seams;
use crate::text::View;
use crate::vocabulary::Voice;

/// A text with `*` for each byte of a token, private key or password. Its length and its lines stay
/// as they are, and JSON stays valid.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut secrets = find(text);
    // An escape may lie within a secret, or hide where it begins.
    let is_json = text.starts_with(['{', '['])
        && text.contains("\\u") | text.contains("\\/") | text.contains("\\\\\\\"");
    if is_json || text.contains('\x1b') {
        let view = View::new(if is_json { Voice::ToolCall } else { Voice::User }, None, text);
        let is_within_a_string =
            |raw: &Range<usize>| !is_json || !text[raw.clone()].replace("\\\"", "").contains('"');
        secrets.extend(
            find(view.text())
                .iter()
                .map(|secret| view.raw_range(secret))
                .filter(is_within_a_string),
        );
    }
    if secrets.is_empty() {
        return text.into();
    }
    hide(text, secrets).into()
}

fn hide(text: &str, secrets: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for Range { start, end } in secrets {
        let whole = &mut bytes[text.floor_char_boundary(start)..text.ceil_char_boundary(end)];
        whole
            .iter_mut()
            .filter(|byte| !matches!(byte, b'\n' | b'\r'))
            .for_each(|byte| *byte = b'*');
    }
    if text.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok() {
        restore_structure(text, &mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Puts back what lies between the strings of some JSON. A key may seem to run from one into the next.
fn restore_structure(json: &str, masked: &mut [u8]) {
    let (mut is_in_string, mut is_escaped) = (false, false);
    for (byte, shown) in json.bytes().zip(masked) {
        let is_quote = byte == b'"' && !is_escaped;
        if is_quote || !is_in_string {
            *shown = byte;
        }
        (is_in_string, is_escaped) = (is_in_string != is_quote, byte == b'\\' && !is_escaped);
    }
}

/// Like [`mask`], and without a copy.
pub fn masked(text: String) -> String {
    match mask(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(masked) => masked,
    }
}

/// A fact's object, which its predicate may show to be a secret.
pub fn masked_object(predicate: &str, object: &str) -> String {
    loci_graph::mask_object(masked, predicate, object)
}

fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = patterns::find(text);
    secrets.extend(assignments::find(text));
    secrets.extend(pem::find(text));
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn talk_and_code_about_secrets_are_untouched() {
        for text in [
            "Rotate the API key, and keep the password: it is in the vault.",
            "The secret is patience. Your token is expired, and my password is weak.",
            "Keys open with -----BEGIN PRIVATE KEY----- and close with -----END PRIVATE KEY-----.",
            "commit 4f9a2c17d03b8e5a6f1c9d2e7b4a8c3f5e6d1a0b, id 0199aaaa-1b2c-4d3e-8f4a-5b6c7d8e9f0a",
            "sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
            "let token = lexer.next(); let secret = keys[0]; self.password = password",
            "login(password=password, token=self.token, api_key=API_KEY)",
            "password: String,\n  token: Option<Token2>,\n  secret: string;\n  password: required\n",
            r#"{"max_tokens": 4096, "token": "identifier", "password": "Enter your password", "secret": true}"#,
            "API_KEY=$API_KEY TOKEN=${TOKEN} PASSWORD=<yours> SECRET=... PWD=/home/ferry",
            "postgres://ferry:${PASSWORD}@db/ferry and https://example.org:8443/a@b and git@example.org:a/b",
            "git checkout task-rename-the-night-boat-timetable sk-learn-upgrade-for-the-fare-model",
            "Send it as a Bearer token, or use Basic authentication.",
            r#"WWW-Authenticate: Bearer resource_metadata="/meta""#,
            "Authorization: Bearer your_access_token_here",
            "mysql -u root -p ferry && mkdir -p /var/lib/mysql && curl -u $USER:$PASS localhost",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn colours_and_escapes_hide_no_secret() {
        let rest = "a1B2".repeat(9);
        for text in [
            format!("\x1b[31mghp_\x1b[0m{rest}"),
            format!(r#"{{"a": "ghp\u005f{rest}"}}"#),
            format!(r"x\nghp_{rest}"),
            format!("Bearer%20ghp_{rest}"),
            format!("redis://:x/{rest}@cache:6379"),
        ] {
            assert!(!mask(&text).contains("a1B2"), "{text}");
        }
    }

    proptest::proptest! {
        #[test]
        fn length_and_json_are_kept(
            text in r#"(password|TOKEN|<password>|</|\$\{|:-|\}|;|://u:|@|=|: |"|'|\\|\n|\x1b\[1m|é|,| |ab12cd34|ghp_[a-z1]{36}|-----(BEGIN|END) PRIVATE KEY-----|[A-Z]{24}){0,14}"#
        ) {
            proptest::prop_assert_eq!(mask(&text).len(), text.len());
            let json = serde_json::json!({ "password": text, "a": [text, 12345678, text], &text: 12345678 }).to_string();
            proptest::prop_assert!(serde_json::from_str::<serde_json::Value>(&mask(&json)).is_ok(), "{}", mask(&json));
        }
    }
}
