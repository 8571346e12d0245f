//! Headings are often set with room between their letters, which `unpdf` would take for spaces.

use unpdf::parser::TextSpan;
use unpdf::parser::backend::{ContentOp, PdfValue};

/// Fewer gaps than this make no pattern.
const FEWEST_GAPS: usize = 2;
/// In thousandths of the font's size.
const WIDEST_GAP: i64 = 400;
/// Letters with more between them, and no space among them, may be a table's cells.
const NARROWEST_PADDING: i64 = 180;
/// `unpdf` takes no gap as narrow as this for a space.
const NARROW_GAP: i64 = 100;

/// LibreOffice draws such glyphs as one run, with a gap after each. Empty strings cut the gaps into narrow ones.
/// It is not for other programs, which may draw no spaces, and have only such gaps in `1 2 3`.
pub(super) fn narrow_gaps(run: &mut ContentOp) {
    let [PdfValue::Array(pieces)] = &mut run.operands[..] else { return };
    let is_spaced = |piece: &PdfValue| match piece {
        PdfValue::Str(codes) => codes.len() == 1,
        PdfValue::Integer(back) => (-WIDEST_GAP..WIDEST_GAP).contains(back),
        _ => false,
    };
    if pieces.len() <= 2 * FEWEST_GAPS || !pieces.iter().all(is_spaced) {
        return;
    }
    for mut piece in std::mem::take(pieces) {
        while let PdfValue::Integer(back) = &mut piece
            && *back < -NARROW_GAP
        {
            *back += NARROW_GAP;
            pieces.extend([PdfValue::Integer(-NARROW_GAP), PdfValue::Str(Vec::new())]);
        }
        pieces.push(piece);
    }
}

/// Chromium draws such glyphs one by one. Each gets the gap that is usual between its neighbours.
pub(super) fn widen_letters(from_left: &mut [TextSpan]) {
    let is_glyph = |span: &TextSpan| span.text.trim().chars().count() == 1;
    for run in from_left.chunk_by_mut(|a, b| is_glyph(a) && is_glyph(b)) {
        let pairs =
            run.iter().zip(&run[1..]).filter(|(a, _)| a.text.ends_with(char::is_alphabetic));
        let mut gaps: Vec<_> = pairs.map(|(a, b)| b.x - (a.x + a.width)).collect();
        let has_spaces = run.iter().any(|span| span.text.ends_with(' '));
        let widest = if has_spaces { WIDEST_GAP } else { NARROWEST_PADDING };
        gaps.retain(|gap| gap / run[0].font_size * 1000.0 <= widest as f32);
        gaps.sort_by(f32::total_cmp);
        if gaps.len() >= FEWEST_GAPS {
            run.iter_mut().for_each(|span| span.width += gaps[gaps.len() / 2].max(0.0));
        }
    }
}
