//! Reading what was said out of other programs' files.
//!
//! Each format has a reader that turns one record at a time into a [`Harvest`], and knows nothing
//! of storage. [`mine`] runs the right one over a file, from where it stopped the last time.

mod archive;
pub(crate) mod audit;
mod blocks;
mod bookmark;
mod branches;
mod calls;
mod chat;
mod chat_log;
mod chatgpt;
mod citations;
mod claude_ai;
pub(crate) mod claude_code;
pub(crate) mod claude_mem;
mod codex;
mod cursor;
mod discover;
mod document;
pub(crate) mod dump;
mod flattened;
mod front_matter;
mod gemini;
mod harvest;
mod ignored;
mod input;
mod items;
pub(crate) mod json;
mod lines;
pub(crate) mod mempalace;
mod mine;
mod prose;
mod recall;
mod recent;
mod records;
mod report;
mod reread;
mod shelf;
mod shell;
mod sink;
mod slack;
mod specstory;
mod sqlite;
mod survey;
mod text;
mod whole;

use std::fs::File;
use std::path::Path;

use loci_palace::{Calendar, ThreadId, Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::discover::{Source, absolute, discover, discover_with, without_tilde};
use self::harvest::{Harvest, Skip};
pub(crate) use self::items::Items;
use self::lines::Lines;
pub(crate) use self::mine::{Miner, thread_of};
pub(crate) use self::recall::REMINDER_MARK;
pub(crate) use self::report::{Imported, Report};
pub(crate) use self::reread::reread;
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

    /// The last record of the file that holds `mark` and passes a test. A bookmark keeps no text, so
    /// what a record needs from an earlier run's is found again.
    fn find_record(&self, mark: &str, mut is_wanted: impl FnMut(&Value) -> bool) -> Option<Value> {
        let (mut lines, mut found) = (Lines::new(File::open(self.path).ok()?).ok()?, None);
        while let Ok(Some(line)) = lines.next() {
            let text =
                if line.text.contains(mark) { json::mend_surrogates(&line.text) } else { continue };
            let records = json::values(&text).into_iter().flatten().flat_map(json::value);
            found = records.filter(&mut is_wanted).last().or(found);
        }
        found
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
    /// A host's list of what its transcripts hold too.
    Index,
}

impl Reader {
    /// The reader for a file that holds this record, if the record shows the format.
    fn recognise(record: &str) -> Option<Self> {
        Self::of(&json::keys(record)?)
    }

    fn knows(keys: &[String]) -> bool {
        Self::of(keys).is_some() || json::has(keys, &["id", "timestamp", "type"])
    }

    fn of(keys: &[String]) -> Option<Self> {
        if gemini::is_index(keys) || codex::is_index(keys) {
            Some(Self::Index)
        } else if claude_code::recognises(keys) {
            Some(Self::ClaudeCode(Box::default()))
        } else if claude_code::history::recognises(keys) {
            Some(Self::ClaudeHistory(claude_code::history::Reader::default()))
        } else if codex::recognises(keys) {
            Some(Self::Codex(Box::default()))
        } else if gemini::recognises(keys) {
            Some(Self::Gemini(Box::default()))
        } else if cursor::recognises(keys) {
            Some(Self::Cursor(cursor::Reader::default()))
        } else {
            chat::recognises(keys).then(|| Self::Chat(chat::Reader::default()))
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
        match self {
            Self::ClaudeCode(reader) => reader.is_outdated(context.path),
            Self::Codex(reader) => reader.is_outdated(context.path),
            _ => false,
        }
    }

    /// Whether the next records may yet take back what it has gathered, so that a batch should go on.
    fn is_undecided(&self) -> bool {
        match self {
            Self::ClaudeCode(reader) => reader.is_undecided(),
            Self::Gemini(reader) => reader.is_undecided(),
            _ => false,
        }
    }

    /// Whether it is no fault if the file gives no message.
    fn may_give_nothing(&self) -> bool {
        match self {
            Self::ClaudeCode(reader) => reader.is_observer(),
            Self::Codex(reader) => reader.is_internal(),
            other => matches!(other, Self::ClaudeHistory(_) | Self::Index),
        }
    }

    /// Whether the file is a transcript of a host that has hooks.
    fn is_an_agents(&self) -> bool {
        !matches!(self, Self::ClaudeHistory(_) | Self::Chat(_) | Self::Index)
    }

    fn thread(&self) -> Option<ThreadId> {
        match self {
            Self::ClaudeCode(reader) => Some(reader.thread()),
            Self::Codex(reader) => Some(reader.thread()),
            Self::Gemini(reader) => Some(reader.thread()),
            Self::Cursor(reader) => reader.thread(),
            Self::ClaudeHistory(_) | Self::Chat(_) | Self::Index => None,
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
            Self::Index => {
                harvest.skip(Skip::Bookkeeping);
                Ok(())
            }
        }
    }
}
