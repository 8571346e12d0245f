//! `edit`, `pin`, `move`, `wing` and `room`: correcting what is filed, and where.

use std::str::FromStr;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use loci_palace::{Amendment, Drawer, Error, Hall, Memory, Placement, brief, readable};
use serde::Serialize;
use serde_json::json;

use super::add::text_or_stdin;
use super::app::App;
use super::filters::one_of;
use super::render::place;
use super::terminal::{ID, PLACE, count, inert, paint};
use crate::times::Times;

/// A flag's value, or the word that clears the field.
#[derive(Clone)]
struct OrNone<T>(Option<T>);

impl<T: FromStr> FromStr for OrNone<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        let clears = ["none", "never"].iter().any(|word| word.eq_ignore_ascii_case(text));
        (!clears).then(|| text.parse()).transpose().map(Self)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example: loci edit 3f9a \"Staging listens on 9443\" --expires 90d")]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub(super) struct EditArgs {
    /// The drawer's id, or any unique prefix of it
    id: String,
    /// Its new text, or - to read it from standard input
    #[arg(allow_hyphen_values = true, group = "change")]
    text: Option<String>,
    /// Its kind of memory
    #[arg(long, value_parser = one_of::<Memory>(Memory::WORDS), ignore_case = true, group = "change")]
    memory: Option<Memory>,
    /// How sure you are, from 0 to 1, or none
    #[arg(long, value_name = "X", group = "change")]
    confidence: Option<OrNone<f64>>,
    /// When it leaves search and wake-up, or never
    #[arg(long, value_name = "TIME", group = "change")]
    expires: Option<OrNone<String>>,
    /// What would make it untrue, or none
    #[arg(long, value_name = "TEXT", group = "change")]
    invalidates_when: Option<OrNone<String>>,
}

#[derive(clap::Args)]
pub(super) struct PinArgs {
    /// Drawers' ids, or any unique prefixes of them
    #[arg(required = true)]
    ids: Vec<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Example: loci move 3f9a --room deploys")]
#[command(group = clap::ArgGroup::new("place").required(true).multiple(true))]
pub(super) struct MoveArgs {
    /// A drawer's id, or a thread's to move all of it
    id: String,
    /// To this wing
    #[arg(long, value_name = "NAME", group = "place")]
    wing: Option<String>,
    /// To this room
    #[arg(long, value_name = "NAME", group = "place")]
    room: Option<String>,
    /// To this hall
    #[arg(long, value_parser = hall_or_none(), ignore_case = true, group = "place")]
    hall: Option<OrNone<Hall>>,
}

fn hall_or_none() -> impl TypedValueParser<Value = OrNone<Hall>> {
    PossibleValuesParser::new(Hall::WORDS.iter().chain(&["none"])).try_map(|word| word.parse())
}

#[derive(clap::Subcommand)]
pub(super) enum WingCommand {
    /// Give a wing a new name; the old one still leads to it
    #[command(after_help = "Example: loci wing rename api harbour")]
    Rename {
        /// Its present name
        wing: String,
        /// Its new one
        name: String,
    },
    /// Make one wing part of another
    #[command(after_help = "Example: loci wing merge harbour-old harbour")]
    Merge {
        /// The wing that gives up its name
        wing: String,
        /// The one that it joins
        #[arg(required_unless_present = "undo")]
        into: Option<String>,
        /// Set it apart again, with the rooms that it brought
        #[arg(long, conflicts_with = "into")]
        undo: bool,
    },
}

#[derive(clap::Subcommand)]
pub(super) enum RoomCommand {
    /// Give a room a new name; the old one still leads to it
    #[command(after_help = "Example: loci room rename harbour/auth login")]
    Rename {
        /// The room
        #[arg(value_name = "WING/ROOM")]
        room: String,
        /// Its new name
        name: String,
    },
    /// Empty one room into another
    #[command(after_help = "Example: loci room merge harbour/login harbour/auth")]
    Merge {
        /// The room to empty
        #[arg(value_name = "WING/ROOM")]
        room: String,
        /// The one that takes its drawers, threads and tunnels
        #[arg(value_name = "WING/ROOM")]
        into: String,
    },
}

pub(super) fn edit(app: &App, args: EditArgs) -> Result<()> {
    let amendment = Amendment {
        text: args.text.map(text_or_stdin).transpose()?,
        memory: args.memory,
        confidence: args.confidence.map(|value| value.0),
        expires_at: args
            .expires
            .map(|time| app.calendar.deadline("--expires", time.0.as_deref()))
            .transpose()?,
        invalidates_when: args.invalidates_when.map(|text| text.0),
        ..Amendment::default()
    };
    amend_each(app, &[args.id], &amendment, "Edited")
}

pub(super) fn pin(app: &App, args: &PinArgs, pinned: bool) -> Result<()> {
    let amendment = Amendment { pinned: Some(pinned), ..Amendment::default() };
    amend_each(app, &args.ids, &amendment, if pinned { "Pinned" } else { "Unpinned" })
}

pub(super) fn relocate(app: &App, args: MoveArgs) -> Result<()> {
    let amendment = Amendment {
        placement: Placement { wing: args.wing, room: args.room },
        hall: args.hall.map(|hall| hall.0),
        ..Amendment::default()
    };
    let palace = app.open()?;
    if amendment.hall.is_none()
        && matches!(palace.drawers().show(&[&args.id]), Err(Error::NoSuchDrawer(_)))
        && let Some(thread) = palace.drawers().move_thread(&args.id, &amendment.placement)?
    {
        return app.print(&json!({ "threads": [thread] }), |out| {
            let place = paint(PLACE, format!("{}/{}", thread.wing, thread.room));
            writeln!(
                out,
                "Moved thread {} to {place}, with its {}",
                paint(ID, thread.id.short()),
                count(thread.drawers, "drawer")
            )
        });
    }
    amend_each(app, &[args.id], &amendment, "Moved")
}

pub(super) fn amend_each(
    app: &App,
    ids: &[String],
    amendment: &Amendment,
    verb: &str,
) -> Result<()> {
    #[derive(Serialize)]
    struct Amended<'a> {
        /// The first one's.
        id: Option<String>,
        drawers: &'a [Drawer],
    }

