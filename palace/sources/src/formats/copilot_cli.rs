//! Copilot CLI's `events.jsonl`, which holds its subagents' events too.

use std::collections::BTreeMap;
use std::path::Path;

use loci_core::{Fidelity, ThreadId, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Message, Session, is_among};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Fields};
use crate::parsed::Parsed;

const HOST: &str = "copilot-cli";

/// What the kinds of event begin with that only repeat what was said, or hold nothing of it.
const BOOKKEEPING: &str =
    "abort assistant hook model permission session skill subagent system tool";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CopilotCli {
    main: Session,
    /// Those that are at work.
    subagents: BTreeMap<String, Session>,
}

impl Recognise for CopilotCli {
    const SHAPE: Shape = Shape::HostLog;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["type", "data", "id", "parentid"]) && sample.text.contains("\"session.start\"")
    }
}

impl Format for CopilotCli {
    fn thread(&self) -> Option<ThreadId> {
        Some(self.main.thread())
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
        let (kind, data) = (event.word("type"), &event["data"]);
        if self.main.key.is_empty() {
            self.main =
                Session::new(HOST, &data.owned("sessionId").unwrap_or(context.folder_name()));
            (self.main.folder, self.main.has_forks) = (data["context"].owned("cwd"), true);
        }
        if let Some(branch) = data["context"].owned("branch") {
            self.main.conversation(parsed).branches.push(branch);
        }
        let session = match event.owned("agentId") {
            Some(agent) => {
                self.subagents.entry(agent).or_insert_with_key(|it| self.main.subagent(it))
            }
            None => &mut self.main,
        };
        let message = session.message(event.text("id"), &event["timestamp"], context, parsed);
        tell(&kind, data, message);
        if let ("subagent.completed" | "subagent.failed", Some(agent)) =
            (&*kind, event.text("agentId"))
        {
            self.subagents.remove(agent);
        }
        Ok(())
    }
}

fn tell(kind: &str, data: &Value, mut message: Message) {
    let call = data.str("toolCallId");
    match kind {
        "user.message"
            if data.str("source").starts_with("skill-")
                || data["isAutopilotContinuation"] == true =>
        {
            message.injected(data.str("content"));
        }
        "user.message" => {
            message.user(data.str("content"));
            message.injected(data.str("transformedContent"));
        }
        "assistant.message" => {
            message.model = data.owned("model");
            message.say(Voice::Thinking, data.str("reasoningText"));
            message.say(Voice::Assistant, data.str("content"));
            for request in data.list("toolRequests") {
                message.call(request.str("toolCallId"), request.str("name"), &request["arguments"]);
            }
        }
        "tool.user_requested" => message.call(call, data.str("toolName"), &data["arguments"]),
        "tool.execution_complete" => {
            let has_failed = data["success"] == false
                || data["shellExecution"]["exitCode"].as_i64().is_some_and(|code| code != 0);
            let (text, fidelity) =
                whole(data["result"].text("content").unwrap_or(data["error"].str("message")));
            if let Some(result) = message.result(call, text, has_failed) {
                result.fidelity = fidelity;
            }
        }
        "session.compaction_complete" => message.say(Voice::Summary, data.str("summaryContent")),
        "session.task_complete" => message.say(Voice::Assistant, data.str("summary")),
        "hook.end" => message.injected(&data["output"].to_string()),
        _ if is_among(BOOKKEEPING, kind.split('.').next().unwrap_or_default()) => {
            message.bookkeeping()
        }
        _ => message.unknown(kind, data),
    }
}

/// A long output lies in a temporary file until the host exits. A transcript must not be able to name
/// any other file, so only one of that name is read, and through no link.
fn whole(output: &str) -> (String, Fidelity) {
    let named = output.strip_prefix("Output too large to read at once");
    let Some(named) = named.and_then(|it| it.split_once("Saved to: ")?.1.lines().next()) else {
        return (output.to_owned(), Fidelity::Whole);
    };
    let file = Path::new(named.trim());
    let is_the_hosts =
        file.file_name().is_some_and(|it| it.to_string_lossy().contains("copilot-tool-output-"))
            && file.symlink_metadata().is_ok_and(|it| it.is_file());
    match is_the_hosts.then(|| std::fs::read(file)) {
        Some(Ok(bytes)) => (String::from_utf8_lossy(&bytes).into_owned(), Fidelity::Whole),
        _ => (output.to_owned(), Fidelity::Preview),
    }
}
