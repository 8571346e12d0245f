//! The plain chat format: JSON Lines of `{"role", "content", "timestamp"?, "name"?}`, one
//! conversation to a file.

use std::collections::BTreeMap;

use loci_core::{Calendar, Entry, Identity, ThreadId, Time, Voice};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::common::{Block, FileContext, blocks};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{Lenient, describe_json_error, parse_json, text_or_json};
use crate::parsed::Parsed;
use crate::skip::Skip;
use crate::tool_calls::ToolInput;

/// Part of every id, so it can never change.
pub(super) const FORMAT: &str = "chat";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Chat {
    thread: Option<ThreadId>,
    last_time: Option<Time>,
    /// What the calls since the last message may have named.
    #[serde(skip)]
    operands: Vec<String>,
}

impl Recognise for Chat {
    const SHAPE: Shape = Shape::Log;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["role", "content"])
    }
}

impl Format for Chat {
    /// Finds the first message that is not a system prompt, since many chats share theirs.
    fn look_ahead(&mut self, record: &str, context: &FileContext) -> bool {
        let message = Message::parse(record).ok().filter(|message| message.voice != Voice::Prompt);
        self.thread = message.and_then(|message| message.thread(context));
        self.thread.is_some()
    }

    fn read(
        &mut self,
        record: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let message = Message::parse(record)?;
        self.thread = self.thread.or_else(|| message.thread(context));
        let Some(thread) = self.thread.filter(|_| !message.parts.is_empty()) else {
            parsed.skip(Skip::Empty);
            return Ok(());
        };
        // Filed under a guessed date, it would look right and be wrong.
        let time = message
            .stamp
            .map(|stamp| context.calendar.parse(&stamp))
            .transpose()
            .map_err(|error| format!("the timestamp {error}"))?;
        let created = message.created.and_then(|stamp| context.calendar.parse(&stamp).ok());
        self.last_time = time.or(created).or(self.last_time);

        let name = context.name();
        let entries = message.parts.into_iter().map(|Part { voice, text, tool }| {
            let identity = Identity::Unhosted {
                role: voice.to_string(),
                timed_in: time.map(|_| name.clone()),
            };
            let mut entry =
                Entry::new(identity, voice, text, self.last_time.unwrap_or(context.modified));
            entry.is_dated = self.last_time.is_some();
            match voice {
                Voice::ToolResult => entry.tool.clone_from(&message.speaker),
                _ => (entry.author, entry.tool) = (message.speaker.clone(), tool),
            }
            // A result follows its call, and has no id that says so.
            match voice {
                Voice::ToolCall => {
                    let ToolInput { paths, operands, .. } = ToolInput::read("", &entry.text);
                    entry.operands = [paths, operands].concat();
                    self.operands.extend(entry.operands.clone());
                }
                Voice::ToolResult => entry.operands.clone_from(&self.operands),
                _ => self.operands.clear(),
            }
            entry
        });
        parsed.add_message((thread, FORMAT, &name), entries.collect());
        Ok(())
    }
}

struct Message {
    voice: Voice,
    parts: Vec<Part>,
    stamp: Option<String>,
    /// Stands in for a missing timestamp, and is no part of any id.
    created: Option<String>,
    speaker: Option<String>,
}

impl Message {
    fn parse(record: &str) -> Result<Self, String> {
        let fields: BTreeMap<String, &RawValue> =
            serde_json::from_str(record).map_err(|error| describe_json_error(&error))?;
        let present = |name: &str| {
            fields
                .iter()
                .find(|(key, _)| key.trim().eq_ignore_ascii_case(name))
                .map(|(_, value)| *value)
        };
        let field = |name| present(name).filter(|value| value.get() != "null");
        let label = |name| {
            field(name)
                .map(|raw| text_or_json(raw).trim().to_owned())
                .filter(|text| !text.is_empty())
        };

        let voice = voice(&label("role").ok_or("it has no \"role\"")?)?;
        let calls = field("tool_calls").and_then(parse_json::<Vec<Call>>).unwrap_or_default();
        if present("content").is_none() && calls.is_empty() {
            return Err("it has no \"content\"".to_owned());
        }
        let mut parts: Vec<Part> = field("content")
            .map(blocks)
            .unwrap_or_default()
            .iter()
            .map(|block| Part::of(block, voice))
            .collect();
        parts.retain(|part| !part.text.trim().is_empty());
        parts.extend(calls.into_iter().map(Call::into_part));
        Ok(Self {
            voice,
            parts,
            stamp: label("timestamp"),
            created: label("created_at"),
            speaker: label("name"),
        })
    }

    /// The id of a conversation that opens with this message.
    fn thread(&self, context: &FileContext) -> Option<ThreadId> {
        // In UTC, so that the thread is the same on a machine in another zone.
        let time = self
            .stamp
            .as_ref()
            .and_then(|stamp| Calendar::utc(Time::from_millis(0)).parse(stamp).ok());
        let time = time.map(|time| time.to_string()).unwrap_or_default();
        Some(ThreadId::new(
            FORMAT,
            &[&context.name(), self.voice.as_str(), &self.parts.first()?.text, &time],
        ))
    }
}

fn voice(role: &str) -> Result<Voice, String> {
    match role.trim().to_lowercase().as_str() {
        "user" | "human" => Ok(Voice::User),
        "assistant" | "ai" | "model" | "bot" | "agent" => Ok(Voice::Assistant),
        "system" | "developer" => Ok(Voice::Prompt),
        "tool" | "function" => Ok(Voice::ToolResult),
        _ => Err(format!(
            "the role {role:?} is not user, assistant, system or tool (a speaker's name goes in \"name\")"
        )),
    }
}

struct Part {
    voice: Voice,
    text: String,
    tool: Option<String>,
}

impl Part {
    fn of(block: &Block, voice: Voice) -> Self {
        let (voice, text) = match (block.kind.text(), block.text.as_ref(), block.attachment()) {
            (_, Some(text), _) => (voice, text.clone()),
            (_, _, Some(marker)) => (Voice::Document, marker),
            (Some("thinking"), ..) => {
                (Voice::Thinking, block.thinking.text().unwrap_or_default().to_owned())
            }
            (Some("tool_use"), ..) => {
                (Voice::ToolCall, block.input.map_or("", RawValue::get).to_owned())
            }
            (Some("tool_result"), ..) => (Voice::ToolResult, block.result_text()),
            // No one typed a block of an unknown kind.
            (Some(_), ..) if voice == Voice::User => (Voice::Document, block.raw.to_owned()),
            _ => (voice, block.raw.to_owned()),
        };
        Self { voice, text, tool: block.name.0.clone().filter(|_| voice == Voice::ToolCall) }
    }
}

/// An item of `tool_calls`, which has its fields in `function` or at the top.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Call<'a> {
    #[serde(borrow)]
    function: Option<Box<Call<'a>>>,
    name: Lenient<String>,
    #[serde(borrow, alias = "input", alias = "args")]
    arguments: Option<&'a RawValue>,
}

impl Call<'_> {
    fn into_part(self) -> Part {
        match self.function {
            Some(function) => function.into_part(),
            None => Part {
                voice: Voice::ToolCall,
                text: self.arguments.map(text_or_json).unwrap_or_default(),
                tool: self.name.0,
            },
        }
    }
}
