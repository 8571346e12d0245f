//! `export`: the palace as JSON Lines, or as a tree of Markdown pages.

mod markdown;
mod pages;
mod tree;

use std::path::PathBuf;

use anyhow::Result;
use loci_palace::{Error, Filter, Palace};
use serde_json::json;

use self::tree::Tree;
use super::app::App;
use super::filters::Filters;
use super::terminal::{count, inert, json_out};

#[derive(clap::Args)]
#[command(after_help = "Example: loci export --format markdown ~/notes/loci")]
pub(super) struct Args {
    /// What to write
    #[arg(long, value_enum, ignore_case = true, default_value = "jsonl")]
    format: Format,
    /// For Markdown: a new folder, or that of an earlier export [default: loci-export]
    folder: Option<PathBuf>,
    /// The same, as a flag
    #[arg(long, short, alias = "output", value_name = "FOLDER", conflicts_with = "folder")]
    out: Option<PathBuf>,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One JSON object a line, on standard output, for `loci import loci`
    Jsonl,
    /// A page for each thread, in a folder for each wing and room
    #[value(alias = "md")]
    Markdown,
}

pub(super) fn run(app: &App, args: Args) -> Result<()> {
    let (palace, filter) = (app.open()?, args.filters.resolve(app)?);
    super::backup::warn_of_spool(app, &palace);
    let folder = match (args.format, args.folder.or(args.out)) {
        (Format::Jsonl, None) => return lines(app, &palace, &filter),
        (Format::Jsonl, Some(_)) => {
            let fault = "JSON Lines go to standard output; redirect that, or add --format markdown";
            return Err(Error::invalid(fault).into());
        }
        (Format::Markdown, folder) => folder.unwrap_or_else(|| "loci-export".into()),
    };
    // With a mistyped palace, an earlier export would be emptied.
    if !palace.exists() {
        return Err(Error::NoPalace(app.location.folder.clone()).into());
    }
    let mut tree = Tree::open(&folder)?;
    let (contents, warnings) = palace.exports().contents(&filter)?;
    app.warn(&warnings);
    pages::write(&palace, contents.as_ref(), &app.calendar, &mut tree)?;
    let (pages, index) = (tree.finish()?, folder.join(pages::INDEX).display().to_string());
    app.print(&json!({ "pages": pages, "index": index }), |out| {
        writeln!(out, "Wrote {}. Begin at {}.", count(pages, "page"), inert(&index))
    })
}

fn lines(app: &App, palace: &Palace, filter: &Filter) -> Result<()> {
    let (masked, warnings) = palace.exports().write(filter, json_out())??;
    app.warn(&warnings);
    let warning = format!(
        "secrets are masked in {}; add --reveal for an export that loses nothing",
        count(masked, "line")
    );
    app.warn((masked > 0).then_some(warning));
    Ok(())
}
