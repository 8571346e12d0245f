//! What a check of an index finds.

/// How an index is, if it is not damaged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Soundness {
    /// There is none of this database, or of this version.
    Unbuilt,
    Busy,
    Sound {
        drawers: u64,
    },
}
