//! The plain chat format: JSON Lines of `{"role", "content", "timestamp"?, "name"?}`, one
//! conversation to a file.

use std::collections::BTreeMap;

use loci_palace::{Calendar, Entry, Identity, ThreadId, Time, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::harvest::{Harvest, Skip};
use super::{Context, json, marker};

/// Part of every id, so it can never change.
const FORMAT: &str = "chat";

pub(super) fn recognises(keys: &[String]) -> bool {
    ["role", "content"].iter().all(|wanted| keys.iter().any(|key| key.trim() == *wanted))
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Reader {
    thread: Option<ThreadId>,
    last_time: Option<Time>,
}

impl Reader {
    pub(super) fn read(
        &mut self,
        record: &str,
        context: &Context,
        harvest: &mut Harvest,
    ) -> Result<(), String> {
        let fields: BTreeMap<String, &RawValue> =
            serde_json::from_str(record).map_err(|error| json::describe(&error))?;
        let field = |name: &str| {
            let found = fields.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name));
            found.map(|(_, value)| *value).filter(|value| value.get() != "null")
        };
        let string = |name| {
            field(name).and_then(json::parse::<String>).filter(|text| !text.trim().is_empty())
        };

        let voice = voice(&string("role").ok_or("it has no \"role\"")?)?;
        let calls = field("tool_calls").and_then(json::parse::<Vec<Value>>).unwrap_or_default();
        let mut parts = match field("content") {
            Some(content) => parts(content, voice)?,
            None if calls.is_empty() && !recognises(&json::keys(record).unwrap_or_default()) => {
                return Err("it has no \"content\"".to_owned());
            }
            None => Vec::new(),
        };
        parts.retain(|part| !part.text.trim().is_empty());
        parts.extend(calls.iter().map(call));
        if parts.is_empty() {
            harvest.skip(Skip::Empty);
            return Ok(());
        }

        let stamp = string("timestamp").or_else(|| {
            field("timestamp").map(|raw| raw.get().trim_matches(['"', ' ']).to_owned())
        });
        let stamp = stamp.filter(|stamp| !stamp.is_empty());
        let said_at = match stamp.as_deref().map(|stamp| context.calendar.parse(stamp)) {
            Some(Ok(time)) => time,
            // Filed under a guessed date, it would look right and be wrong.
            Some(Err(error)) => return Err(format!("the timestamp {error}")),
            None => self.last_time.unwrap_or(context.modified),
        };
        self.last_time = Some(said_at);

        let name = context.path.file_name().unwrap_or_default().to_string_lossy();
        let thread = *self.thread.get_or_insert_with(|| {
            // In UTC, so that the thread is the same on a machine in another zone.
            let time =
                stamp.and_then(|stamp| Calendar::utc(Time::from_millis(0)).parse(&stamp).ok());
            ThreadId::new(
                FORMAT,
                &[
                    &name,
                    voice.as_str(),
                    &parts[0].text,
                    &time.map(|time| time.to_string()).unwrap_or_default(),
                ],
            )
        });
        let speaker = string("name").map(|name| name.trim().to_owned());
        let entries = parts.into_iter().enumerate().map(|(index, Part { voice, text, tool })| {
            let mut entry =
                Entry::new(Identity::Unhosted { role: voice.to_string() }, voice, text, said_at);
            match voice {
                Voice::ToolResult => entry.tool.clone_from(&speaker),
                _ => (entry.author, entry.tool) = (speaker.clone(), tool),
            }
            entry.continues = index > 0;
            entry
        });
        harvest.conversation(thread, FORMAT, &name).entries.extend(entries);
        Ok(())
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

/// Content is text, or a list of parts as the chat APIs have it.
fn parts(content: &RawValue, voice: Voice) -> Result<Vec<Part>, String> {
    let said = |voice, text: &str| Part { voice, text: text.to_owned(), tool: None };
    let part = |raw: &RawValue| {
        let value: Value =
            serde_json::from_str(raw.get()).map_err(|error| json::describe(&error))?;
        Ok(match (value.as_str().or(value["text"].as_str()), value["type"].as_str()) {
            (Some(text), _) => said(voice, text),
            (None, Some("thinking")) => {
                said(Voice::Thinking, value["thinking"].as_str().unwrap_or_default())
            }
            (None, Some("tool_use")) => call(&value),
            (None, Some("tool_result")) => {
                said(Voice::ToolResult, &text_or_json(&value["content"]))
            }
            (None, Some(kind)) if voice != Voice::ToolResult => said(
                Voice::Document,
                &marker(if kind.contains("image") { "image" } else { kind }, None),
            ),
            (None, _) => said(voice, raw.get()),
        })
    };
    json::parse::<Vec<&RawValue>>(content)
        .unwrap_or_else(|| vec![content])
        .into_iter()
        .map(part)
        .collect()
}

fn call(call: &Value) -> Part {
    let call = call.get("function").unwrap_or(call);
    let input = call.get("arguments").or(call.get("input")).unwrap_or(call);
    Part {
        voice: Voice::ToolCall,
        text: text_or_json(input),
        tool: call["name"].as_str().map(str::to_owned),
    }
}

fn text_or_json(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
