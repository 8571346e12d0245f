//! Taking `<private>…</private>` out of a text. It happens before anything is stored, spooled or hashed.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Also matches the ways that JSON may escape a tag, since a tool call is stored raw.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(?:<|\\u003c)(?<close>\\?/)?private *(?:>|\\u003e)")
        .expect("the pattern is valid")
});

/// What a `<private>` that is never closed means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Unclosed {
    /// All that follows is private.
    #[default]
    Hides,
    /// Nothing.
    IsText,
}

/// How many private spans are open after `text`, if `open` were before it.
pub fn open_private_spans(open: usize, text: &str) -> usize {
    let mut redactor = Redactor::new(open, Unclosed::Hides);
    redactor.redact(text);
    redactor.depth
}

/// Drops private spans from the blocks of one message. Spans nest.
#[derive(Debug, Default)]
pub struct Redactor {
    depth: usize,
    unclosed: Unclosed,
    /// What it has dropped, without the tags.
    pub spans: Vec<String>,
}

impl Redactor {
    pub fn new(depth: usize, unclosed: Unclosed) -> Self {
        Self { depth, unclosed, spans: Vec::new() }
    }

    pub fn redact<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let hidden = self.hidden(text);
        if hidden.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut kept, mut from) = (String::new(), 0);
        for span in hidden {
            kept.push_str(&text[from..span.start]);
            from = span.end;
            self.spans.extend(TAG.split(&text[span]).map(str::to_owned));
        }
        Cow::Owned(kept + &text[from..])
    }

    /// The outermost spans, with their tags.
    fn hidden(&mut self, text: &str) -> Vec<Range<usize>> {
        let (mut starts, mut hidden) = (vec![0; self.depth], Vec::<Range<usize>>::new());
        let mut hide = |span: Range<usize>| {
            hidden.truncate(hidden.partition_point(|inner| inner.start < span.start));
            hidden.push(span);
        };
        for tag in TAG.captures_iter(text) {
            match tag.name("close") {
                // One that closes nothing is just text.
                Some(_) => starts.pop().into_iter().for_each(|at| hide(at..tag.get_match().end())),
                None => starts.push(tag.get_match().start()),
            }
        }
        if self.unclosed == Unclosed::IsText {
            // Those that an earlier block opened were a person's.
            starts.truncate(starts.partition_point(|at| *at == 0).min(self.depth));
        }
        starts.first().into_iter().for_each(|at| hide(*at..text.len()));
        self.depth = starts.len();
        hidden
    }
}

pub fn redact(text: &str) -> Cow<'_, str> {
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
    fn in_a_programs_output_only_closed_spans_count() {
        let redacted = |text| Redactor::new(0, Unclosed::IsText).redact(text);
        assert_eq!(redacted("a <private> b"), "a <private> b");
        assert_eq!(redacted("<private> a <private>b</private> c"), "<private> a  c");
    }

    #[test]
    fn a_span_runs_on_into_the_next_block() {
        let mut redactor = Redactor::default();
        let kept = ["a<private>b", "c", "d</private>e"].map(|block| redactor.redact(block));
        assert_eq!(kept, ["a", "", "e"]);
    }
}
