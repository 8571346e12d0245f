//! Filing one file after another: a log of lines from its bookmark, and any other whole.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use loci_palace::{Bookmark, Calendar, Exclusions, Palace, Placement, ThreadId, Time, Withheld};
use serde::{Deserialize, Serialize};

use super::discover::{Source, Standing, absolute};
use super::harvest::{Harvest, Skip};
use super::lines::Lines;
use super::records::{Start, UNFINISHED, read_line, recognise};
use super::report::{Report, Warnings};
use super::slack::Workspace;
use super::whole::{self, Pour, Poured};
use super::{Context, Reader, Sink, archive, json, text};

/// Raise it when a reader learns to file more: every source is then read again from its start.
pub(super) const READERS_VERSION: u32 = 1;

/// A batch is never split between transactions, and other writers wait for it.
pub(super) const BATCH_ENTRIES: u64 = 500;
pub(super) const BATCH_BYTES: u64 = 2 << 20;

const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

const NO_MESSAGES: &str = "holds no messages, so nothing was filed from it";

/// The state in a bookmark.
#[derive(Serialize, Deserialize)]
struct Position {
    version: u32,
    /// How many lines have ended.
    line: u64,
    /// Under another placement the file is read again, which moves its threads.
    placement: Placement,
    reader: Reader,
    #[serde(default)]
    withheld: Withheld,
}

/// Why a file was given up.
pub(super) enum Fault {
    Io(io::Error),
    /// It is not the JSON that it seems to be.
    Malformed(io::Error),
    /// With the cause and the next step.
    Refused(String),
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
    pub(super) placement: Placement,
    calendar: &'a Calendar,
    exclusions: Exclusions,
    /// The last Slack export that was met, and its folder.
    pub(super) workspace: Option<(PathBuf, Rc<Workspace>)>,
    pub(crate) report: Report,
}

/// Told each batch's size in the source, once it is filed.
pub(super) type OnBatch<'a> = &'a mut dyn FnMut(u64);

impl<'a> Miner<'a> {
    pub(crate) fn new(
        sink: Sink<'a>,
        calendar: &'a Calendar,
        placement: Placement,
        exclusions: Exclusions,
    ) -> Self {
        Self {
            sink,
            allowance: u64::MAX,
            placement,
            calendar,
            exclusions,
            workspace: None,
            report: Report::default(),
        }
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
        self.report.warnings.extend(self.exclusions.faults());
        self.sink.finish().map(|()| self.report)
    }

    /// A fault in the file goes into the report. Only one in the palace is an error.
    pub(crate) fn mine(&mut self, source: &Source, on_batch: OnBatch) -> loci_palace::Result<()> {
        if self.exclusions.covers(&source.path) {
            self.report.skip(Skip::Excluded);
            return Ok(());
        }
        let counted = self.report.added + self.report.unchanged + self.report.revised;
        loop {
            match self.read(source, counted, on_batch) {
                Err(Fault::Palace(loci_palace::Error::Overtaken)) => continue,
                outcome => return self.conclude(source, outcome),
            }
        }
    }

    pub(super) fn conclude(
        &mut self,
        source: &Source,
        outcome: Result<(), Fault>,
    ) -> loci_palace::Result<()> {
        let failure = match outcome {
            Ok(()) => {
                self.report.files += 1;
                return Ok(());
            }
            Err(Fault::Palace(error)) => return Err(error),
            Err(Fault::Unrecognised | Fault::Malformed(_)) if source.standing != Standing::Expected => {
                self.report.ignored += 1;
                return Ok(());
            }
            Err(Fault::Io(cause)) => format!("{cause}; check the file and its permissions"),
            Err(Fault::Malformed(cause)) => format!("{cause}; export or download it again"),
            Err(Fault::Refused(why)) => why,
            Err(Fault::Unrecognised) => "not a transcript, export or text that Loci knows; convert it to JSON Lines of {\"role\", \"content\"}".to_owned(),
        };
        self.report.fail(format!("{}: {failure}", source.path.display()));
        Ok(())
    }

