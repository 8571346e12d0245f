//! What does this document say, and where? It turns PDF, office files, EPUB, HTML and notebooks into
//! plain text, in parts that each know their page, slide, cells or heading.
//!
//! A file is [`read`] by a process of its own, so that none can crash, stall or bloat the one that
//! files it. The program must pass the subcommand [`COMMAND`] on to [`answer`].

mod apart;
mod flow;
mod kind;
mod package;
mod part;
mod raised;
mod readers;
mod unreadable;

pub use self::apart::{COMMAND, answer, read};
pub use self::kind::Kind;
pub use self::part::{Part, Place};
pub use self::unreadable::Unreadable;
