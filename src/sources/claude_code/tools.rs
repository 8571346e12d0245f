//! Tool calls, their results, and the human words that hide in those.

use std::path::Path;

use loci_palace::{DrawerId, Fidelity, Voice};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Turn, offload};
use crate::sources::blocks::Block;
use crate::sources::harvest::Skip;
use crate::sources::json::{self, Lenient};
use crate::sources::recall::{is_locis_tool, only_recalls};
use crate::sources::recent::Recent;

/// The calls that still await a result.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Calls(Recent<Call>);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Call {
    drawer: Option<DrawerId>,
    tool: Option<String>,
    recalls: bool,
    subagent: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    file_path: Lenient<String>,
    notebook_path: Lenient<String>,
    path: Lenient<String>,
    command: Lenient<String>,
    subagent_type: Lenient<String>,
}

/// The host's own record of a result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    answers: Lenient<Map<String, Value>>,
    agent_id: Lenient<String>,
    agent_type: Lenient<String>,
    is_async: Lenient<bool>,
}

/// What a result reveals beyond its own entries.
#[derive(Default)]
pub(super) struct Outcome {
    /// A subagent's id and kind.
    pub(super) subagent: Option<(String, String)>,
    /// The name of the file that should hold its whole text, if only a preview was found.
    pub(super) missing: Option<String>,
}

impl Calls {
    pub(super) fn call(&mut self, turn: &mut Turn, index: usize, block: &Block) {
        let input: Input = block.input.and_then(json::parse).unwrap_or_default();
        let (id, tool) =
            (block.id.text().unwrap_or_default(), block.name.text().unwrap_or("unknown"));
        let recalls = is_locis_tool(tool)
            || (matches!(tool, "Bash" | "PowerShell")
                && input.command.text().is_some_and(only_recalls));
        self.0.put(
            id,
            Call {
                drawer: turn.id(index).filter(|_| !recalls),
                tool: Some(tool.to_owned()),
                recalls,
                subagent: input.subagent_type.0,
            },
        );
        // It holds a query, or the text of a note that is a drawer already.
        if recalls {
            return turn.skipped.push(Skip::Recalled);
        }

        let entry = turn.add(
            (index, None),
            Some(id),
            Voice::ToolCall,
            block.input.map_or("", |input| input.get()),
        );
        entry.tool = Some(tool.to_owned());
        entry.paths = [input.file_path, input.notebook_path, input.path]
            .iter()
            .filter_map(Lenient::text)
            .map(str::to_owned)
            .collect();
        entry.is_prose = tool == "ExitPlanMode";
    }

    /// `transcript` is where offloaded output is looked for.
    pub(super) fn result(
        &mut self,
        turn: &mut Turn,
        index: usize,
        block: &Block,
        transcript: Option<&Path>,
    ) -> Outcome {
        let id = block.tool_use_id.text().unwrap_or_default();
        let call = self.0.take(id).unwrap_or_default();
        let is_error = block.is_error.is_true();
        if call.recalls && !is_error {
            turn.recalled.push_str(&block.result_text());
            turn.skipped.push(Skip::Recalled);
            return Outcome::default();
        }
        let recorded = turn.record.tool_use_result;
        let details: Details = recorded.and_then(json::parse).unwrap_or_default();
        let (text, fidelity) = offload::restore(
            block.result_text(),
            transcript,
            turn.record.session_id.text(),
            recorded,
        );
        let missing =
            offload::file_name(&text).filter(|_| fidelity == Fidelity::Preview).map(str::to_owned);
        let words = match call.tool.as_deref() {
            _ if is_error => rejection_reason(&text)
                .map(|reason| (None, reason.to_owned()))
                .into_iter()
                .collect(),
            None | Some("AskUserQuestion") => answers(&details, &text),
            _ => Vec::new(),
        };

        let entry = turn.add((index, None), Some(id), Voice::ToolResult, text);
        entry.is_prose = matches!(call.tool.as_deref(), Some("Task" | "Agent"))
            && !is_error
            && !details.is_async.is_true();
        (entry.tool, entry.reply_to, entry.is_error, entry.fidelity) =
            (call.tool, call.drawer, is_error, fidelity);
        for (part, (question, words)) in
            words.into_iter().enumerate().filter(|(_, (_, words))| !words.trim().is_empty())
        {
            let entry = turn.add((index, Some(part)), Some(id), Voice::User, words);
            (entry.reply_to, entry.regarding) = (call.drawer, question);
        }
        Outcome {
            subagent: details.agent_id.0.zip(details.agent_type.0.or(call.subagent)),
            missing,
        }
    }
}

/// What the user typed when refusing a call.
fn rejection_reason(text: &str) -> Option<&str> {
    const LEADS: [&str; 2] =
        ["The user provided the following reason for the rejection:", "the user said:"];
    const TRAILERS: [&str; 2] = ["\n\nNote: The user's next message", "<system-reminder>"];

    if !text.starts_with("The user doesn't want to")
        && !text.starts_with("Permission for this tool use was denied")
    {
        return None;
    }
    let start = LEADS.iter().filter_map(|lead| text.find(lead).map(|at| at + lead.len())).min()?;
    let reason = &text[start..];
    Some(
        reason[..TRAILERS
            .iter()
            .filter_map(|trailer| reason.find(trailer))
            .min()
            .unwrap_or(reason.len())]
            .trim(),
    )
}

/// The user's answers to the agent's questions, each with its question.
fn answers(details: &Details, text: &str) -> Vec<(Option<String>, String)> {
    if let Some(answers) = details.answers.as_ref() {
        let spell = |answer: &Value| match answer {
            Value::Array(choices) => {
                choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
            }
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        return answers
            .iter()
            .map(|(question, answer)| (Some(question.clone()), spell(answer)))
            .collect();
    }
    // Without the host's record, they are read from `"Q"="A", "Q"="A". You can now…`.
    let pairs = text
        .strip_prefix("User has answered your questions: \"")
        .and_then(|rest| rest.rsplit_once("\". "));
    let pairs = pairs
        .into_iter()
        .flat_map(|(pairs, _)| pairs.split("\", \""))
        .filter_map(|pair| pair.split_once("\"=\""));
    pairs.map(|(question, answer)| (Some(question.to_owned()), answer.to_owned())).collect()
}
