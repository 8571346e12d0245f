//! Filing one file after another: a log of lines from its bookmark, and any other whole.

mod archive;
mod bookmark;
mod claude_mem;
mod converted;
mod database;
mod records;
mod reread;
mod text;
mod whole;

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;

use loci_core::{Bookmark, Calendar, Error, NotUnicode, Placement, Result, Time};
use loci_documents::Unreadable;

use self::bookmark::{Header, Position};
pub use self::bookmark::{READERS_VERSION, last_thread, placement_of_transcript};
pub use self::claude_mem::{locate_claude_mem, read_claude_mem};
use self::records::{Start, UNFINISHED, read_line, recognise};
pub use self::reread::read_again;
pub use self::text::OWN_MARKS;
use self::whole::WholeFile;
use crate::discover::{Interest, Scope, Source};
use crate::foreign_db::ZSTD;
use crate::formats::{FileContext, Reader, Sample, Shape, Workspace, document};
use crate::json;
use crate::lines::Lines;
use crate::parsed::Parsed;
use crate::report::{FileWarnings, Report};
use crate::sink::{Resume, Sink, Withheld};
use crate::skip::Skip;

/// A batch is never split between transactions, and other writers wait for it.
pub const BATCH_ENTRIES: u64 = 500;

pub(super) const BATCH_BYTES: u64 = 2 << 20;

const TRIES_WHILE_WRITTEN: usize = 5;

const NO_MESSAGES: &str = "holds no messages, so nothing was filed from it";

/// A file up to this size is told from its last reading by all of its bytes, if it may be wanted.
const HASHED_WHOLE: u64 = 32 << 20;
const ALWAYS_HASHED_WHOLE: u64 = 1 << 20;

/// Why a file was given up.
pub(crate) enum FileError {
    Io(io::Error),
    /// It is not the JSON that it seems to be.
    Malformed(io::Error),
    /// With the cause and the next step.
    Refused(String),
    Unrecognised,
    Unreadable(Unreadable),
    /// It is of another project than the one that is wanted.
    Elsewhere,
    /// It was written while it was read.
    Changed,
    Palace(Error),
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<NotUnicode> for FileError {
    fn from(cause: NotUnicode) -> Self {
        Self::Refused(cause.to_string())
    }
}

impl From<Error> for FileError {
    fn from(error: Error) -> Self {
        Self::Palace(error)
    }
}

pub struct Miner<'a> {
    sink: Box<dyn Sink + 'a>,
    /// No batch is begun once this many bytes have been read.
    allowance: u64,
    pub(super) placement: Placement,
    /// Of the source that is being read.
    pub(super) scope: Scope,
    calendar: Calendar,
    /// The last Slack export that was met, and its folder.
    pub(super) workspace: Option<(PathBuf, Rc<Workspace>)>,
    pub report: Report,
}

/// Told each batch's size in the source, once it is filed.
pub(super) type OnBatch<'a> = &'a mut dyn FnMut(u64);

impl<'a> Miner<'a> {
    pub fn new(sink: impl Sink + 'a, calendar: Calendar, placement: Placement) -> Self {
        Self {
            sink: Box::new(sink),
            allowance: u64::MAX,
            placement,
            scope: Scope::All,
            calendar,
            workspace: None,
            report: Report::default(),
        }
    }

    /// Leaves what lies beyond about this many new bytes for the next run.
    pub fn within(self, allowance: u64) -> Self {
        Self { allowance, ..self }
    }

    /// Tells without opening it that a file no one asked for has nothing new.
    pub fn has_read(&mut self, source: &Source) -> bool {
        source.interest == Interest::Unasked
            && matches!(self.sink.bookmark(&source.name()), Ok(Some(read)) if read.offset == source.bytes)
    }

    /// Whatever it reports is on disk by then.
    pub fn finish(mut self) -> Result<Report> {
        self.report.warnings.extend(self.sink.finish()?);
        Ok(self.report)
    }

    /// A fault in the file goes into the report. Only one in the palace is an error.
    pub fn mine(&mut self, source: &Source, on_batch: OnBatch) -> Result<()> {
        if self.sink.excludes(&source.path) {
            self.report.skip(Skip::Excluded);
            return Ok(());
        }
        let counted = self.report.added + self.report.unchanged + self.report.revised;
        let mut tries = 0..TRIES_WHILE_WRITTEN;
        self.scope = source.scope.clone();
        loop {
            match self.read(source, counted, on_batch) {
                Err(FileError::Palace(Error::Overtaken)) => continue,
                Err(FileError::Changed) if tries.next().is_some() => continue,
                outcome => return self.conclude(source, outcome),
            }
        }
    }

