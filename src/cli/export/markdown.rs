//! Stored text on a Markdown page, where it must neither run, nor fetch, nor swallow what follows.

use loci_palace::brief;
use pulldown_cmark::{Event, Parser, Tag};

use crate::cli::terminal::inert;

/// A name or a title, on one line.
pub(super) fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in inert(&brief(text, usize::MAX)).chars() {
        escaped.extend("\\`*_[]<>#|&~$%=".contains(c).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

pub(super) fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, text) = ("`".repeat(longest.max(2) + 1), inert(text));
    format!("{fence}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(&text))
}

/// As the Markdown that it probably is, if that is harmless.
pub(super) fn prose(text: &str) -> String {
    let text = inert(text);
    let followed = format!("{text}\n\n***");
    let parser = Parser::new(&followed);
    // A definition would make links in other messages. Obsidian embeds with `![[` and hides with `%%`.
    let mut is_harmless = parser.reference_definitions().iter().next().is_none()
        && !text.contains("![[")
        && !text.contains("%%");
    let mut is_closed = false;
    for event in parser {
        is_closed = event == Event::Rule;
        is_harmless &= match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => false,
            Event::Start(Tag::Link { dest_url, .. }) => {
                dest_url.split_once(':').is_none_or(|(scheme, _)| {
                    matches!(scheme, "http" | "https" | "mailto") || scheme.contains('/')
                })
            }
            _ => true,
        };
    }
    if is_harmless && is_closed { text.into_owned() } else { fenced(&text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_text_is_left_as_markdown() {
        for text in
            ["Use `Vec<u8>`, as in [the book](https://example.org).", "# Plan\n\n```html\n<b>\n```"]
        {
            assert_eq!(prose(text), text);
        }
        for text in [
            "<script>x</script>",
            "a <b onload=x> b",
            "![](//example.org/a.png)",
            "[a](JavaScript:x)",
            "[a]: b",
            "~~~\nopen",
        ] {
            assert_eq!(prose(text), format!("```\n{text}\n```"));
        }
        assert_eq!(fenced("````\n\x1b[2J\n"), "`````\n````\n␛[2J\n`````");
        assert_eq!(escaped("[a](b)\n<c>"), r"\[a\](b) \<c\>");
    }
}
