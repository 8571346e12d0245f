//! The sessions of Copilot Chat in VS Code: one document, or a log of the changes to one.

use std::sync::LazyLock;

use loci_core::{Voice, join_path};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::common::{FileContext, Message, Session, path_of_address};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Fields};
use crate::parsed::Parsed;

const HOST: &str = "vscode";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CopilotChat;

impl Recognise for CopilotChat {
    const SHAPE: Shape = Shape::HostFile;

    fn recognises(sample: &Sample) -> bool {
        let text = sample.text.trim_start();
        text.starts_with("{\"kind\":0,\"v\":{")
            || (text.starts_with('{')
                && text.contains("\"responderUsername\":")
                && text.contains("\"requests\":"))
    }
}

impl Format for CopilotChat {
    fn read(
        &mut self,
        text: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let chat = match text.trim_start().starts_with("{\"kind\"") {
            true => replay(text, parsed),
            false => json::value(text)?,
        };
        let mut session = Session::new(HOST, &chat.owned("sessionId").unwrap_or(context.stem()));
        session.roots = roots(&context.beside("../workspace.json"));
        session.folder = session.roots.first().cloned();
        session.last_time = context.time(&chat["creationDate"], parsed);
        session.title(chat.text("customTitle"), parsed);
        for request in chat.list("requests") {
            tell(
                request,
                session.message(request.text("requestId"), &request["timestamp"], context, parsed),
            );
        }
        Ok(())
    }
}

/// The window's folder, or those that its workspace file lists, and the one that holds that file.
fn roots(window: &Value) -> Vec<String> {
    let Some(file) = window.text("workspace").map(path_of_address) else {
        return Vec::from_iter(window.text("folder").map(path_of_address));
    };
    // It may have comments.
    static LISTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:path|uri)"\s*:\s*("(?:[^"\\]|\\.)*")"#).expect("it is valid")
    });
    let (text, above) = (
        json::text_of(file.as_ref()).unwrap_or_default(),
        file.rsplit_once('/').map_or("", |it| it.0),
    );
    let listed = LISTED
        .captures_iter(&text)
        .filter_map(|found| serde_json::from_str::<String>(&found[1]).ok());
    listed.map(|path| join_path(above, &path_of_address(&path))).chain([above.to_owned()]).collect()
}

/// The document, after all the changes.
fn replay(log: &str, parsed: &mut Parsed) -> Value {
    let mut chat = Value::Null;
    // The last line may still be being written.
    let lines = log
        .split_inclusive('\n')
        .filter(|it| !it.trim().is_empty() && (it.ends_with('\n') || json::value(it).is_ok()));
    for mut change in lines.filter_map(|line| parsed.json(line)).filter(Value::is_object) {
        let value = change["v"].take();
        let Some(place) = change.list("k").iter().try_fold(&mut chat, step) else { continue };
        if change["kind"] != 2 {
            *place = value;
            continue;
        }
        let mut items: Vec<Value> = serde_json::from_value(place.take()).unwrap_or_default();
        items.truncate(change["i"].as_u64().map_or(usize::MAX, |length| length as usize));
        items.extend(value.as_array().into_iter().flatten().cloned());
        *place = items.into();
    }
    chat
}

fn step<'a>(within: &'a mut Value, key: &Value) -> Option<&'a mut Value> {
    match key.as_str() {
        Some(name) => Some(within.as_object_mut()?.entry(name).or_insert(Value::Null)),
        None => within.get_mut(key.as_u64()? as usize),
    }
}

fn tell(request: &Value, mut message: Message) {
    // With a confirmation, it is a button that was pressed.
    if request.get("confirmation").is_none() {
        message.user(&json::texts(&request["message"]).concat());
    }
    message.model = request.owned("modelId");
    let (metadata, mut reply) = (&request["result"]["metadata"], String::new());
    for part in request.list("response") {
        match part.str("kind") {
            "" | "markdownContent" => {
                reply.push_str(part.text("value").unwrap_or(part["content"].str("value")))
            }
            "inlineReference" => {
                let target = &part["inlineReference"];
                reply.push_str(
                    target
                        .text("name")
                        .or(target.text("path"))
                        .unwrap_or(target["uri"].str("path")),
                );
            }
            "thinking" => message.say(Voice::Thinking, &json::texts(&part["value"]).concat()),
            "toolInvocationSerialized" => {
                message.say(Voice::Assistant, &std::mem::take(&mut reply));
                invoked(part, metadata, &mut message);
            }
            _ => message.bookkeeping(),
        }
    }
    // An edit is shown in an empty block of code.
    message.say(
        Voice::Assistant,
        if reply.trim_matches(['`', '\n', ' ']).is_empty() { "" } else { &reply },
    );
    message.say(Voice::Summary, metadata["summary"].str("text"));
}

/// The whole of a call is in the turn's `metadata`, once that has ended. Until then there is what was shown.
fn invoked(shown: &Value, metadata: &Value, message: &mut Message) {
    let (id, data, details) =
        (shown.str("toolCallId"), &shown["toolSpecificData"], &shown["resultDetails"]);
    let mut calls =
        metadata.list("toolCallRounds").iter().flat_map(|round| round.list("toolCalls"));
    let call = calls.find(|call| call.str("id").split("__vscode-").next() == Some(id));
    let input = match (call, data["commandLine"].text("original").or(data.text("command"))) {
        (Some(call), _) => call["arguments"].clone(),
        (None, Some(line)) => json!({ "command": line }),
        (None, None) => data
            .get("rawInput")
            .cloned()
            .unwrap_or_else(|| words(&shown["invocationMessage"]).into()),
    };
    message.call(id, call.map_or(shown.str("toolId"), |call| call.str("name")), &input);
    let output = [
        &metadata["toolCallResults"][call.map_or(id, |call| call.str("id"))],
        &data["terminalCommandOutput"],
        &details["output"],
        &data["result"],
    ];
    let has_failed = details["isError"] == true
        || data["terminalCommandState"]["exitCode"].as_i64().is_some_and(|code| code != 0);
    if let Some(output) = output.into_iter().map(words).find(|text| !text.is_empty()) {
        message.result(id, output, has_failed);
    }
}

/// The text in a tree of the host's nodes.
fn words(node: &Value) -> String {
    match node {
        Value::String(text) => text.clone(),
        Value::Array(nodes) => nodes.iter().map(words).collect(),
        Value::Object(_) => {
            let within =
                ["text", "value", "content", "node", "children"].map(|field| words(&node[field]));
            if node["lineBreakBefore"] == true { "\n" } else { "" }.to_owned() + &within.concat()
        }
        _ => String::new(),
    }
}