    pub(super) fn exclude(&self, harvest: &mut Harvest, withheld: &mut Withheld) {
        *harvest.skipped.entry(Skip::Excluded).or_default() +=
            self.exclusions.apply(&mut harvest.batch, withheld);
    }

    pub(super) fn file(
        &mut self,
        harvest: Harvest,
        source: &str,
        from: Option<Bookmark>,
        to: Bookmark,
    ) -> loci_palace::Result<()> {
        let mut batch = harvest.batch;
        (batch.source, batch.placement) = (source.to_owned(), self.placement.clone());
        (batch.from, batch.to) = (from, to);
        self.report.count(self.sink.take(batch)?, harvest.skipped);
        Ok(())
    }

    /// `counted` is how many entries the report held before this source.
    fn read(&mut self, source: &Source, counted: u64, on_batch: OnBatch) -> Result<(), Fault> {
        let name = source.name();
        let file = File::open(&source.path)?;
        let metadata = file.metadata()?;
        let modified = metadata.modified().map_or(self.calendar.now(), Time::from);
        let context = &Context { path: &source.path, modified, calendar: self.calendar };
        let (mut lines, bookmark) = (Lines::new(file)?, self.sink.bookmark(&name)?);
        if let Some(position) = self.resume(bookmark.as_ref(), &mut lines, context)? {
            return self.follow(lines, (bookmark, position), counted, context, on_batch);
        }

        let size = metadata.len();
        let fingerprint = format!("{} {}", lines.fingerprint(size)?, modified.millis());
        let poured = bookmark
            .as_ref()
            .and_then(|bookmark| serde_json::from_str::<Poured>(&bookmark.state).ok());
        if let Some(bookmark) = bookmark.filter(|bookmark| bookmark.fingerprint == fingerprint)
            && poured.as_ref().is_some_and(|poured| poured.is_current(&self.placement))
        {
            self.report.unchanged += bookmark.entries;
            return Ok(());
        }
        let kept = poured.and_then(|poured| poured.shelf);
        let (was_document, shelf) =
            (kept.is_some(), source.shelf.clone().map(|shelf| kept.unwrap_or(shelf)));

        lines.seek(0)?;
        let (head, is_named) = (lines.head()?.to_vec(), source.standing == Standing::Expected);
        let is_json = lines.opens_as_json()? || (shelf.is_none() && lines.may_hold_json()?);
        let mut pour = Pour::new(self, &name, on_batch);
        let packed = if source.standing == Standing::Unbidden {
            Ok(false)
        } else if archive::is_zip(&head) {
            archive::read(&mut pour, context, is_named)
        } else if head.starts_with(ZSTD) {
            pour.lines(zstd::Decoder::new(File::open(&source.path)?)?, context)
        } else if is_json {
            pour.items(File::open(&source.path)?, context, shelf.is_some(), |miner| {
                whole::workspace_of(&source.path, miner)
            })
        } else {
            Ok(false)
        };
        let malformed = match packed {
            Ok(true) => {
                if !pour.has_begun() {
                    pour.warnings.add("", NO_MESSAGES);
                }
                return pour.finish(size, fingerprint);
            }
            Ok(false) => None,
            Err(Fault::Malformed(cause)) => {
                Some(cause).filter(|_| context.has_extension(&["json"]))
            }
            Err(Fault::Refused(why)) if pour.has_begun() => {
                return pour.finish(0, String::new()).and(Err(Fault::Refused(why)));
            }
            Err(fault) => return Err(fault),
        };

        // Within other JSON, a line may look like a message too.
        let is_log = is_json
            && (shelf.is_none()
                || lines.next()?.is_some_and(|first| json::keys(&first.text).is_some()));
        lines.seek(0)?;
        let start = if is_log { recognise(|| lines.next(), context)? } else { Start::Unknown };
        match (start, malformed) {
            (Start::Of(reader), _)
                if source.standing != Standing::Unbidden || reader.is_an_agents() =>
            {
                let position = Position {
                    version: READERS_VERSION,
                    line: 0,
                    placement: self.placement.clone(),
                    reader,
                    withheld: Withheld::default(),
                };
                self.follow(lines, (None, position), counted, context, on_batch)
            }
            (Start::Empty, _) if shelf.is_none() => {
                self.report.warnings.extend((size > 0).then(|| format!("{name}: {NO_MESSAGES}")));
                Ok(())
            }
            (_, Some(cause)) if shelf.is_none() => Err(Fault::Malformed(cause)),
            (Start::Unfinished, _) if is_named && shelf.is_none() => {
                self.report.warnings.push(format!("{name}:1: {UNFINISHED}"));
                Ok(())
            }
            _ if source.standing != Standing::Unbidden
                && text::read(&mut pour, context, shelf, is_named, was_document)? =>
            {
                pour.finish(size, fingerprint)
            }
            _ => Err(Fault::Unrecognised),
        }
    }

