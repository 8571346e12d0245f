//! `todo`: a wing's work list, which is notes of working memory.

use anyhow::Result;
use loci_palace::{Amendment, Listing, Note, Todo, brief};
use serde_json::json;

use super::add::{file, text_or_stdin};
use super::app::{App, wing_or_here};
use super::edit;
use super::terminal::{DIM, ID, PLACE, PLAIN, paint};
use crate::times::Times;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Add an item, or reopen one that is done
    #[command(after_help = "Example: loci todo add \"Rotate the staging keys\"")]
    Add {
        /// The item, or - to read it from standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Whose list [default: the current folder's wing]
        #[arg(long, value_name = "NAME")]
        wing: Option<String>,
        /// When it drops off the list
        #[arg(long, value_name = "TIME")]
        expires: Option<String>,
    },
    /// Mark items as done
    #[command(after_help = "Example: loci todo done 3f9a")]
    Done {
        /// Their ids, or any unique prefixes of them
        #[arg(required = true)]
        ids: Vec<String>,
    },
    /// List the open items, oldest first
    #[command(after_help = "Example: loci todo list --wing harbour")]
    List {
        /// Whose list [default: the current folder's wing if it has one, else every wing's]
        #[arg(long, value_name = "NAME")]
        wing: Option<String>,
        /// Done and expired items too
        #[arg(long)]
        all: bool,
    },
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Add { text, wing, expires } => {
            let mut todo = Note::todo(text_or_stdin(text)?, wing_or_here(wing)?);
            todo.expires_at = app.calendar.deadline("--expires", expires)?;
            file(app, &app.create()?, &todo)
        }
        Command::Done { ids } => {
            let amendment = Amendment { todo: Some(Todo::Done), ..Amendment::default() };
            edit::amend_each(app, &ids, &amendment, "Finished")
        }
        Command::List { wing, all } => list(app, wing, all),
    }
}

fn list(app: &App, wing: Option<String>, all: bool) -> Result<()> {
    let palace = app.open()?;
    let wing = wing.map_or_else(
        || palace.places().wing_of(&std::env::current_dir().unwrap_or_default()),
        |wing| Ok(Some(wing)),
    )?;
    let Listing { items: todos, warnings, .. } = palace.drawers().todos(wing, all)?;
    app.warn(&warnings);
    app.print(&json!({ "drawers": todos, "warnings": warnings }), |out| {
        if todos.is_empty() {
            writeln!(out, "Nothing to do.")?;
        }
        for todo in &todos {
            let card = &todo.card;
            let (style, mark) = match card.todo {
                Some(Todo::Done) => (DIM, "[x]"),
                _ if card.is_expired => (DIM, "[-]"),
                _ => (PLAIN, "[ ]"),
            };
            let text = paint(
                style,
                format!(
                    "{mark} {}{}",
                    brief(&todo.text, 200),
                    crate::cite::from_teammate(card.teammate.as_ref())
                ),
            );
            writeln!(
                out,
                "{}  {}  {}  {text}",
                paint(ID, card.id.short()),
                app.calendar.day(card.said_at),
                paint(PLACE, &card.wing)
            )?;
        }
        Ok(())
    })
}
