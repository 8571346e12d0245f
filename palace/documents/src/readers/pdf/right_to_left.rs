//! Hebrew and Arabic are drawn from the left, and `unpdf` turns them round. This mends what it cannot know.

use std::sync::LazyLock;

use regex::Regex;
use unpdf::parser::bidi::contains_rtl;
use unpdf::parser::{TextLine, TextSpan};

const LEFT_TO_RIGHT: char = '\u{200e}';
const RIGHT_TO_LEFT: char = '\u{200f}';
const BRACKETS: [char; 8] = ['(', ')', '[', ']', '{', '}', '«', '»'];

/// A word that starts with a closing bracket, or ends with an opening one.
static HAS_TURNED_BRACKET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[)\]}»]\w|.[(\[{«][.,،:]?$").expect("it is valid"));

/// How many of a text's words run each way.
#[derive(Clone, Copy)]
pub(super) struct Directions {
    from_left: usize,
    from_right: usize,
}

impl Directions {
    pub(super) fn of<'a>(spans: impl IntoIterator<Item = &'a TextSpan>) -> Self {
        let words = spans.into_iter().flat_map(|span| span.text.split_whitespace());
        let (from_right, from_left): (Vec<_>, Vec<_>) =
            words.filter(|it| it.contains(char::is_alphabetic)).partition(|it| contains_rtl(it));
        Self { from_left: from_left.len(), from_right: from_right.len() }
    }
}

/// The text of neighbouring pieces of a line, as it was typed.
pub(super) fn in_reading_order(spans: &[TextSpan], paragraph: Directions) -> String {
    let (mut line, own) = (TextLine::from_spans(spans.to_vec()), Directions::of(spans));
    if own.from_right == 0 {
        return line.text();
    }
    // Without a mark, whichever word stands leftmost would give the line its direction.
    let is_from_right = own.from_left == 0 || paragraph.from_right >= paragraph.from_left;
    line.spans[0].text.insert(0, if is_from_right { RIGHT_TO_LEFT } else { LEFT_TO_RIGHT });
    with_brackets_facing_words(&line.text().replace([LEFT_TO_RIGHT, RIGHT_TO_LEFT], ""))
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
