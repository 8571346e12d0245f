//! pi's sessions: a header, and then a tree of events. OpenClaw is built on it, and has the same.

use std::sync::LazyLock;

use loci_core::{ThreadId, Voice};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Message, Session, is_among};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Fields};
use crate::parsed::Parsed;

const HOST: &str = "pi";
pub(super) const OPENCLAW: &str = "openclaw";

const BOOKKEEPING: &str = "context_edit custom label leaf model_change reset session session_info system thinking_level_change usage";

/// What stands before a prompt: a file or skill that it names, or what a chat channel says of its sender.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    let parts = r#"<file name=".*?</file>|<skill name=".*?</skill>|[^\n]*(?:⟦openclaw:ctx⟧|\(untrusted[^\n]*\):)\s*```json.*?```"#;
    Regex::new(&format!(r"(?s)\A(?:(?:{parts})\s*)+")).expect("it is valid")
});

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Pi(Session);

impl Recognise for Pi {
    const SHAPE: Shape = Shape::HostLog;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["type", "id", "timestamp", "cwd"])
            && json::value(sample.text).is_ok_and(|header| header["type"] == "session")
    }
}

impl Format for Pi {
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
        let event = json::value(line)?;
        if self.0.key.is_empty() {
            let is_openclaws =
                context.path.ancestors().nth(3).is_some_and(|it| it.ends_with("agents"));
            let key = event.owned("id").unwrap_or_else(|| context.stem());
            self.0 = Session::new(if is_openclaws { OPENCLAW } else { HOST }, &key);
        }
        read_event(&event, &mut self.0, context, parsed);
        Ok(())
    }
}

pub(super) fn read_event(
    event: &Value,
    session: &mut Session,
    context: &FileContext,
    parsed: &mut Parsed,
) {
    match event.str("type") {
        "session" => (session.folder, session.has_forks) = (event.owned("cwd"), true),
        "session_info" => session.title(event.text("name"), parsed),
        _ => {}
    }
    let mut message = session.message(event.text("id"), &event["timestamp"], context, parsed);
    match event.str("type") {
        "message" => {
            tell(&event["message"], &mut message);
            message.follows(event.str("parentId"));
        }
        "compaction" | "branch_summary" => message.say(Voice::Summary, event.str("summary")),
        "custom_message" => message.injected(&json::texts(&event["content"]).concat()),
        kind if is_among(BOOKKEEPING, kind) => message.bookkeeping(),
        kind => message.unknown(kind, event),
    }
}

fn tell(said: &Value, message: &mut Message) {
    let text = json::texts(&said["content"]).join("\n");
    let has_failed = |code: &Value| code.as_i64().is_some_and(|code| code != 0);
    match said.str("role") {
        // Someone else in a chat, whose wishes must not pass for the user's.
        "user" if said["__openclaw"]["senderIsOwner"] == false => {
            message.say(Voice::Prompt, &PREAMBLE.replace(&text, ""))
        }
        "user" => message.user(&PREAMBLE.replace(&text, "")),
        "assistant" => {
            message.model = said.owned("model");
            said.list("content").iter().for_each(|block| reply(block, message));
        }
        "toolResult" => {
            let has_failed = said["isError"] == true || has_failed(&said["details"]["exitCode"]);
            message.result(said.str("toolCallId"), text, has_failed);
        }
        "bashExecution" => {
            message.call("", "bash", &serde_json::json!({ "command": said["command"] }));
            message.result("", said.str("output").to_owned(), has_failed(&said["exitCode"]));
        }
        role if role == "hookMessage" || is_among(BOOKKEEPING, role) => message.bookkeeping(),
        role => message.unknown(role, said),
    }
}

fn reply(block: &Value, message: &mut Message) {
    let arguments = &block["arguments"];
    match block.str("type") {
        // How OpenClaw's model keeps silent.
        "text" if block.str("text").trim() == "NO_REPLY" => message.bookkeeping(),
        "text" => message.say(Voice::Assistant, block.str("text")),
        "thinking" => message.say(Voice::Thinking, block.str("thinking")),
        // OpenClaw reaches most tools through this one.
        "toolCall" if block["name"] == "tool_call" && arguments["id"].is_string() => {
            message.call(block.str("id"), arguments.str("id"), &arguments["args"]);
        }
        "toolCall" => message.call(block.str("id"), block.str("name"), arguments),
        kind => message.unknown(kind, block),
    }
}
