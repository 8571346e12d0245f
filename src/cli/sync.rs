//! `sync`: exchanges changes with remotes, and says what travelled.

use std::collections::BTreeMap;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use loci_palace::{
    Kind, Kinds, Leaving, Parcel, SyncOutcome, SyncRequest, SyncWith, Synced, Traffic, brief,
};
use serde_json::json;

use super::app::App;
use super::filters::one_of;
use super::progress;
use super::terminal::{BOLD, DIM, Out, PLACE, count, exit_code, inert, paint};
use crate::location::{given_phrase, new_phrase};

#[derive(clap::Args)]
#[command(after_help = "Example: loci sync ~/Sync/loci --wing harbour")]
pub(super) struct Args {
    /// A remote's name, a folder, or postgres://USER@HOST/DATABASE [default: every named remote]
    remote: Option<String>,
    /// Send this wing, in place of those that the remote is set to receive
    #[arg(long = "wing", value_name = "WING", requires = "remote")]
    wings: Vec<String>,
    /// Send every wing, and the facts that belong to none
    #[arg(long, conflicts_with = "wings", requires = "remote")]
    all_wings: bool,
    /// Send only this kind, in place of those that the remote is set to receive
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', value_parser = one_of::<Kind>(Kind::WORDS), ignore_case = true, requires = "remote")]
    kinds: Vec<Kind>,
    /// Only show what would be sent
    #[arg(long)]
    dry_run: bool,
    /// Only you can read it, so secrets go unmasked
    #[arg(long, requires = "remote")]
    own: bool,
    /// Only send, and copy nothing into this palace
    #[arg(long)]
    no_pull: bool,
    /// Send and take everything once more
    #[arg(long)]
    again: bool,
    /// Leave embedding, and the model's download, for `loci index`
    #[arg(long)]
    no_embed: bool,
    /// Join a folder's small and outdated batches now, and not only when there are many
    #[arg(long)]
    compact: bool,
    /// Take and encrypt a folder's plain batches, whoever wrote them
    #[arg(long)]
    take_plain: bool,
}

