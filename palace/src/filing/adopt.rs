//! Drawers taken over from another tool, which keep answering to its ids.

use loci_core::{DrawerId, Fidelity, Filed, GENERAL, Memory, Result, Voice, checked_name, redact};
use loci_store::{Writer, drawers, rooms, tombstones};

use super::note::{self, Note};
use super::wing::find_or_make_wing;

/// A drawer of another tool's.
#[derive(Debug, Clone)]
pub(crate) struct ForeignDrawer {
    pub host: String,
    /// The tool's id for it. It names the drawer wherever an id is taken.
    pub id: String,
    /// More of the tool's ids that should lead to it.
    pub aliases: Vec<String>,
    pub voice: Voice,
    /// Its text, place, time, author and source.
    pub note: Note,
}

impl ForeignDrawer {
    /// A drawer with no aliases.
    pub(crate) fn new(host: &str, id: impl Into<String>, voice: Voice, note: Note) -> Self {
        Self { host: host.to_owned(), id: id.into(), aliases: Vec::new(), voice, note }
    }
}

pub(crate) fn adopt(writer: &Writer, drawer: &ForeignDrawer) -> Result<Filed> {
    let (id, text) = (DrawerId::foreign(&drawer.id), redact(&drawer.note.text));
    let is_redacted = text.len() < drawer.note.text.len();
    if is_redacted && text.trim().is_empty() {
        return Ok(Filed { private: 1, ..Filed::default() });
    }
    if tombstones::is_forgotten(writer, id.0)? {
        return Ok(Filed { forgotten: 1, ..Filed::default() });
    }
    let mut filed = Filed { redacted: is_redacted.into(), ..Filed::default() };
    let no = match drawers::lookup(writer, id.0)? {
        Some(known) if drawers::is_revision(writer, &known, &text, Fidelity::Whole)? => {
            drawers::revise(writer, &known, &text, Fidelity::Whole, false)?;
            filed.revised = 1;
            known.no
        }
        Some(known) => {
            filed.unchanged = 1;
            known.no
        }
        None => {
            let name = checked_name(drawer.note.room.as_deref().unwrap_or(GENERAL))?;
            let room = rooms::find_or_create(
                writer,
                find_or_make_wing(writer, &drawer.note.wing)?,
                &name,
            )?;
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
        drawers::add_alias(writer, DrawerId::foreign(alias).0, no)?;
    }
    Ok(filed)
}
