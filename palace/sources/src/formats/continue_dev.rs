//! Continue's sessions. A message has neither an id nor a time.

use loci_core::Voice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Message, Session, path_of_address};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Fields};
use crate::parsed::Parsed;
use crate::tool_calls::with_server;

const HOST: &str = "continue";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Continue;

impl Recognise for Continue {
    const SHAPE: Shape = Shape::HostFile;

    fn recognises(sample: &Sample) -> bool {
        sample.text.trim_start().starts_with('{')
            && ["\"sessionId\":", "\"workspaceDirectory\":", "\"history\":"]
                .iter()
                .all(|key| sample.text.contains(key))
    }
}

impl Format for Continue {
    fn read(
        &mut self,
        text: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let chat = json::value(text)?;
        let mut session = Session::new(HOST, &chat.owned("sessionId").unwrap_or(context.stem()));
        session.folder = chat.text("workspaceDirectory").map(path_of_address);
        session.title(
            chat.text("title").filter(|it| !matches!(*it, "Untitled Session" | "New Session")),
            parsed,
        );
        let index = context.beside("sessions.json");
        let listed = json::parts(&index).iter().find(|it| it["sessionId"] == chat["sessionId"]);
        let began = listed.map_or(&Value::Null, |it| &it["dateCreated"]);
        for item in chat.list("history") {
            let mut message = session.message(None, began, context, parsed);
            message.model = chat.owned("chatModelTitle");
            tell(item, &mut message);
        }
        Ok(())
    }
}

fn tell(item: &Value, message: &mut Message) {
    let (said, summary) = (&item["message"], item.str("conversationSummary"));
    let text = json::texts(&said["content"]).join("\n");
    message.say(Voice::Thinking, item["reasoning"].str("text"));
    match said.str("role") {
        _ if text == summary => {}
        "user" => message.user(&text),
        "assistant" => message.say(Voice::Assistant, &text),
        "thinking" => message.say(Voice::Thinking, &text),
        // A tool's message repeats the output that its call has.
        "tool" | "system" => message.bookkeeping(),
        role => message.unknown(role, said),
    }
    for state in item.list("toolCallStates").iter().chain(item.get("toolCallState")) {
        let (id, call) = (state.str("toolCallId"), &state["toolCall"]["function"]);
        let output: Vec<&str> = state.list("output").iter().map(|it| it.str("content")).collect();
        let output = output.join("\n");
        if !matches!(state.str("status"), "generating" | "generated" | "calling") {
            message.call(id, &with_server(call.str("name"), &output), &call["arguments"]);
            message.result(id, output, state["status"] != "done");
        }
    }
    message.say(Voice::Summary, summary);
}
