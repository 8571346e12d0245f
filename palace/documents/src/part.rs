//! A piece of a document, and where a reader would look for it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub place: Place,
    pub text: String,
    /// Whether it shows more than that: a scan, or letters that cannot be told.
    pub has_gaps: bool,
}

impl Part {
    /// A soft hyphen is never seen, and would keep its word from being found.
    pub(crate) fn new(place: Place, text: &str) -> Self {
        Self { place, text: text.trim_end().replace('\u{ad}', ""), has_gaps: false }
    }
}

/// Numbers count from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    #[default]
    Anywhere,
    Page(u32),
    Slide(u32),
    /// `range` is like `A1:C5`.
    Cells {
        sheet: String,
        range: String,
    },
    NotebookCell(u32),
    /// In a text that has no fixed pages.
    Under {
        heading: String,
    },
}

/// Takes each part as soon as it is read.
pub(crate) type Parts<'a> = &'a mut dyn FnMut(Part);
