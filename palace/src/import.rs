//! Taking in an export of Loci's, or what another tool remembers. Their files are only read.

mod export_file;
mod mempalace;

use std::path::{Path, PathBuf};

use loci_core::{Error, Placement, Result};
use loci_sources::{Layout, Miner, Report, locate_claude_mem, read_claude_mem};
use serde::Serialize;

use self::export_file::ExportFile;
pub use self::mempalace::end_of;
use crate::context::Context;
use crate::exclusions::Exclusions;
use crate::filing::Bulk;
use crate::sources::{Destination, FilteredSink};

/// What an import added besides drawers, which its report counts.
#[derive(Debug, Default, Serialize)]
pub struct Imported {
    #[serde(flatten)]
    pub report: Report,
    pub facts: u64,
    pub tunnels: u64,
    pub identity: bool,
}

/// Something to import, found and checked before any palace is made for it.
pub struct Import {
    pub files: Vec<PathBuf>,
    origin: Origin,
}

enum Origin {
    Export(ExportFile),
    MemPalace(Layout),
    ClaudeMem(PathBuf),
}

impl Import {
    /// What `loci export` wrote, by default to standard input. One with lines missing is refused,
    /// unless `is_partial`. A filtered one is its writer's words, unless it `is_own`.
    pub fn export(file: Option<&Path>, is_partial: bool, is_own: bool) -> Result<Self> {
        let origin = Origin::Export(export_file::open(file, is_partial, is_own).map_err(typed)?);
        Ok(Self { files: file.into_iter().map(PathBuf::from).collect(), origin })
    }

    /// `path` is a home folder, a folder of settings or a palace; by default the user's own.
    pub fn mempalace(path: Option<&Path>) -> Result<Self> {
        let layout = Layout::find(path).map_err(typed)?;
        Ok(Self { files: layout.files().cloned().collect(), origin: Origin::MemPalace(layout) })
    }

    /// `path` is the database, or a folder that holds it; by default the user's own.
    pub fn claude_mem(path: Option<&Path>) -> Result<Self> {
        let file = locate_claude_mem(path).map_err(typed)?;
        Ok(Self { files: vec![file.clone()], origin: Origin::ClaudeMem(file) })
    }
}

pub(crate) fn run(cx: &Context, import: Import) -> Result<Imported> {
    match import.origin {
        Origin::Export(export) => export_file::import(export, cx).map_err(typed),
        Origin::MemPalace(layout) => mempalace::import(&layout, cx, &cx.calendar()).map_err(typed),
        Origin::ClaudeMem(file) => {
            let sink = FilteredSink {
                to: Destination::Bulk(Bulk::new(&cx.store)),
                exclusions: Exclusions::default(),
            };
            let mut miner = Miner::new(sink, cx.calendar(), Placement::default());
            read_claude_mem(&file, &mut miner).map_err(typed)?;
            Ok(Imported { report: miner.finish()?, ..Imported::default() })
        }
    }
}

/// The palace's own error as it is, and any other as a fault of the file.
fn typed(error: anyhow::Error) -> Error {
    error.downcast().unwrap_or_else(|error| Error::Unreadable(format!("{error:#}").into()))
}