    /// Files a log of lines from a position to its end.
    fn follow(
        &mut self,
        mut lines: Lines<File>,
        (mut from, mut position): (Option<Bookmark>, Position),
        counted: u64,
        context: &Context,
        on_batch: OnBatch,
    ) -> Result<(), Fault> {
        let name = context.path.to_string_lossy();
        let Bookmark { mut offset, mut entries, .. } = from.clone().unwrap_or_default();
        let so_far = self.report.added + self.report.unchanged + self.report.revised - counted;
        self.report.unchanged += entries.saturating_sub(so_far);
        lines.seek(offset)?;

        let mut warnings = Warnings::new(&name);
        let mut at_end = false;
        while !at_end && self.report.bytes_read < self.allowance {
            let (mut harvest, start) = (Harvest::default(), offset);
            while !at_end && harvest.entries() < BATCH_ENTRIES && offset - start < BATCH_BYTES {
                let line = lines.next()?;
                at_end = line.as_ref().is_none_or(|line| !line.is_ended);
                if let Some(line) = line {
                    let Position { line: before, reader, .. } = &mut position;
                    offset +=
                        read_line(&line, *before + 1, reader, context, &mut harvest, &mut warnings);
                    *before += u64::from(line.is_ended);
                }
            }
            if offset == start {
                break;
            }
            self.exclude(&mut harvest, &mut position.withheld);
            entries += harvest.entries();
            let state = serde_json::to_string(&position).map_err(io::Error::from)?;
            let to = Bookmark { offset, fingerprint: lines.fingerprint(offset)?, state, entries };
            self.file(harvest, &name, from.replace(to.clone()), to)?;
            self.report.bytes_read += offset - start;
            on_batch(offset - start);
        }
        self.report.take(warnings);
        if entries + position.withheld.count() == 0
            && !matches!(position.reader, Reader::ClaudeHistory(_))
        {
            self.report.warnings.push(format!("{name}: {NO_MESSAGES}"));
        }
        Ok(())
    }

    /// Where the last run stopped, unless the file has changed before that point. It is then read
    /// again, and ids absorb the repeats.
    fn resume(
        &self,
        bookmark: Option<&Bookmark>,
        lines: &mut Lines<File>,
        context: &Context,
    ) -> io::Result<Option<Position>> {
        let Some(bookmark) = bookmark else { return Ok(None) };
        let Ok(position) = serde_json::from_str::<Position>(&bookmark.state) else {
            return Ok(None);
        };
        let is_current = position.version == READERS_VERSION
            && position.placement == self.placement
            && !position.reader.is_outdated(context)
            // An import looks whether it is still excluded. A hook has no time to.
            && (position.withheld.count() == 0 || !matches!(self.sink, Sink::Bulk(_)));
        Ok((is_current && lines.fingerprint(bookmark.offset)? == bookmark.fingerprint)
            .then_some(position))
    }
}

/// The thread that a transcript's last lines were filed in.
pub(crate) fn thread_of(palace: &Palace, transcript: &Path) -> Option<ThreadId> {
    let bookmark = palace.bookmark(&absolute(transcript).to_string_lossy()).ok()??;
    serde_json::from_str::<Position>(&bookmark.state).ok()?.reader.thread()
}

/// Where its user had a transcript filed; none if the bookmark is not a transcript's.
pub(super) fn placement_of(bookmark: &Bookmark) -> Option<Placement> {
    serde_json::from_str::<Position>(&bookmark.state).ok().map(|position| position.placement)
}
