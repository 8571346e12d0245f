//! What does this file say? It finds the files under a path, tells their formats by content, and
//! reads them into batches of entries.
//!
//! Nothing here knows of storage: batches go to a [`Sink`], which also says how far each file has
//! been read. To add a format, see `formats.rs`.

mod discover;
mod document_place;
mod foreign_db;
mod formats;
pub mod git;
pub mod json;
mod lines;
mod mempalace;
mod parsed;
mod project_dirs;
mod reading;
mod recall;
mod report;
mod sink;
mod skip;
mod tool_calls;

pub use self::discover::{
    Documents, EXPORT_MARK, Scope, Source, absolute, discover, discover_with, without_tilde,
};

pub use self::formats::aider::is_anothers_history;
pub use self::formats::human_words;
pub use self::json::{
    Fields, Items, Lenient, describe_json_error, mend_surrogates, parse_json, text_of,
};
pub use self::lines::Lines;
pub use self::mempalace::{Layout, TEXT, is_mempalace, rows, triples};
pub use self::reading::{
    BATCH_ENTRIES, Miner, OWN_MARKS, READERS_VERSION, last_thread, locate_claude_mem,
    placement_of_transcript, read_again, read_claude_mem,
};
pub use self::recall::{DREAM_MARK, REMINDER_MARK};
pub use self::report::Report;
pub use self::sink::{Resume, Sink, Withheld};
pub use self::skip::Skip;
pub use self::tool_calls::{
    Actions, Joint, SCRIPT_TOOL, SHELL_TOOL, ScriptPart, ShellCommand, edits_by, script_parts,
    shell_commands,
};
