//! Whose words a `user` message holds, and the user's words in a tool's result.

use std::path::Path;
use std::sync::LazyLock;

use loci_core::Time;
use regex::Regex;
use serde_json::Value;

use crate::formats::common::FileContext;
use crate::json::{self, Fields};

/// What the host says to keep the model going. A person may type it too.
pub(super) const NUDGE: &str = "Please continue.";

/// How the host's own messages open.
const NOTICES: &[&str] = &[
    "<session_context>",
    "<loaded_context>",
    "System: Please continue.",
    "System: Potential loop detected.",
    "[System: ",
    "User has manually exited Plan Mode.",
    "Here is the user's editor context as a JSON object.",
    "Here is a summary of changes in the user's editor context, in JSON format.",
    "- **Workspace Directories:**\n",
    "Background execution update:\n<background_output>",
    "User hints:\n<user_input>",
    "[Continuing from previous AI thoughts...]",
    "[Binary content omitted from previous turn",
];

/// What it says in the model's turn.
const AS_MODEL: [&str; 2] = [
    "Got it. Thanks for the additional context!",
    "[The previous response was interrupted before it completed.]",
];

/// Marks of an output that was shortened to save the model's context.
const SHORTENED: [&str; 5] = [
    "<tool_output_masked>",
    "[Tool output collapsed from previous turn",
    "[Snapshot superseded",
    "Output too large. Showing first",
    "The tool execution result was lost due to context management",
];

/// A hook's context stands before or after a prompt. One within a sentence is the person quoting it.
static HOOK_CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\A(?:\s*<hook_context>.*?(?:</hook_context>|\z)\s*)+|\n\n<hook_context>[^<]*</hook_context>\s*\z")
        .expect("it is valid")
});

static SHELL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)\AI ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)\n```\s*\z";
    Regex::new(pattern).expect("it is valid")
});

pub(super) fn without_hook_context(text: &str) -> String {
    HOOK_CONTEXT.replace_all(text, "").into_owned()
}

pub(super) fn is_notice(text: &str) -> bool {
    NOTICES.iter().any(|notice| text.trim_start().starts_with(notice))
}

pub(super) fn is_hosts_reply(text: &str) -> bool {
    AS_MODEL.contains(&text.trim())
}

pub(super) fn is_summary(text: &str) -> bool {
    let text = text.trim_start();
    (text.starts_with('<') && text.contains("<state_snapshot>"))
        || text.starts_with("<intent_summary>")
        || text.starts_with("### [System Note: Conversation History Truncated]")
}

pub(super) fn is_shortened(output: &str) -> bool {
    SHORTENED.iter().any(|mark| output.contains(mark))
}

/// A `!command` and its output, without the backslashes that keep them within their fences.
pub(super) fn shell(text: &str) -> Option<[String; 2]> {
    let unescape = |text: &str| {
        text.split("\\\\").map(|piece| piece.replace("\\`", "`")).collect::<Vec<_>>().join("\\")
    };
    SHELL.captures(text).map(|found| found.extract().1.map(unescape))
}

/// What was typed while the agent worked.
pub(super) fn steering(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("User steering update:\n<user_input>")?;
    Some(rest.rsplit_once("</user_input>")?.0.trim())
}

/// Only `logs.json`, which lists all that was typed, tells a person's [`NUDGE`] from the host's.
pub(super) fn was_typed(session: &str, at: Time, context: &FileContext) -> bool {
    let chats = context.path.ancestors().take(3).find(|folder| folder.ends_with("chats"));
    let logs = chats.map(|chats| chats.with_file_name("logs.json")).filter(|it| Path::is_file(it));
    let logs = logs.and_then(|logs| json::file(&logs).ok()).unwrap_or_default();
    logs.as_array().into_iter().flatten().any(|typed| {
        let time = typed.text("timestamp").and_then(|stamp| context.calendar.parse(stamp).ok());
        typed["sessionId"] == session
            && typed["message"] == NUDGE
            && time.is_some_and(|time| (time.millis() - at.millis()).abs() < 30_000)
    })
}

/// The user's words in the output of a call, each with the question that it answers.
pub(super) fn answers(call: &Value, output: &str) -> Vec<(Option<String>, String)> {
    match call.text("name") {
        Some("ask_user") => {
            let output = json::value(output).unwrap_or_default();
            let answers = output["answers"].as_object().into_iter().flatten();
            let answered = |(index, answer): (&String, &Value)| {
                let question =
                    index.parse().ok().map(|index: usize| &call["args"]["questions"][index]);
                (question.and_then(|it| it.owned("question")), json::texts(answer).join(", "))
            };
            answers.map(answered).filter(|(_, words)| !words.trim().is_empty()).collect()
        }
        Some("exit_plan_mode") => {
            let rest = output.strip_prefix("Plan rejected. User feedback: ");
            let words =
                rest.map(|it| it.rsplit_once("\n\nThe plan is stored at:").map_or(it, |it| it.0));
            words.map(|words| (Some("the plan".to_owned()), words.to_owned())).into_iter().collect()
        }
        _ => Vec::new(),
    }
}
