//! PDF, a page at a time.
//!
//! Text is taken in the order in which it is drawn, which word processors and browsers make that of
//! reading, column by column and row by row. `unpdf`'s own layout drops numbers near a page's edge.

mod actual_text;
mod layers;
mod letter_spacing;
mod line_ends;
mod lines;
mod maker;
mod right_to_left;
mod rows;

use std::path::Path;

use unpdf::Error;
use unpdf::parser::LayoutAnalyzer;
use unpdf::parser::backend::{PdfBackend, RawBackend};

use self::actual_text::WithActualText;
use self::maker::Maker;
use crate::part::{Part, Parts, Place};
use crate::unreadable::Unreadable;

/// A picture that fills its page is taken for a scan, unless more text than a stamp's lies on it.
const LONGEST_STAMP: usize = 80;

pub(super) fn read(path: &Path, parts: Parts) -> Result<(), Unreadable> {
    let raw = RawBackend::load_file(path).map_err(unreadable)?;
    let maker = Maker::named(&raw.metadata().producer.unwrap_or_default());
    let pdf = WithActualText { raw, maker };
    let (pages, integrity) = (pdf.pages(), pdf.raw.integrity());
    for &number in pages.keys() {
        let mut page = page(&pdf, number);
        // What is left of a file that was cut short may still list all its pages.
        page.has_gaps |= page.text.is_empty() && integrity.xref_reconstructed;
        if page.has_gaps || !page.text.is_empty() {
            parts(page);
        }
    }
    if integrity.pages_incomplete() {
        parts(Part { has_gaps: true, ..Part::new(Place::Page(pages.len() as u32 + 1), "") });
    }
    let fields = pdf.raw.acroform_fields();
    let filled = fields.iter().map(|field| (&field.name, field.display_value()));
    let filled: String = filled
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name}: {value}\n"))
        .collect();
    if !filled.is_empty() {
        parts(Part::new(Place::Anywhere, &filled));
    }
    Ok(())
}

fn page(pdf: &WithActualText, number: u32) -> Part {
    let analyzer = LayoutAnalyzer::new(pdf);
    let spans = analyzer.extract_page_spans(number);
    let (has_failed, text) = (spans.is_err(), lines::text(spans.unwrap_or_default(), pdf.maker));
    let facts = analyzer.page_facts();
    let is_scan = match text.trim().len() {
        0 => analyzer.page_op_counts().image > 0,
        length => length <= LONGEST_STAMP && facts.image_coverage > 0.8,
    };
    // A bullet or an icon that has no letter is no loss.
    let untold = facts.undecoded_text_codes as usize + 10 * analyzer.suppressed_text_runs();
    let has_gaps = has_failed
        || is_scan
        || 20 * untold > text.len()
        || analyzer.undecodable_content_streams() > 0;
    Part { has_gaps, ..Part::new(Place::Page(number), text.trim()) }
}

fn unreadable(error: Error) -> Unreadable {
    match error {
        Error::Encrypted | Error::InvalidPassword => Unreadable::Encrypted,
        other => Unreadable::damaged(other),
    }
}
