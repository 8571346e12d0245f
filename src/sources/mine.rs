//! Filing one file after another, each from its bookmark.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use loci_palace::{Bookmark, Calendar, Filed, Palace, Placement, ThreadId, Time};
use serde::{Deserialize, Serialize};

use super::discover::{Source, Standing, absolute};
use super::harvest::{Harvest, Skip};
use super::lines::{Line, Lines};
use super::{Context, Reader, Sink, json};

/// Raise it when a reader learns to file more: every source is then read again from its start.
const READERS_VERSION: u32 = 1;

/// A batch is never split between transactions, and other writers wait for it.
const BATCH_ENTRIES: u64 = 500;
const BATCH_BYTES: u64 = 2 << 20;

/// How many lines may go by before one shows the file's format.
const LINES_TO_RECOGNISE: usize = 100;
const WARNINGS_PER_FILE: usize = 20;

/// What an import did.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Report {
    pub(crate) added: u64,
    pub(crate) unchanged: u64,
    pub(crate) revised: u64,
    /// Filed without a private span.
    pub(crate) redacted: u64,
    pub(crate) skipped: BTreeMap<Skip, u64>,
    /// Files in a known format.
    pub(crate) files: u64,
    /// Files and folders that could not be read.
    pub(crate) failed: u64,
    /// Other files that were found in the folders.
    pub(crate) ignored: u64,
    /// Less than the files' size where they had been filed before.
    pub(crate) bytes_read: u64,
    pub(crate) warnings: Vec<String>,
    /// Those of the warnings that mean that something said was not filed.
    #[serde(skip)]
    pub(crate) losses: Vec<String>,
}

impl Report {
    pub(crate) fn fail(&mut self, warning: String) {
        self.failed += 1;
        self.losses.push(warning.clone());
        self.warnings.push(warning);
    }

    pub(crate) fn count(&mut self, filed: Filed, skipped: BTreeMap<Skip, u64>) {
        self.added += filed.added;
        self.unchanged += filed.unchanged;
        self.revised += filed.revised;
        self.redacted += filed.redacted;
        for (why, count) in skipped
            .into_iter()
            .chain([(Skip::Private, filed.private), (Skip::Forgotten, filed.forgotten)])
        {
            if count > 0 {
                *self.skipped.entry(why).or_default() += count;
            }
        }
        for warning in filed.warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}

/// The state in a bookmark.
#[derive(Serialize, Deserialize)]
struct Position {
    version: u32,
    /// How many lines have ended.
    line: u64,
    /// Under another placement the file is read again, which moves its threads.
    placement: Placement,
    reader: Reader,
}

/// Why a file was given up.
enum Fault {
    Io(io::Error),
    Unrecognised,
    Palace(loci_palace::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<loci_palace::Error> for Fault {
    fn from(error: loci_palace::Error) -> Self {
        Self::Palace(error)
    }
}

pub(crate) struct Miner<'a> {
    sink: Sink<'a>,
    /// No batch is begun once this many bytes have been read.
    allowance: u64,
    placement: Placement,
    calendar: &'a Calendar,
    pub(crate) report: Report,
}

/// Told each batch's size in the source, once it is filed.
type OnBatch<'a> = &'a mut dyn FnMut(u64);

impl<'a> Miner<'a> {
    pub(crate) fn new(sink: Sink<'a>, calendar: &'a Calendar, placement: Placement) -> Self {
        Self { sink, allowance: u64::MAX, placement, calendar, report: Report::default() }
    }

    /// Leaves what lies beyond about this many new bytes for the next run.
    pub(crate) fn within(self, allowance: u64) -> Self {
        Self { allowance, ..self }
    }

    /// Tells without opening it that a file no one asked for has nothing new.
    pub(crate) fn has_read(&mut self, source: &Source) -> bool {
        source.standing == Standing::Unbidden
            && matches!(self.sink.bookmark(&source.name()), Ok(Some(read)) if read.offset == source.bytes)
    }

    /// Whatever it reports is on disk by then.
    pub(crate) fn finish(mut self) -> loci_palace::Result<Report> {
        self.sink.finish().map(|()| self.report)
    }

