//! Everything in a palace as JSON Lines, and taking those into another.

use std::io::{self, Write};

use loci_core::{Error, Filed, Filter, Result, Standpoint, Teller, Warnings, brief, mask};
use loci_graph::EvidenceId;
use loci_store::{
    Contents, ExportLine, Importer, LineCheck, Part, Taken, count_lines, emit_all, is_known_type,
    tombstones,
};
use serde_json::{Value, json};

use crate::config::read_text;
use crate::context::part;
use crate::filing::{self, DeletionPlan};
use crate::purge;
use crate::remotes::Remotes;

/// Raise it only if an earlier release would misread the lines.
const FORMAT: u64 = 1;

/// A transaction ends after so many lines, or bytes of them.
const BATCH_LINES: usize = 2000;
const BATCH_BYTES: usize = 4 << 20;

/// What taking in an export did.
#[derive(Debug, Clone, Default)]
pub struct ExportTaken {
    pub filed: Filed,
    pub facts: u64,
    pub tunnels: u64,
    pub identity: bool,
    pub faults: Vec<String>,
}

enum Stop {
    Palace(Error),
    Output(io::Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Palace(error)
    }
}

part! {
    /// The whole palace as JSON Lines.
    Exports
}

impl Exports<'_> {
    /// What a filter keeps, if it asks for anything, and warnings about the names in it.
    pub fn contents(&self, filter: &Filter) -> Result<(Option<Contents>, Warnings)> {
        let part = Part::of(&self.store, filter)?;
        Ok((part.contents(&self.store)?, part.warnings))
    }

    /// Writes what a filter keeps at one moment, a line at a time. Returns how many lines had
    /// secrets masked, and warnings; the inner error is `out`'s.
    pub fn write(
        &self,
        filter: &Filter,
        mut out: impl Write,
    ) -> Result<io::Result<(u64, Warnings)>> {
        if !self.store.exists() {
            return Ok(Ok(Default::default()));
        }
        let (_moment, mut masked) = (self.store.snapshot()?, 0);
        let part = Part::of(&self.store, filter)?;
        let mut emit = |kind: &str, fields: ExportLine| {
            masked += u64::from(fields.get("is_masked") == Some(&Value::Bool(true)));
            let line: ExportLine =
                [("type".to_owned(), kind.into())].into_iter().chain(fields).collect();
            writeln!(out, "{}", Value::Object(line)).map_err(Stop::Output)
        };
        let identity = read_text(&self.folder.identity())?.filter(|_| part.is_whole());
        let identity = identity
            .as_deref()
            .map(|text| if self.store.reveals { text.into() } else { mask(text) });
        let mut opening = ExportLine::from_iter([
            ("format".to_owned(), FORMAT.into()),
            ("identity".to_owned(), json!(identity)),
            // With this one and the last.
            ("lines".to_owned(), (count_lines(&self.store, &part)? + 2).into()),
        ]);
        if !part.is_whole() {
            opening.insert("teller".to_owned(), json!(Remotes(self).user(None)?));
        }
        match emit("palace", opening)
            .and_then(|()| emit_all(&self.store, &part, &mut emit))
            .and_then(|()| Ok(self.store.ensure_still()?))
            .and_then(|()| emit("end", ExportLine::new()))
        {
            Ok(()) => Ok(out.flush().map(|()| (masked, part.warnings))),
            Err(Stop::Output(error)) => Ok(Err(error)),
            Err(Stop::Palace(error)) => Err(error),
        }
    }

    /// Takes in what [`Exports::write`] wrote. What this palace has stays as it is, but for what the
    /// other had forgotten. A line that could not be read is given as the reason why. A filtered export is
    /// its writer's words, unless it `is_own`.
    pub fn import(
        &self,
        lines: impl Iterator<Item = Result<String, String>>,
        is_own: bool,
    ) -> Result<ExportTaken> {
        let mut teammate = None;
        let mut lines = lines.zip(1..).filter(|(line, _)| !is_blank(line)).peekable();
        let (mut imported, mut record, mut roll) =
            (ExportTaken::default(), ExportLine::new(), LineCheck::default());
        while lines.peek().is_some() {
            // Read first, so that a slow pipe holds up no other writer.
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while batch.len() < BATCH_LINES
                && bytes < BATCH_BYTES
                && let Some((line, number)) = lines.next()
            {
                bytes += line.as_ref().map_or(0, String::len);
                let line = line.and_then(|line| parse(&line));
                roll.call(line.as_ref().ok());
                batch.push((line, number));
            }
            self.store.change(|writer| {
                let mut importer = Importer::new(writer)?;
                for (line, number) in batch {
                    let line = line.map(|line| attributed(line, teammate.as_ref()));
                    let take = |line: ExportLine| match kind_of(&line) {
                        "palace" => {
                            teammate = if is_own { None } else { self.teammate_in(&line)? };
                            self.open_export(&line, &mut imported)
                        }
                        "end" => Ok(()),
                        "record" => {
                            record = line;
                            Ok(())
                        }
                        kind => imported.count(importer.take(kind, &line, &record)?, kind),
                    };
                    match line.map_err(Error::invalid).and_then(take) {
                        Err(Error::Invalid(cause)) => imported.faults.push(format!(
                            "line {number}: {}",
                            mask(&brief(&cause.to_string(), 200))
                        )),
                        outcome => outcome?,
                    }
                }
                importer.finish()
            })?;
        }
        // First, since a caller may show only so many.
        imported.faults.splice(..0, roll.gaps().map(|gaps| format!("lines are missing: {gaps}")));
        self.apply_tombstones()?;
        imported.filed.warnings.extend(purge::run(self).err().as_ref().map(purge::explain));
        Ok(imported)
    }

    fn teammate_in(&self, opening: &ExportLine) -> Result<Option<Teller>> {
        let Some(teller) = opening.get("teller") else { return Ok(None) };
        let standpoint = Standpoint { user: Remotes(self).user(None)?, is_own: false };
        Ok(standpoint.teammate(serde_json::from_value(teller.clone()).ok().as_ref()))
    }

    fn open_export(&self, line: &ExportLine, imported: &mut ExportTaken) -> Result<()> {
        if let Some(found) =
            line.get("format").and_then(Value::as_u64).filter(|format| *format > FORMAT)
        {
            return Err(Error::not_found(format!(
                "this export has format {found}, and this version of Loci knows formats up to {FORMAT}; upgrade Loci"
            )));
        }
        if let Some(identity) = line.get("identity").and_then(Value::as_str) {
            imported.identity = self.adopt_identity(identity)?.is_none();
        }
        Ok(())
    }

    fn apply_tombstones(&self) -> Result<()> {
        self.store.change(|writer| {
            let (drawers, cited) = tombstones::overtaken(writer)?;
            let mut plan = DeletionPlan { drawers, ..DeletionPlan::default() };
            plan.facts.drawers.extend(cited.iter().map(|id| EvidenceId(id.0)));
            if plan.drawers.is_empty() && cited.is_empty() {
                Ok(())
            } else {
                filing::forget(writer, &plan)
            }
        })
    }
}

