//! A place in the journal.

use serde::{Deserialize, Serialize};

/// How much of the journal an index has seen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watermark {
    pub(crate) seq: u64,
    /// That entry's clock, which tells this history from any other, such as that of an older copy
    /// which has been written to since.
    pub(crate) clock: i64,
}

impl Watermark {
    pub fn seq(self) -> u64 {
        self.seq
    }
}
