//! Sources that are read from start to end whenever they have changed: exports, archives, logs and
//! documents.

use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;

use loci_palace::{Bookmark, Title, Withheld};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::bookmark::{Poured, READERS_VERSION};
use super::harvest::Harvest;
use super::lines::Lines;
use super::mine::{BATCH_BYTES, BATCH_ENTRIES, Fault, Miner, OnBatch, is_not_unicode};
use super::records::{Start, read_line, recognise};
use super::report::Warnings;
use super::shelf::Shelf;
use super::slack::Workspace;
use super::{Context, Items, Reader, chat, chatgpt, claude_ai, gemini, json, slack};

/// How many of an array's items may go by before one shows its format.
const ITEMS_TO_RECOGNISE: usize = 3;

/// What the items of a JSON file are.
enum Format {
    ChatGpt,
    ClaudeAi,
    Slack(Rc<Workspace>),
    /// Each is a whole chat, in `messages`.
    Chats,
    /// Those that could as well be lines.
    Records(Reader),
}

#[derive(Deserialize)]
struct Chat<'a> {
    #[serde(borrow, alias = "Messages")]
    messages: Vec<&'a RawValue>,
    #[serde(default)]
    title: json::Lenient<String>,
}

/// One source on its way into the palace, a batch at a time.
pub(super) struct Pour<'a, 'm> {
    miner: &'a mut Miner<'m>,
    on_batch: OnBatch<'a>,
    name: String,
    from: Option<Bookmark>,
    pub(super) harvest: Harvest,
    pub(super) warnings: Warnings,
    pub(super) shelf: Option<Shelf>,
    /// Whether an older reader has filed these very bytes.
    pub(super) is_upgrade: bool,
    withheld: Withheld,
    /// Of what has been read since the last batch.
    bytes: u64,
}

impl<'a, 'm> Pour<'a, 'm> {
    pub(super) fn new(
        miner: &'a mut Miner<'m>,
        name: &str,
        is_upgrade: bool,
        on_batch: OnBatch<'a>,
    ) -> Self {
        let (harvest, warnings) = (Harvest::default(), Warnings::new(name));
        Self {
            miner,
            on_batch,
            name: name.to_owned(),
            from: None,
            harvest,
            warnings,
            shelf: None,
            is_upgrade,
            withheld: Withheld::default(),
            bytes: 0,
        }
    }

    /// Counts bytes as read, and files a batch if one is full.
    pub(super) fn advance(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes += bytes as u64;
        if self.bytes >= BATCH_BYTES || self.harvest.entries() >= BATCH_ENTRIES {
            // With no fingerprint, a run that is cut short begins again.
            self.file(0, String::new())?;
        }
        Ok(())
    }

    pub(super) fn has_begun(&self) -> bool {
        self.from.is_some() || self.harvest.entries() > 0 || !self.harvest.skipped.is_empty()
    }

    /// Files the rest.
    pub(super) fn finish(mut self, size: u64, fingerprint: String) -> Result<(), Fault> {
        self.file(size, fingerprint)?;
        self.miner.report.bytes_read += size;
        self.miner.report.take(self.warnings);
        Ok(())
    }

