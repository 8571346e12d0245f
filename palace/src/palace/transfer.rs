//! Everything in a palace as JSON Lines, and taking those into another.

use std::io::{self, Write};

use loci_graph::EvidenceId;
use serde_json::{Value, json};

use super::Palace;
use crate::config::read_text;
use crate::error::{Error, Result};
use crate::filing::{self, Doomed, Filed};
use crate::privacy::mask;
use crate::store::{Line, Roll, Taken, is_known_type};

/// Raise it only if an earlier release would misread the lines.
const FORMAT: u64 = 1;

/// A transaction ends after so many lines, or bytes of them.
const BATCH_LINES: usize = 2000;
const BATCH_BYTES: usize = 4 << 20;

/// What taking in an export did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Absorbed {
    /// What became of its drawers.
    pub filed: Filed,
    /// New assertions.
    pub facts: u64,
    /// New tunnels.
    pub tunnels: u64,
    /// Whether the palace took its identity.
    pub identity: bool,
    /// What could not be taken, each with its line.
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

impl Palace {
    /// Writes all that the palace holds at one moment, a line at a time. Returns how many lines had
    /// secrets masked; the inner error is `out`'s.
    pub fn dump(&self, mut out: impl Write) -> Result<io::Result<u64>> {
        if !self.store.exists() {
            return Ok(Ok(0));
        }
        let (_moment, mut masked) = (self.store.snapshot()?, 0);
        let mut emit = |kind: &str, fields: Line| {
            masked += u64::from(fields.get("is_masked") == Some(&Value::Bool(true)));
            let line: Line = [("type".to_owned(), kind.into())].into_iter().chain(fields).collect();
            writeln!(out, "{}", Value::Object(line)).map_err(Stop::Output)
        };
        let identity = read_text(&self.folder.identity())?;
        let identity = identity
            .as_deref()
            .map(|text| if self.store.reveals { text.into() } else { mask(text) });
        let opening = Line::from_iter([
            ("format".to_owned(), FORMAT.into()),
            ("identity".to_owned(), json!(identity)),
            // With this one and the last.
            ("lines".to_owned(), (self.store.count_lines()? + 2).into()),
        ]);
        match emit("palace", opening)
            .and_then(|()| self.store.emit_all(&mut emit))
            .and_then(|()| Ok(self.store.ensure_still()?))
            .and_then(|()| emit("end", Line::new()))
        {
            Ok(()) => Ok(out.flush().map(|()| masked)),
            Err(Stop::Output(error)) => Ok(Err(error)),
            Err(Stop::Palace(error)) => Err(error),
        }
    }

    /// Whether this is one of the lines that [`Palace::dump`] writes.
    pub fn is_of_export(line: &str) -> bool {
        parse(line).is_ok_and(|line| is_known_type(kind_of(&line)))
    }

    /// Says how lines are missing from an export, if any are, for a caller that wants all or nothing.
    pub fn gaps_in_export(lines: impl Iterator<Item = Result<String, String>>) -> Option<String> {
        let mut roll = Roll::default();
        for line in lines.filter(|line| !is_blank(line)) {
            roll.call(line.and_then(|line| parse(&line)).ok().as_ref());
        }
        roll.gaps()
    }

    /// Takes in what [`Palace::dump`] wrote. What this palace has stays as it is, but for what the
    /// other had forgotten. A line that could not be read is given as the reason why.
    pub fn absorb(&self, lines: impl Iterator<Item = Result<String, String>>) -> Result<Absorbed> {
        let mut lines = lines.zip(1..).filter(|(line, _)| !is_blank(line)).peekable();
        let (mut absorbed, mut record, mut roll) =
            (Absorbed::default(), Line::new(), Roll::default());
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
                for (line, number) in batch {
                    let take = |line: Line| match kind_of(&line) {
                        "palace" => self.open_export(&line, &mut absorbed),
                        "end" => Ok(()),
                        "record" => {
                            record = line;
                            Ok(())
                        }
                        kind => absorbed.count(writer.take_line(kind, &line, &record)?, kind),
                    };
                    match line.map_err(Error::Invalid).and_then(take) {
                        Err(Error::Invalid(cause)) => absorbed.faults.push(format!(
                            "line {number}: {}",
                            mask(&crate::text::brief(&cause, 200))
                        )),
                        outcome => outcome?,
                    }
                }
                Ok(())
            })?;
        }
        // First, since a caller may show only so many.
        absorbed.faults.splice(..0, roll.gaps().map(|gaps| format!("lines are missing: {gaps}")));
        self.obey_tombstones()?;
        absorbed.filed.warnings.extend(self.purge().err().as_ref().map(super::forgetting::explain));
        Ok(absorbed)
    }

    fn open_export(&self, line: &Line, absorbed: &mut Absorbed) -> Result<()> {
        if let Some(found) =
            line.get("format").and_then(Value::as_u64).filter(|format| *format > FORMAT)
        {
            return Err(Error::NotFound(format!(
                "this export has format {found}, and this version of Loci knows formats up to {FORMAT}; upgrade Loci"
            )));
        }
        if let Some(identity) = line.get("identity").and_then(Value::as_str) {
            absorbed.identity = self.adopt_identity(identity)?.is_none();
        }
        Ok(())
    }

    fn obey_tombstones(&self) -> Result<()> {
        self.store.change(|writer| {
            let (drawers, cited) = writer.overtaken()?;
            let mut doomed = Doomed { drawers, ..Doomed::default() };
            doomed.facts.drawers.extend(cited.iter().map(|id| EvidenceId(id.0)));
            if doomed.drawers.is_empty() && cited.is_empty() {
                Ok(())
            } else {
                filing::forget(writer, &doomed)
            }
        })
    }
}

fn is_blank(line: &Result<String, String>) -> bool {
    line.as_ref().is_ok_and(|line| line.trim().is_empty())
}

fn parse(line: &str) -> Result<Line, String> {
    serde_json::from_str(line).map_err(|error| format!("it is no JSON object ({error})"))
}

fn kind_of(line: &Line) -> &str {
    line.get("type").and_then(Value::as_str).unwrap_or_default()
}

impl Absorbed {
    fn count(&mut self, taken: Taken, kind: &str) -> Result<()> {
        match taken {
            Taken::Drawer(filed) => self.filed += filed,
            Taken::Other(is_new) if kind == "assertion" => self.facts += u64::from(is_new),
            Taken::Other(is_new) if kind == "tunnel" => self.tunnels += u64::from(is_new),
            Taken::Other(_) => {}
            Taken::Unknown => {
                return Err(Error::Invalid(format!(
                    "its type, {kind:?}, is none that `loci export` writes"
                )));
            }
        }
        Ok(())
    }
}
