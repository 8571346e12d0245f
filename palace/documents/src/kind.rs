//! Which files are documents. Their readers are then chosen by content, where that tells.

use std::path::Path;

const PACKED: &str = "doc docm docx dotx epub odp ods odt otp ots ott potx ppsx ppt pptm pptx xls xlsb xlsm xlsx xltx";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pdf,
    /// An office file or a book.
    Packed,
    Html,
    Notebook,
}

impl Kind {
    /// `head` is the file's first bytes.
    pub fn of(path: &Path, head: &[u8]) -> Option<Self> {
        if head.starts_with(b"%PDF-") {
            return Some(Self::Pdf);
        }
        match &*path.extension()?.to_str()?.to_lowercase() {
            "pdf" => Some(Self::Pdf),
            "html" | "htm" | "xhtml" => Some(Self::Html),
            "ipynb" => Some(Self::Notebook),
            ending => PACKED.split(' ').any(|it| it == ending).then_some(Self::Packed),
        }
    }

    /// Whether its files are text too, and can be filed as they are written.
    pub fn is_markup(self) -> bool {
        matches!(self, Self::Html | Self::Notebook)
    }
}
