//! Why something in a source did not become a drawer.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    /// Text that the host put into the conversation: reminders, hook output, skill bodies.
    Injected,
    /// Loci's own output, which would otherwise feed on itself.
    Recalled,
    /// Records that hold nothing said: progress, snapshots, settings.
    Bookkeeping,
    /// A prompt in the history whose transcript still exists.
    Transcribed,
    Empty,
    Private,
    Forgotten,
    /// A kind of record or block that this version does not know. Its prose is kept all the same.
    Unknown,
    /// A line or a document that was reported as bad.
    Unreadable,
    /// A file in a folder that is too large to be one that someone wrote.
    TooLarge,
    Excluded,
}

impl Skip {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Injected => "injected by the host",
            Self::Recalled => "recalled from Loci",
            Self::Bookkeeping => "bookkeeping",
            Self::Transcribed => "also in a transcript",
            Self::Empty => "empty",
            Self::Excluded => "excluded",
            Self::Private => "private",
            Self::Forgotten => "forgotten earlier",
            Self::Unknown => "of unknown kinds, but for their prose",
            Self::Unreadable => "unreadable",
            Self::TooLarge => "over 1 MB",
        }
    }
}