    /// A fault in the file goes into the report. Only one in the palace is an error.
    pub(crate) fn mine(&mut self, source: &Source, on_batch: OnBatch) -> loci_palace::Result<()> {
        let path = source.path.display();
        let counted = self.report.added + self.report.unchanged + self.report.revised;
        loop {
            match self.read(source, counted, on_batch) {
                Err(Fault::Palace(loci_palace::Error::Overtaken)) => continue,
                Err(Fault::Palace(error)) => return Err(error),
                Err(Fault::Io(cause)) => self.report.fail(format!("{path}: {cause}; check the file and its permissions")),
                Err(Fault::Unrecognised) if source.standing == Standing::Expected => self.report.fail(format!(
                    "{path}: not a Claude Code transcript, nor JSON Lines of {{\"role\", \"content\"}}; convert it to one of those"
                )),
                Err(Fault::Unrecognised) => self.report.ignored += 1,
                Ok(()) => self.report.files += 1,
            }
            return Ok(());
        }
    }

    /// `counted` is how many entries the report held before this source.
    fn read(&mut self, source: &Source, counted: u64, on_batch: OnBatch) -> Result<(), Fault> {
        let name = source.name();
        let file = File::open(&source.path)?;
        let modified = file.metadata()?.modified().map_or(self.calendar.now(), Time::from);
        let context = Context { path: &source.path, modified, calendar: self.calendar };
        let mut lines = Lines::new(file)?;

        let (mut from, mut position) = match self.resume(&name, &mut lines, &context)? {
            Some((bookmark, position)) => (Some(bookmark), position),
            None => match recognise(&mut lines, &context)? {
                Start::Of(Reader::Chat(_) | Reader::ClaudeHistory(_))
                    if source.standing == Standing::Unbidden =>
                {
                    return Err(Fault::Unrecognised);
                }
                Start::Of(reader) => (
                    None,
                    Position {
                        version: READERS_VERSION,
                        line: 0,
                        placement: self.placement.clone(),
                        reader,
                    },
                ),
                Start::Empty => {
                    self.report
                        .warnings
                        .extend((source.bytes > 0).then(|| format!("{name}: {NO_MESSAGES}")));
                    return Ok(());
                }
                Start::Unfinished if source.standing == Standing::Expected => {
                    self.report.warnings.push(format!("{name}:1: {UNFINISHED}"));
                    return Ok(());
                }
                Start::Unfinished | Start::Unknown => return Err(Fault::Unrecognised),
            },
        };
        let Bookmark { mut offset, mut entries, .. } = from.clone().unwrap_or_default();
        let so_far = self.report.added + self.report.unchanged + self.report.revised - counted;
        self.report.unchanged += entries.saturating_sub(so_far);
        lines.seek(offset)?;

        let mut warnings = Warnings {
            name: &name,
            lines: Vec::new(),
            more: 0,
            has_invalid: false,
            first_loss: None,
        };
        let mut at_end = false;
        while !at_end && self.report.bytes_read < self.allowance {
            let (mut harvest, start) = (Harvest::default(), offset);
            while !at_end && harvest.entries() < BATCH_ENTRIES && offset - start < BATCH_BYTES {
                let line = lines.next()?;
                at_end = line.as_ref().is_none_or(|line| !line.is_ended);
                offset += line.map_or(0, |line| {
                    read_line(&line, &mut position, &context, &mut harvest, &mut warnings)
                });
            }
            if offset == start {
                break;
            }
            entries += harvest.entries();
            let state = serde_json::to_string(&position).map_err(io::Error::from)?;
            let to = Bookmark { offset, fingerprint: lines.fingerprint(offset)?, state, entries };
            let mut batch = harvest.batch;
            (batch.source, batch.placement) = (name.to_string(), self.placement.clone());
            (batch.from, batch.to) = (from.replace(to.clone()), to);
            let filed = self.sink.take(batch)?;
            self.report.count(filed, harvest.skipped);
            self.report.bytes_read += offset - start;
            on_batch(offset - start);
        }
        self.report.losses.extend(warnings.first_loss.take());
        self.report.warnings.extend(warnings.finish());
        if entries == 0 && !matches!(position.reader, Reader::ClaudeHistory(_)) {
            self.report.warnings.push(format!("{name}: {NO_MESSAGES}"));
        }
        Ok(())
    }

