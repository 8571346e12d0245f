//! Which pieces of text stand on one line. Distances are in sizes of the font.

use unpdf::parser::TextSpan;

use super::maker::Maker;

pub(super) const WORD_GAP: f32 = 0.15;
/// A raised or lowered letter is nearer to its line than this.
const NEW_LINE: f32 = 0.6;
/// Less than the padding of a table's cells.
const TOUCHING: f32 = 0.05;
/// More than a page of text has. It keeps a map with its many labels from taking long.
const ROWS_SEARCHED: usize = 200;

/// How far `below` stands under `above`.
pub(super) fn descent(above: &TextSpan, below: &TextSpan) -> f32 {
    (above.y - below.y) / above.font_size.max(below.font_size)
}

/// In the order of drawing, but Chromium draws what is shifted or faded last, and that goes back to its line.
pub(super) fn of(spans: Vec<TextSpan>, maker: Maker) -> Vec<Vec<TextSpan>> {
    let (mut rows, mut at) = (Vec::<Vec<TextSpan>>::new(), 0);
    let searched = if maker == Maker::Chromium { ROWS_SEARCHED } else { 0 };
    for span in spans {
        let last = rows.get(at).and_then(|row| row.last());
        if !last.is_some_and(|last| descent(last, &span).abs() < NEW_LINE) {
            let mut recent = (0..rows.len()).rev().take(searched);
            at = recent.find(|&it| has_room(&rows[it], &span)).unwrap_or(rows.len());
        }
        match rows.get_mut(at) {
            Some(row) => row.push(span),
            None => rows.push(vec![span]),
        }
    }
    rows
}

/// Whether a piece of the row ends just where it starts, and none is in its way.
fn has_room(row: &[TextSpan], span: &TextSpan) -> bool {
    let right = |it: &TextSpan| it.x + it.ink_width.unwrap_or(it.width);
    let middle = (span.x + right(span)) / 2.0;
    let is_just_before = |it: &TextSpan| {
        (span.x - (it.x + it.width)).abs() < TOUCHING * it.font_size
            // A drop cap stands before several lines.
            && it.font_size < 2.0 * span.font_size
    };
    descent(&row[0], span).abs() < NEW_LINE
        && row.iter().any(is_just_before)
        && !row.iter().any(|it| (it.x..right(it)).contains(&middle))
}
