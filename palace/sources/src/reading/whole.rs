//! Sources that are read from start to end whenever they have changed: exports, archives, logs and
//! documents.

use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;

use loci_core::{Bookmark, Error, decode};

use super::bookmark::{READERS_VERSION, WholeState};
use super::records::{Start, read_line, recognise};
use super::{BATCH_BYTES, BATCH_ENTRIES, FileError, Miner, OnBatch, is_not_unicode};
use crate::document_place::DocumentPlace;
use crate::formats::{FileContext, Format, Reader, Sample, Shape, Workspace, slack};
use crate::json::{self, Items};
use crate::lines::Lines;
use crate::parsed::Parsed;
use crate::report::FileWarnings;
use crate::sink::Withheld;

/// How many of an array's items may go by before one shows its format.
const ITEMS_TO_RECOGNISE: usize = 3;

/// One source on its way into the palace, a batch at a time.
pub(super) struct WholeFile<'a, 'm> {
    miner: &'a mut Miner<'m>,
    on_batch: OnBatch<'a>,
    name: String,
    from: Option<Bookmark>,
    pub(super) parsed: Parsed,
    pub(super) warnings: FileWarnings,
    pub(super) place: Option<DocumentPlace>,
    /// Whether an older reader has filed these very bytes.
    pub(super) is_upgrade: bool,
    is_a_hosts: bool,
    withheld: Withheld,
    /// Of what has been read since the last batch.
    bytes: u64,
}

impl<'a, 'm> WholeFile<'a, 'm> {
    pub(super) fn new(
        miner: &'a mut Miner<'m>,
        name: &str,
        is_upgrade: bool,
        on_batch: OnBatch<'a>,
    ) -> Self {
        let (parsed, warnings) = (Parsed::default(), FileWarnings::new(name));
        Self {
            miner,
            on_batch,
            name: name.to_owned(),
            from: None,
            parsed,
            warnings,
            place: None,
            is_upgrade,
            is_a_hosts: false,
            withheld: Withheld::default(),
            bytes: 0,
        }
    }

    /// Counts bytes as read, and files a batch if one is full.
    pub(super) fn advance(&mut self, bytes: usize) -> Result<(), FileError> {
        self.bytes += bytes as u64;
        if self.bytes >= BATCH_BYTES || self.parsed.entries() >= BATCH_ENTRIES {
            // With no fingerprint, a run that is cut short begins again.
            self.file(0, String::new())?;
        }
        Ok(())
    }

    pub(super) fn has_begun(&self) -> bool {
        self.from.is_some() || self.parsed.entries() > 0 || !self.parsed.skipped.is_empty()
    }

    /// Files the rest.
    pub(super) fn finish(mut self, size: u64, fingerprint: String) -> Result<(), FileError> {
        self.file(size, fingerprint)?;
        self.miner.report.bytes_read += size;
        self.miner.report.take(self.warnings);
        Ok(())
    }

    fn file(&mut self, offset: u64, mut fingerprint: String) -> Result<(), FileError> {
        self.parsed.batch.is_upgrade = self.is_upgrade;
        self.miner.exclude(&mut self.parsed, &mut self.withheld);
        // It may be excluded no longer the next time.
        if self.withheld.entries > 0 {
            fingerprint.clear();
        }
        let state = WholeState {
            version: READERS_VERSION,
            placement: &self.miner.placement,
            place: self.place.as_ref(),
            is_a_hosts: self.is_a_hosts,
        };
        let entries = self.from.as_ref().map_or(0, |from| from.entries) + self.parsed.entries();
        let to = Bookmark {
            offset,
            fingerprint,
            state: serde_json::to_string(&state).map_err(io::Error::from)?,
            entries,
        };
        let from = self.from.replace(to.clone());
        match self.miner.file(std::mem::take(&mut self.parsed), &self.name, from, to) {
            // To begin again would overtake the other in turn.
            Err(Error::Overtaken) => {
                return Err(FileError::Refused(
                    "another import is filing it too; let that one finish".to_owned(),
                ));
            }
            outcome => outcome?,
        }
        (self.on_batch)(std::mem::take(&mut self.bytes));
        Ok(())
    }

