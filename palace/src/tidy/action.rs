//! What accepting a suggestion does. None of it touches a text.

use loci_core::{DrawerId, Error, Place, Placement, Result, ThreadId, Time, Triple};
use loci_graph::Start;
use loci_store::{Setting, Writer, card_fields, cards, rooms, threads, tidying, tunnels};
use serde::Serialize;

use crate::facts::{NewFact, assertion};
use crate::filing::{self, Amendment};

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(super) enum Action {
    Fold {
        note: DrawerId,
        under: DrawerId,
    },
    Expire {
        note: DrawerId,
    },
    MoveDrawer {
        drawer: DrawerId,
        room: String,
    },
    MoveThread {
        thread: ThreadId,
        room: String,
    },
    MergeRoom {
        from: Place,
        into: Place,
    },
    AddTunnel {
        from: Place,
        to: Place,
    },
    Alias {
        name: String,
        entity: String,
    },
    /// Without a time, now.
    EndFact {
        fact: Triple,
        at: Option<Time>,
    },
    AddFact {
        fact: Triple,
        from: Time,
        /// The object whose fact this one ends, if that holds.
        replaces: Option<String>,
        evidence: DrawerId,
        quote: String,
    },
}

impl Action {
    pub(super) fn carry_out(&self, writer: &Writer) -> Result<()> {
        let placed_in =
            |room: &String| Placement { room: Some(room.clone()), ..Placement::default() };
        match self {
            Self::Fold { note, under } => tidying::fold(writer, *note, *under),
            Self::Expire { note } => {
                card_fields::set(writer, *note, Setting::ExpiresAt(Some(writer.now())))
            }
            Self::MoveDrawer { drawer, room } => {
                let amendment = Amendment { placement: placed_in(room), ..Amendment::default() };
                filing::amend(writer, cards::find(writer, &drawer.to_string())?, &amendment)
                    .map(drop)
            }
            Self::MoveThread { thread, room } => {
                let thread = threads::get(writer, *thread)?.ok_or_else(|| gone("the thread"))?;
                filing::move_thread(writer, thread.no, &placed_in(room))
            }
            Self::MergeRoom { from, into } => {
                let (from, into) = (
                    rooms::find(writer, &from.to_string())?,
                    rooms::find(writer, &into.to_string())?,
                );
                if from == into { Ok(()) } else { rooms::merge(writer, from, into) }
            }
            Self::AddTunnel { from, to } => {
                tunnels::add(writer, &from.to_string(), &to.to_string(), None).map(drop)
            }
            Self::Alias { name, entity } => writer.state(|recorder| recorder.alias(name, entity)),
            Self::EndFact { fact, at } => {
                writer.state(|recorder| recorder.end(fact, at.unwrap_or(writer.now()))).map(drop)
            }
            Self::AddFact { fact, from, replaces, evidence, quote } => {
                let new = NewFact {
                    from: Start::At(*from),
                    evidence: vec![evidence.to_string()],
                    quotes: vec![quote.clone()],
                    ..NewFact::new(fact.clone())
                };
                let assertion = assertion(writer, &new)?;
                let old = replaces
                    .iter()
                    .map(|old| Triple { object: old.clone(), ..fact.clone() })
                    .next();
                match old {
                    Some(old) if writer.graph(None).holds(&old, *from)? => {
                        writer.state(|recorder| recorder.supersede(&old.object, &assertion))
                    }
                    _ => writer.state(|recorder| recorder.assert(&assertion)),
                }
                .map(drop)
            }
        }
    }

    /// Facts are added oldest first, so that a switch finds what it replaces; and rooms and names
    /// are joined last, when nothing else needs them apart.
    pub(super) fn turn(&self) -> (u8, Option<Time>) {
        match self {
            Self::AddFact { from, .. } => (1, Some(*from)),
            Self::MergeRoom { .. } | Self::Alias { .. } => (2, None),
            _ => (0, None),
        }
    }
}

fn gone(what: &str) -> Error {
    Error::not_found(format!("{what} is gone"))
}
