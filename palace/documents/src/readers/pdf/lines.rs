//! Lines and paragraphs from the pieces of text on a page. Distances are in sizes of the font.

use unicode_normalization::UnicodeNormalization;
use unpdf::parser::{TextLine, TextSpan};

use super::actual_text::join_fillers;
use super::layers;
use super::right_to_left::{Direction, in_reading_order};

/// A raised or lowered letter is nearer to its line than this.
const NEW_LINE: f32 = 0.6;
const NEW_PARAGRAPH: f32 = 1.7;
const NEW_CELL: f32 = 1.5;

pub(super) fn text(mut spans: Vec<TextSpan>) -> String {
    // On a page that is turned, as if it were not.
    for span in &mut spans {
        let [along, across] = span.direction;
        (span.x, span.y) = (span.x * along + span.y * across, span.y * along - span.x * across);
    }
    let drop = |a: &TextSpan, b: &TextSpan| (a.y - b.y) / a.font_size.max(b.font_size);
    let rows: Vec<_> = spans.chunk_by(|a, b| drop(a, b).abs() < NEW_LINE).collect();
    let lines = rows.chunk_by(|a, b| drop(&a[0], &b[0]) <= NEW_PARAGRAPH).flat_map(|paragraph| {
        let direction = Direction::of(paragraph);
        paragraph.iter().map(move |row| (&row[0], line(row, direction)))
    });
    let lines: Vec<_> = lines.filter(|(_, line)| !line.is_empty()).collect();
    let is_on_page = |word: &str| lines.iter().any(|(_, line)| line.contains(word));
    let (mut text, mut above) = (String::new(), None);
    for (first, line) in &lines {
        match above.replace(first) {
            Some(above) if drop(above, first) > NEW_PARAGRAPH => text.push_str("\n\n"),
            Some(_) => end_line(&mut text, line, is_on_page),
            None => {}
        }
        text.push_str(line);
    }
    text
}

fn line(spans: &[TextSpan], paragraph: Direction) -> String {
    let mut spans = TextLine::from_spans(join_fillers(spans.to_vec())).spans;
    layers::drop_far_spaces(&mut spans);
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

/// Mends a word that the line's end has broken. It keeps a hyphen that it also has within a line.
fn end_line(text: &mut String, next: &str, is_on_page: impl Fn(&str) -> bool) {
    let is_unspaced = |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
    match text.trim_end_matches(['-', '\u{ad}', '\u{2010}']) {
        start
            if start.len() < text.len()
                && start.ends_with(char::is_lowercase)
                && next.starts_with(char::is_lowercase) =>
        {
            let is_end = |c: char| !c.is_alphabetic();
            let (before, after) = (start.rsplit(is_end).next(), next.split(is_end).next());
            if !is_on_page(&[before, after].map(Option::unwrap_or_default).join("-")) {
                text.truncate(start.len());
            }
        }
        _ if text.ends_with(is_unspaced) && next.starts_with(is_unspaced) => {}
        _ => text.push('\n'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let spans = vec![span("a log-in, a log-", 0.0, 12.0), span("in", 0.0, 0.0)];
        assert_eq!(text(spans), "a log-in, a log-in");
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