    /// Reads an export, or another JSON file that is not a log of lines. Returns false if it is none
    /// that is known, or if it `may_be_data` and does not begin well. `workspace` is asked only if it is Slack's.
    pub(super) fn items(
        &mut self,
        file: impl Read,
        context: &FileContext,
        may_be_data: bool,
        workspace: impl FnOnce(&mut Miner) -> Rc<Workspace>,
    ) -> Result<bool, FileError> {
        let mut items = Items::new(file);
        let Some(first) = items.next_item().map_err(FileError::Malformed)? else {
            return Ok(items.is_array() && !may_be_data);
        };
        let (mut ahead, mut fault, is_array) = (vec![first], None, items.is_array());
        let mut next = || items.next_item().map_err(|cause| fault = Some(cause)).ok().flatten();
        let mut format: Box<dyn Format> = loop {
            let item = &ahead[ahead.len() - 1];
            let sample = Sample::new(item, context.path);
            // Lines are better read as a log, which can be resumed. Gemini CLI once kept a session as one object.
            let is_whole = is_array
                || sample.has(&["sessionid", "messages"])
                    && sample.has_any(&["projecthash", "starttime"]);
            let is_wanted: fn(Shape) -> bool = if is_whole {
                |shape| !matches!(shape, Shape::Text | Shape::HostFile)
            } else {
                |shape| shape == Shape::Export
            };
            if is_array && slack::recognises(&sample) {
                break Box::new(workspace(self.miner));
            } else if let Some(reader) = Reader::recognise(&sample, is_wanted) {
                break reader.boxed();
            } else if !is_array
                && json::keys(item).is_none()
                && let Err(cause) = json::value(item)
            {
                return Err(FileError::Malformed(io::Error::other(cause)));
            } else if is_array
                && ahead.len() < ITEMS_TO_RECOGNISE
                && let Some(item) = next()
            {
                ahead.push(item);
            } else {
                return Ok(false);
            }
        };
        while ahead.len() < 100
            && ahead.last().is_some_and(|last| !format.look_ahead(last, context))
            && let Some(item) = next()
        {
            ahead.push(item);
        }
        for (item, number) in ahead.into_iter().chain(std::iter::from_fn(next)).zip(1..) {
            let outcome = format.read(&item, context, &mut self.parsed);
            if may_be_data && outcome.is_err() && !self.has_begun() {
                return Ok(false);
            }
            self.warnings.note(&format!("item {number}"), outcome, &mut self.parsed);
            self.advance(item.len())?;
        }
        // What came before is filed all the same.
        fault.map_or(Ok(true), |cause| {
            let step =
                if is_not_unicode(&cause) { "" } else { ", so download it again for the rest" };
            Err(FileError::Refused(format!("{cause}; what came before was filed{step}")))
        })
    }

    /// Reads a file that its host writes anew. One that is half written is malformed.
    pub(super) fn host_file(
        &mut self,
        mut reader: Reader,
        context: &FileContext,
    ) -> Result<(), FileError> {
        if context.path.metadata()?.len() > json::LARGEST_DOCUMENT {
            let most = json::LARGEST_DOCUMENT >> 20;
            return Err(FileError::Refused(format!(
                "a conversation in one file may have {most} MB at most; remove its images"
            )));
        }
        let bytes = std::fs::read(context.path)?;
        let outcome =
            reader.read(&json::mend_surrogates(&decode(&bytes)?), context, &mut self.parsed);
        outcome.map_err(|cause| FileError::Malformed(io::Error::other(cause)))?;
        self.is_a_hosts = true;
        self.warnings.note("", Ok(()), &mut self.parsed);
        self.miner.scope.admits(&self.parsed).then_some(()).ok_or(FileError::Elsewhere)
    }

    /// Reads a log of lines that cannot be resumed, since it is compressed.
    pub(super) fn lines(
        &mut self,
        file: impl Read,
        context: &FileContext,
    ) -> Result<bool, FileError> {
        let (mut lines, mut ahead) = (Lines::new(file)?, Vec::new());
        if !lines.may_hold_json()? {
            return Ok(false);
        }
        let peek = || lines.next_line().inspect(|line| ahead.extend(line.clone()));
        let Start::Of(mut reader) = recognise(peek, context)? else { return Ok(false) };
        let rest = std::iter::from_fn(|| lines.next_line().transpose());
        for (line, number) in ahead.into_iter().map(Ok).chain(rest).zip(1..) {
            let line = line.map_err(|cause| {
                FileError::Refused(format!("{cause}; what came before was filed"))
            })?;
            read_line(&line, number, &mut reader, context, &mut self.parsed, &mut self.warnings);
            self.advance(line.text.len())?;
        }
        Ok(true)
    }
}

/// The workspace that a day's file on disk belongs to. The last one is kept, for the next day.
pub(super) fn workspace_of(day: &Path, miner: &mut Miner) -> Rc<Workspace> {
    let root = day.ancestors().nth(2).unwrap_or(day);
    let read = |list: &Path| json::text_of(list).ok();
    miner.workspace.take_if(|(kept, _)| kept != root);
    Rc::clone(
        &miner
            .workspace
            .get_or_insert_with(|| (root.to_owned(), Workspace::load(root, read).into()))
            .1,
    )
}
