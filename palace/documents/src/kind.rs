//! Which reader a file needs.

use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pdf,
    Word,
    PowerPoint,
    /// Excel's or OpenDocument's.
    Workbook,
    /// A text or a presentation.
    OpenDocument,
    Epub,
    Html,
    Notebook,
}

impl Kind {
    /// `head` is the file's first bytes.
    pub fn of(path: &Path, head: &[u8]) -> Option<Self> {
        if head.starts_with(b"%PDF-") {
            return Some(Self::Pdf);
        }
        Some(match &*path.extension()?.to_str()?.to_lowercase() {
            "pdf" => Self::Pdf,
            "docx" | "docm" | "dotx" | "doc" => Self::Word,
            "pptx" | "pptm" | "ppsx" | "potx" | "ppt" => Self::PowerPoint,
            "xlsx" | "xlsm" | "xlsb" | "xltx" | "xls" | "ods" | "ots" => Self::Workbook,
            "odt" | "ott" | "odp" | "otp" => Self::OpenDocument,
            "epub" => Self::Epub,
            "html" | "htm" | "xhtml" => Self::Html,
            "ipynb" => Self::Notebook,
            _ => return None,
        })
    }

    /// Whether its files are text too, and can be filed as they are written.
    pub fn is_markup(self) -> bool {
        matches!(self, Self::Html | Self::Notebook)
    }
}
