//! Reading what was said out of other programs' files.
//!
//! Each format has a reader that turns one record at a time into a [`Harvest`], and knows nothing
//! of storage. [`mine`] runs the right one over a file, from where it stopped the last time.

mod archive;
pub(crate) mod audit;
mod blocks;
mod branches;
mod calls;
mod chat;
mod chat_log;
mod chatgpt;
mod claude_ai;
pub(crate) mod claude_code;
pub(crate) mod claude_mem;
mod codex;
mod cursor;
mod discover;
mod document;
pub(crate) mod dump;
mod flattened;
mod gemini;
mod harvest;
mod items;
pub(crate) mod json;
mod lines;
pub(crate) mod mempalace;
mod mine;
mod recall;
mod recent;
mod records;
mod report;
mod shelf;
mod sink;
mod slack;
mod sqlite;
mod survey;
mod text;
mod whole;

use std::path::Path;

use loci_palace::{Calendar, ThreadId, Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::discover::{Source, absolute, discover, discover_with, without_tilde};
use self::harvest::Harvest;
pub(crate) use self::items::Items;
pub(crate) use self::mine::{Miner, thread_of};
pub(crate) use self::recall::REMINDER_MARK;
pub(crate) use self::report::{Imported, Report};
pub(crate) use self::sink::Sink;
pub(crate) use self::survey::{Documents, EXPORT_MARK};
pub(crate) use self::text::OWN_MARKS;

/// What a reader may know about the file that it is reading.
#[derive(Clone, Copy)]
struct Context<'a> {
    path: &'a Path,
    /// Stands in for the time of a record that has none, and follows none that has.
    modified: Time,
    calendar: &'a Calendar,
}

impl Context<'_> {
    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn stem(&self) -> String {
        self.name().split('.').next().unwrap_or_default().to_owned()
    }

    fn has_extension(&self, wanted: &[&str]) -> bool {
        wanted
            .iter()
            .any(|wanted| self.path.extension().unwrap_or_default().eq_ignore_ascii_case(wanted))
    }

    /// A record's time, with a remark if it has one that cannot be read.
    fn time(&self, stamp: &Value, harvest: &mut Harvest) -> Option<Time> {
        let stamp = Some(json::spelled(stamp)).filter(|stamp| !stamp.is_empty())?;
        let remark = |error| {
            harvest.remarks.push(format!("the timestamp {error}; filed under the time before it"))
        };
        self.calendar.parse(&stamp).map_err(remark).ok()
    }
}

/// A reader part-way through a file. It is saved in the file's bookmark, so it holds no text.
#[derive(Debug, Serialize, Deserialize)]
enum Reader {
    ClaudeCode(Box<claude_code::Reader>),
    ClaudeHistory(claude_code::history::Reader),
    Chat(chat::Reader),
    Codex(Box<codex::Reader>),
    Gemini(Box<gemini::Reader>),
    Cursor(cursor::Reader),
}

impl Reader {
    /// The reader for a file that holds this record, if the record shows the format.
    fn recognise(record: &str) -> Option<Self> {
        let keys = json::keys(record)?;
        if claude_code::recognises(&keys) {
            Some(Self::ClaudeCode(Box::default()))
        } else if claude_code::history::recognises(&keys) {
            Some(Self::ClaudeHistory(claude_code::history::Reader::default()))
        } else if codex::recognises(&keys) {
            Some(Self::Codex(Box::default()))
        } else if gemini::recognises(&keys) {
            Some(Self::Gemini(Box::default()))
        } else if cursor::recognises(&keys) {
            Some(Self::Cursor(cursor::Reader::default()))
        } else {
            chat::recognises(&keys).then(|| Self::Chat(chat::Reader::default()))
        }
    }

    /// Shown the file's first records before any is read, until it says that it has seen enough.
    fn look_ahead(&mut self, record: &str, context: &Context) -> bool {
        match self {
            Self::Chat(reader) => reader.look_ahead(record, context),
            Self::Codex(reader) => reader.look_ahead(record),
            _ => true,
        }
    }

    /// Whether reading the file again would now give more than it did.
    fn is_outdated(&self, context: &Context) -> bool {
        matches!(self, Self::ClaudeCode(reader) if reader.is_outdated(context.path))
    }

    /// Whether the file is a transcript of a host that has hooks.
    fn is_an_agents(&self) -> bool {
        !matches!(self, Self::ClaudeHistory(_) | Self::Chat(_))
    }

    fn thread(&self) -> Option<ThreadId> {
        match self {
            Self::ClaudeCode(reader) => Some(reader.thread()),
            Self::Codex(reader) => Some(reader.thread()),
            Self::Gemini(reader) => Some(reader.thread()),
            Self::Cursor(reader) => reader.thread(),
            Self::ClaudeHistory(_) | Self::Chat(_) => None,
        }
    }

    /// Fails with the reason why the record could not be used.
    fn read(
        &mut self,
        record: &str,
        context: &Context,
        harvest: &mut Harvest,
    ) -> Result<(), String> {
        match self {
            Self::ClaudeCode(reader) => reader.read(record, context, harvest),
            Self::ClaudeHistory(reader) => reader.read(record, context, harvest),
            Self::Chat(reader) => reader.read(record, context, harvest),
            Self::Codex(reader) => reader.read(record, context, harvest),
            Self::Gemini(reader) => reader.read(record, context, harvest),
            Self::Cursor(reader) => reader.read(record, context, harvest),
        }
    }
}
