//! What `loci export` wrote.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use loci_sources::{Lines, Report};

use super::Imported;
use crate::context::Context;
use crate::export::{Exports, gaps_in_export, is_of_export};

/// A drawer's line holds its earlier texts too, all escaped.
const LONGEST_LINE: usize = 1 << 30;
const FAULTS_SHOWN: usize = 20;

pub(crate) struct ExportFile {
    name: String,
    file: File,
    is_partial: bool,
    is_own: bool,
}

/// By default it is on standard input. One with lines missing is refused, unless `is_partial`.
pub(crate) fn open(path: Option<&Path>, is_partial: bool, is_own: bool) -> Result<ExportFile> {
    let name = path.map_or("standard input".to_owned(), |path| path.display().to_string());
    let file = match path {
        Some(path) if path.is_file() => File::open(path),
        Some(path) => File::open(path).and_then(rereadable),
        None => rereadable(io::stdin()),
    };
    let file = file
        .with_context(|| format!("cannot read {name}; name the file that `loci export` wrote"))?;
    let export = ExportFile { name, file, is_partial, is_own };
    // The first line may be the end of one that was cut in two.
    let is_export = export.read(|lines| lines.take(2).flatten().any(|line| is_of_export(&line)))?;
    let name = &export.name;
    ensure!(
        is_export,
        "{name} is not what `loci export` writes; for a backup use `loci restore`, and for a transcript `loci mine`"
    );
    if !is_partial && let Some(gaps) = export.read(|lines| gaps_in_export(lines))? {
        bail!(
            "{name} has lines missing ({gaps}), so nothing was imported; export it again, or take what is there with --partial"
        );
    }
    Ok(export)
}

/// A copy of what a pipe gives, in a file without a name.
fn rereadable(mut pipe: impl Read) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut pipe, &mut copy).map(|_| copy)
}

impl ExportFile {
    /// Gives `work` the lines from the start, each as its text or as why it has none.
    fn read<T>(
        &self,
        work: impl FnOnce(&mut dyn Iterator<Item = Result<String, String>>) -> T,
    ) -> Result<T> {
        let read = || {
            (&self.file).rewind()?;
            let (mut lines, mut fault) = (Lines::new(&self.file)?.up_to(LONGEST_LINE), Ok(()));
            let is_text = lines.may_hold_json()?;
            let lines = std::iter::from_fn(|| {
                is_text
                    .then(|| lines.next_line())?
                    .map_err(|cause| fault = Err(cause))
                    .ok()
                    .flatten()
            });
            let outcome = work(&mut lines.map(|line| {
                if line.is_too_long {
                    Err(format!("it is over {} MB", LONGEST_LINE >> 20))
                } else {
                    Ok(line.text)
                }
            }));
            fault.map(|()| outcome)
        };
        read().with_context(|| format!("cannot read all of {}; check its disk", self.name))
    }
}

pub(crate) fn import(export: ExportFile, cx: &Context) -> Result<Imported> {
    let absorbed = export.read(|lines| Exports(cx).import(lines, export.is_own))??;

    let failed = u64::from(!absorbed.faults.is_empty() && !export.is_partial);
    let mut report = Report { files: 1, failed, ..Report::default() };
    report.count(absorbed.filed, BTreeMap::new());
    let more = absorbed.faults.len().saturating_sub(FAULTS_SHOWN);
    let faults = absorbed.faults.into_iter().take(FAULTS_SHOWN);
    report.warnings.extend(
        faults
            .chain((more > 0).then(|| format!("{more} more lines with faults")))
            .map(|fault| format!("{}: {fault}", export.name)),
    );
    Ok(Imported {
        report,
        facts: absorbed.facts,
        tunnels: absorbed.tunnels,
        identity: absorbed.identity,
    })
}
