//! `remote`: the places to sync with, and on a server who may read what.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Subcommand;
use loci_palace::{Grant, Kind, Kinds, Reach, Remote, RemoteStatus, Roster, text_of};
use serde_json::json;

use super::app::App;
use super::filters::one_of;
use super::phrase;
use super::terminal::{BAD, BOLD, DIM, PLACE, count, inert, paint};
use crate::say;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Name a folder or a server, or replace the settings of a name
    #[command(
        after_help = "Example: loci remote add team postgres://kim@db.example.com/loci --wing harbour --auto"
    )]
    Add(AddArgs),
    /// List the remotes, and how far behind each is
    #[command(after_help = "Example: loci remote list")]
    List,
    /// Stop syncing with a remote; nothing is deleted on either side
    #[command(after_help = "Example: loci remote remove team")]
    Remove {
        /// Its name or its address
        remote: String,
    },
    /// Print the recovery phrase of a folder
    #[command(after_help = "Example: loci remote phrase ~/Sync/loci")]
    Phrase {
        /// A folder, or its name as a remote
        folder: String,
        /// Only check that standard input has it, and warn of it no more
        #[arg(long)]
        confirm: bool,
    },
    /// Get the key of a folder that another machine syncs with, by its phrase on standard input
    #[command(after_help = "Example: loci remote join ~/Sync/loci")]
    Join {
        /// A folder, or its name as a remote
        folder: String,
        /// In place of the phrase, the private key of a member, which is not kept
        #[arg(long, value_name = "FILE")]
        identity: Option<PathBuf>,
    },
    /// List who can open a folder, or change that
    #[command(after_help = "Example: loci remote members ~/Sync/loci --add \"$(cat kim.pub)\"")]
    Members {
        /// A folder, or its name as a remote
        folder: String,
        /// Let in whoever has the private half of this age or SSH key
        #[arg(long, value_name = "PUBLIC_KEY", conflicts_with = "remove")]
        add: Option<String>,
        /// Shut a member out of all that is written from now on
        #[arg(long, value_name = "MEMBER")]
        remove: Option<String>,
    },
    /// Let a PostgreSQL role read a wing on a server that you set up
    #[command(after_help = "Example: loci remote grant team developers harbour --write")]
    Grant {
        #[command(flatten)]
        access: Access,
        /// Let it add, change and forget too
        #[arg(long)]
        write: bool,
    },
    /// Take a wing away from a role
    #[command(after_help = "Example: loci remote revoke team developers harbour")]
    Revoke(Access),
    /// List who may read and write which wing on a server
    #[command(after_help = "Example: loci remote grants team")]
    Grants {
        /// A remote's name, or a postgres:// address
        remote: String,
    },
}

#[derive(clap::Args)]
pub(super) struct AddArgs {
    /// What to call it
    name: String,
    /// A folder, or postgres://USER@HOST/DATABASE without a password
    address: String,
    /// A wing that it may receive [default: none]
    #[arg(long = "wing", value_name = "WING")]
    wings: Vec<String>,
    /// It may receive every wing, and the facts that belong to none
    #[arg(long, conflicts_with = "wings")]
    all_wings: bool,
    /// A kind that it may receive of those wings [default: all]
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', value_parser = one_of::<Kind>(Kind::WORDS), ignore_case = true)]
    kinds: Vec<Kind>,
    /// Only you can read it, so secrets go unmasked
    #[arg(long)]
    own: bool,
    /// Sync with it in the background, before, during and after each conversation
    #[arg(long)]
    auto: bool,
    /// Copy nothing from it into this palace; `search --remote` still reaches a server
    #[arg(long)]
    no_pull: bool,
}

#[derive(clap::Args)]
pub(super) struct Access {
    /// A remote's name, or a postgres:// address
    remote: String,
    /// A user, or a group of them
    role: String,
    /// The wing, which need not be there yet
    wing: String,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Add(args) => add(app, args),
        Command::List => list(app),
        Command::Remove { remote } => {
            let name = app.open()?.remotes().remove(&remote)?;
            app.print(&json!({ "removed": name }), |out| {
                writeln!(
                    out,
                    "Removed {}. What it has stays there, and what came from it stays here.",
                    paint(BOLD, &name)
                )
            })
        }
        Command::Phrase { folder, confirm: false } => {
            phrase::show(app, app.open()?.remotes().members(&folder, |it| it.phrase())?)
        }
        Command::Phrase { folder, confirm: true } => {
            app.open()?.remotes().members(&folder, |it| it.confirm(&phrase::ask()?))?;
            phrase::confirmed(app)
        }
        Command::Join { folder, identity } => {
            let key = identity.as_deref().map(text_of).transpose()?;
            let roster = app.create()?.remotes().members(&folder, |it| match &key {
                Some(key) => it.join_by_key(key),
                None => it.join_by_phrase(&phrase::ask()?),
            })?;
            app.print(&roster, |out| {
                writeln!(out, "Joined. Its key's fingerprint is {}, as it should be in `loci remote members` on the others.", roster.fingerprint)?;
                say!(out, DIM, "Next: loci sync {}", folder)
            })
        }
        Command::Members { folder, add, remove } => {
            let roster = app.open()?.remotes().members(&folder, |it| match (&add, &remove) {
                (Some(key), _) => it.add(key),
                (_, Some(member)) => it.remove(member),
                _ => it.roster(),
            })?;
            app.warn(remove.map(|_| "they keep what they could read, and can still write with the old key; take away their access to the folder too".to_owned()));
            members(app, &roster)
        }
        Command::Grant { access: Access { remote, role, wing }, write } => {
            let grant = app.open()?.remotes().grant(&remote, &role, &wing, write)?;
            app.print(&grant, |out| writeln!(out, "{}", right(&grant)))
        }
        Command::Revoke(Access { remote, role, wing }) => {
            let wing = app.open()?.remotes().revoke(&remote, &role, &wing)?;
            app.print(&json!({ "role": role, "wing": wing }), |out| {
                writeln!(
                    out,
                    "Took {} from {}. What it has already copied, it keeps.",
                    paint(PLACE, &wing),
                    paint(BOLD, &role)
                )
            })
        }
        Command::Grants { remote } => {
            let grants = app.open()?.remotes().grants(&remote)?;
            app.print(&json!({ "grants": grants }), |out| {
                if grants.is_empty() {
                    writeln!(out, "None that this role can see. The role that set the server up may do anything, and gives access with `loci remote grant`.")?;
                }
                grants.iter().try_for_each(|grant| writeln!(out, "{}", right(grant)))
            })
        }
    }
}

