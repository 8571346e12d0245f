//! Cursor's agent transcripts, which have no ids, times or tool results.

use loci_palace::{Entry, Identity, ThreadId, Voice};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::blocks::blocks;
use super::calls::Input;
use super::harvest::{Harvest, Skip};
use super::json::{self, Lenient};
use super::{Context, flattened};

/// Part of every id, so it can never change.
const FORMAT: &str = "cursor";

pub(super) fn recognises(keys: &[String]) -> bool {
    json::has(keys, &["role", "message"]) && !json::has(keys, &["content"])
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Reader {
    thread: Option<ThreadId>,
    folder: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    role: Lenient<String>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: &'a RawValue,
}

/// What the person typed, which stands among the host's context.
pub(super) fn typed(text: &str) -> &str {
    let query =
        text.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
    query.map_or(text, |(query, _)| query.trim_matches(['\r', '\n']))
}

impl Reader {
    pub(super) fn thread(&self) -> Option<ThreadId> {
        self.thread
    }

    pub(super) fn read(
        &mut self,
        record: &str,
        context: &Context,
        harvest: &mut Harvest,
    ) -> Result<(), String> {
        let Record { role, message } =
            serde_json::from_str(record).map_err(|error| json::describe(&error))?;
        let Some((role, message)) = role.text().zip(message) else {
            harvest.pass_over(message.is_some_and(|message| message.get().starts_with('{')));
            return Ok(());
        };
        let is_subagent = context.path.parent().is_some_and(|folder| folder.ends_with("subagents"));
        let speaker = match role.to_lowercase().as_str() {
            "user" if is_subagent => Voice::Prompt,
            "user" => Voice::User,
            "assistant" => Voice::Assistant,
            _ => return Err(format!("the role {role:?} is not user or assistant")),
        };
        let content =
            message.get().starts_with('{').then(|| json::parse::<Message>(message)).flatten();
        let entry = |voice: Voice, text: &str| {
            Entry::new(
                Identity::Unhosted { role: voice.to_string(), timed_in: None },
                voice,
                text,
                context.modified,
            )
        };
        let mut entries = Vec::new();
        for block in blocks(content.map_or(message, |message| message.content)) {
            match (block.text.text(), block.input, block.attachment()) {
                // The host's mark for reasoning that it does not show.
                (Some("[REDACTED]"), ..) => harvest.skip(Skip::Empty),
                (Some(text), ..) if speaker == Voice::Assistant => {
                    entries.push(entry(speaker, text))
                }
                (Some(text), ..) => entries.push(entry(speaker, typed(text))),
                (_, Some(input), _) => {
                    let tool = block.name.text().unwrap_or("unknown");
                    let text = json::parse(input).unwrap_or_else(|| input.get().to_owned());
                    match Input::read(tool, &text) {
                        Input { recalls: true, .. } => harvest.skip(Skip::Recalled),
                        Input { paths, .. } => {
                            let call = entries.push_mut(entry(Voice::ToolCall, &text));
                            (call.tool, call.paths) = (Some(tool.to_owned()), paths);
                        }
                    }
                }
                (.., Some(marker)) => entries.push(entry(Voice::Document, &marker)),
                _ => harvest.skip(Skip::Unknown),
            }
        }
        harvest.drop_reminders(&mut entries);
        harvest.carry_private_spans(0, &mut entries);
        let Some(first) = entries.first() else { return Ok(()) };

        let name = context.stem();
        if let Some(project) = project(context).filter(|_| self.folder.is_none()) {
            let mut paths = entries.iter().flat_map(|entry| &entry.paths);
            let on_disk = self.thread.is_none().then(|| flattened::on_disk(&project)).flatten();
            self.folder =
                on_disk.or_else(|| paths.find_map(|path| flattened::above(&project, path)));
        }
        let thread =
            *self.thread.get_or_insert_with(|| ThreadId::new(FORMAT, &[&name, &first.text]));
        let conversation = harvest.conversation(thread, FORMAT, &name);
        conversation.folder.clone_from(&self.folder);
        conversation.entries.extend(entries);
        Ok(())
    }
}

/// The flattened name of its project's folder.
fn project(context: &Context) -> Option<String> {
    let transcripts =
        context.path.ancestors().find(|folder| folder.ends_with("agent-transcripts"))?;
    Some(transcripts.parent()?.file_name()?.to_string_lossy().into_owned())
}
