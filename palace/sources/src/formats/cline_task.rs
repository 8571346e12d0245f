//! A task of Cline, Roo Code or Kilo Code in an editor. `ui_messages.json` is read, since the file of
//! what went to the model lacks the last answers, and wraps the user's words in the host's.

use std::path::Path;

use loci_core::{EDITORS, Voice};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::common::{FileContext, Message, Session};
use super::{Format, Recognise, Sample, Shape, cline};
use crate::json::{self, Fields};
use crate::parsed::Parsed;

const FILE: &str = "ui_messages.json";

/// A task has one call under way at a time.
const CALL: &str = "call";
const CALLS: [&str; 3] = ["command", "tool", "use_mcp_server"];

/// Whether it lies in a task's folder, and holds only what that file does too.
pub(crate) fn is_companion(path: &Path) -> bool {
    path.ancestors().nth(2).is_some_and(|it| it.ends_with("tasks"))
        && !path.ends_with(FILE)
        && path.with_file_name(FILE).is_file()
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ClineTask;

impl Recognise for ClineTask {
    const SHAPE: Shape = Shape::HostFile;

    fn recognises(sample: &Sample) -> bool {
        sample.path.ends_with(FILE)
    }
}

impl Format for ClineTask {
    fn read(
        &mut self,
        text: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let shown = json::value(text)?;
        let shown = shown.as_array().ok_or("not a list of messages")?;
        let mut session = begin(shown, context);
        let models = context.beside("task_metadata.json");
        let mut output = String::new();
        for (nth, said) in shown.iter().enumerate().filter(|(_, it)| it["partial"] != true) {
            let key = format!("{} {}", said["ts"], kind(said));
            let mut message = session.message(Some(&key), &said["ts"], context, parsed);
            message.model = models.list("model_usage").last().and_then(|it| it.owned("model_id"));
            match kind(said) {
                // Older versions show the first prompt as if the agent had said it.
                "text" if nth == 0 => message.user(said.str("text")),
                // It comes in pieces.
                "command_output" => {
                    output.extend([if output.is_empty() { "" } else { "\n" }, said.str("text")]);
                    let rest = shown[nth + 1..].iter().map(kind);
                    let mut rest = rest.take_while(|kind| !CALLS.contains(kind));
                    if !rest.any(|kind| kind == "command_output") && !output.is_empty() {
                        message.result(CALL, std::mem::take(&mut output), false);
                    }
                }
                _ => tell(said, &mut message),
            }
        }
        Ok(())
    }
}

fn kind(said: &Value) -> &str {
    said.text("say").unwrap_or(said.str("ask"))
}

fn begin(shown: &[Value], context: &FileContext) -> Session {
    let path = context.path.to_string_lossy();
    let hosts = [("roo-cline", "roo-code"), ("kilocode", "kilo-code")];
    let host = hosts.iter().find(|(mark, _)| path.contains(mark)).map_or(cline::HOST, |it| it.1);
    let (mut session, item) =
        (Session::new(host, &context.folder_name()), context.beside("history_item.json"));
    session.parent = item.owned("parentTaskId");
    let listed = || {
        let tasks = context.beside("../../state/taskHistory.json");
        json::parts(&tasks)
            .iter()
            .find(|it| it["id"] == *session.key)?
            .owned("cwdOnTaskInitialization")
    };
    session.folder = item.owned("workspace").or_else(listed).or_else(|| {
        // Else only what went to the model names it.
        let sent = context.beside("api_conversation_history.json");
        let first = shown.iter().find(|it| kind(it) == "api_req_started");
        let texts =
            json::texts(&sent[0]["content"]).into_iter().chain(first.map(|it| it.str("text")));
        let mut named = texts.flat_map(|text| {
            ["Working", "Workspace"].map(|word| {
                json::between(text, &format!("# Current {word} Directory ("), ") Files")
            })
        });
        named.find_map(|folder| folder.map(str::to_owned))
    });
    session
}

fn tell(said: &Value, message: &mut Message) {
    let text = said.str("text");
    let mut fields = json::value(text).ok().filter(Value::is_object).unwrap_or_default();
    match kind(said) {
        "task" | "user_feedback" => message.user(text),
        "text" | "completion_result" => message.say(Voice::Assistant, text),
        "followup" | "plan_mode_respond" | "act_mode_respond" => {
            message.say(
                Voice::Assistant,
                fields.text("question").or(fields.text("response")).unwrap_or(text),
            );
        }
        "reasoning" => message.say(Voice::Thinking, text),
        "condense_context" => message.say(Voice::Summary, said["contextCondense"].str("summary")),
        "command" => message.call(
            CALL,
            "execute_command",
            &json!({ "command": text.trim_end_matches("REQ_APP") }),
        ),
        "tool" if fields["tool"] == "summarizeTask" => {
            message.say(Voice::Summary, fields.str("content"))
        }
        "tool" => {
            let tool = fields.owned("tool").unwrap_or("unknown".into());
            // Unless it edits, its `content` is what it found.
            let found =
                fields.get_mut("content").filter(|_| !EDITORS.contains(&&*tool)).map(Value::take);
            message.call(CALL, &tool, &fields);
            if let Some(found) = found.filter(|_| tool != "readFile") {
                message.result(CALL, with_files(&json::spelled(&found)), false);
            }
        }
        "use_mcp_server" => {
            let tool = format!("mcp__{}__{}", fields.str("serverName"), fields.str("toolName"));
            message.call(CALL, &tool, &fields["arguments"]);
        }
        "mcp_server_response" | "subtask_result" => {
            _ = message.result(CALL, text.to_owned(), false)
        }
        // The rest are the states of its window, of which there are dozens.
        _ => message.bookkeeping(),
    }
}

/// A search lists its hits under their files. Each gets its file's name, as exclusions need.
fn with_files(found: &str) -> String {
    let mut file = "";
    let named = found.lines().map(|line| {
        match line.strip_prefix('│').or_else(|| line.split_once(" | ").map(|_| line)) {
            Some(hit) if !file.is_empty() => format!("{file}:{hit}"),
            _ => {
                file = Some(line.trim_start_matches("# "))
                    .filter(|it| !it.trim_matches('-').is_empty())
                    .unwrap_or(file);
                line.to_owned()
            }
        }
    });
    named.collect::<Vec<_>>().join("\n")
}
