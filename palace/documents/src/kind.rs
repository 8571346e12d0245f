//! Which files are documents. Their readers are then chosen by content, where that tells.

use std::path::Path;

const PACKED: &str = "doc docm docx dotx epub odp ods odt otp ots ott potx ppsx ppt pptm pptx xls xlsb xlsm xlsx xltx";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pdf,
    /// An office file or a book.
    Packed,
    /// Named like one, but HTML or XML, as websites export their tables.
    Exported,
    /// Named like one, but RTF or a web archive.
    Foreign,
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
            ending => PACKED.split(' ').any(|it| it == ending).then(|| Self::of_office_file(head)),
        }
    }

    fn of_office_file(head: &[u8]) -> Self {
        let opening = encoding_rs::UTF_8.decode(head).0.trim_start().to_lowercase();
        if opening.starts_with('<') {
            Self::Exported
        } else if opening.starts_with("{\\rtf")
            || opening.contains("content-type: multipart/related")
        {
            Self::Foreign
        } else {
            Self::Packed
        }
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Pdf | Self::Packed)
    }
}
