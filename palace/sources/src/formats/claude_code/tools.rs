//! Tool calls and their results.

use std::path::Path;

use loci_core::{DrawerId, Fidelity, Voice};
use serde::{Deserialize, Serialize};

use super::turn::Turn;
use super::{answers, offload};
use crate::formats::common::{Block, Recent};
use crate::json::{Lenient, parse_json};
use crate::skip::Skip;
use crate::tool_calls::{ToolInput, is_locis_tool, only_recalls};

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
        let input: Input = block.input.and_then(parse_json).unwrap_or_default();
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
        entry.operands = ToolInput::read(tool, &entry.text).operands;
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
        let details: Details = recorded.and_then(parse_json).unwrap_or_default();
        let (text, fidelity) = offload::restore(
            block.result_text(),
            transcript,
            turn.record.session_id.text(),
            recorded,
        );
        let missing =
            offload::file_name(&text).filter(|_| fidelity == Fidelity::Preview).map(str::to_owned);
        let words = match call.tool.as_deref() {
            _ if is_error => answers::of_rejection(&text),
            None | Some("AskUserQuestion") => {
                answers::of_questions(&recorded.and_then(parse_json).unwrap_or_default(), &text)
            }
            _ => Vec::new(),
        };

        let entry = turn.add((index, None), Some(id), Voice::ToolResult, text);
        entry.is_prose = matches!(call.tool.as_deref(), Some("Task" | "Agent"))
            && !is_error
            && !details.is_async.is_true();
        (entry.tool, entry.reply_to, entry.is_error, entry.fidelity) =
            (call.tool, call.drawer, is_error, fidelity);
        entry.quotes_a_person = !words.is_empty();
        for (part, (question, words)) in
            words.into_iter().enumerate().filter(|(_, (_, words))| !words.trim().is_empty())
        {
            if answers::is_placeholder(&words) {
                turn.disown((index, Some(part)), Skip::Injected);
                continue;
            }
            let entry = turn.add((index, Some(part)), Some(id), Voice::User, words);
            (entry.reply_to, entry.regarding) = (call.drawer, question);
        }
        Outcome {
            subagent: details.agent_id.0.zip(details.agent_type.0.or(call.subagent)),
            missing,
        }
    }
}
