//! Tool calls, their results, and the human words that hide in those.

use std::path::Path;

use loci_palace::{DrawerId, Fidelity, Voice};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::threads::Recent;
use super::wire::{self, Block};
use super::{Turn, offload};
use crate::sources::harvest::Skip;
use crate::sources::json::{self, Lenient};

/// The commands that print what the palace holds.
const RECALLING: &[&str] = &[
    "search", "show", "timeline", "list", "threads", "map", "export", "wake-up", "kg", "diary",
    "todo", "tunnel",
];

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
    pub(super) remark: Option<String>,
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
                drawer: turn.id(index),
                tool: Some(tool.to_owned()),
                recalls,
                subagent: input.subagent_type.0,
            },
        );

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
            turn.skipped.push(Skip::Recalled);
            return Outcome::default();
        }
        let recorded = turn.record.tool_use_result;
        let details: Details = recorded.and_then(json::parse).unwrap_or_default();
        let (text, fidelity) =
            offload::restore(text_of(block), transcript, turn.record.session_id.text(), recorded);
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
            remark: (fidelity == Fidelity::Preview).then(|| {
                "the file that holds this tool's whole output is gone; its preview was filed"
                    .to_owned()
            }),
        }
    }
}

fn text_of(result: &Block) -> String {
    let blocks = result.content.map(wire::blocks).unwrap_or_default();
    let texts = blocks
        .into_iter()
        .map(|block| block.attachment().or(block.text.0).unwrap_or_else(|| block.raw.to_owned()));
    texts.collect::<Vec<_>>().join("\n")
}

/// `mcp__loci__search`, or from a plugin, `mcp__plugin_loci_loci__search`.
fn is_locis_tool(tool: &str) -> bool {
    let server = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    server.is_some_and(|(server, _)| {
        server == "loci" || (server.starts_with("plugin_") && server.ends_with("_loci"))
    })
}

/// Whether all that a shell line prints comes from the palace. If other commands print too, the
/// result is kept, since dropping it would lose their output.
fn only_recalls(line: &str) -> bool {
    let unquoted: String = line
        .split(['"', '\''])
        .enumerate()
        .map(|(at, part)| {
            if at % 2 == 0 {
                part.to_owned()
            } else {
                part.replace([' ', ';', '&', '|', '\n'], "_")
            }
        })
        .collect();
    let unquoted = unquoted.replace("||", ";").replace("&&", ";");
    let commands = unquoted.split([';', '\n']).map(|command| {
        command.split_whitespace().skip_while(|word| word.contains('=')).collect::<Vec<_>>()
    });
    let mut printing = commands
        .filter(|words| !matches!(words.first(), None | Some(&("cd" | "export" | "echo" | "true"))))
        .peekable();
    printing.peek().is_some()
        && printing.all(|words| {
            let program = words[0].rsplit(['/', '\\']).next().unwrap_or_default();
            matches!(program, "loci" | "loci.exe")
                && words.iter().any(|word| RECALLING.contains(word))
        })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recognises_recall_on_the_command_line() {
        for line in [
            "loci search 'a; b'",
            "cd app && LOCI_PALACE=/p ~/bin/loci --json show 3f | head",
            "\"/my tools/loci\" list",
        ] {
            assert!(only_recalls(line), "{line}");
        }
        for line in [
            "cargo test && loci search x",
            "grep 'loci search' README.md",
            "loci mine .",
            "cd loci",
            "",
        ] {
            assert!(!only_recalls(line), "{line}");
        }
    }
}
