//! Why a document gives no text, and the limits past which it is not read.

use std::fmt::Display;

use loci_core::{NotUnicode, brief};
use serde::{Deserialize, Serialize};

pub(crate) const FILE_MB: u64 = 256;
pub(crate) const UNPACKED_MB: u64 = 512;
pub(crate) const TEXT_MB: u64 = 32;
pub(crate) const MEMORY_MB: u64 = 1024;
pub(crate) const SECONDS_FOR_A_PART: u64 = 60;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Unreadable {
    #[error("it is encrypted; save a copy without its password or DRM")]
    Encrypted,
    #[error(
        "it is scanned, or its letters cannot be told; give it text with an OCR program such as `ocrmypdf`"
    )]
    Scanned,
    #[error("it has no text")]
    Blank,
    #[error("it is damaged ({0}); get it again, or open it and save a copy")]
    Damaged(String),
    #[error("it is RTF or a web archive, whatever its name; open it and save it as docx or xlsx")]
    Foreign,
    #[error("{NotUnicode}")]
    NotUnicode,
    #[error("it is over the limit of {FILE_MB} MB; split it")]
    TooLarge,
    #[error("it would unpack to {0} MB, past the limit of {UNPACKED_MB} MB; split it")]
    UnpacksTo(u64),
    #[error("its text is over the limit of {TEXT_MB} MB; split it")]
    TooMuchText,
    #[error("a sheet spans over the limit of {0} cells; save it as xlsx")]
    TooManyCells(usize),
    #[error(
        "reading it passed the limit of {MEMORY_MB} MB of memory; split it, or save it as text"
    )]
    TooMuchMemory,
    #[error(
        "reading it stalled past the limit of {SECONDS_FOR_A_PART} s; split it, or save it as text"
    )]
    Stalled,
    #[error("its reader did not start ({0}); run Loci again")]
    NotStarted(String),
}

impl Unreadable {
    /// A library's message may quote the file at length.
    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(brief(&cause.to_string(), 120))
    }
}

impl From<quick_xml::Error> for Unreadable {
    fn from(cause: quick_xml::Error) -> Self {
        Self::damaged(cause)
    }
}

impl From<NotUnicode> for Unreadable {
    fn from(_: NotUnicode) -> Self {
        Self::NotUnicode
    }
}
