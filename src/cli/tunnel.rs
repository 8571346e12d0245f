//! `tunnel`: listing, adding, removing and walking the ways between rooms.

use std::io;

use anyhow::Result;
use loci_palace::Tunnel;
use serde::Serialize;
use serde_json::json;

use super::app::App;
use super::terminal::{DIM, ID, Out, PLACE, paint};
use crate::say;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the tunnels that were added, and those between rooms of one name
    #[command(after_help = "Example: loci tunnel list --wing harbour")]
    List {
        /// Only those with an end in this wing
        #[arg(long, value_name = "NAME")]
        wing: Option<String>,
    },
    /// Join two rooms
    #[command(
        after_help = "Example: loci tunnel add harbour/auth ferry/login --label \"same identity provider\""
    )]
    Add {
        /// One end
        #[arg(value_name = "WING/ROOM")]
        from: String,
        /// The other
        #[arg(value_name = "WING/ROOM")]
        to: String,
        /// Why they belong together
        #[arg(long, value_name = "TEXT")]
        label: Option<String>,
    },
    /// Remove a tunnel that was added
    #[command(after_help = "Example: loci tunnel remove 5c1e")]
    Remove {
        /// Its id, or any unique prefix of it
        id: String,
    },
    /// Follow the tunnels that lead away from a room
    #[command(after_help = "Example: loci tunnel walk harbour/auth --hops 1")]
    Walk {
        /// Where to start
        #[arg(value_name = "WING/ROOM")]
        room: String,
        /// How many tunnels deep
        #[arg(long, value_name = "N", default_value_t = 2)]
        hops: u32,
    },
}

#[derive(Serialize)]
struct Listed<'a> {
    tunnels: &'a [Tunnel],
    total: usize,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    let palace = app.open()?;
    match command {
        Command::List { wing } => {
            let tunnels = palace.places().tunnels(wing.as_deref())?;
            let total =
                if wing.is_some() { tunnels.len() } else { palace.places().count_tunnels()? };
            app.print(&Listed { tunnels: &tunnels, total }, |out| {
                describe(out, &tunnels)?;
                match total.saturating_sub(tunnels.len()) {
                    0 => Ok(()),
                    more => say!(
                        out,
                        DIM,
                        "{more} more join rooms of one name to each other; --wing lists a wing's"
                    ),
                }
            })
        }
        Command::Walk { room, hops } => print(app, &palace.places().walk(&room, hops)?),
        Command::Add { from, to, label } => {
            changed(app, "Joined", &palace.places().add_tunnel(&from, &to, label.as_deref())?)
        }
        Command::Remove { id } => changed(app, "Removed", &palace.places().remove_tunnel(&id)?),
    }
}

fn print(app: &App, tunnels: &[Tunnel]) -> Result<()> {
    app.print(&json!({ "tunnels": tunnels }), |out| describe(out, tunnels))
}

fn changed(app: &App, verb: &str, tunnel: &Tunnel) -> Result<()> {
    #[derive(Serialize)]
    struct Changed<'a> {
        #[serde(flatten)]
        tunnel: &'a Tunnel,
        tunnels: [&'a Tunnel; 1],
    }

    app.print(&Changed { tunnel, tunnels: [tunnel] }, |out| {
        write!(out, "{verb}: ")?;
        describe(out, std::slice::from_ref(tunnel))
    })
}

pub(super) fn describe(out: Out, tunnels: &[Tunnel]) -> io::Result<()> {
    if tunnels.is_empty() {
        writeln!(out, "No tunnels; `loci tunnel add WING/ROOM WING/ROOM` joins two rooms.")?;
    }
    for Tunnel { id, from, to, label, hops, .. } in tunnels {
        let (depth, arrow) = hops.map_or((String::new(), "↔"), |hops| (format!("{hops}  "), "→"));
        write!(out, "{depth}{} {arrow} {}  ", paint(PLACE, from), paint(PLACE, to))?;
        match id {
            Some(id) => write!(out, "{}", paint(ID, id.short()))?,
            None => write!(out, "{}", paint(DIM, "same name"))?,
        }
        label.as_ref().map_or(Ok(()), |label| write!(out, "  {}", paint(DIM, label)))?;
        writeln!(out)?;
    }
    Ok(())
}
