//! A piece of a document, and where a reader would look for it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub place: Place,
    /// Empty for a page that shows only a picture, or letters that cannot be told.
    pub text: String,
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