    pub(super) fn conclude(
        &mut self,
        source: &Source,
        outcome: Result<(), FileError>,
    ) -> Result<()> {
        let failure = match outcome {
            Ok(()) => {
                self.report.files += 1;
                return Ok(());
            }
            Err(FileError::Palace(error)) => return Err(error),
            Err(FileError::Elsewhere) => return Ok(()),
            Err(FileError::Changed) if source.interest == Interest::Unasked => return Ok(()),
            Err(FileError::Changed) => "it keeps changing; file it again when its program is idle".to_owned(),
            Err(FileError::Malformed(cause)) if is_not_unicode(&cause) => cause.to_string(),
            Err(FileError::Unrecognised | FileError::Malformed(_)) if source.interest != Interest::Expected => {
                self.report.ignored += 1;
                return Ok(());
            }
            // A project may well hold a drawing or a locked file, and its import has not failed then.
            Err(FileError::Unreadable(why)) if source.interest != Interest::Expected => {
                self.report.skip(Skip::Unreadable);
                self.report.warnings.push(format!("{}: {why}", source.path.display()));
                return Ok(());
            }
            Err(FileError::Unreadable(why)) => why.to_string(),
            Err(FileError::Io(cause)) => format!("{cause}; check the file and its permissions"),
            Err(FileError::Malformed(cause)) => format!("{cause}; export or download it again"),
            Err(FileError::Refused(why)) => why,
            Err(FileError::Unrecognised) => "not a transcript, export or text that Loci knows; convert it to JSON Lines of {\"role\", \"content\"}".to_owned(),
        };
        self.report.fail(format!("{}: {failure}", source.path.display()));
        Ok(())
    }

    pub(super) fn exclude(&self, parsed: &mut Parsed, withheld: &mut Withheld) {
        *parsed.skipped.entry(Skip::Excluded).or_default() +=
            self.sink.withhold(&mut parsed.batch, withheld);
    }

    pub(super) fn file(
        &mut self,
        parsed: Parsed,
        source: &str,
        from: Option<Bookmark>,
        to: Bookmark,
    ) -> Result<()> {
        let mut batch = parsed.batch;
        (batch.source, batch.placement) = (source.to_owned(), self.placement.clone());
        (batch.from, batch.to) = (from, to);
        self.report.count(self.sink.take(batch)?, parsed.skipped);
        Ok(())
    }

    /// `counted` is how many entries the report held before this source.
    fn read(&mut self, source: &Source, counted: u64, on_batch: OnBatch) -> Result<(), FileError> {
        let name = source.name();
        let file = File::open(&source.path)?;
        let metadata = file.metadata()?;
        let modified = metadata.modified().map_or(self.calendar.now(), Time::from);
        let context =
            &FileContext { path: &source.path, modified, calendar: &self.calendar.clone() };
        let (mut lines, bookmark) = (Lines::new(file)?, self.sink.bookmark(&name)?);
        let (size, head) = (metadata.len(), lines.head()?.to_vec());
        if let Some(schema) = database::schema_of(context, &head) {
            return database::read(self, (source, schema), bookmark, context, on_batch);
        }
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
        let is_converted = converted::is_wanted(source, &head);
        let is_wanted = source.interest == Interest::Expected || bookmark.is_some() || is_converted;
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
            && self.sink.resume() != Resume::Never
        {
            self.report.unchanged += bookmark.entries;
            return Ok(());
        }
        let kept = header.and_then(|header| header.place);
        let (was_document, place) =
            (kept.is_some(), source.place.clone().map(|place| kept.unwrap_or(place)));

        lines.seek(0)?;
        let is_named = source.interest == Interest::Expected;
        let is_json = lines.opens_as_json()? || (place.is_none() && lines.may_hold_json()?);
        let mut whole = WholeFile::new(self, &name, size > 0 && upgrade_until == size, on_batch);
        if let Some(place) = place.clone().filter(|_| is_converted) {
            converted::read(&mut whole, context, place)?;
            return whole.finish(size, fingerprint);
        }
        let opening = encoding_rs::UTF_8.decode(&head).0;
        let sample = Sample::new(&opening, context.path);
        if let Some(reader) =
            Reader::recognise(&sample, |shape| shape == Shape::HostFile).filter(|_| !was_document)
        {
            whole.host_file(reader, context)?;
            return whole.finish(size, fingerprint);
        }
        let packed = if source.interest == Interest::Unasked {
            Ok(false)
        } else if archive::is_zip(&head) {
            archive::read(&mut whole, context, is_named)
        } else if head.starts_with(ZSTD) {
            whole.lines(zstd::Decoder::new(File::open(&source.path)?)?, context)
        } else if is_json {
            whole.items(File::open(&source.path)?, context, place.is_some(), |miner| {
                whole::workspace_of(&source.path, miner)
            })
        } else {
            Ok(false)
        };
        let malformed = match packed {
            Ok(true) => {
                if !whole.has_begun() {
                    whole.warnings.add("", NO_MESSAGES);
                }
                if let Some(place) = place.filter(|_| was_document && whole.is_upgrade) {
                    document::disown(&place, &mut whole.parsed);
                }
                return whole.finish(size, fingerprint);
            }
            Ok(false) => None,
            Err(FileError::Malformed(cause)) => {
                Some(cause).filter(|_| context.has_extension(&["json"]))
            }
            Err(FileError::Refused(why)) if whole.has_begun() => {
                return whole.finish(0, String::new()).and(Err(FileError::Refused(why)));
            }
            Err(fault) => return Err(fault),
        };

        // Within other JSON, a line may look like a message too.
        let is_log = is_json
            && (place.is_none()
                || lines.next_line()?.is_some_and(|first| json::keys(&first.text).is_some()));
        lines.seek(0)?;
        let start = if is_log { recognise(|| lines.next_line(), context)? } else { Start::Unknown };
        match (start, malformed) {
            (Start::Of(reader), _)
                if source.interest != Interest::Unasked || reader.shape() == Shape::HostLog =>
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
            (Start::NotUnicode, _) if source.interest != Interest::Unasked => {
                Err(NotUnicode.into())
            }
            (Start::Empty, _) if place.is_none() => {
                self.report.warnings.extend((size > 0).then(|| format!("{name}: {NO_MESSAGES}")));
                Ok(())
            }
            (_, Some(cause)) if place.is_none() => Err(FileError::Malformed(cause)),
            (Start::Unfinished, _) if is_named && place.is_none() => {
                self.report.warnings.push(format!("{name}:1: {UNFINISHED}"));
                Ok(())
            }
            _ if source.interest != Interest::Unasked
                && text::read(&mut whole, context, place, is_named, was_document)? =>
            {
                whole.finish(size, fingerprint)
            }
            _ => Err(FileError::Unrecognised),
        }
    }

