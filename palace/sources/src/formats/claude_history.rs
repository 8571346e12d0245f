//! `history.jsonl`: every prompt that was typed, which Claude Code keeps after it has deleted the
//! transcripts. Only the prompts that no transcript gives are filed.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use loci_core::{DrawerId, Entry, Fidelity, Identity, ThreadId, Voice};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::claude_code::{FORMAT, thread_id};
use super::common::FileContext;
use super::{Format, Recognise, Sample, Shape};
use crate::json::{Lenient, describe_json_error, text_or_json};
use crate::parsed::Parsed;
use crate::skip::Skip;
use crate::tool_calls::{SHELL_COMMAND, shell_operands};

/// Part of its ids, so it can never change.
const HISTORY: &str = "claude-code-history";

const PASTE: &str = "[Pasted text #";

/// The thread that a session's prompts go to.
pub(super) fn stand_in(session: &str) -> ThreadId {
    ThreadId::new(HISTORY, &[session])
}

type Text = Lenient<String>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record<'a> {
    display: Text,
    pasted_contents: Lenient<BTreeMap<String, Lenient<Paste>>>,
    #[serde(borrow)]
    timestamp: Option<&'a RawValue>,
    project: Text,
    session_id: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Paste {
    content: Text,
    /// Names a file in `paste-cache/`, for a long one.
    content_hash: Text,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClaudeHistory {
    /// The sessions whose transcripts lie beside the file, listed when first needed.
    #[serde(skip)]
    transcribed: Option<HashSet<String>>,
}

impl Recognise for ClaudeHistory {
    const SHAPE: Shape = Shape::Log;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["display"]) && sample.has_any(&["project", "pastedcontents"])
    }
}

impl Format for ClaudeHistory {
    fn may_give_nothing(&self) -> bool {
        true
    }

    fn read(
        &mut self,
        json: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let record: Record =
            serde_json::from_str(json).map_err(|error| describe_json_error(&error))?;
        let stamp = record.timestamp.ok_or("it has no \"timestamp\"")?;
        let stamp = text_or_json(stamp);
        let said_at =
            context.calendar.parse(&stamp).map_err(|error| format!("the timestamp {error}"))?;
        let typed = with_pastes(&record, Some(context.path)).ok_or("it has no \"display\"")?;
        let session = record.session_id.text();
        let transcribed = self.transcribed.get_or_insert_with(|| sessions_beside(context.path));
        let (text, regarding) = split_command(&typed);
        // A question on the side is in no transcript.
        let is_aside = regarding == Some("/btw");
        if !is_aside && session.is_some_and(|session| transcribed.contains(session)) {
            parsed.skip(Skip::Transcribed);
        } else if text.trim().is_empty() {
            parsed.skip(if regarding.is_some() { Skip::Injected } else { Skip::Empty });
        } else {
            // By what was displayed, which stays the same when a paste expires.
            let record_id = ThreadId::new(
                HISTORY,
                &[&said_at.to_string(), record.display.text().unwrap_or_default()],
            );
            let id = DrawerId::hosted(HISTORY, &record_id.to_string(), 0);
            let identity = Identity::Hosted { id, copy: None, slot: HISTORY.to_owned() };
            let mut entry = Entry::new(identity, Voice::User, text, said_at);
            entry.fidelity = match text.matches(PASTE).count() {
                0 => Fidelity::Whole,
                _ if with_pastes(&record, None).as_ref() == Some(&typed) => Fidelity::Preview,
                _ => Fidelity::Recovered,
            };
            entry.regarding = regarding.map(str::to_owned);
            if regarding == Some(SHELL_COMMAND) {
                entry.operands = shell_operands(text);
            }
            parsed.carry_private_spans(0, std::slice::from_mut(&mut entry));

            // Early versions name no session, and a project's day stands in for one.
            let (project, day) = (record.project.text(), said_at.to_string()[..10].to_owned());
            let name = project
                .and_then(|project| project.rsplit(['/', '\\']).find(|name| !name.is_empty()));
            let key = session
                .map_or_else(|| format!("{}-{day}", name.unwrap_or_default()), str::to_owned);
            let (id, name) = match is_aside {
                true => (ThreadId::new(HISTORY, &[&key, "asides"]), format!("asides-{key}")),
                false => (stand_in(&key), format!("history-{key}")),
            };
            let thread = parsed.conversation(id, FORMAT, &name);
            thread.stands_in_for = (!is_aside).then(|| thread_id(&key));
            thread.folder = thread.folder.take().or(project.map(str::to_owned));
            thread.entries.push(entry);
        }
        Ok(())
    }
}

/// What was typed, with each `[Pasted text #1 +20 lines]` replaced by its text if that is still there.
/// Long ones are looked for beside `file`.
fn with_pastes(record: &Record, file: Option<&Path>) -> Option<String> {
    let paste = |number: &str| {
        let paste = record.pasted_contents.as_ref()?.get(number)?.as_ref()?;
        paste.content.0.clone().or_else(|| {
            let hash = paste
                .content_hash
                .text()
                .filter(|hash| hash.chars().all(|c| c.is_ascii_alphanumeric()))?;
            let bytes =
                std::fs::read(file?.with_file_name("paste-cache").join(format!("{hash}.txt")))
                    .ok()?;
            // The host wrote it as UTF-8, so a bad byte is damage, which should cost only itself.
            Some(String::from_utf8_lossy(&bytes).into_owned())
        })
    };
    let mut pieces = record.display.as_ref()?.split(PASTE);
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        let pasted = piece
            .split_once(']')
            .and_then(|(marker, rest)| Some(paste(marker.split(' ').next()?)? + rest));
        text.push_str(&pasted.unwrap_or_else(|| format!("{PASTE}{piece}")));
    }
    Some(text)
}

/// The person's own words, and the command that they were given to, as a transcript has them.
pub(super) fn split_command(typed: &str) -> (&str, Option<&str>) {
    let (first, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
    };
    match typed.strip_prefix('!') {
        Some(command) => (command.trim_start(), Some(SHELL_COMMAND)),
        None if first.strip_prefix('/').is_some_and(is_name) => (rest.trim(), Some(first)),
        None => (typed, None),
    }
}

fn sessions_beside(file: &Path) -> HashSet<String> {
    let projects =
        walkdir::WalkDir::new(file.with_file_name("projects")).follow_links(true).max_depth(2);
    let files = projects
        .into_iter()
        .flatten()
        .filter(|entry| entry.metadata().is_ok_and(|file| file.len() > 0));
    files
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned()))
        .collect()
}
