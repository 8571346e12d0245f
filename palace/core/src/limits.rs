//! How large things may be. Each is far above real use.

/// The bytes in a line of a transcript, and in a note.
pub const LONGEST_TEXT: usize = 64 << 20;

/// The bytes in a query.
pub const LONGEST_QUERY: usize = 256 << 10;

/// The hits of one search.
pub const MOST_HITS: usize = 10_000;

pub const DAY_MILLIS: i64 = 86_400_000;