fn members(app: &App, roster: &Roster) -> Result<()> {
    app.print(roster, |out| {
        roster.members.iter().try_for_each(|member| writeln!(out, "{}", inert(member)))?;
        say!(out, DIM, "The key's fingerprint is {}.", roster.fingerprint)
    })
}

fn right(grant: &Grant) -> String {
    let verbs = if grant.can_write { "read and write" } else { "read" };
    format!("{} may {verbs} {}", paint(BOLD, &grant.role), paint(PLACE, &grant.wing))
}

fn add(app: &App, args: AddArgs) -> Result<()> {
    let mut remote = Remote::new(args.address);
    (remote.wings, remote.all_wings) = (args.wings, args.all_wings);
    remote.kinds = Kinds(args.kinds.into_iter().collect());
    (remote.own, remote.auto, remote.pull) = (args.own, args.auto, !args.no_pull);
    let palace = app.create()?;
    let remote = palace.remotes().add(&args.name, &remote)?;
    app.print(&json!({ "name": args.name, "remote": remote }), |out| {
        writeln!(out, "{}  {}", paint(BOLD, &args.name), inert(&remote.address))?;
        writeln!(out, "    {}", inert(&settings(&remote)))?;
        if !Path::new(&remote.address).is_absolute() {
            writeln!(out, "    the server, and whoever runs it, can read all that it is sent")?;
        }
        say!(out, DIM, "Next: loci sync {} --dry-run, and then without", args.name)
    })
}

fn list(app: &App) -> Result<()> {
    let statuses = app.open()?.remotes().list()?;
    app.print(&json!({ "remotes": statuses }), |out| {
        if statuses.is_empty() {
            writeln!(out, "There are no remotes; `loci remote add` names a folder or a server.")?;
        }
        for status in &statuses {
            let name = status.name.as_deref().unwrap_or("(no name)");
            writeln!(out, "{}  {}", paint(BOLD, name), inert(&status.remote.address))?;
            if status.name.is_some() {
                writeln!(out, "    {}", inert(&settings(&status.remote)))?;
            }
            writeln!(out, "    {}", behind(app, status))?;
            status.fault.iter().try_for_each(|fault| writeln!(out, "    {}", paint(BAD, fault)))?;
        }
        Ok(())
    })
}

fn settings(remote: &Remote) -> String {
    let wings = match &remote.wings[..] {
        _ if remote.all_wings => "every wing".to_owned(),
        [] => "no wing".to_owned(),
        wings => wings.join(", "),
    };
    let remarks = [
        (true, if remote.own { "secrets unmasked" } else { "secrets masked" }),
        (remote.auto, "synced in the background"),
        (!remote.pull, "not copied here"),
    ];
    let remarks =
        remarks.into_iter().filter(|(holds, _)| *holds).map(|(_, remark)| format!("; {remark}"));
    let kinds = Vec::from_iter(remote.kinds.0.iter().map(|kind| kind.as_str())).join(", ");
    let kinds = if kinds.is_empty() { kinds } else { format!("the {kinds} of ") };
    format!("receives {kinds}{wings}{}", remarks.collect::<String>())
}

pub(super) fn behind(app: &App, status: &RemoteStatus) -> String {
    let synced = status
        .synced_at
        .map_or("never synced".to_owned(), |time| format!("synced {}", app.calendar.minute(time)));
    match status.unsent {
        0 => format!("{synced}, nothing to send"),
        unsent => format!("{synced}, {} to send", count(unsent, "change")),
    }
}

/// What `--remote` says. Without a value it is empty.
pub(super) fn reach(flag: Option<String>) -> Reach {
    flag.filter(|remote| !remote.is_empty()).map_or(Reach::All, Reach::One)
}
