//! Tool calls, their outputs, and the user's answers in those.

use loci_core::{DrawerId, Entry, Fidelity, Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::speech;
use crate::formats::common::{Calls, FileContext, Recent, answered};
use crate::json::{self, Fields};

const QUESTIONS: &str = "request_user_input";

/// How an output says that more is to come, and the field by which a later call asks for that.
const RUNNING: [(&str, &str); 2] = [
    ("Script running with cell ID ", "cell_id"),
    ("Process running with session ID ", "session_id"),
];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tools {
    running: Recent<DrawerId>,
    /// The last call that had an output, and how many it has had. A script can have several.
    outputs: Option<(DrawerId, usize)>,
    /// The arguments of the last call that asked the user.
    #[serde(skip)]
    asked: Option<(DrawerId, Value)>,
    /// The ids of the commands that have ended since the last output, which may be cut short for the model.
    #[serde(default)]
    ended: Vec<String>,
    /// What the last of those printed.
    #[serde(skip)]
    printed: Option<String>,
}

impl Tools {
    pub(super) fn call(
        &mut self,
        item: &Value,
        id: DrawerId,
        at: Time,
        calls: &mut Calls,
    ) -> Option<Entry> {
        let input = ["arguments", "input", "action"].iter().find_map(|field| item.get(field));
        let input = input.map(json::spelled).unwrap_or_default();
        let tool = match (item.text("namespace"), item.text("name").or(item.text("type"))?) {
            (Some(space), name) => format!("{}__{name}", space.trim_end_matches('_')),
            (None, name) => name.to_owned(),
        };
        let arguments = || json::value(&input).unwrap_or_default();
        if tool.ends_with(QUESTIONS) {
            self.asked = Some((id, arguments()));
        }
        let goes_on =
            RUNNING.iter().filter(|(_, field)| input.contains(field)).find_map(|(_, field)| {
                let value = input.split_once(field)?.1.trim_start_matches(['"', ':', ' ']);
                let value =
                    value.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next()?;
                self.running.get(&format!("{field} {value}")).copied()
            });
        calls.call((id, goes_on), &tool, &input, at)
    }

    pub(super) fn output(
        &mut self,
        item: &Value,
        (call, at): (DrawerId, Time),
        context: &FileContext,
        calls: &mut Calls,
    ) -> Vec<Entry> {
        let mut text = text_of(&item["output"]);
        for (notice, field) in RUNNING {
            if let Some(value) = text.lines().take(6).find_map(|line| line.strip_prefix(notice)) {
                self.running.put(&format!("{field} {}", value.trim()), call);
            }
        }
        let mut answers = Vec::new();
        if calls.tool(call).is_some_and(|tool| tool.ends_with(QUESTIONS)) {
            let arguments = self.arguments(call, item, context);
            let mut output = json::value(&text).unwrap_or_default();
            // The host hid these on the screen, so they are as good as private.
            for secret in arguments.list("questions").iter().filter(|it| it["isSecret"] == true) {
                let answers = output.get_mut("answers").and_then(Value::as_object_mut);
                if answers
                    .zip(secret.text("id"))
                    .and_then(|(all, id)| all.shift_remove(id))
                    .is_some()
                {
                    text = output.to_string();
                }
            }
            answers = speech::answers(&arguments, &output);
        }

        let before = self.outputs.filter(|(last, _)| *last == call).map_or(0, |(_, count)| count);
        self.outputs = Some((call, before + 1));
        let failed = has_failed(&text);
        let (text, fidelity) = self.whole(text, context);
        let Some(mut result) = calls.result((call, before), text, failed, at) else {
            return Vec::new();
        };
        result.fidelity = fidelity;
        result.quotes_a_person = !answers.is_empty();
        [result].into_iter().chain(answered(call, answers, at)).collect()
    }

    pub(super) fn command_ended(&mut self, command: &Value) {
        self.ended.truncate(1);
        self.ended.extend(command.owned("id"));
        self.printed = command.owned("aggregated_output");
    }

    /// An output that was cut short, or all that its one command printed.
    fn whole(&mut self, output: String, context: &FileContext) -> (String, Fidelity) {
        let (ended, printed) = (std::mem::take(&mut self.ended), self.printed.take());
        if !output.lines().take(8).any(|line| line.starts_with("Warning: truncated output")) {
            return (output, Fidelity::Whole);
        }
        let earlier = |id: &str| {
            let record = context.find_record(id, |it| it["payload"]["item"]["id"] == id)?;
            record["payload"]["item"].owned("aggregated_output")
        };
        let whole = if let [id] = &ended[..] { printed.or_else(|| earlier(id)) } else { None };
        whole
            .filter(|it| it.len() > output.len())
            .map_or((output, Fidelity::Preview), |it| (it, Fidelity::Whole))
    }

    fn arguments(&mut self, call: DrawerId, output: &Value, context: &FileContext) -> Value {
        let asked = self.asked.take_if(|(asked, _)| *asked == call).map(|(_, arguments)| arguments);
        let earlier = || {
            let is_call = |record: &Value| {
                record["payload"]["call_id"] == output["call_id"]
                    && record["payload"]["arguments"].is_string()
            };
            json::value(context.find_record(QUESTIONS, is_call)?["payload"].text("arguments")?).ok()
        };
        asked.or_else(earlier).unwrap_or_default()
    }
}

pub(super) fn text_of(output: &Value) -> String {
    if output.is_array() { json::texts(output).concat() } else { json::spelled(output) }
}

/// A shell's output says how it ended, as JSON or in its first lines.
pub(super) fn has_failed(output: &str) -> bool {
    let code = |line: &str| {
        let code =
            line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "));
        code?.trim().parse::<i64>().ok()
    };
    let recorded = serde_json::from_str::<Value>(output)
        .ok()
        .and_then(|output| output["metadata"]["exit_code"].as_i64());
    recorded.or_else(|| output.lines().take(4).find_map(code)).is_some_and(|code| code != 0)
        || output.starts_with("Script failed")
}
