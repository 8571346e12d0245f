//! `search`: turns flags into a [`Search`], and prints its hits and facts.

use std::io;

use anyhow::Result;
use loci_palace::{Error, Found, Mode, ModelError, Reach, Role, Search, SignalScore};

use super::app::App;
use super::filters::{Filters, one_of};
use super::render::{self, Snippet};
use super::terminal::{BOLD, DIM, Out, paint};
use super::{kg, progress, remote};
use crate::hosts::project_folder;
use crate::{cite, say};

#[derive(clap::Args)]
#[command(
    after_help = "Example: loci search \"why did we drop the cache\" --wing harbour --since 2025-03"
)]
pub(super) struct Args {
    /// A question, some words or an identifier; nothing in it is an operator
    #[arg(allow_hyphen_values = true, required_unless_present = "remote")]
    query: Option<String>,
    /// The rest of a query that was not quoted
    #[arg(hide = true)]
    more: Vec<String>,
    /// How many hits at most
    #[arg(long, alias = "results", value_name = "N", default_value_t = Search::USUAL_LIMIT)]
    limit: usize,
    /// Search by words, by meaning, or by both
    #[arg(long, value_parser = one_of::<Mode>(Mode::WORDS), ignore_case = true, default_value = "hybrid")]
    mode: Mode,
    /// Only the best hit of each conversation
    #[arg(long)]
    by_thread: bool,
    /// Have a cross-encoder read the best hits again: slower, and more often right
    #[arg(long)]
    rerank: bool,
    /// Expired drawers too
    #[arg(long)]
    include_expired: bool,
    /// Say what each score is made of
    #[arg(long)]
    explain: bool,
    /// Search this PostgreSQL remote too [default: all of them]
    #[arg(long, value_name = "REMOTE", num_args = 0..=1, default_missing_value = "")]
    remote: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn run(app: &App, args: Args) -> Result<()> {
    // In `search --remote QUERY`, the flag has taken the query.
    let (query, remote) = match (args.query, args.remote) {
        (Some(query), remote) => (query, remote),
        (None, Some(address))
            if address.to_lowercase().starts_with("postgres") && address.contains("://") =>
        {
            return Err(Error::invalid("there is no query; give one before --remote").into());
        }
        (None, query) => (query.unwrap_or_default(), Some(String::new())),
    };
    // A query may begin with a dash, so a misspelt flag would pass for its first word.
    if query.starts_with("--") && !query.contains(' ') && !args.more.is_empty() {
        let fault = format!(
            "there is no flag {query}; see `loci search --help`, or put the whole query in quotes"
        );
        return Err(Error::invalid(fault).into());
    }
    let Args { limit, mode, by_thread, include_expired, rerank, explain, .. } = args;
    let search = Search {
        filter: args.filters.resolve(app)?,
        limit,
        mode,
        by_thread,
        include_expired,
        rerank,
        explain,
        folder: Some(project_folder(None)),
        servers: if remote.is_some() { remote::reach(remote) } else { Reach::None },
        ..Search::new([vec![query], args.more].concat().join(" "))
    };
    let palace = app.open()?;
    // Of any other fault, the search itself warns.
    if args.rerank
        && palace.exists()
        && let Err(Error::Model(cause)) = palace.models().fetch_reranker(&mut progress::bars())
        && matches!(cause.downcast_ref(), Some(ModelError::Download { .. }))
    {
        app.warn([cause]);
    }
    let found = palace.search(&search)?;
    app.warn(&found.warnings);
    app.print(&found, |out| {
        describe(out, app, &found)?;
        match found.hits.first() {
            Some(best) => {
                // Another command would not know a server that has no name.
                let server = best.card.remote.as_ref().filter(|remote| {
                    !palace.remotes().servers(&Reach::All).is_ok_and(|known| known.contains(remote))
                });
                let id = best.card.id.short()
                    + &server.map(|server| format!(" --remote {server}")).unwrap_or_default();
                say!(out, DIM, "Whole text: loci show {id}    In context: loci timeline {id}")
            }
            None if found.facts.is_empty() && found.named.is_empty() => {
                writeln!(out, "Nothing found.")
            }
            None => writeln!(out, "No drawer matches."),
        }
    })
}

pub(super) fn describe(out: Out, app: &App, found: &Found) -> io::Result<()> {
    for caveat in cite::caveats(found) {
        writeln!(out, "{}\n", paint(BOLD, caveat))?;
    }
    for subject in &found.named {
        writeln!(out, "{}\n", paint(BOLD, cite::subject(subject)))?;
    }
    if !found.facts.is_empty() {
        writeln!(out, "{}", paint(BOLD, "Current facts"))?;
        found.facts.iter().try_for_each(|fact| writeln!(out, "    {}", kg::line(app, fact)))?;
        writeln!(out)?;
    }
    for hit in &found.hits {
        render::entry(
            out,
            app,
            &hit.card,
            &Snippet { text: &hit.excerpt, highlights: &hit.highlights, lines: 3 },
        )?;
        render::provenance(out, app, &hit.card)?;
        for SignalScore { name, role, weight, value } in
            hit.signals.iter().filter(|it| it.value.abs() >= 0.0005)
        {
            let effect = match role {
                Role::Factor => format!(": × {:.3}", 1.0 + weight * value),
                _ => String::new(),
            };
            say!(out, DIM, "    {name:12}{value:6.3} × {weight:<5} {role}{effect}")?;
        }
        if !hit.signals.is_empty() {
            say!(out, DIM, "    score       {:6.3}", hit.score)?;
        }
        writeln!(out)?;
    }
    Ok(())
}