/// Whether this is one of the lines that [`Exports::write`] writes.
pub(crate) fn is_of_export(line: &str) -> bool {
    parse(line).is_ok_and(|line| is_known_type(kind_of(&line)))
}

/// Says how lines are missing from an export, if any are, for a caller that wants all or nothing.
pub(crate) fn gaps_in_export(
    lines: impl Iterator<Item = Result<String, String>>,
) -> Option<String> {
    let mut roll = LineCheck::default();
    for line in lines.filter(|line| !is_blank(line)) {
        roll.call(line.and_then(|line| parse(&line)).ok().as_ref());
    }
    roll.gaps()
}

fn attributed(mut line: ExportLine, teammate: Option<&Teller>) -> ExportLine {
    let is_about_them =
        line.get("subject").and_then(Value::as_str).is_some_and(Teller::is_meant_by);
    match (teammate, kind_of(&line)) {
        (Some(it), "drawer") => _ = line.entry("teammate").or_insert(json!(it.name)),
        (Some(it), "assertion") if is_about_them => {
            _ = line.insert("subject".to_owned(), json!(it.name))
        }
        _ => {}
    }
    line
}

fn is_blank(line: &Result<String, String>) -> bool {
    line.as_ref().is_ok_and(|line| line.trim().is_empty())
}

fn parse(line: &str) -> Result<ExportLine, String> {
    serde_json::from_str(line).map_err(|error| format!("it is no JSON object ({error})"))
}

fn kind_of(line: &ExportLine) -> &str {
    line.get("type").and_then(Value::as_str).unwrap_or_default()
}

impl ExportTaken {
    fn count(&mut self, taken: Taken, kind: &str) -> Result<()> {
        match taken {
            Taken::Drawer(filed) => self.filed += filed,
            Taken::Other(is_new) if kind == "assertion" => self.facts += u64::from(is_new),
            Taken::Other(is_new) if kind == "tunnel" => self.tunnels += u64::from(is_new),
            Taken::Other(_) => {}
            Taken::Unknown => {
                return Err(Error::invalid(format!(
                    "its type, {kind:?}, is none that `loci export` writes"
                )));
            }
        }
        Ok(())
    }
}
