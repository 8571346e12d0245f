//! Filing one file after another: a log of lines from its bookmark, and any other whole.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use loci_palace::{
    Bookmark, Calendar, Exclusions, NotUnicode, Palace, Placement, ThreadId, Time, Withheld,
};

use super::bookmark::{Header, Position, READERS_VERSION};
use super::discover::{Source, Standing, absolute};
use super::harvest::{Harvest, Skip};
use super::lines::Lines;
use super::records::{Start, UNFINISHED, read_line, recognise};
use super::report::{Report, Warnings};
use super::slack::Workspace;
use super::whole::{self, Pour};
use super::{Context, Sink, archive, document, json, text};

/// A batch is never split between transactions, and other writers wait for it.
pub(super) const BATCH_ENTRIES: u64 = 500;
pub(super) const BATCH_BYTES: u64 = 2 << 20;

const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

const NO_MESSAGES: &str = "holds no messages, so nothing was filed from it";

/// A file up to this size is told from its last reading by all of its bytes, if it may be wanted.
const HASHED_WHOLE: u64 = 32 << 20;
const ALWAYS_HASHED_WHOLE: u64 = 1 << 20;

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

impl From<NotUnicode> for Fault {
    fn from(cause: NotUnicode) -> Self {
        Self::Refused(cause.to_string())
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
            Err(Fault::Malformed(cause)) if is_not_unicode(&cause) => cause.to_string(),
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
        let size = metadata.len();
        // With the bytes that it covers as they were.
        let intact = match &bookmark {
            Some(it) if it.fingerprint.starts_with(&lines.fingerprint(it.offset)?) => Some(it),
            _ => None,
        };
        if let Some(position) = intact.and_then(|bookmark| self.resume(bookmark, size, context)) {
            return self.follow(lines, (bookmark, position), (counted, 0), context, on_batch);
        }

        let header = bookmark.as_ref().and_then(Header::of);
        let read_until = intact.map_or(0, |bookmark| bookmark.offset);
        let upgrade_until = header.as_ref().zip(intact).map_or(0, |(it, at)| it.upgrade_until(at));
        let is_wanted = source.standing == Standing::Expected || bookmark.is_some();
        let mut fingerprint = lines.fingerprint(size)?;
        // A file's time may not move with an edit.
        if size <= if is_wanted { HASHED_WHOLE } else { ALWAYS_HASHED_WHOLE } {
            let hash = blake3::Hasher::new().update_reader(File::open(&source.path)?)?.finalize();
            fingerprint.push_str(&hash.to_hex()[..32]);
        } else {
            fingerprint.push_str(&modified.millis().to_string());
        }
        if let Some(bookmark) = bookmark.filter(|bookmark| bookmark.fingerprint == fingerprint)
            && header.as_ref().is_some_and(|it| it.is_current() && it.placement == self.placement)
            && self.sink.resumes()
        {
            self.report.unchanged += bookmark.entries;
            return Ok(());
        }
        let kept = header.and_then(|header| header.shelf);
        let (was_document, shelf) =
            (kept.is_some(), source.shelf.clone().map(|shelf| kept.unwrap_or(shelf)));

        lines.seek(0)?;
        let (head, is_named) = (lines.head()?.to_vec(), source.standing == Standing::Expected);
        let is_json = lines.opens_as_json()? || (shelf.is_none() && lines.may_hold_json()?);
        let mut pour = Pour::new(self, &name, size > 0 && upgrade_until == size, on_batch);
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
                if let Some(shelf) = shelf.filter(|_| was_document && pour.is_upgrade) {
                    document::disown(&shelf, &mut pour.harvest);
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
                    upgrade_until,
                    modified: 0,
                    reader,
                    withheld: Withheld::default(),
                };
                self.follow(lines, (None, position), (counted, read_until), context, on_batch)
            }
            (Start::NotUnicode, _) if source.standing != Standing::Unbidden => {
                Err(NotUnicode.into())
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

    /// Files a log of lines from a position to its end. An earlier run had `read_until` a point.
    fn follow(
        &mut self,
        mut lines: Lines<File>,
        (mut from, mut position): (Option<Bookmark>, Position),
        (counted, read_until): (u64, u64),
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
            // No batch runs from what was read before into what is new.
            let bounds = [read_until, position.upgrade_until].into_iter();
            let end = bounds.filter(|bound| *bound > start).min().unwrap_or(u64::MAX);
            harvest.batch.is_upgrade = start < position.upgrade_until;
            while !at_end && offset < end {
                let room = if position.reader.is_undecided() { 2 } else { 1 };
                if harvest.entries() >= room * BATCH_ENTRIES || offset - start >= room * BATCH_BYTES
                {
                    break;
                }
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
            position.modified = context.modified.millis();
            if offset >= position.upgrade_until {
                position.upgrade_until = 0;
            }
            let state = serde_json::to_string(&position).map_err(io::Error::from)?;
            let to = Bookmark { offset, fingerprint: lines.fingerprint(offset)?, state, entries };
            let added = self.report.added;
            self.file(harvest, &name, from.replace(to.clone()), to)?;
            self.report.missed += if start < read_until { self.report.added - added } else { 0 };
            self.report.bytes_read += offset - start;
            on_batch(offset - start);
        }
        self.report.take(warnings);
        if entries + position.withheld.count() == 0 && !position.reader.may_give_nothing() {
            self.report.warnings.push(format!("{name}: {NO_MESSAGES}"));
        }
        Ok(())
    }

    /// Where the last run stopped, unless the file is to be read again. Ids then absorb the repeats.
    fn resume(&self, bookmark: &Bookmark, size: u64, context: &Context) -> Option<Position> {
        let position: Position = serde_json::from_str(&bookmark.state).ok()?;
        // An import looks whether it is still excluded, or was edited in place. A hook has no time to.
        let is_doubtful = position.withheld.count() > 0
            || (size == bookmark.offset && position.modified != context.modified.millis());
        let is_current = self.sink.resumes()
            && position.version == READERS_VERSION
            && position.placement == self.placement
            && !position.reader.is_outdated(context)
            && !(is_doubtful && matches!(self.sink, Sink::Bulk(_)));
        is_current.then_some(position)
    }
}

pub(super) fn is_not_unicode(cause: &io::Error) -> bool {
    cause.get_ref().is_some_and(|cause| cause.is::<NotUnicode>())
}

/// The thread that a transcript's last lines were filed in.
pub(crate) fn thread_of(palace: &Palace, transcript: &Path) -> Option<ThreadId> {
    let bookmark = palace.bookmark(&absolute(transcript).to_string_lossy()).ok()??;
    serde_json::from_str::<Position>(&bookmark.state).ok()?.reader.thread()
}
