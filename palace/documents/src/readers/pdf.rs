//! PDF, a page at a time, with its columns in the order of reading.

use std::ops::ControlFlow;
use std::path::Path;

use unpdf::{Error, PageStreamOptions, ParseEvent, PdfParser};

use crate::part::{Part, Parts, Place};
use crate::unreadable::Unreadable;

pub(super) fn read(path: &Path, parts: Parts) -> Result<(), Unreadable> {
    let (pdf, mut filled_in) = (PdfParser::open(path).map_err(unreadable)?, Vec::new());
    let take = |event| {
        match event {
            ParseEvent::DocumentStart { form_fields, .. } => {
                let fields = form_fields.iter().map(|field| (&field.name, field.display_value()));
                let filled = fields.filter(|(_, value)| !value.is_empty());
                filled_in.extend(filled.map(|(name, value)| format!("{name}: {value}")));
            }
            ParseEvent::PageParsed(page) => {
                let text = page.plain_text().trim().to_owned();
                let is_unread = page.image_op_count > 0
                    || page.suppressed_text_runs + page.undecodable_content_streams > 0;
                if !text.is_empty() || is_unread {
                    parts(Part { place: Place::Page(page.number), text });
                }
            }
            ParseEvent::PageFailed { page, .. } => {
                parts(Part { place: Place::Page(page), text: String::new() });
            }
            ParseEvent::Progress { .. } | ParseEvent::DocumentEnd { .. } => {}
        }
        ControlFlow::Continue(())
    };
    pdf.for_each_page(PageStreamOptions::default(), take).map_err(unreadable)?;
    if !filled_in.is_empty() {
        parts(Part { place: Place::Anywhere, text: filled_in.join("\n") });
    }
    Ok(())
}

fn unreadable(error: Error) -> Unreadable {
    match error {
        Error::Encrypted | Error::InvalidPassword => Unreadable::Encrypted,
        other => Unreadable::damaged(other),
    }
}