    /// Files a log of lines from a position to its end. An earlier run had `read_until` a point.
    fn follow(
        &mut self,
        mut lines: Lines<File>,
        (mut from, mut position): (Option<Bookmark>, Position),
        (counted, read_until): (u64, u64),
        context: &FileContext,
        on_batch: OnBatch,
    ) -> Result<(), FileError> {
        let name = context.path.to_string_lossy();
        let Bookmark { mut offset, mut entries, .. } = from.clone().unwrap_or_default();
        let so_far = self.report.added + self.report.unchanged + self.report.revised - counted;
        self.report.unchanged += entries.saturating_sub(so_far);
        lines.seek(offset)?;

        let mut warnings = FileWarnings::new(&name);
        let mut at_end = false;
        while !at_end && self.report.bytes_read < self.allowance {
            let (mut parsed, start) = (Parsed::default(), offset);
            // No batch runs from what was read before into what is new.
            let bounds = [read_until, position.upgrade_until].into_iter();
            let end = bounds.filter(|bound| *bound > start).min().unwrap_or(u64::MAX);
            parsed.batch.is_upgrade = start < position.upgrade_until;
            while !at_end && offset < end {
                let room = if position.reader.is_undecided() { 2 } else { 1 };
                if parsed.entries() >= room * BATCH_ENTRIES || offset - start >= room * BATCH_BYTES
                {
                    break;
                }
                let line = lines.next_line()?;
                at_end = line.as_ref().is_none_or(|line| !line.is_ended);
                if let Some(line) = line {
                    let Position { line: before, reader, .. } = &mut position;
                    offset +=
                        read_line(&line, *before + 1, reader, context, &mut parsed, &mut warnings);
                    *before += u64::from(line.is_ended);
                }
            }
            if offset == start {
                break;
            }
            if from.is_none() && !self.scope.admits(&parsed) {
                return Err(FileError::Elsewhere);
            }
            self.exclude(&mut parsed, &mut position.withheld);
            entries += parsed.entries();
            position.modified = context.modified.millis();
            if offset >= position.upgrade_until {
                position.upgrade_until = 0;
            }
            let state = serde_json::to_string(&position).map_err(io::Error::from)?;
            let to = Bookmark { offset, fingerprint: lines.fingerprint(offset)?, state, entries };
            let added = self.report.added;
            self.file(parsed, &name, from.replace(to.clone()), to)?;
            self.report.missed += if start < read_until { self.report.added - added } else { 0 };
            self.report.bytes_read += offset - start;
            on_batch(offset - start);
        }
        self.report.take(warnings);
        if entries + position.withheld.entries == 0 && !position.reader.may_give_nothing() {
            self.report.warnings.push(format!("{name}: {NO_MESSAGES}"));
        }
        Ok(())
    }

    /// Where the last run stopped, unless the file is to be read again. Ids then absorb the repeats.
    fn resume(&self, bookmark: &Bookmark, size: u64, context: &FileContext) -> Option<Position> {
        let position: Position = serde_json::from_str(&bookmark.state).ok()?;

        let is_doubtful = position.withheld.entries > 0
            || (size == bookmark.offset && position.modified != context.modified.millis());
        let is_current = self.sink.resume() != Resume::Never
            && position.version == READERS_VERSION
            && position.placement == self.placement
            && !position.reader.is_outdated(context.path)
            && !(is_doubtful && self.sink.resume() == Resume::IfCertain);
        is_current.then_some(position)
    }
}

pub(super) fn is_not_unicode(cause: &io::Error) -> bool {
    cause.get_ref().is_some_and(|cause| cause.is::<NotUnicode>())
}
