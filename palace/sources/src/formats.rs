//! Every format that Loci reads, behind one trait.
//!
//! To add one, copy `formats/example.rs`, and name it in the list below. For an export of whole
//! conversations, see `formats/claude_ai.rs`; for a host's database, `formats/zed.rs`. A reader sees one record at a time and knows nothing of storage.

pub(crate) mod chat_log;
mod claude_mem;
mod common;
pub(crate) mod document;
#[cfg(test)]
mod example;
mod openclaw;
pub(crate) mod slack;
mod zed;

use std::ops::{Deref, DerefMut};
use std::path::Path;

use loci_core::ThreadId;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::chat_log::Doubt;
pub use self::claude_code::human_words;
pub(crate) use self::claude_mem::{FORMAT, is_observer, thread_id};
pub(crate) use self::common::{FileContext, hosted};
pub(crate) use self::slack::{LISTS, Workspace};
use crate::foreign_db::Database;
use crate::json;
use crate::parsed::Parsed;

/// Declares each format's module, and [`Reader`] with a variant for each.
macro_rules! formats {
    ($($module:ident::$name:ident,)*) => {
        $(pub(crate) mod $module;)*

        /// A format part-way through a file. It is saved in the file's bookmark, by these names.
        #[derive(Serialize, Deserialize)]
        pub(crate) enum Reader {
            $($name(Box<$module::$name>),)*
        }

        impl Reader {
            /// A fresh reader of the first format that has a wanted shape and knows this sample.
            pub(crate) fn recognise(sample: &Sample, is_wanted: fn(Shape) -> bool) -> Option<Self> {
                $(if is_wanted($module::$name::SHAPE) && $module::$name::recognises(sample) {
                    return Some(Self::$name(Box::default()));
                })*
                None
            }

            pub(crate) fn shape(&self) -> Shape {
                match self { $(Self::$name(_) => $module::$name::SHAPE,)* }
            }

            pub(crate) fn boxed(self) -> Box<dyn Format> {
                match self { $(Self::$name(format) => format,)* }
            }
        }

        impl Deref for Reader {
            type Target = dyn Format;

            fn deref(&self) -> &Self::Target {
                match self { $(Self::$name(format) => &**format,)* }
            }
        }

        impl DerefMut for Reader {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self { $(Self::$name(format) => &mut **format,)* }
            }
        }
    };
}

// The first that recognises a sample reads the file, so the most particular come first.
formats! {
    chatgpt::ChatGpt,
    claude_ai::ClaudeAi,
    index::Index,
    qwen_code::QwenCode,
    claude_code::ClaudeCode,
    claude_history::ClaudeHistory,
    codex::Codex,
    gemini::Gemini,
    copilot_cli::CopilotCli,
    pi::Pi,
    goose::GooseLog,
    cursor::Cursor,
    chat::Chat,
    chat_list::ChatList,
    specstory::SpecStory,
    aider::Aider,
    cline::Cline,
    cline_task::ClineTask,
    continue_dev::Continue,
    copilot_chat::CopilotChat,
    opencode::OpenCodeFiles,
}

pub(crate) const SCHEMAS: [Schema; 4] =
    [opencode::SCHEMA, openclaw::SCHEMA, goose::SCHEMA, zed::SCHEMA];

/// A host's database. A session is read whole whenever it has changed.
pub(crate) struct Schema {
    /// What its file's name may begin with, and a table that it has.
    pub(crate) files: &'static [&'static str],
    pub(crate) table: &'static str,
    /// Lists each session, the oldest first: its `id`, and something that has `changed` if it has. With
    /// its `parent` and `folder`, it need not be read to tell whether it is wanted.
    pub(crate) sessions: &'static str,
    /// Takes a row of that list.
    pub(crate) read: fn(&Database, &Value, &FileContext, &mut Parsed) -> anyhow::Result<()>,
}

/// How a format is told. Its type must also derive `Default`, `Serialize` and `Deserialize`.
pub(crate) trait Recognise {
    const SHAPE: Shape;

    fn recognises(sample: &Sample) -> bool;
}

/// A reader. Its fields are all that it remembers between runs, and must hold none of the text,
/// since forgetting does not reach into bookmarks.
pub(crate) trait Format {
    /// Adds what one record says to `parsed`. An error is the reason why this record is of no use;
    /// it is reported with its line, and reading goes on.
    fn read(
        &mut self,
        record: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String>;

    /// Shown the file's first records before any is read, until it says that it has seen enough.
    fn look_ahead(&mut self, _record: &str, _context: &FileContext) -> bool {
        true
    }

    /// Whether reading the file again would now give more than it did.
    fn is_outdated(&self, _path: &Path) -> bool {
        false
    }

    /// Whether the next records may yet take back what it has gathered, so that a batch should go on.
    fn is_undecided(&self) -> bool {
        false
    }

    /// Whether it is no fault if the file gives no message.
    fn may_give_nothing(&self) -> bool {
        false
    }

    /// The thread that the last record went to, which is a hook's own conversation.
    fn thread(&self) -> Option<ThreadId> {
        None
    }
}

/// What a format's records are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Lines of JSON that a program appends to. It is read on from where the last run stopped.
    Log,
    /// The same, of a host that runs agents. A catch-up files only what hosts wrote, since nobody has named
    /// it. Its reader must [drop Loci's reminders](Parsed::drop_reminders).
    HostLog,
    /// A file that such a host writes anew, all of which is one record. Its sample is its first kilobytes.
    HostFile,
    /// The objects of a JSON array, each a whole conversation.
    Export,
    /// A `.md`, `.txt` or `.log` file, all of which is one record.
    Text,
}

impl Shape {
    pub(crate) fn has_lines(self) -> bool {
        matches!(self, Self::HostLog | Self::Log)
    }
}

/// One of a file's first records.
pub(crate) struct Sample<'a> {
    pub(crate) text: &'a str,
    pub(crate) path: &'a Path,
    /// In lower case; none unless it is a JSON object.
    keys: Vec<String>,
}

impl<'a> Sample<'a> {
    pub(crate) fn new(text: &'a str, path: &'a Path) -> Self {
        Self { text, path, keys: json::keys(text).unwrap_or_default() }
    }

    /// Whether it has all of these keys, which are given in lower case.
    pub(crate) fn has(&self, keys: &[&str]) -> bool {
        keys.iter().all(|wanted| self.keys.iter().any(|key| key.trim() == *wanted))
    }

    pub(crate) fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.has(&[key]))
    }
}

/// The records on a line of a log, some of which may be torn.
pub(crate) fn records_on(line: &str) -> Vec<serde_json::Result<&str>> {
    json::values(line, |record| {
        let sample = Sample::new(record, Path::new(""));
        // The second is a message of Gemini CLI's, which only its file's header shows to be one.
        Reader::recognise(&sample, Shape::has_lines).is_some()
            || sample.has(&["id", "timestamp", "type"])
    })
}
