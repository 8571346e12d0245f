//! Whose words a message holds. Codex and its editors put much of their own into the user's turn.

use std::sync::LazyLock;

use loci_core::Voice;
use regex::Regex;
use serde_json::Value;

use crate::json::{self, Fields};

/// How the host's own text in the user's turn opens.
const INJECTED: &[&str] = &[
    "# AGENTS.md",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<skill>",
    "<subagent_notification>",
    "<hook_prompt",
    "<image",
    "</image>",
];

/// The same, for those that a released reader filed, and so counted in the ids after them.
const NOTICES: &[&str] = &[
    "<audio",
    "<recommended_plugins>",
    "<agent_message_board_notification>",
    "<codex_internal_context",
    "<goal_context>",
    "<user_action>",
    "<side_conversation>",
    "<startup_context>",
    "<user_verification_notice>",
    "<external_",
    "<heartbeat>",
    "Warning: The maximum number of unified exec processes you can keep open is",
    "Warning: apply_patch was requested via ",
    "Warning: Your account was flagged for potentially high-risk cyber activity",
    "Generate a file named AGENTS.md that serves as a contributor guide for this repository.",
    "Review the current code changes (staged, unstaged, and untracked files) and provide prioritized findings.",
    "Review the code changes against the base branch '",
];

/// What the host says in the agent's turn.
const AS_AGENT: [&str; 2] = [
    "<EXTERNAL SESSION IMPORTED>",
    "Review was interrupted. Please re-run /review and wait for it to complete.",
];

/// An editor's or the app's sections come first, and the last such heading opens the request.
static ENVELOPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)\A\s*(?<context>(?:##? [^\n]*:\s*\n|# Open LaTeX|<[\w-]+-context|The attached pasted).*)## My request(?: for Codex)?:(?<request>.*)";
    Regex::new(pattern).expect("it is valid")
});

/// What a person wrote on a diff or a page, among those sections.
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?ms)^Comment:[ \t]*\n(.*?)(?:^#|\z)").expect("it is valid"));

static HANDED_PLAN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\A(?:PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*)\s*(.*)")
        .expect("it is valid")
});

static PROPOSED_PLAN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ms)^<proposed_plan>[ \t]*\r?\n(.*?)(?:^</proposed_plan>|\z)")
        .expect("it is valid")
});

static SHELL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)\A\s*<user_shell_command>\s*<command>\n?(.*?)\n?</command>\s*<result>\n?(.*?)\n?</result>\s*</user_shell_command>\s*\z";
    Regex::new(pattern).expect("it is valid")
});

/// What a message in the user's turn is.
pub(super) enum Speech {
    /// Then any more words of the person's, each with what it is regarding.
    Said(Voice, String, Vec<(Option<String>, String)>),
    /// The agent's, handed back to it to carry out.
    Plan(String),
    Host,
}

pub(super) fn is_injected(text: &str) -> bool {
    INJECTED.iter().any(|opening| text.trim_start().starts_with(opening))
}

pub(super) fn is_hosts_reply(text: &str) -> bool {
    AS_AGENT.contains(&text.trim())
}

