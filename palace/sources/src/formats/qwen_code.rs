//! Qwen Code's sessions: records like Claude Code's, around messages like Gemini's.

use loci_core::{ThreadId, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Message, Session};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Fields};
use crate::parsed::Parsed;

const HOST: &str = "qwen-code";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct QwenCode(Session);

impl Recognise for QwenCode {
    const SHAPE: Shape = Shape::HostLog;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["uuid", "sessionid", "type"])
            && (sample.has(&["systempayload"])
                || json::value(sample.text)
                    .is_ok_and(|record| record["message"]["parts"].is_array()))
    }
}

impl Format for QwenCode {
    fn thread(&self) -> Option<ThreadId> {
        Some(self.0.thread())
    }

    fn may_give_nothing(&self) -> bool {
        true
    }

    fn read(
        &mut self,
        line: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let record = json::value(line)?;
        if self.0.key.is_empty() {
            let mut main = Session::new(HOST, &record.owned("sessionId").unwrap_or(context.stem()));
            (main.folder, main.has_forks) = (record.owned("cwd"), true);
            self.0 =
                if record["isSidechain"] == true { main.subagent(&context.stem()) } else { main };
            self.0.conversation(parsed).branches.extend(record.owned("gitBranch"));
        }
        let (payload, parts) = (&record["systemPayload"], record["message"].list("parts"));
        self.0.title(payload.text("customTitle"), parsed);
        let mut message =
            self.0.message(record.text("uuid"), &record["timestamp"], context, parsed);
        message.model = record.owned("model");
        match (record.str("type"), record.str("subtype")) {
            ("user", "" | "mid_turn_user_message") => {
                let (typed, added) = split_prompt(parts);
                message.user(payload.text("displayText").unwrap_or(&typed));
                message.follows(record.str("parentUuid"));
                added.into_iter().for_each(|text| message.injected(text));
            }
            ("assistant" | "tool_result", _) => {
                parts.iter().for_each(|part| tell(part, &mut message))
            }
            ("system", "chat_compression") => {
                let text = payload["compressedHistory"][0]["parts"][0].str("text");
                message.say(
                    Voice::Summary,
                    text.split("\n\nResume the prior task").next().unwrap_or(text),
                );
            }
            ("user" | "system", _) => message.bookkeeping(),
            (kind, _) => message.unknown(kind, &record),
        }
        Ok(())
    }
}

/// What was typed, and the parts that the host put after it.
fn split_prompt(parts: &[Value]) -> (String, Vec<&str>) {
    let mut texts: Vec<&str> = parts.iter().map(|part| part.str("text")).collect();
    let is_added = |text: &&str| {
        ["--- Content from referenced files ---", "<qwen:"]
            .iter()
            .any(|it| text.trim_start().starts_with(it))
    };
    let added = texts.split_off(texts.iter().position(is_added).unwrap_or(texts.len()));
    texts.retain(|text| !text.starts_with("<system-reminder>"));
    (texts.concat(), added)
}

fn tell(part: &Value, message: &mut Message) {
    if let Some(call) = part.get("functionCall") {
        // A tool that is not loaded is reached through this one.
        match &call["args"] {
            args if call["name"] == "tool_call" => {
                message.call(call.str("id"), args.str("name"), &args["arguments"])
            }
            args => message.call(call.str("id"), call.str("name"), args),
        }
    } else if let Some(result) = part.get("functionResponse") {
        let response = &result["response"];
        let text =
            json::spelled(response.get("output").or(response.get("error")).unwrap_or(response));
        message.result(result.str("id"), text, response.get("error").is_some());
    } else {
        message.say(
            if part["thought"] == true { Voice::Thinking } else { Voice::Assistant },
            part.str("text"),
        );
    }
}
