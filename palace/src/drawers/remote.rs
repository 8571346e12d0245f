//! Reading drawers that lie on a server, and that this palace has no copy of.

use loci_core::{Drawer, DrawerId, DrawerRecord, Error, Reach, Result, bare_id, id};
use loci_store::{cards, drawers, has_removed};
use loci_sync::Reader;
use serde::Serialize;

use super::Drawers;
use crate::remotes::{NamedServer, Remotes};

/// Records, each with its wing's name.
type Records = Vec<(String, DrawerRecord)>;

/// A stretch of a thread or a room.
#[derive(Debug, Serialize)]
pub struct Timeline {
    pub drawers: Vec<Drawer>,
    /// The one that was asked for, unless that was a thread.
    #[serde(skip)]
    pub centre: Option<DrawerId>,
}

impl Drawers<'_> {
    /// A drawer with up to `around` neighbours on each side, in order, from here or else from servers.
    /// A thread's id stands for its first drawer.
    pub fn timeline(&self, id: &str, around: u32, reach: &Reach) -> Result<Timeline> {
        let (id, servers) = (bare_id(id), Remotes(self).servers(reach).unwrap_or_default());
        let drawers = self.timeline_with(id, around, &servers)?;
        let mut ids = drawers.iter().map(|drawer| drawer.card.id);
        Ok(Timeline {
            centre: ids.find(|it| it.to_string().starts_with(&id.to_lowercase())),
            drawers,
        })
    }

    pub(super) fn timeline_with(
        &self,
        id: &str,
        around: u32,
        remotes: &[String],
    ) -> Result<Vec<Drawer>> {
        self.or_remote(self.timeline_here(id, around), id, remotes, |reader, range| {
            match only(id, reader.between(range)?)?.first() {
                Some((_, centre)) if has_removed(&self.store, centre)? => Ok(Vec::new()),
                Some((_, centre)) => reader.around(centre, around),
                None => reader.opening(range, around.saturating_mul(2).saturating_add(1)),
            }
        })
    }

    pub(crate) fn or_remote(
        &self,
        here: Result<Vec<Drawer>>,
        id: &str,
        remotes: &[String],
        read: impl Fn(&Reader, (id::Key, id::Key)) -> Result<Records>,
    ) -> Result<Vec<Drawer>> {
        let (Err(Error::NoSuchDrawer(_)), Some(range)) = (&here, id::prefix_range(id.trim()))
        else {
            return here;
        };
        let servers = remotes
            .iter()
            .map(|remote| Remotes(self).server(remote))
            .collect::<Result<Vec<_>>>()?;
        let (reached, mut fault) = (Remotes(self).ask_all(&servers, |_| Ok(())), None);
        for (NamedServer { name, server, standpoint }, reached) in servers.iter().zip(reached) {
            let records = match reached
                .and_then(|()| Remotes(self).ask(server, |reader| read(reader, range)))
            {
                Err(Error::Remote(cause)) => {
                    fault = Some(Error::remote(format!(
                        "no drawer here has the id {id:?}, and {cause}"
                    )));
                    continue;
                }
                records => records?,
            };
            // This palace has the last word on what it holds, or has forgotten.
            let mut drawers = Vec::new();
            for (wing, record) in records {
                match drawers::lookup(&self.store, record.id.0)? {
                    Some(known) => drawers.extend(cards::get(&self.store, known.no)?),
                    None if has_removed(&self.store, &record)? => {}
                    None => {
                        drawers.push(cards::of_record(&self.store, record, wing, name, standpoint))
                    }
                }
            }
            if !drawers.is_empty() {
                return Ok(drawers);
            }
        }
        fault.map_or(here, Err)
    }
}

pub(super) fn only(prefix: &str, records: Records) -> Result<Records> {
    match &records[..] {
        [(_, first), (_, second), ..] => Err(Error::ambiguous(prefix, first.id, second.id)),
        _ => Ok(records),
    }
}
