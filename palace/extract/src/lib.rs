//! What follows from what was done? A [`Session`] is a conversation as the edits that it made and the
//! commands that it ran. Each extractor turns that into findings, and [`timeline()`] a project's findings
//! into facts with windows.
//!
//! A wrong fact is worse than none, so whatever is in doubt gives nothing. Nothing here knows of storage.

mod errors;
mod extractors;
mod jobs;
pub mod manifests;
mod outcome;
mod rooms;
mod session;
mod timeline;

pub use self::errors::{error_lines, signature};
pub use self::extractors::{VERSION, extract};
pub use self::outcome::{Outcome, seems_to_have_failed};
pub use self::rooms::{Conversation, arrange};
pub use self::session::{Command, Edited, Event, Run, Session, Setting, Surroundings};
pub use self::timeline::{Held, declared_windows, timeline};

/// A pattern that is compiled once.
macro_rules! pattern {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("it is valid"));
        &*REGEX
    }};
}

use pattern;

/// Whether a word is among those of a list, which spaces part.
fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}
