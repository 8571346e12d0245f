//! MemPalace's files: where they lie, and the rows in them. They are only ever read.

mod layout;
pub mod rows;
mod triples;

pub use self::layout::{Layout, is_mempalace};
pub use self::rows::TEXT;
pub use self::triples::triples;
