//! `<private>…</private>` is never stored, exclusions are never filed, and secrets are never shown.

mod exclusions;
mod secrets;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub use self::exclusions::{Exclusions, Withheld};
pub use self::secrets::mask;
pub(crate) use self::secrets::{masked, masked_object};

/// Also matches the ways that JSON may escape a tag, since a tool call is stored raw.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(?:<|\\u003c)(?<close>\\?/)?private *(?:>|\\u003e)")
        .expect("the pattern is valid")
});

/// How many private spans are open after `text`, if `open` were before it.
pub fn open_private_spans(open: usize, text: &str) -> usize {
    let mut redactor = Redactor { depth: open };
    redactor.redact(text);
    redactor.depth
}

/// Drops private spans from the blocks of one message. Spans nest, and one that is never closed
/// hides the rest.
#[derive(Debug, Default)]
pub(crate) struct Redactor {
    pub(crate) depth: usize,
}

impl Redactor {
    pub(crate) fn redact<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        if self.depth == 0 && !TAG.is_match(text) {
            return Cow::Borrowed(text);
        }
        let mut kept = String::new();
        let mut from = 0;
        for tag in TAG.captures_iter(text) {
            let whole = tag.get_match();
            match (tag.name("close"), self.depth) {
                // It closes nothing, so it is just text.
                (Some(_), 0) => continue,
                (Some(_), _) => self.depth -= 1,
                (None, 0) => {
                    kept.push_str(&text[from..whole.start()]);
                    self.depth = 1;
                }
                (None, _) => self.depth += 1,
            }
            from = whole.end();
        }
        if self.depth == 0 {
            kept.push_str(&text[from..]);
        }
        Cow::Owned(kept)
    }
}

pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    Redactor::default().redact(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_spans_and_nothing_else() {
        for (text, kept) in [
            ("a <private>b</private> c", "a  c"),
            ("a<PRIVATE>\nb\n</Private>c<private>d</private>", "ac"),
            ("a<private>b<private>c</private>d</private>e", "ae"),
            ("a <private>never closed", "a "),
            ("a </private> b <privateer>", "a </private> b <privateer>"),
            (r#"{"x":"a\u003cprivate\u003eb<\/private>c"}"#, r#"{"x":"ac"}"#),
        ] {
            assert_eq!(redact(text), kept);
        }
    }

    #[test]
    fn a_span_runs_on_into_the_next_block() {
        let mut redactor = Redactor::default();
        let kept = ["a<private>b", "c", "d</private>e"].map(|block| redactor.redact(block));
        assert_eq!(kept, ["a", "", "e"]);
    }
}
