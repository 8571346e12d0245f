//! A conversation in ChatGPT's export.

mod citations;

use loci_core::{DrawerId, Entry, ThreadId, Time, Title, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Node, branches, hosted, hosted_id};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Fields};
use crate::parsed::Parsed;
use crate::skip::Skip;

/// Part of every id, so it can never change.
const FORMAT: &str = "chatgpt";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ChatGpt;

impl Recognise for ChatGpt {
    const SHAPE: Shape = Shape::Export;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["mapping"])
            && sample.has_any(&["current_node", "create_time", "conversation_id"])
    }
}

impl Format for ChatGpt {
    fn read(
        &mut self,
        item: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let chat = json::value(item)?;
        let mut mapping: Vec<(&String, &Value)> =
            chat["mapping"].as_object().ok_or("it has no \"mapping\"")?.iter().collect();
        let key = chat
            .owned("conversation_id")
            .or(chat.owned("id"))
            .unwrap_or_else(|| json::spelled(&chat["create_time"]));
        let created = |node: &Value| node["message"]["create_time"].as_f64().unwrap_or_default();
        mapping.sort_by(|a, b| created(a.1).total_cmp(&created(b.1)));
        let nodes: Vec<Node> =
            mapping.iter().map(|(id, node)| Node { id, parent: node.text("parent") }).collect();

        let mut at = context.time(&chat["create_time"], parsed).unwrap_or(context.modified);
        let mut reports = Vec::new();
        let all = branches::entries(&nodes, chat.text("current_node"), parsed, |index, parsed| {
            let (id, message) = (nodes[index].id, &mapping[index].1["message"]);
            if message.is_null() {
                return Vec::new();
            }
            at = context.time(&message["create_time"], parsed).unwrap_or(at);
            let mut all = entries(message, |block| hosted_id(FORMAT, &key, id, block), at, parsed);
            // Each later state of the widget has it again.
            if let Some(report) =
                report(message).filter(|report| !reports.contains(&report["content"]))
            {
                let id = |block| hosted_id(FORMAT, &key, &format!("{id} report"), block);
                all.extend(entries(&report, id, at, parsed));
                reports.push(report["content"].clone());
            }
            all
        });
        let conversation = parsed.conversation(ThreadId::new(FORMAT, &[&key]), FORMAT, &key);
        conversation.titles.extend(chat.owned("title").map(Title::Host));
        conversation.entries.extend(all);
        Ok(())
    }
}

/// A deep-research report is a message within the state of the widget that shows it.
fn report(message: &Value) -> Option<Value> {
    let told = || {
        message["content"]["parts"][0].as_str()?.strip_prefix("The latest state of the widget is: ")
    };
    let state = match &message["metadata"]["chatgpt_sdk"]["widget_state"] {
        Value::Null if message["author"]["role"] == "tool" => json::value(told()?).ok()?,
        Value::String(state) => json::value(state).ok()?,
        state => state.clone(),
    };
    let mut report = state.get("report_message").filter(|report| report.is_object())?.clone();
    report["author"] = serde_json::json!({ "role": "assistant" });
    Some(report)
}

fn entries(
    message: &Value,
    id: impl Fn(usize) -> DrawerId,
    at: Time,
    parsed: &mut Parsed,
) -> Vec<Entry> {
    let (content, kind) =
        (&message["content"], message["content"].text("content_type").unwrap_or("text"));
    let recipient = message.text("recipient").filter(|recipient| *recipient != "all");
    let is_hidden = message["metadata"]["is_visually_hidden_from_conversation"] == true;
    let (voice, tool) = match (message["author"].word("role").as_str(), kind) {
        ("tool", _) => (Voice::ToolResult, message["author"].text("name")),
        _ if is_hidden || kind.ends_with("_editable_context") || kind == "reasoning_recap" => {
            parsed.skip(Skip::Injected);
            return Vec::new();
        }
        (_, "thoughts") => (Voice::Thinking, None),
        ("user", _) => (Voice::User, None),
        ("system", _) => (Voice::Prompt, None),
        _ if recipient.is_some() => (Voice::ToolCall, recipient),
        (role, _) => {
            parsed.expect_assistant(role);
            (Voice::Assistant, None)
        }
    };
    let whole = [content.get("text").or(content.get("result")).cloned().unwrap_or_default()];
    let parts = content["parts"]
        .as_array()
        .or(content["thoughts"].as_array())
        .map_or(&whole[..], Vec::as_slice);

    let mut entries = Vec::new();
    for (block, part) in parts.iter().enumerate() {
        let text = part.as_str().or(part.text("text")).or(part.text("content")).unwrap_or_default();
        let pointer = part.text("content_type").filter(|kind| kind.ends_with("asset_pointer"));
        let mut entry = match pointer.and_then(|kind| kind.split('_').next()) {
            Some("image") => hosted(id(block), Voice::Document, "[image]", at),
            _ if text.trim().is_empty() => {
                match part.text("content_type").filter(|_| pointer.is_none()) {
                    Some(kind) => entries.extend(
                        parsed
                            .unknown(kind, part, |voice, text| hosted(id(block), voice, text, at)),
                    ),
                    None => parsed.skip(Skip::Empty),
                }
                continue;
            }
            _ if voice == Voice::User => hosted(id(block), voice, text, at),
            _ => hosted(id(block), voice, citations::without_marks(text), at),
        };
        (entry.tool, entry.is_error) = (tool.map(str::to_owned), kind == "system_error");
        if matches!(entry.voice, Voice::Assistant | Voice::Thinking | Voice::ToolCall) {
            entry.author = message["metadata"].owned("model_slug");
        }
        entries.push(entry);
    }
    let files = message["metadata"].list("attachments").iter().flat_map(|file| file.text("name"));
    let files = files.map(|name| (format!("[file: {name}]"), None));
    let sources = citations::sources(&message["metadata"]).filter(|_| voice == Voice::Assistant);
    for (index, (text, about)) in
        files.chain(sources.map(|it| (it, Some("the sources")))).enumerate()
    {
        let entry = entries.push_mut(hosted(id(0).part(index), Voice::Document, text, at));
        (entry.regarding, entry.found_in) = (about.map(str::to_owned), Some(id(0)));
    }
    entries
}
