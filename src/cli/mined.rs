//! What `mine`, `import` and `setup` say of what they have filed.

use std::io;

use anyhow::Result;
use indicatif::HumanCount;
use loci_palace::{IndexRequest, Palace, Report};
use serde::Serialize;

use super::app::App;
use super::progress;
use super::terminal::{BOLD, Out, count, paint};

#[derive(Serialize)]
pub(super) struct Mined {
    #[serde(flatten)]
    pub(super) report: Report,
    embedded: u64,
    pending_vectors: u64,
    dry_run: bool,
}

impl Mined {
    pub(super) fn of(report: Report, dry_run: bool) -> Self {
        Self { report, embedded: 0, pending_vectors: 0, dry_run }
    }

    pub(super) fn tell(&self, app: &App) -> Result<()> {
        app.warn(&self.report.warnings);
        app.say(|out| describe(out, self))
    }

    /// Indexes what was filed, and tells people how that went.
    pub(super) fn index(&mut self, app: &App, palace: &Palace, no_embed: bool) -> Result<()> {
        let Report { files, added, revised, withdrawn, .. } = self.report;
        if self.dry_run || files + added + revised + withdrawn == 0 {
            return Ok(());
        }
        let indexing = IndexRequest { keywords_only: no_embed, ..IndexRequest::KEYWORDS };
        let indexed = palace.indexes().update(indexing, &mut progress::bars())?;
        app.warn(&indexed.warnings);
        app.say(|out| super::index::describe_vectors(out, &indexed))?;
        (self.embedded, self.pending_vectors) = (indexed.embedded, indexed.pending_vectors);
        self.report.warnings.extend(indexed.warnings);
        Ok(())
    }
}

fn describe(out: Out, Mined { report, dry_run, .. }: &Mined) -> io::Result<()> {
    let verb = if *dry_run { "Would file" } else { "Filed" };
    write!(
        out,
        "{verb} {} from {}",
        paint(BOLD, count(report.added, "new drawer")),
        count(report.files, "file")
    )?;
    if report.commits > 0 {
        write!(out, " and {}", count(report.commits, "commit"))?;
    }
    for (number, what) in [
        (report.unchanged, "already filed"),
        (report.revised, "revised"),
        (report.retired, "now only history"),
        (report.withdrawn, "removed as misread or private"),
        (report.redacted, "with private spans left out"),
    ] {
        if number > 0 {
            write!(out, "; {} {what}", HumanCount(number))?;
        }
    }
    writeln!(out, ".")?;
    let mut skipped: Vec<String> = report
        .skipped
        .iter()
        .map(|(why, number)| format!("{} {}", HumanCount(*number), why.describe()))
        .collect();
    if report.ignored > 0 {
        skipped.push(format!("{} in other formats", count(report.ignored, "file")));
    }
    if !skipped.is_empty() {
        writeln!(out, "Skipped: {}.", skipped.join(", "))?;
    }
    if report.failed > 0 {
        writeln!(out, "Could not read {}.", count(report.failed, "path"))?;
    }
    Ok(())
}
