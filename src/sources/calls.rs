//! Tool calls and their results, as most hosts record them: tied together by an id.

use std::sync::LazyLock;

use loci_palace::{DrawerId, Entry, Time, Voice};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::harvest::{Harvest, Skip, hosted};
use super::recall::{Recalls, is_locis_tool, only_recalls};
use super::recent::Recent;

static PATCHED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$")
        .expect("it is valid")
});

/// What a call's input shows.
pub(super) struct Input {
    /// Whether all that the call does is to use the palace.
    pub(super) recalls: bool,
    pub(super) paths: Vec<String>,
}

impl Input {
    pub(super) fn read(tool: &str, text: &str) -> Self {
        let input: Value = serde_json::from_str(text).unwrap_or_default();
        // A shell line stands alone, or last in `["zsh", "-lc", LINE]`.
        let command = [&input["command"], &input["cmd"]].into_iter().find_map(|command| {
            command.as_array().and_then(|words| words.last()).unwrap_or(command).as_str()
        });
        let is_for_loci = matches!(input["server"].as_str(), Some("loci" | "user-loci"));
        let named = ["file_path", "absolute_path", "path", "target_file"];
        let named = named.iter().filter_map(|field| input[field].as_str());
        let patch = input["input"].as_str().or(command).unwrap_or(text);
        let patched = PATCHED.captures_iter(patch).map(|found| found.extract::<1>().1[0]);
        Self {
            recalls: is_locis_tool(tool) || is_for_loci || command.is_some_and(only_recalls),
            paths: named.chain(patched).map(str::to_owned).collect(),
        }
    }
}

/// The calls that await a result, and the memories that the conversation was shown.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    /// Each with its tool, and whether it only uses the palace.
    waiting: Recent<(String, bool)>,
    recalls: Recalls,
    #[serde(skip)]
    recalled: String,
    #[serde(skip)]
    skipped: Vec<Skip>,
}

impl Calls {
    /// `id` is the call's; its result's is derived from it.
    pub(super) fn call(
        &mut self,
        id: DrawerId,
        tool: &str,
        input: &str,
        at: Time,
    ) -> Option<Entry> {
        let Input { recalls, paths } = Input::read(tool, input);
        self.waiting.put(&id.to_string(), (tool.to_owned(), recalls));
        if recalls {
            self.skipped.push(Skip::Recalled);
            return None;
        }
        let mut entry = hosted(id, Voice::ToolCall, input, at);
        (entry.tool, entry.paths) = (Some(tool.to_owned()), paths);
        Some(entry)
    }

    pub(super) fn result(
        &mut self,
        call: DrawerId,
        text: String,
        failed: bool,
        at: Time,
    ) -> Option<Entry> {
        let (tool, recalls) = self.waiting.get(&call.to_string()).cloned().unzip();
        if recalls == Some(true) && !failed {
            self.shown(&text);
            self.skipped.push(Skip::Recalled);
            return None;
        }
        let mut entry = hosted(call.part(0), Voice::ToolResult, text, at);
        (entry.tool, entry.reply_to, entry.is_error) = (tool, Some(call), failed);
        Some(entry)
    }

    /// Takes text of the host's, which may hold Loci's hints.
    pub(super) fn injected(&mut self, text: &str) {
        if text.contains("Loci") {
            self.shown(text);
        }
        self.skipped.push(Skip::Injected);
    }

    fn shown(&mut self, text: &str) {
        self.recalled.extend([text, "\n"]);
    }

    /// Ends one record, which gave these entries.
    pub(super) fn settle(&mut self, entries: &mut Vec<Entry>, harvest: &mut Harvest) {
        harvest.drop_reminders(entries);
        self.skipped.drain(..).for_each(|why| harvest.skip(why));
        self.recalls.follow(&std::mem::take(&mut self.recalled), entries);
        harvest.carry_private_spans(0, entries);
    }
}
