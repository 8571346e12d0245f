//! `demo`: the real import and real searches, on made-up conversations in a scratch palace.

mod script;

use anyhow::{Context, Result};
use loci_palace::{Palace, Search};
use serde_json::json;

use super::terminal::{BOLD, DIM, Out, paint};
use super::{App, mine, overview, search};

/// What each search shows, its query, and the wing that it is confined to.
const SEARCHES: &[(&str, &str, Option<&str>)] = &[
    (
        "By meaning: the answer shares no word with the question.",
        "clock change broke our schedule",
        None,
    ),
    ("By exact identifier, from deep inside a tool's output.", "E_TIDE_4417", None),
    (
        "A decision that was only ever typed while refusing a command.",
        "which package manager do I want",
        None,
    ),
    ("Filtered first, then ranked.", "why SQLite", Some("orchard")),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// Keep the scratch palace, to try other commands on
    #[arg(long)]
    keep: bool,
}

fn step(out: Out, comment: &str, command: &str) -> std::io::Result<()> {
    writeln!(
        out,
        "{}\n{}",
        paint(DIM, format!("# {comment}")),
        paint(BOLD, format!("$ loci {command}"))
    )
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let scratch = tempfile::Builder::new()
        .prefix("loci-demo-")
        .disable_cleanup(args.keep)
        .tempdir()
        .context("cannot make a scratch folder")?;
    let transcripts = scratch.path().join("transcripts");
    script::write(&transcripts).context("cannot write the sample conversations")?;
    let folder = scratch.path().join("palace");
    let palace = Palace::create(&folder)?;

    app.terminal.say(|out| step(out, "Made-up Claude Code sessions, filed in a scratch palace. The first run downloads a 90 MB model.", "mine transcripts"))?;
    let mut import = mine::Args::default();
    import.paths.push(transcripts);
    let mined = mine::mine(app, &palace, import)?;

    let wings = palace.map()?;
    app.terminal.say(|out| {
        writeln!(out)?;
        step(out, "A wing for each project, and a room for each topic.", "map")?;
        overview::describe_map(out, app, &wings)?;
        writeln!(out)
    })?;

    let mut searches = Vec::new();
    for (comment, query, wing) in SEARCHES {
        let mut search = Search::new(*query);
        search.limit = 1;
        search.filter.wings.extend(wing.map(str::to_owned));
        let found = palace.search(&search)?;
        app.terminal.say(|out| {
            step(
                out,
                comment,
                &format!(
                    "search {query:?}{} --limit 1",
                    wing.map(|wing| format!(" --wing {wing}")).unwrap_or_default()
                ),
            )?;
            if found.hits.is_empty() {
                writeln!(out, "Nothing found by keyword alone.\n")?;
            }
            search::describe(out, app, &found)
        })?;
        searches.push(json!({ "query": query, "hits": found.hits }));
    }

    let kept = args.keep.then(|| folder.display().to_string());
    app.terminal.print(
        &json!({ "mined": mined, "wings": wings, "searches": searches, "palace": kept }),
        |out| {
            if let Some(folder) = &kept {
                writeln!(out, "Try more:   loci --palace {folder:?} list")?;
            }
            writeln!(out, "Now yours:  {}", paint(BOLD, "loci mine ~/.claude/projects"))
        },
    )
}
