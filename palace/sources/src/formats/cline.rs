//! Cline's sessions since version 3 of its command line: `ID.messages.json`, with `ID.json` beside it.

use loci_core::Voice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Message, Session};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Fields};
use crate::parsed::Parsed;

pub(super) const HOST: &str = "cline";

/// How the host's own messages open.
const NOTICES: [&str; 3] =
    ["[SYSTEM]", "[TASK RESUMPTION]", "The user approved switching to act mode"];

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Cline;

impl Recognise for Cline {
    const SHAPE: Shape = Shape::HostFile;

    fn recognises(sample: &Sample) -> bool {
        sample.path.to_string_lossy().ends_with(".messages.json")
            && sample.text.contains("\"sessionId\":")
    }
}

impl Format for Cline {
    fn read(
        &mut self,
        text: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let chat = json::value(text)?;
        let is_subagents = chat["agent"] == "subagent";
        let key = if is_subagents { context.folder_name() } else { context.stem() };
        let (mut session, header) =
            (Session::new(HOST, &key), context.beside(&format!("{key}.json")));
        session.folder = header.owned("cwd");
        match is_subagents {
            true => session = session.subagent(&context.stem()),
            false => session.title(header["metadata"].text("title"), parsed),
        }
        for said in chat.list("messages") {
            let mut message = session.message(said.text("id"), &said["ts"], context, parsed);
            message.model = said["modelInfo"].owned("id");
            json::parts(&said["content"]).iter().for_each(|block| tell(said, block, &mut message));
        }
        Ok(())
    }
}

fn tell(said: &Value, block: &Value, message: &mut Message) {
    let text = block.as_str().unwrap_or(block.str("text"));
    let is_hosts = ["kind", "displayRole"].iter().any(|mark| said["metadata"].get(mark).is_some())
        || NOTICES.iter().any(|notice| typed(text).starts_with(notice));
    match block.text("type").unwrap_or("text") {
        "text" if said["role"] == "assistant" => message.say(Voice::Assistant, text),
        "text" if is_hosts => message.injected(text),
        "text" => message.user(typed(text)),
        "thinking" => message.say(Voice::Thinking, block.str("thinking")),
        "tool_use" => message.call(block.str("id"), block.str("name"), &block["input"]),
        "tool_result" => {
            // A list of outcomes, or one as JSON in a string.
            let within =
                block.text("content").and_then(|it| json::value(it).ok()).filter(Value::is_object);
            let outcomes = json::parts(within.as_ref().unwrap_or(&block["content"]));
            let has_failed =
                block["is_error"] == true || outcomes.iter().any(|it| it["success"] == false);
            let text: Vec<String> = outcomes.iter().map(output).collect();
            message.result(block.str("tool_use_id"), text.join("\n"), has_failed);
        }
        "image" | "file" | "redacted_thinking" => message.bookkeeping(),
        kind => message.unknown(kind, block),
    }
}

fn typed(text: &str) -> &str {
    let within = |tag: &str| {
        let (_, rest) = text.split_once(&format!("<{tag}"))?.1.split_once('>')?;
        Some(rest.rsplit_once(&format!("</{tag}>"))?.0)
    };
    within("user_input").or_else(|| within("user_command")).unwrap_or(text)
}

fn output(outcome: &Value) -> String {
    match ["result", "error", "text"].iter().find_map(|field| outcome.text(field)) {
        Some(text) => text.to_owned(),
        None if outcome["content"].is_array() => json::texts(&outcome["content"]).join("\n"),
        None => json::spelled(outcome),
    }
}
