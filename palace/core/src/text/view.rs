//! A drawer's text as it is searched: decoded, and without what no one would search for.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::vocabulary::Voice;

const ESCAPES: &str = r"\x1b(?:\[[0-9;:?<=>]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))";
const REMINDERS: &str = r"(?s:<system-reminder>.*?</system-reminder>)";
/// The numbers that a file reader puts before each line, which would match every numeric query.
const LINE_NUMBERS: &str = r"(?m:^ *[0-9]+[→\t])";

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
}

static IN_ANY_TEXT: LazyLock<Regex> = LazyLock::new(|| any_of(&[ESCAPES]));

static IN_A_RESULT: LazyLock<Regex> = LazyLock::new(|| any_of(&[ESCAPES, REMINDERS]));

static IN_A_READ_FILE: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[ESCAPES, REMINDERS, LINE_NUMBERS]));

/// Searchable text, with the way back to the drawer's own bytes.
#[derive(Debug)]
pub struct View<'a> {
    pub text: Cow<'a, str>,
    pieces: Vec<Piece>,
}

/// From `at` up to the next piece, the view stands for these bytes of the drawer.
#[derive(Debug)]
struct Piece {
    at: usize,
    raw: Range<usize>,
    copied: bool,
}

impl<'a> View<'a> {
    pub fn new(voice: Voice, tool: Option<&str>, raw: &'a str) -> Self {
        match (voice, tool) {
            (Voice::ToolCall, _) if raw.starts_with(['{', '[', '"']) => Self::of_json(raw),
            (Voice::ToolResult, Some("Read")) => Self::without(&IN_A_READ_FILE, raw),
            (Voice::ToolResult, _) => Self::without(&IN_A_RESULT, raw),
            _ if raw.contains('\x1b') => Self::without(&IN_ANY_TEXT, raw),
            _ => Self::without_change(raw),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of the drawer that `range` of the view stands for.
    pub fn raw_range(&self, range: &Range<usize>) -> Range<usize> {
        if range.is_empty() {
            return 0..0;
        }
        let piece_at =
            |offset| &self.pieces[self.pieces.partition_point(|piece| piece.at <= offset) - 1];
        let (first, last) = (piece_at(range.start), piece_at(range.end - 1));
        let start = first.raw.start + if first.copied { range.start - first.at } else { 0 };
        let end = if last.copied { last.raw.start + range.end - last.at } else { last.raw.end };
        start..end
    }

    fn without_change(raw: &'a str) -> Self {
        Self { text: raw.into(), pieces: vec![Piece { at: 0, raw: 0..raw.len(), copied: true }] }
    }

    fn empty() -> Self {
        Self { text: String::new().into(), pieces: Vec::new() }
    }

    fn push(&mut self, text: &str, raw: Range<usize>, copied: bool) {
        if !text.is_empty() {
            self.pieces.push(Piece { at: self.text.len(), raw, copied });
            self.text.to_mut().push_str(text);
        }
    }

    fn copy(&mut self, raw: &str, range: Range<usize>) {
        self.push(&raw[range.clone()], range, true);
    }

    fn without(noise: &Regex, raw: &'a str) -> Self {
        let mut view = Self::empty();
        let mut from = 0;
        for found in noise.find_iter(raw) {
            view.copy(raw, from..found.start());
            from = found.end();
        }
        if from == 0 {
            return Self::without_change(raw);
        }
        view.copy(raw, from..raw.len());
        view
    }

    /// One value a line. The outermost keys are the tool's parameters, the same in every call,
    /// and are left out. This scans rather than parses, as a private span may have cut the JSON.
    fn of_json(raw: &'a str) -> Self {
        let mut view = Self::empty();
        let (mut at, mut depth) = (0, 0_usize);
        while let Some(c) = raw[at..].chars().next() {
            let start = at;
            at += c.len_utf8();
            match c {
                '{' | '[' => depth += 1,
                '}' | ']' => depth = depth.saturating_sub(1),
                ',' | ':' | ' ' | '\t' | '\r' | '\n' => {}
                '"' => {
                    let content = at..string_end(raw, at);
                    at = raw.len().min(content.end + 1);
                    let is_key = raw[at..].trim_start().starts_with(':');
                    if !is_key || depth > 1 {
                        view.unescape(raw, content.clone());
                        view.push(
                            if is_key { ": " } else { "\n" },
                            content.end..content.end,
                            false,
                        );
                    }
                }
                _ => {
                    at += raw[at..].find([',', '}', ']', '"']).unwrap_or(raw.len() - at);
                    view.copy(raw, start..at);
                    view.push("\n", at..at, false);
                }
            }
        }
        view
    }

    fn unescape(&mut self, raw: &str, Range { mut start, end }: Range<usize>) {
        while let Some(found) = raw[start..end].find('\\') {
            let at = start + found;
            self.copy(raw, start..at);
            // An escape is two bytes, six, or twelve for a surrogate pair.
            let decoded = [2, 6, 12].into_iter().find_map(|length| {
                let escape = raw[at..end].get(..length)?;
                Some((serde_json::from_str::<char>(&format!("\"{escape}\"")).ok()?, length))
            });
            let (c, length) = decoded.unwrap_or(('\\', 1));
            start = at + length;
            self.push(c.encode_utf8(&mut [0; 4]), at..start, false);
        }
        self.copy(raw, start..end);
    }
}

/// Where the JSON string whose content begins at `at` has its closing quote.
fn string_end(raw: &str, mut at: usize) -> usize {
    while let Some(&byte) = raw.as_bytes().get(at) {
        match byte {
            b'"' => return at,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    raw.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_decoded_and_maps_back() {
        let raw = r#"{"command": "cd app\nmake caf\u00e9 \ud83d\ude00", "env": {"PORT": 80}}"#;
        let view = View::new(Voice::ToolCall, Some("Bash"), raw);
        assert_eq!(view.text(), "cd app\nmake café 😀\nPORT: 80\n");
        assert_eq!(&raw[view.raw_range(&(3..17))], r"app\nmake caf\u00e9");
    }

    #[test]
    fn a_result_loses_colours_reminders_and_line_numbers() {
        let raw = "     1→\x1b[31mred\x1b[0m\n     2→7731\n<system-reminder>\nbe good\n</system-reminder>";
        let view = View::new(Voice::ToolResult, Some("Read"), raw);
        assert_eq!(view.text(), "red\n7731\n");
        assert_eq!(&raw[view.raw_range(&(4..8))], "7731");
    }

    proptest::proptest! {
        #[test]
        fn any_range_of_any_call_maps_to_text(raw in r#"\{(["\\:,{} ué1n]|\\u00e9|\\ud83d){0,30}"#) {
            let view = View::new(Voice::ToolCall, None, &raw);
            for (at, _) in view.text().char_indices() {
                proptest::prop_assert!(raw.get(view.raw_range(&(at..view.text().len()))).is_some());
                proptest::prop_assert!(raw.get(view.raw_range(&(0..at))).is_some());
            }
        }
    }
}
