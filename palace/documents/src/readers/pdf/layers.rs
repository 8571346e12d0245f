//! Where a font lacks some letters, LibreOffice draws a line in layers: each font's glyphs at once,
//! with gaps for those of the others. Only in pieces can they be put in their order.

use unpdf::parser::TextSpan;
use unpdf::parser::backend::{ContentOp, PdfValue};

/// In thousandths of the font's size. Kerning moves a glyph by less.
const NARROWEST_LETTER: i64 = 150;
/// `unpdf` cuts a run at a gap as wide as this.
const WIDE_GAP: i64 = 10_000;

pub(super) fn take_apart(operations: &mut [ContentOp]) {
    for at in 0..operations.len().saturating_sub(3) {
        let operators = [0, 1, 2, 3].map(|next| operations[at + next].operator.as_str());
        if let ["TJ" | "Tj", "Tm", "Tf", "TJ" | "Tj"] = operators {
            cut_at_gaps(&mut operations[at]);
            cut_at_gaps(&mut operations[at + 3]);
        }
    }
}

/// Each gap becomes a wide one and a step back, so that no glyph moves.
fn cut_at_gaps(layer: &mut ContentOp) {
    let [PdfValue::Array(pieces)] = &mut layer.operands[..] else { return };
    for piece in std::mem::take(pieces) {
        if matches!(piece, PdfValue::Integer(back) if (-WIDE_GAP + 1..=-NARROWEST_LETTER).contains(&back))
        {
            pieces.extend([-WIDE_GAP, WIDE_GAP].map(PdfValue::Integer));
        }
        pieces.push(piece);
    }
}

/// `unpdf` adds a lone space to the piece drawn before it, wherever on the line that stands.
pub(super) fn drop_far_spaces(from_left: &mut [TextSpan]) {
    for at in 1..from_left.len() {
        let (next, span) = (from_left[at].x, &mut from_left[at - 1]);
        let is_overlaid = span.x + span.width - next > span.font_size / 4.0;
        if let Some(width) = span.ink_width.filter(|&ink| is_overlaid || ink >= span.width) {
            span.width = width;
            span.text.truncate(span.text.trim_end().len());
        }
    }
}
