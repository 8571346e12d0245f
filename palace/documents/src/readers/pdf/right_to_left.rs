//! Hebrew and Arabic are drawn from the left, and `unpdf` turns them round. This mends what it cannot know.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::char::is_combining_mark;
use unpdf::parser::bidi::contains_rtl;
use unpdf::parser::{TextLine, TextSpan};

use self::Direction::{FromLeft, FromRight};
use super::rows::WORD_GAP;

const LEFT_TO_RIGHT_MARK: char = '\u{200e}';
const RIGHT_TO_LEFT_MARK: char = '\u{200f}';
const BRACKETS: [char; 8] = ['(', ')', '[', ']', '{', '}', '«', '»'];

/// A word that starts with a closing bracket, or ends with an opening one.
static HAS_TURNED_BRACKET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[)\]}»]\w|.[(\[{«][.,،:]?$").expect("it is valid"));

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    FromLeft,
    FromRight,
}

impl Direction {
    /// That of most of its words.
    pub(super) fn of<'a>(paragraph: impl Iterator<Item = &'a [TextSpan]>) -> Self {
        let words = paragraph.flat_map(of_each_word);
        let (from_right, from_left): (Vec<_>, Vec<_>) = words.partition(|&it| it == FromRight);
        if from_right.len() >= from_left.len() { FromRight } else { FromLeft }
    }
}

fn of_each_word(spans: &[TextSpan]) -> Vec<Direction> {
    // A piece may be a single glyph, or have lost the space after it.
    let words = spans.chunk_by(|a, b| b.x - (a.x + a.width) < WORD_GAP * a.font_size);
    let text = words.flat_map(|word| word.iter().map(|span| &*span.text).chain([" "]));
    let text: String = text.collect();
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    words.map(|word| if contains_rtl(word) { FromRight } else { FromLeft }).collect()
}

/// A vowel mark is drawn by itself, just before its letter, and where it lies says little.
pub(super) fn join_vowel_marks(mut spans: Vec<TextSpan>) -> Vec<TextSpan> {
    spans.dedup_by(|letters, marks| {
        let are_marks = contains_rtl(&marks.text) && marks.text.chars().all(is_combining_mark);
        if are_marks {
            letters.text.insert_str(0, &marks.text);
            std::mem::swap(letters, marks);
        }
        are_marks
    });
    spans
}

/// The text of neighbouring pieces of a line, as it was typed.
pub(super) fn in_reading_order(spans: &[TextSpan], paragraph: Direction) -> String {
    let mut line = TextLine::from_spans(spans.to_vec());
    // Without a mark, whichever word stands leftmost would give the line its direction.
    let mark = match (&of_each_word(spans)[..], paragraph) {
        (words, _) if !words.contains(&FromRight) => return line.text(),
        ([FromRight] | [FromRight, .., FromRight], _) | (_, FromRight) => RIGHT_TO_LEFT_MARK,
        (_, FromLeft) => LEFT_TO_RIGHT_MARK,
    };
    line.spans[0].text.insert(0, mark);
    with_brackets_facing_words(&line.text().replace(mark, ""))
}

/// Some programs name a mirrored bracket by its shape, and others by what was typed.
fn with_brackets_facing_words(text: &str) -> String {
    let partner = |c| BRACKETS.iter().position(|&it| it == c).map_or(c, |at| BRACKETS[at ^ 1]);
    let mend = |word: &str| match HAS_TURNED_BRACKET.is_match(word) {
        true => word.chars().map(partner).collect(),
        false => word.to_owned(),
    };
    text.split(' ').map(mend).collect::<Vec<_>>().join(" ")
}