    let drawers = app.open()?.drawers().amend(ids, amendment)?;
    let id = drawers.first().map(|drawer| drawer.card.id.to_string());
    app.print(&Amended { id, drawers: &drawers }, |out| {
        drawers.iter().try_for_each(|drawer| {
            let (card, text) = (&drawer.card, brief(&readable(drawer), 60));
            writeln!(
                out,
                "{verb} {} ({}): {}",
                paint(ID, card.id.short()),
                place(card),
                inert(&text)
            )
        })
    })
}

pub(super) fn wing(app: &App, command: WingCommand) -> Result<()> {
    let palace = app.open()?;
    let (old, outcome, name) = match &command {
        WingCommand::Rename { wing, name } => {
            (wing, "is now called", palace.places().rename_wing(wing, name)?)
        }
        WingCommand::Merge { wing, into: Some(into), .. } => {
            (wing, "is now part of", palace.places().merge_wing(wing, into)?)
        }
        WingCommand::Merge { wing, into: None, .. } => {
            let name = palace.places().unmerge_wing(wing)?;
            app.warn(["rooms that were made since the merge stay in the other wing; `loci move` brings a thread or drawer back".to_owned()]);
            (wing, "stands apart again as", name)
        }
    };
    app.print(&json!({ "wing": name }), |out| {
        writeln!(out, "{} {outcome} {}", paint(PLACE, old), paint(PLACE, &name))
    })
}

pub(super) fn room(app: &App, command: RoomCommand) -> Result<()> {
    let palace = app.open()?;
    let (old, outcome, place) = match &command {
        RoomCommand::Rename { room, name } => {
            (room, "is now", palace.places().rename_room(room, name)?)
        }
        RoomCommand::Merge { room, into } => {
            (room, "is now part of", palace.places().merge_room(room, into)?)
        }
    };
    app.print(&place, |out| {
        writeln!(out, "{} {outcome} {}", paint(PLACE, old), paint(PLACE, &place))
    })
}
