//! The palace from above: its state, its map and its tunnels.

use anyhow::{Result, bail};
use loci_palace::{Tunnel, WakeUp, bare_id};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::refuse_unused;
use crate::mcp::page::Answer;
use crate::mcp::session::Session;
use crate::mcp::tool::{Effect, Tool};

/// How many of a wing's rooms the map of the whole palace names.
const ROOMS_AT_A_GLANCE: usize = 8;

/// The memory's size and health, and its map: wings (projects) with their rooms (topics), and who
/// keeps a diary.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Status {
    /// All of this wing's rooms
    wing: Option<String>,
    /// Instead, brief me on the wing: where work stopped, todos, facts
    wake_up: Option<bool>,
}

impl Tool for Status {
    const NAME: &str = "status";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        if self.wake_up.unwrap_or(false) {
            let briefing = cx.palace.wake_up(&WakeUp::new(cx.wing(self.wing)))?;
            return Ok(Answer::quoting([briefing.text])
                .or_say("There is no wake-up for this wing yet; `search` finds whatever is filed.")
                .noting(briefing.warnings));
        }
        let status = cx.palace.status()?;
        let mut lines = vec![format!(
            "{} drawers (memories), {} conversations, {} facts; {} not yet searchable by meaning. Current wing: {}.",
            status.drawers,
            status.threads,
            status.facts,
            status.pending_vectors,
            cx.current_wing()?.as_deref().unwrap_or("none yet")
        )];
        let only = self.wing.map(|wing| cx.palace.places().wing_named(&wing)).transpose()?;
        for wing in cx
            .palace
            .places()
            .map()?
            .iter()
            .filter(|wing| only.as_ref().is_none_or(|only| *only == wing.name))
        {
            let shown =
                wing.rooms.iter().take(if only.is_some() { usize::MAX } else { ROOMS_AT_A_GLANCE });
            let mut rooms: Vec<String> =
                shown.map(|room| format!("{} ({})", room.name, room.drawers)).collect();
            rooms.extend(
                (rooms.len() < wing.rooms.len())
                    .then(|| format!("{} more", wing.rooms.len() - rooms.len())),
            );
            lines.push(format!("Wing {} ({}): {}", wing.name, wing.drawers, rooms.join(", ")));
        }
        let diaries: Vec<String> =
            cx.palace.diaries().list()?.into_iter().map(|diary| diary.agent).collect();
        lines.extend((!diaries.is_empty()).then(|| format!("Diaries: {}", diaries.join(", "))));
        Ok(Answer::quoting(lines).noting(status.warnings))
    }
}

fn line(Tunnel { id, from, to, label, .. }: &Tunnel) -> String {
    let kind = id.map_or("(same name)".to_owned(), |id| format!("[{}]", id.short()));
    format!(
        "{from} - {to} {kind}{}",
        label.as_ref().map(|label| format!(" {label}")).unwrap_or_default()
    )
}

/// List tunnels, which join related rooms across projects.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Tunnels {
    /// Only those that touch this wing
    wing: Option<String>,
    /// Walk from this WING/ROOM
    from: Option<String>,
    /// Default 2
    hops: Option<u32>,
}

impl Tool for Tunnels {
    const NAME: &str = "tunnels";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        refuse_unused("without from", &[("hops", self.hops.is_some() && self.from.is_none())])?;
        let is_all = self.from.is_none() && self.wing.is_none();
        let mut tunnels = match self.from {
            Some(room) => cx.palace.places().walk(&room, self.hops.unwrap_or(2))?,
            None => cx.palace.places().tunnels(self.wing.as_deref())?,
        };
        if let Some(wing) =
            self.wing.map(|wing| cx.palace.places().wing_named(&wing)).transpose()?
        {
            tunnels.retain(|tunnel| tunnel.from.wing == wing || tunnel.to.wing == wing);
        }
        let more = if is_all {
            cx.palace.places().count_tunnels()?.saturating_sub(tunnels.len())
        } else {
            0
        };
        let more = (more > 0).then(|| {
            format!("{more} more join rooms of one name to each other; `wing` lists a wing's.")
        });
        Ok(Answer::quoting(tunnels.iter().map(line).chain(more)).or_say("No tunnels."))
    }
}

/// Join two rooms with a tunnel, or remove one.
#[derive(Deserialize, JsonSchema)]
pub(super) struct EditTunnel {
    /// WING/ROOM
    from: Option<String>,
    /// WING/ROOM
    to: Option<String>,
    /// Why they belong together
    label: Option<String>,
    /// A tunnel's id
    remove: Option<String>,
}

impl Tool for EditTunnel {
    const NAME: &str = "edit_tunnel";
    const EFFECT: Effect = Effect::Removes;

    fn run(self, cx: &Session) -> Result<Answer> {
        let (verb, tunnel) = match (self.from, self.to, self.remove) {
            (Some(from), Some(to), None) => {
                ("Joined", cx.palace.places().add_tunnel(&from, &to, self.label.as_deref())?)
            }
            (None, None, Some(tunnel)) => {
                refuse_unused("with remove", &[("label", self.label.is_some())])?;
                ("Removed", cx.palace.places().remove_tunnel(bare_id(&tunnel))?)
            }
            _ => bail!("give either from and to, or remove"),
        };
        Ok(Answer::saying([format!("{verb}: {}", line(&tunnel))]))
    }
}
