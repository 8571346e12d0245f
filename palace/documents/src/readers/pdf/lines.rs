//! Lines and paragraphs from the pieces of text on a page. Distances are in sizes of the font.

use unicode_normalization::UnicodeNormalization;
use unpdf::parser::{TextLine, TextSpan};

use super::actual_text::join_fillers;
use super::line_ends::{LineEnds, tell_added_hyphen};
use super::maker::Maker;
use super::right_to_left::{Direction, in_reading_order, join_vowel_marks};
use super::rows::{self, WORD_GAP, descent};
use super::{layers, letter_spacing};
use crate::raised;

const NEW_PARAGRAPH: f32 = 1.7;
const NEW_CELL: f32 = 1.5;
const RAISED: f32 = 0.2;
/// A shadow, or a second stroke that makes a letter bold, is nearer than this.
const SAME_PLACE: f32 = 0.15;

pub(super) fn text(mut spans: Vec<TextSpan>, maker: Maker) -> String {
    // On a page that is turned, as if it were not.
    for span in &mut spans {
        let [along, across] = span.direction;
        (span.x, span.y) = (span.x * along + span.y * across, span.y * along - span.x * across);
    }
    let rows = rows::of(join_vowel_marks(join_fillers(spans)), maker);
    let rows: Vec<_> = rows.into_iter().map(|row| (row[0].clone(), mended(row, maker))).collect();
    let lines = rows.chunk_by(|a, b| descent(&a.0, &b.0) <= NEW_PARAGRAPH).flat_map(|paragraph| {
        let direction = Direction::of(paragraph.iter().map(|(_, row)| &row[..]));
        paragraph.iter().map(move |(first, row)| (first, line(row, direction)))
    });
    let lines: Vec<_> = lines.filter(|(_, line)| !line.is_empty()).collect();
    let ends = LineEnds::new(lines.iter().map(|(_, line)| &**line).collect(), maker);
    let (mut text, mut above) = (String::new(), None);
    for (first, line) in &lines {
        match above.replace(first) {
            Some(above) if descent(above, first) > NEW_PARAGRAPH => text.push_str("\n\n"),
            Some(_) => ends.end(&mut text, line),
            None => {}
        }
        text.push_str(line);
    }
    text
}

/// A row's pieces from the left, each once, and with gaps only where there are spaces.
fn mended(row: Vec<TextSpan>, maker: Maker) -> Vec<TextSpan> {
    let mut spans = TextLine::from_spans(row).spans;
    spans.dedup_by(|b, a| {
        a.text == b.text && b.x - a.x < (SAME_PLACE * a.font_size).min(a.width / 2.0)
    });
    layers::drop_far_spaces(&mut spans);
    if maker == Maker::Chromium {
        letter_spacing::widen_letters(&mut spans);
    }
    tell_added_hyphen(&mut spans, maker);
    mark_raised_numbers(&mut spans);
    spans
}

fn mark_raised_numbers(from_left: &mut [TextSpan]) {
    for at in 1..from_left.len() {
        let (before, span) = (&from_left[at - 1], &from_left[at]);
        let touches = !before.text.ends_with(' ')
            && span.x - (before.x + before.width) < WORD_GAP * before.font_size;
        if touches && span.font_size <= before.font_size && descent(span, before) > RAISED {
            let sign = raised::sign_for(&span.text);
            from_left[at].text.insert_str(0, sign);
        }
    }
}

fn line(spans: &[TextSpan], paragraph: Direction) -> String {
    let cells = spans.chunk_by(|a, b| b.x - (a.x + a.width) < NEW_CELL * a.font_size);
    let cells = cells.map(|cell| in_reading_order(cell, paragraph).trim().to_owned());
    cells
        .filter(|cell| !cell.is_empty())
        .collect::<Vec<_>>()
        .join("\t")
        .chars()
        .map(as_typed)
        .collect()
}

/// A font may give a glyph as a ligature, an Arabic letter's shape or a Chinese radical.
fn as_typed(glyph: char) -> String {
    match glyph {
        '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
            glyph.nfkc().collect()
        }
        _ => glyph.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(spans: Vec<TextSpan>) -> String {
        super::text(spans, Maker::Other)
    }

    #[test]
    fn broken_words_are_mended_and_cells_and_paragraphs_kept_apart() {
        let span = |text: &str, x, y| TextSpan {
            width: 30.0,
            ..TextSpan::new(text.into(), x, y, 10.0, String::new())
        };
        let spans = vec![
            span("admin-", 0.0, 100.0),
            span("istration", 0.0, 88.0),
            span("--oﬀ", 0.0, 76.0),
            span("連絡", 0.0, 50.0),
            span("船", 0.0, 38.0),
            span("North", 0.0, 2.0),
            span("7043", 90.0, 2.0),
        ];
        assert_eq!(text(spans), "administration\n--off\n\n連絡船\n\nNorth\t7043");
    }

    #[test]
    fn a_line_of_both_directions_takes_that_of_its_ends_or_else_its_paragraphs() {
        let span = |text: &str, y| TextSpan::new(text.into(), 0.0, y, 10.0, String::new());
        let both = span("say בוט רקוב", 0.0);
        assert_eq!(text(vec![both.clone()]), "בוקר טוב say");
        assert_eq!(text(vec![span("At dawn they", 12.0), both]), "At dawn they\nsay בוקר טוב");
        let apart = vec![span("An English line above it", 12.0), span("בוט Loci רקוב", 0.0)];
        assert_eq!(text(apart), "An English line above it\nבוקר Loci טוב");
    }
}
