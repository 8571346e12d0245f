//! Reading what was said out of other programs' files.
//!
//! Each format has a reader that turns one record at a time into a [`Harvest`], and knows nothing
//! of storage. [`mine`] runs the right one over a file, from where it stopped the last time.

mod blocks;
mod chat;
pub(crate) mod claude_code;
mod discover;
mod harvest;
mod items;
pub(crate) mod json;
mod lines;
mod mine;
mod recall;
mod sink;

use std::path::Path;

use loci_palace::{Calendar, Time};
use serde::{Deserialize, Serialize};

pub(crate) use self::discover::{Source, discover};
use self::harvest::Harvest;
pub(crate) use self::items::Items;
pub(crate) use self::mine::{Miner, Report, thread_of};
pub(crate) use self::sink::Sink;

/// What a reader may know about the file that it is reading.
struct Context<'a> {
    path: &'a Path,
    /// Stands in for the time of a record that has none, and follows none that has.
    modified: Time,
    calendar: &'a Calendar,
}

/// A reader part-way through a file. It is saved in the file's bookmark, so it holds no text.
#[derive(Debug, Serialize, Deserialize)]
enum Reader {
    ClaudeCode(Box<claude_code::Reader>),
    ClaudeHistory(claude_code::history::Reader),
    Chat(chat::Reader),
}

impl Reader {
    /// The reader for a file that holds this record, if the record shows the format.
    fn recognise(record: &str) -> Option<Self> {
        let keys = json::keys(record)?;
        if claude_code::recognises(&keys) {
            Some(Self::ClaudeCode(Box::default()))
        } else if claude_code::history::recognises(&keys) {
            Some(Self::ClaudeHistory(claude_code::history::Reader::default()))
        } else {
            chat::recognises(&keys).then(|| Self::Chat(chat::Reader::default()))
        }
    }

    /// Shown the file's first records before any is read, until it says that it has seen enough.
    fn look_ahead(&mut self, record: &str, context: &Context) -> bool {
        match self {
            Self::ClaudeCode(_) | Self::ClaudeHistory(_) => true,
            Self::Chat(reader) => reader.look_ahead(record, context),
        }
    }

    /// Whether reading the file again would now give more than it did.
    fn is_outdated(&self, context: &Context) -> bool {
        match self {
            Self::ClaudeCode(reader) => reader.is_outdated(context.path),
            Self::ClaudeHistory(_) | Self::Chat(_) => false,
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
        }
    }
}
