//! One record, and the entries that it gives.

use loci_core::{DrawerId, Entry, Identity, Time, Voice};

use super::speech::{self, Speaker, Speech};
use super::wire::Record;
use super::{FORMAT, queue};
use crate::formats::claude_history;
use crate::formats::common::{Block, hosted};
use crate::json;
use crate::parsed::Parsed;
use crate::skip::Skip;
use crate::tool_calls::SHELL_TOOL;

pub(super) struct Turn<'a> {
    pub(super) record: &'a Record<'a>,
    /// None if the record has no time of its own.
    pub(super) stamp: Option<Time>,
    pub(super) said_at: Time,
    /// For a prompt that was typed in the middle of a turn: its key in the queue.
    pub(super) queued_as: Option<String>,
    pub(super) entries: Vec<Entry>,
    pub(super) disowned: Vec<Entry>,
    pub(super) skipped: Vec<Skip>,
    /// What it holds of Loci's own output.
    pub(super) recalled: String,
}

impl<'a> Turn<'a> {
    pub(super) fn new(record: &'a Record<'a>, stamp: Option<Time>, said_at: Time) -> Self {
        let (entries, disowned, skipped, recalled) = Default::default();
        Self { record, stamp, said_at, queued_as: None, entries, disowned, skipped, recalled }
    }

    /// The id of a block, if the record has one. A fork's blocks keep those of its original.
    pub(super) fn id(&self, block: usize) -> Option<DrawerId> {
        let original = self.record.forked_from.as_ref().and_then(|fork| fork.message_uuid.text());
        original.or(self.record.uuid.text()).map(|uuid| DrawerId::hosted(FORMAT, uuid, block))
    }

    /// Adds an entry for a block, or for the words that are its `part`. `call` is the id of the
    /// tool call that it belongs to.
    pub(super) fn add(
        &mut self,
        (block, part): (usize, Option<usize>),
        call: Option<&str>,
        voice: Voice,
        text: impl Into<String>,
    ) -> &mut Entry {
        let narrow = |id: DrawerId| part.map_or(id, |part| id.part(part));
        let slot =
            format!("{block} {} {}", part.map_or(0, |part| part + 1), call.unwrap_or_default());
        let queued = self.queued_as.as_ref().map(|key| narrow(queue::id(key, block)));
        let identity = match (self.id(block).map(narrow), self.stamp) {
            (copy, _) if let Some(id) = queued => Identity::Hosted { id, copy, slot },
            (Some(id), _) => {
                let own =
                    self.record.uuid.text().map(|it| narrow(DrawerId::hosted(FORMAT, it, block)));
                Identity::Hosted { id, copy: own.filter(|own| *own != id), slot }
            }
            (None, Some(_)) => Identity::Timed { slot },
            (None, None) => Identity::Unhosted { role: voice.to_string(), timed_in: None },
        };
        let found_in = part.and(self.id(block));
        let entry = self.entries.push_mut(Entry::new(identity, voice, text, self.said_at));
        entry.found_in = found_in;
        entry
    }

    /// Skips a block, or a part of one, that a released reader may have taken for a person's words.
    pub(super) fn disown(&mut self, (block, part): (usize, Option<usize>), why: Skip) {
        let id = self.id(block).map(|id| part.map_or(id, |part| id.part(part)));
        self.disowned.extend(id.map(|id| hosted(id, Voice::User, "", self.said_at)));
        self.skipped.push(why);
    }

    /// Text in the user's turn, which is often not the user's.
    pub(super) fn add_speech(&mut self, index: usize, text: &str, speaker: Speaker) {
        let place = (index, None);
        if let Some((plan, feedback)) = speech::approved_plan(text, self.record.plan_content.text())
        {
            self.add(place, None, Voice::Assistant, plan).regarding =
                Some("an approved plan".to_owned());
            if !feedback.is_empty() {
                self.add((index, Some(0)), None, Voice::User, feedback).regarding =
                    Some("the plan".to_owned());
            }
            return;
        }
        // The queue has a command as it was typed.
        let speech = match claude_history::split_command(text) {
            (text, Some(command)) if self.record.operation.is_some() => match text {
                "" => Speech::Skipped(Skip::Injected),
                text => Speech::Typed { text, command },
            },
            _ => speech::interpret(text, speaker),
        };
        match speech {
            Speech::Said(voice, text) => drop(self.add(place, None, voice, text)),
            Speech::Typed { text, command } => {
                self.add(place, None, Voice::User, text).regarding = Some(command.to_owned())
            }
            Speech::ShellOutput => {
                self.add(place, None, Voice::ToolResult, text).tool = Some(SHELL_TOOL.to_owned())
            }
            Speech::Report(report) => {
                let entry = self.add(place, None, Voice::ToolResult, report);
                (entry.tool, entry.is_prose) = (Some("Agent".to_owned()), true);
            }
            Speech::Skipped(Skip::Injected) if speaker == Speaker::Human => {
                self.disown(place, Skip::Injected)
            }
            Speech::Skipped(why) => self.skipped.push(why),
        }
    }

    pub(super) fn add_other(&mut self, index: usize, block: &Block, parsed: &mut Parsed) {
        match block.attachment() {
            Some(text) => drop(self.add((index, None), None, Voice::Document, text)),
            None => {
                self.add_unknown(index, block.kind.text().unwrap_or_default(), block.raw, parsed)
            }
        }
    }

    pub(super) fn add_unknown(
        &mut self,
        index: usize,
        kind: &str,
        json: &str,
        parsed: &mut Parsed,
    ) {
        let entry = parsed.unknown(kind, &json::value(json).unwrap_or_default(), |voice, text| {
            self.add((index, None), None, voice, text);
            self.entries.remove(self.entries.len() - 1)
        });
        self.entries.extend(entry);
    }
}
