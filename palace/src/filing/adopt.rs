//! Drawers taken over from another tool, which keep answering to its ids.

use super::batch::Filed;
use super::entry::Fidelity;
use super::note::{self, Note};
use super::{names, room, wing};
use crate::error::Result;
use crate::id::DrawerId;
use crate::privacy::redact;
use crate::store::Writer;
use crate::vocabulary::{Memory, Voice};

/// A drawer of another tool's.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Foreign {
    /// The tool.
    pub host: String,
    /// The tool's id for it. It names the drawer wherever an id is taken.
    pub id: String,
    /// More of the tool's ids that should lead to it.
    pub aliases: Vec<String>,
    /// Who or what produced it.
    pub voice: Voice,
    /// Its text, place, time, author and source.
    pub note: Note,
}

impl Foreign {
    /// A drawer with no aliases.
    pub fn new(host: &str, id: impl Into<String>, voice: Voice, note: Note) -> Self {
        Self { host: host.to_owned(), id: id.into(), aliases: Vec::new(), voice, note }
    }
}

pub(crate) fn adopt(writer: &Writer, drawer: &Foreign) -> Result<Filed> {
    let (id, text) = (DrawerId::foreign(&drawer.id), redact(&drawer.note.text));
    let is_redacted = text.len() < drawer.note.text.len();
    if is_redacted && text.trim().is_empty() {
        return Ok(Filed { private: 1, ..Filed::default() });
    }
    if writer.is_forgotten(id.0)? {
        return Ok(Filed { forgotten: 1, ..Filed::default() });
    }
    let mut filed = Filed { redacted: is_redacted.into(), ..Filed::default() };
    let no = match writer.known(id.0)? {
        Some(known) if writer.is_revision(&known, &text, Fidelity::Whole)? => {
            writer.revise(&known, &text, Fidelity::Whole, false)?;
            filed.revised = 1;
            known.no
        }
        Some(known) => {
            filed.unchanged = 1;
            known.no
        }
        None => {
            let name = names::checked(drawer.note.room.as_deref().unwrap_or(room::GENERAL))?;
            let room = writer.room(wing::find_or_make(writer, &drawer.note.wing)?, &name)?;
            let memory = match drawer.voice {
                Voice::Note | Voice::Document => Memory::Semantic,
                _ => Memory::Episodic,
            };
            let host = Some(drawer.host.as_str());
            let sort = note::Sort { id, voice: drawer.voice, memory, host };
            filed.added = 1;
            note::insert(writer, &drawer.note, sort, &text, room)?
        }
    };
    for alias in &drawer.aliases {
        writer.add_alias(DrawerId::foreign(alias).0, no)?;
    }
    Ok(filed)
}