pub(super) fn run(app: &App, args: Args) -> Result<ExitCode> {
    let Args {
        remote,
        wings,
        all_wings,
        kinds,
        dry_run,
        own,
        no_pull,
        again,
        no_embed,
        compact,
        take_plain,
    } = args;
    // Without a folder there are no settings, and so nothing to sync with.
    let palace = if !dry_run && (remote.is_some() || app.location.folder.exists()) {
        app.create()?
    } else {
        app.open()?
    };
    let with = remote.map_or(SyncWith::Named, SyncWith::One);
    let request = SyncRequest {
        with,
        wings,
        all_wings,
        kinds: Kinds(kinds.into_iter().collect()),
        own,
        no_pull,
        again,
        embed: !no_embed,
        compact,
        take_plain,
        phrase: given_phrase()?,
        new_phrase: new_phrase()?,
    };
    if dry_run {
        let all = palace.preview_sync(&request)?;
        all.iter().for_each(|leaving| app.warn(&leaving.warnings));
        app.print(&json!({ "leaving": all }), |out| {
            all.iter().try_for_each(|leaving| foretell(out, leaving))
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let outcome @ SyncOutcome { synced, faults } = &palace.sync(&request, &mut progress::bars())?;
    for synced in synced {
        app.warn(&synced.warnings);
        app.warn(&synced.refusals);
    }
    app.warn(faults);
    app.print(outcome, |out| synced.iter().try_for_each(|synced| describe(out, synced)))?;
    Ok(exit_code(faults.is_empty() && synced.iter().all(|synced| synced.refusals.is_empty())))
}

fn foretell(out: Out, leaving: &Leaving) -> io::Result<()> {
    /// Of each kind in each wing, and of facts and titles.
    const SHOWN: usize = 5;

    let list = |out: Out, heading: String, lines: Vec<String>| {
        if !lines.is_empty() {
            writeln!(out, "  {heading}")?;
        }
        lines.iter().rev().take(SHOWN).try_for_each(|line| writeln!(out, "    {}", inert(line)))?;
        let more = lines.len().saturating_sub(SHOWN);
        if more > 0 {
            writeln!(out, "    {}", paint(DIM, format!("and {more} more")))
        } else {
            Ok(())
        }
    };
    writeln!(out, "{} would get, from {}:", paint(BOLD, &leaving.remote), inert(&leaving.name))?;
    let mut groups = BTreeMap::<_, Vec<&Parcel>>::new();
    leaving.drawers.iter().for_each(|it| groups.entry((&it.wing, it.kind)).or_default().push(it));
    for ((wing, kind), parcels) in groups {
        let size = parcels.iter().map(|it| it.bytes).sum::<usize>().div_ceil(1000);
        let heading = format!(
            "{}, {kind}: {}, {size} KB",
            paint(PLACE, wing),
            count(parcels.len() as u64, "drawer")
        );
        list(
            out,
            heading,
            parcels
                .iter()
                .map(|it| format!("{}  {}  {}", it.id.short(), it.room, brief(&it.opening, 70)))
                .collect(),
        )?;
    }
    let earlier = leaving.drawers.iter().flat_map(|it| {
        it.earlier.iter().map(|text| format!("{}  {}", it.id.short(), brief(text, 70)))
    });
    let earlier: Vec<String> = earlier.collect();
    list(
        out,
        format!("{} of edited drawers", count(earlier.len() as u64, "earlier text")),
        earlier,
    )?;
    list(out, count(leaving.facts.len() as u64, "fact"), leaving.facts.clone())?;
    list(
        out,
        format!("The titles of {}", count(leaving.titles.len() as u64, "conversation")),
        leaving.titles.clone(),
    )?;
    for (number, before, noun, after) in [
        (leaving.tunnels, "", "tunnel", ""),
        (leaving.forgotten, "The forgetting of ", "drawer", ""),
        (leaving.masked, "The secrets in ", "drawer", " would be masked"),
        (leaving.unmasked, "The secrets in ", "drawer", " would go unmasked"),
    ] {
        if number > 0 {
            writeln!(out, "  {before}{}{after}", count(number, noun))?;
        }
    }
    if leaving.drawers.len() + leaving.facts.len() + leaving.titles.len() == 0 {
        writeln!(out, "  No drawer or fact")?;
    }
    writeln!(
        out,
        "{}",
        paint(
            DIM,
            "Nothing was sent. --json lists each, and `loci show ID --revisions` has its whole text."
        )
    )
}

fn describe(out: Out, synced: &Synced) -> io::Result<()> {
    writeln!(out, "Synced with {}", paint(BOLD, &synced.remote))?;
    writeln!(out, "  Received  {}", amount(synced.received))?;
    let wings = match &synced.wings[..] {
        [] => "no wing is shared with it; name one with --wing".to_owned(),
        few @ ([_] | [_, _] | [_, _, _]) => format!("sharing {}", inert(&few.join(", "))),
        many => format!("sharing {}", count(many.len() as u64, "wing")),
    };
    writeln!(out, "  Sent      {} {}", amount(synced.sent), paint(DIM, format!("({wings})")))?;
    if synced.masked > 0 {
        writeln!(out, "  Masked    the secrets in {}", count(synced.masked, "drawer"))?;
    }
    for (verb, number, rest) in [
        ("Rewrote  ", synced.rewritten, " without what was forgotten"),
        ("Encrypted", synced.converted, ""),
        ("Compacted", synced.compacted, ""),
    ] {
        if number > 0 {
            writeln!(
                out,
                "  {verb} {number} {}{rest}",
                if number == 1 { "batch" } else { "batches" }
            )?;
        }
    }
    Ok(())
}

fn amount(traffic: Traffic) -> String {
    let parts = [
        (traffic.drawers, count(traffic.drawers, "drawer")),
        (traffic.facts, count(traffic.facts, "fact")),
        (traffic.vectors, format!("the vectors of {}", count(traffic.vectors, "drawer"))),
        (traffic.forgotten, format!("the forgetting of {}", count(traffic.forgotten, "drawer"))),
    ];
    let parts: Vec<String> =
        parts.into_iter().filter(|(number, _)| *number > 0).map(|(_, part)| part).collect();
    match traffic.batches {
        0 => "nothing".to_owned(),
        _ if parts.is_empty() => "no new drawers or facts".to_owned(),
        _ => parts.join(", "),
    }
}