pub(super) fn interpret(text: &str) -> Speech {
    let (mut request, mut more) = (text, Vec::new());
    if let Some(found) = ENVELOPE.captures(text) {
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        (request, more) = (part("request").trim(), remarks(part("context")));
    }
    let opening = request.trim_start();
    if let Some(plan) = HANDED_PLAN.captures(opening) {
        return Speech::Plan(plan[1].to_owned());
    }
    let within = |tag: &str| {
        opening.strip_prefix(&format!("<{tag}>"))?.rsplit_once(&format!("</{tag}>")).map(|it| it.0)
    };
    let input = |element: &str| json::between(element, "<input>", "</input>").map(unescape);
    let (voice, request) = if let Some(replies) = within("send_user_message_question_reply") {
        more.extend(listed(replies, "question", "answer"));
        (Voice::User, String::new())
    } else if let Some(words) = within("codex_delegation").and_then(input) {
        (Voice::Prompt, words)
    } else if let Some(words) = within("realtime_delegation").and_then(input) {
        // Another model passes on what was spoken, and the rest has both speakers' words.
        let heard =
            json::between(opening, "<transcript_delta>", "</transcript_delta>").map(unescape);
        (Voice::Prompt, [words].into_iter().chain(heard).collect::<Vec<_>>().join("\n\n"))
    } else if opening.starts_with("Another language model started to solve this problem") {
        (Voice::Summary, request.to_owned())
    } else if opening.starts_with("Automation: ") && opening.contains("\nAutomation ID: ") {
        (Voice::Prompt, request.to_owned())
    } else if NOTICES.iter().any(|notice| opening.starts_with(notice)) {
        return Speech::Host;
    } else {
        (Voice::User, request.to_owned())
    };
    Speech::Said(voice, request, more)
}

fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

fn remarks(context: &str) -> Vec<(Option<String>, String)> {
    let has_comments =
        ["# Diff comments:", "# Browser comments:"].iter().any(|it| context.contains(it));
    let comments = COMMENT.captures_iter(context).filter(|_| has_comments);
    let comments = comments.map(|found| (Some("a comment".to_owned()), found[1].trim().to_owned()));
    let annotations = json::between(context, "<response-annotations>", "</response-annotations>");
    comments.chain(listed(annotations.unwrap_or_default(), "text", "annotation")).collect()
}

/// Two fields of each object in some JSON.
fn listed(text: &str, about: &str, words: &str) -> Vec<(Option<String>, String)> {
    let value = json::value(text).unwrap_or_default();
    let objects = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    objects.iter().filter_map(|it| Some((it.owned(about), it.owned(words)?))).collect()
}

pub(super) fn proposed_plans(reply: &str) -> impl Iterator<Item = &str> {
    PROPOSED_PLAN.captures_iter(reply).map(|found| found.extract::<1>().1[0])
}

/// A `!command`, and its output.
pub(super) fn shell(text: &str) -> Option<[&str; 2]> {
    SHELL.captures(text).map(|found| found.extract().1)
}

/// What `/goal` was given.
pub(super) fn goal(text: &str) -> Option<String> {
    let rest = text.trim_start().strip_prefix("<codex_internal_context source=\"user_goal\">")?;
    serde_json::from_str(json::between(rest, "User set the goal: ", "\n")?).ok()
}

/// The user's answers to `request_user_input`, each with its question.
pub(super) fn answers(arguments: &Value, output: &Value) -> Vec<(Option<String>, String)> {
    let answered = output["answers"].as_object().into_iter().flatten().map(|(id, answer)| {
        let asked = arguments.list("questions").iter().position(|question| question["id"] == **id);
        let texts = json::texts(answer.get("answers").unwrap_or(answer)).into_iter();
        let words: Vec<&str> = texts.map(|text| text.trim_start_matches("user_note: ")).collect();
        (asked, words.join("\n"))
    });
    let mut answered: Vec<_> = answered.filter(|(_, words)| !words.trim().is_empty()).collect();
    answered.sort_by_key(|(asked, _)| *asked);
    let question = |asked: Option<usize>| arguments["questions"][asked?].owned("question");
    answered.into_iter().map(|(asked, words)| (question(asked), words)).collect()
}

/// The voice and tool of a call or a result that an import has turned into a reply.
pub(super) fn imported_traffic(text: &str) -> Option<(Voice, Option<&str>)> {
    let rest =
        text.strip_prefix("[external_agent_tool_").filter(|_| text.trim_end().ends_with(']'))?;
    let tool = rest.strip_prefix("call: ").and_then(|rest| rest.split(']').next());
    Some((if tool.is_some() { Voice::ToolCall } else { Voice::ToolResult }, tool))
}