    fn file(&mut self, offset: u64, mut fingerprint: String) -> Result<(), Fault> {
        self.harvest.batch.is_upgrade = self.is_upgrade;
        self.miner.exclude(&mut self.harvest, &mut self.withheld);
        // It may be excluded no longer the next time.
        if self.withheld.count() > 0 {
            fingerprint.clear();
        }
        let state = Poured {
            version: READERS_VERSION,
            placement: &self.miner.placement,
            shelf: self.shelf.as_ref(),
        };
        let entries = self.from.as_ref().map_or(0, |from| from.entries) + self.harvest.entries();
        let to = Bookmark {
            offset,
            fingerprint,
            state: serde_json::to_string(&state).map_err(io::Error::from)?,
            entries,
        };
        let from = self.from.replace(to.clone());
        match self.miner.file(std::mem::take(&mut self.harvest), &self.name, from, to) {
            // To begin again would overtake the other in turn.
            Err(loci_palace::Error::Overtaken) => {
                return Err(Fault::Refused(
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
        context: &Context,
        may_be_data: bool,
        workspace: impl FnOnce(&mut Miner) -> Rc<Workspace>,
    ) -> Result<bool, Fault> {
        let mut items = Items::new(file);
        let Some(first) = items.next().map_err(Fault::Malformed)? else {
            return Ok(items.is_array() && !may_be_data);
        };
        let (mut ahead, mut fault, is_array) = (vec![first], None, items.is_array());
        let mut next = || items.next().map_err(|cause| fault = Some(cause)).ok().flatten();
        let mut format = loop {
            let item = &ahead[ahead.len() - 1];
            let keys = json::keys(item).map_or_else(|| json::value(item).map(|_| Vec::new()), Ok);
            match keys {
                Ok(keys) if is_array && slack::recognises(&keys) && !chat::recognises(&keys) => {
                    break Format::Slack(workspace(self.miner));
                }
                Ok(keys) if let Some(format) = Format::of(item, &keys, is_array) => break format,
                Err(cause) if !is_array => return Err(Fault::Malformed(io::Error::other(cause))),
                _ if is_array
                    && ahead.len() < ITEMS_TO_RECOGNISE
                    && let Some(item) = next() =>
                {
                    ahead.push(item)
                }
                _ => return Ok(false),
            }
        };
        if let Format::Records(reader) = &mut format {
            while ahead.len() < 100
                && ahead.last().is_some_and(|last| !reader.look_ahead(last, context))
                && let Some(item) = next()
            {
                ahead.push(item);
            }
        }
        for (item, number) in ahead.into_iter().chain(std::iter::from_fn(next)).zip(1..) {
            let outcome = format.read(&item, context, &mut self.harvest);
            if may_be_data && outcome.is_err() && !self.has_begun() {
                return Ok(false);
            }
            self.warnings.note(&format!("item {number}"), outcome, &mut self.harvest);
            self.advance(item.len())?;
        }
        // What came before is filed all the same.
        fault.map_or(Ok(true), |cause| {
            let step =
                if is_not_unicode(&cause) { "" } else { ", so download it again for the rest" };
            Err(Fault::Refused(format!("{cause}; what came before was filed{step}")))
        })
    }

    /// Reads a log of lines that cannot be resumed, since it is compressed.
    pub(super) fn lines(&mut self, file: impl Read, context: &Context) -> Result<bool, Fault> {
        let (mut lines, mut ahead) = (Lines::new(file)?, Vec::new());
        if !lines.may_hold_json()? {
            return Ok(false);
        }
        let peek = || lines.next().inspect(|line| ahead.extend(line.clone()));
        let Start::Of(mut reader) = recognise(peek, context)? else { return Ok(false) };
        let rest = std::iter::from_fn(|| lines.next().transpose());
        for (line, number) in ahead.into_iter().map(Ok).chain(rest).zip(1..) {
            let line = line
                .map_err(|cause| Fault::Refused(format!("{cause}; what came before was filed")))?;
            read_line(&line, number, &mut reader, context, &mut self.harvest, &mut self.warnings);
            self.advance(line.text.len())?;
        }
        Ok(true)
    }
}

impl Format {
    fn of(item: &str, keys: &[String], is_in_array: bool) -> Option<Self> {
        let is_message = |message: &&RawValue| {
            json::keys(message.get()).is_some_and(|keys| chat::recognises(&keys))
        };
        let is_whole = is_in_array || (gemini::recognises(keys) && json::has(keys, &["messages"]));
        if chatgpt::recognises(keys) {
            Some(Self::ChatGpt)
        } else if claude_ai::recognises(keys) {
            Some(Self::ClaudeAi)
        } else if is_whole && let Some(reader) = Reader::recognise(item) {
            Some(Self::Records(reader))
        } else {
            let chat: Chat = serde_json::from_str(item).ok()?;
            chat.messages.iter().any(is_message).then_some(Self::Chats)
        }
    }

    fn read(&mut self, item: &str, context: &Context, harvest: &mut Harvest) -> Result<(), String> {
        match self {
            Self::ChatGpt => chatgpt::read(item, context, harvest),
            Self::ClaudeAi => claude_ai::read(item, context, harvest),
            Self::Slack(workspace) => workspace.read_message(item, context, harvest),
            Self::Records(reader) => reader.read(item, context, harvest),
            Self::Chats => {
                let Chat { messages, title } =
                    serde_json::from_str(item).map_err(|error| json::describe(&error))?;
                let mut reader = chat::Reader::default();
                messages.iter().any(|message| reader.look_ahead(message.get(), context));
                let faults = messages.iter().zip(1..).filter_map(|(message, number)| {
                    reader
                        .read(message.get(), context, harvest)
                        .err()
                        .map(|cause| format!("message {number}: {cause}"))
                });
                let faults: Vec<String> = faults.collect();
                if let Some(conversation) =
                    harvest.batch.conversations.last_mut().filter(|_| faults.len() < messages.len())
                {
                    conversation.titles.extend(title.0.map(Title::Host));
                }
                faults.into_iter().next().map_or(Ok(()), Err)
            }
        }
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
            .get_or_insert_with(|| (root.to_owned(), Workspace::read(root, read).into()))
            .1,
    )
}
