//! A conversation in Claude.ai's export.

use loci_core::{DrawerId, Entry, ThreadId, Time, Title, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Node, branches, hosted, hosted_id};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Fields};
use crate::parsed::Parsed;
use crate::skip::Skip;

/// Part of every id, so it can never change.
const FORMAT: &str = "claude-ai";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ClaudeAi;

impl Recognise for ClaudeAi {
    const SHAPE: Shape = Shape::Export;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["chat_messages"])
    }
}

impl Format for ClaudeAi {
    fn read(
        &mut self,
        item: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let chat = json::value(item)?;
        let messages = chat["chat_messages"].as_array().ok_or("it has no \"chat_messages\"")?;
        let key = chat.owned("uuid").unwrap_or_else(|| json::spelled(&chat["created_at"]));
        let ids: Vec<String> = messages
            .iter()
            .zip(0..)
            .map(|(message, at)| message.owned("uuid").unwrap_or_else(|| at.to_string()))
            .collect();
        // Older exports name no parents, and hold one line of messages.
        let node = |(at, message): (usize, _)| {
            let before = at.checked_sub(1).map(|before| ids[before].as_str());
            Node { id: &ids[at], parent: Fields::text(message, "parent_message_uuid").or(before) }
        };
        let nodes: Vec<Node> = messages.iter().enumerate().map(node).collect();
        // A leaf that the export was cut short of, or that has been answered since, marks nothing.
        let leaf = chat
            .text("current_leaf_message_uuid")
            .filter(|leaf| nodes.iter().all(|node| node.parent != Some(leaf)));

        let mut at = context.time(&chat["created_at"], parsed).unwrap_or(context.modified);
        let all = branches::entries(&nodes, leaf, parsed, |index, parsed| {
            at = context.time(&messages[index]["created_at"], parsed).unwrap_or(at);
            entries(
                &messages[index],
                |block| hosted_id(FORMAT, &key, &ids[index], block),
                at,
                parsed,
            )
        });
        let conversation = parsed.conversation(ThreadId::new(FORMAT, &[&key]), FORMAT, &key);
        conversation.titles.extend(chat.owned("name").map(Title::Host));
        conversation.entries.extend(all);
        Ok(())
    }
}

fn entries(
    message: &Value,
    id: impl Fn(usize) -> DrawerId,
    at: Time,
    parsed: &mut Parsed,
) -> Vec<Entry> {
    let speaker = match message.word("sender").as_str() {
        "human" | "user" => Voice::User,
        role => {
            parsed.expect_assistant(role);
            Voice::Assistant
        }
    };
    // The flat text mixes in reasoning and placeholders, so it serves only if there is nothing else.
    let blocks = Some(message.list("content")).filter(|blocks| !blocks.is_empty());
    let (mut entries, mut call) = (Vec::new(), None);
    for (index, block) in blocks.unwrap_or(std::slice::from_ref(message)).iter().enumerate() {
        let (voice, text) = match block.text("type").unwrap_or("text") {
            "text" | "voice_note" => (speaker, block.owned("text").unwrap_or_default()),
            "thinking" => (Voice::Thinking, block.owned("thinking").unwrap_or_default()),
            "tool_use" => (Voice::ToolCall, json::spelled(&block["input"])),
            "tool_result" => (Voice::ToolResult, json::texts(&block["content"]).join("\n")),
            kind => {
                entries.extend(
                    parsed.unknown(kind, block, |voice, text| hosted(id(index), voice, text, at)),
                );
                continue;
            }
        };
        if text.trim().is_empty() {
            parsed.skip(Skip::Empty);
            continue;
        }
        let entry = entries.push_mut(hosted(id(index), voice, text, at));
        (entry.tool, entry.is_error) = (block.owned("name"), block["is_error"] == true);
        match voice {
            Voice::ToolCall => call = Some(id(index)),
            Voice::ToolResult => entry.reply_to = call.take(),
            _ => {}
        }
        // An artifact is the answer itself.
        entry.is_prose = voice == Voice::ToolCall && block["name"] == "artifacts";
    }
    for (index, file) in message.list("attachments").iter().chain(message.list("files")).enumerate()
    {
        let name = file.text("file_name").unwrap_or("unnamed");
        let text = file.owned("extracted_content").unwrap_or_else(|| format!("[file: {name}]"));
        entries.push_mut(hosted(id(0).part(index), Voice::Document, text, at)).regarding =
            file.owned("file_name");
    }
    entries
}