    /// Where the last run stopped, unless the file has changed before that point. It is then read
    /// again, and ids absorb the repeats.
    fn resume(
        &mut self,
        name: &str,
        lines: &mut Lines,
        context: &Context,
    ) -> Result<Option<(Bookmark, Position)>, Fault> {
        let Some(bookmark) = self.sink.bookmark(name)? else {
            return Ok(None);
        };
        let Ok(position) = serde_json::from_str::<Position>(&bookmark.state) else {
            return Ok(None);
        };
        let is_current = position.version == READERS_VERSION
            && position.placement == self.placement
            && !position.reader.is_outdated(context);
        Ok((is_current && lines.fingerprint(bookmark.offset)? == bookmark.fingerprint)
            .then_some((bookmark, position)))
    }
}

/// The thread that a transcript's last lines were filed in.
pub(crate) fn thread_of(palace: &Palace, transcript: &Path) -> Option<ThreadId> {
    let bookmark = palace.bookmark(&absolute(transcript).to_string_lossy()).ok()??;
    match serde_json::from_str::<Position>(&bookmark.state).ok()?.reader {
        Reader::ClaudeCode(reader) => Some(reader.thread()),
        _ => None,
    }
}

const NO_MESSAGES: &str = "holds no messages, so nothing was filed from it";
const UNFINISHED: &str = "the last line is unfinished, and waits for the next run";

/// Returns how many bytes it used, which is none for a line that is still being written.
fn read_line(
    line: &Line,
    position: &mut Position,
    context: &Context,
    harvest: &mut Harvest,
    warnings: &mut Warnings,
) -> u64 {
    let number = position.line + 1;
    let text = json::mend_surrogates(&line.text);
    let records: Vec<_> = json::values(&text).collect();
    if !line.is_ended && (records.is_empty() || records.iter().any(Result::is_err)) {
        if !records.is_empty() {
            warnings.add(number, UNFINISHED);
        }
        return 0;
    }
    if !line.is_valid && !std::mem::replace(&mut warnings.has_invalid, true) {
        warnings.add(number, "not valid Unicode; read as Windows-1252 where that fits, else with U+FFFD for the bad bytes");
    }
    for record in records {
        let outcome = match record {
            Ok(record) if record.starts_with('{') => position.reader.read(record, context, harvest),
            Ok(_) => Err("not a JSON object".to_owned()),
            Err(error) => Err(format!("not valid JSON ({})", json::describe(&error))),
        };
        harvest.remarks.drain(..).for_each(|remark| warnings.add(number, &remark));
        if let Err(cause) = outcome {
            harvest.skip(Skip::Unreadable);
            let message = format!("{cause}; skipped until the line is corrected");
            warnings
                .first_loss
                .get_or_insert_with(|| format!("{}:{number}: {message}", warnings.name));
            warnings.add(number, &message);
            break;
        }
    }
    position.line += u64::from(line.is_ended);
    line.bytes
}

enum Start {
    Of(Reader),
    Empty,
    Unfinished,
    Unknown,
}

fn recognise(lines: &mut Lines, context: &Context) -> io::Result<Start> {
    if !lines.may_hold_json()? {
        return Ok(Start::Unknown);
    }
    let (mut reader, mut seen) = (None, 0);
    'lines: while seen < LINES_TO_RECOGNISE
        && let Some(line) = lines.next()?
    {
        for record in json::values(&json::mend_surrogates(&line.text)) {
            if seen == 0 && !line.is_ended && record.as_ref().is_err_and(serde_json::Error::is_eof)
            {
                return Ok(Start::Unfinished);
            }
            seen += 1;
            let Ok(record) = record else { break };
            reader = reader.or_else(|| Reader::recognise(record));
            if reader.as_mut().is_some_and(|reader| reader.look_ahead(record, context)) {
                break 'lines;
            }
        }
    }
    Ok(reader.map_or(if seen == 0 { Start::Empty } else { Start::Unknown }, Start::Of))
}

/// One file's warnings, of which a damaged file could give thousands.
struct Warnings<'a> {
    name: &'a str,
    lines: Vec<String>,
    more: u64,
    has_invalid: bool,
    first_loss: Option<String>,
}

impl Warnings<'_> {
    fn add(&mut self, line: u64, message: &str) {
        if self.lines.len() < WARNINGS_PER_FILE {
            self.lines.push(format!("{}:{line}: {message}", self.name));
        } else {
            self.more += 1;
        }
    }

    fn finish(self) -> impl Iterator<Item = String> {
        let more =
            (self.more > 0).then(|| format!("{}: {} more lines with faults", self.name, self.more));
        self.lines.into_iter().chain(more)
    }
}
