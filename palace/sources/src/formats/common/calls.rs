//! Tool calls and their results, as most hosts record them: tied together by an id.

use loci_core::{DrawerId, Entry, Time, Voice};
use serde::{Deserialize, Serialize};

use super::entries::{hosted, without_text};
use super::recent::Recent;
use crate::parsed::Parsed;
use crate::recall::Recalls;
use crate::skip::Skip;
use crate::tool_calls::ToolInput;

/// The calls that await a result, and the memories that the conversation was shown.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Calls {
    /// Each with its tool, and whether it only uses the palace.
    waiting: Recent<(String, bool)>,
    recalls: Recalls,
    #[serde(skip)]
    recalled: String,
    #[serde(skip)]
    skipped: Vec<Skip>,
    #[serde(skip)]
    disowned: Vec<Entry>,
}

impl Calls {
    /// `id` is the call's; its result's is derived from it. One that only waits for the rest of an
    /// earlier call's output `goes_on` from that, and shares its fate.
    pub(crate) fn call(
        &mut self,
        (id, goes_on): (DrawerId, Option<DrawerId>),
        tool: &str,
        input: &str,
        at: Time,
    ) -> Option<Entry> {
        let ToolInput { recalls, paths, operands } = ToolInput::read(tool, input);
        let earlier = goes_on.and_then(|earlier| self.waiting.get(&earlier.to_string()));
        let recalls = recalls || earlier.is_some_and(|(_, recalls)| *recalls);
        self.waiting.put(&id.to_string(), (tool.to_owned(), recalls));
        let mut entry = hosted(id, Voice::ToolCall, input, at);
        if recalls {
            self.disown(entry, Skip::Recalled);
            return None;
        }
        (entry.tool, entry.paths, entry.operands) = (Some(tool.to_owned()), paths, operands);
        entry.reply_to = goes_on;
        Some(entry)
    }

    pub(crate) fn tool(&self, call: DrawerId) -> Option<&str> {
        self.waiting.get(&call.to_string()).map(|(tool, _)| tool.as_str())
    }

    /// `before` is how many results the call has had.
    pub(crate) fn result(
        &mut self,
        (call, before): (DrawerId, usize),
        text: String,
        failed: bool,
        at: Time,
    ) -> Option<Entry> {
        let (tool, recalls) = self.waiting.get(&call.to_string()).cloned().unzip();
        if recalls == Some(true) && !failed {
            self.shown(&text);
            self.disown(hosted(call.part(before), Voice::ToolResult, "", at), Skip::Recalled);
            return None;
        }
        let mut entry = hosted(call.part(before), Voice::ToolResult, text, at);
        (entry.tool, entry.reply_to, entry.is_error) = (tool, Some(call), failed);
        Some(entry)
    }

    /// Takes text of the host's, which may hold Loci's hints.
    pub(crate) fn injected(&mut self, text: &str) {
        if text.contains("Loci") {
            self.shown(text);
        }
        self.skipped.push(Skip::Injected);
    }

    /// Takes what looks like a message, and is none.
    pub(crate) fn disown(&mut self, entry: Entry, why: Skip) {
        self.skipped.push(why);
        self.disown_quietly(entry);
    }

    /// Likewise, for what has been counted as skipped already.
    pub(crate) fn disown_quietly(&mut self, entry: Entry) {
        self.disowned.push(without_text(entry));
    }

    fn shown(&mut self, text: &str) {
        self.recalled.extend([text, "\n"]);
    }

    /// Ends one record, which gave these entries. Returns those that it disowned.
    pub(crate) fn settle(&mut self, entries: &mut Vec<Entry>, parsed: &mut Parsed) -> Vec<Entry> {
        parsed.drop_reminders(entries);
        self.skipped.drain(..).for_each(|why| parsed.skip(why));
        self.recalls.follow(&std::mem::take(&mut self.recalled), entries);
        parsed.carry_private_spans(0, entries);
        std::mem::take(&mut self.disowned)
    }
}
