//! The marks that ChatGPT draws its citations and widgets from, and the addresses behind them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::json::{self, Fields};

/// A widget with its kind and arguments; a bracket around cited words; and the older spellings.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) (?<space> \x20?) (?: \x{e200} (?<widget> [^\x{e200}\x{e201}]*) \x{e201}
            | 【 \d+ (?: : \d+)? † [^】]* 】 | :contentReference \[oaicite: \d+\] \{index= \d+\})
        | [\x{e200}-\x{e206}]";
    Regex::new(pattern).expect("it is valid")
});

/// A text as it was shown. Some widgets stand for words of the sentence.
pub(super) fn without_marks(text: &str) -> Cow<'_, str> {
    MARK.replace_all(text, |found: &Captures| {
        let mut arguments = found.name("widget").map_or("", |it| it.as_str()).split('\u{e202}');
        let words = match (arguments.next(), arguments.next()) {
            (Some("entity"), Some(entity)) => {
                json::value(entity).ok().and_then(|it| it[1].as_str().map(str::to_owned))
            }
            (Some("url" | "link" | "video"), Some(label)) => Some(label.to_owned()),
            _ => None,
        };
        words.map(|words| format!("{}{words}", &found["space"])).unwrap_or_default()
    })
}

/// A line for each page that a message cites; none if it cites none.
pub(super) fn sources(metadata: &Value) -> Option<String> {
    let mut lines = Vec::new();
    ["content_references", "citations"]
        .iter()
        .for_each(|field| gather(&metadata[field], &mut lines));
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn gather(value: &Value, lines: &mut Vec<String>) {
    if let Some(url) = value.text("url").filter(|url| !lines.iter().any(|line| line.ends_with(url)))
    {
        lines.push(value.text("title").map_or(url.to_owned(), |title| format!("{title}: {url}")));
    }
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather(item, lines)),
        Value::Object(fields) => fields.values().for_each(|field| gather(field, lines)),
        _ => {}
    }
}
