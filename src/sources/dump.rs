//! What `loci export` wrote.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use loci_palace::Palace;

use super::lines::Lines;
use super::{Imported, Report, json};

/// A drawer's line holds its earlier texts too, all escaped.
const LONGEST_LINE: usize = 1 << 30;
const FAULTS_SHOWN: usize = 20;

pub(crate) struct Export {
    name: String,
    first: String,
    lines: Lines<Box<dyn Read>>,
}

/// By default it is on standard input.
pub(crate) fn open(file: Option<&Path>) -> Result<Export> {
    let name = file.map_or("standard input".to_owned(), |file| file.display().to_string());
    let open = || {
        let input: Box<dyn Read> =
            if let Some(file) = file { Box::new(File::open(file)?) } else { Box::new(io::stdin()) };
        let mut lines = Lines::new(input)?.up_to(LONGEST_LINE);
        let first = if lines.opens_as_json()? { lines.next()?.map(|line| line.text) } else { None };
        io::Result::Ok((first.unwrap_or_default(), lines))
    };
    let (first, lines) = open()
        .with_context(|| format!("cannot read {name}; name the file that `loci export` wrote"))?;
    let is_export =
        json::value(&first).is_ok_and(|line| line["type"] == "palace" || line["type"] == "drawer");
    ensure!(
        is_export,
        "{name} is not what `loci export` writes; for a backup use `loci restore`, and for a transcript `loci mine`"
    );
    Ok(Export { name, first, lines })
}

pub(crate) fn import(
    Export { name, first, mut lines }: Export,
    palace: &Palace,
) -> Result<Imported> {
    let mut fault = None;
    let rest =
        std::iter::from_fn(|| lines.next().map_err(|cause| fault = Some(cause)).ok().flatten());
    let rest = rest.map(|line| {
        if line.is_too_long {
            Err(format!("it is over {} MB", LONGEST_LINE >> 20))
        } else {
            Ok(line.text)
        }
    });
    let absorbed = palace.absorb(std::iter::once(Ok(first)).chain(rest))?;

    let mut report = Report { files: 1, ..Report::default() };
    report.count(absorbed.filed, BTreeMap::new());
    let more = absorbed.faults.len().saturating_sub(FAULTS_SHOWN);
    let faults = fault
        .map(|cause| cause.to_string())
        .into_iter()
        .chain(absorbed.faults.into_iter().take(FAULTS_SHOWN));
    report.warnings.extend(
        faults
            .chain((more > 0).then(|| format!("{more} more lines with faults")))
            .map(|fault| format!("{name}: {fault}"))
            .inspect(|_| report.failed = 1),
    );
    Ok(Imported {
        report,
        facts: absorbed.facts,
        tunnels: absorbed.tunnels,
        identity: absorbed.identity,
    })
}
