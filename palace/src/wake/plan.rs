//! An agent's own plan, replayed from its calls to the host's planning tools.

use serde_json::Value;

use crate::error::Result;
use crate::store::{Step, Store};
use crate::vocabulary::Voice;

/// Writes the whole list each time.
const WRITE: &str = "TodoWrite";

/// These change one task each.
const CREATE: &str = "TaskCreate";
const UPDATE: &str = "TaskUpdate";

struct Item {
    id: String,
    text: String,
    status: String,
}

/// The items that were not finished, in the plan's order. `calls` are those that succeeded.
pub(super) fn unfinished(store: &Store, steps: &[Step], calls: &[&Step]) -> Result<Vec<String>> {
    let start = calls.iter().rposition(|call| call.tool.as_deref() == Some(WRITE)).unwrap_or(0);
    let mut items: Vec<Item> = Vec::new();
    for call in &calls[start..] {
        let Some(tool @ (WRITE | CREATE | UPDATE)) = call.tool.as_deref() else { continue };
        let input: Value =
            serde_json::from_str(&store.drawer_at(call.no)?.text).unwrap_or_default();
        match tool {
            WRITE => {
                let todos = input["todos"].as_array().into_iter().flatten();
                items = todos
                    .map(|todo| Item {
                        id: String::new(),
                        text: text(&todo["content"]),
                        status: text(&todo["status"]),
                    })
                    .collect();
            }
            CREATE => {
                let id = task_number(store, steps, call)?
                    .unwrap_or_else(|| (items.len() + 1).to_string());
                items.push(Item { id, text: text(&input["subject"]), status: String::new() });
            }
            _ => {
                for item in items.iter_mut().filter(|item| item.id == text(&input["taskId"])) {
                    for (field, key) in [(&mut item.text, "subject"), (&mut item.status, "status")]
                    {
                        if input[key].is_string() {
                            *field = text(&input[key]);
                        }
                    }
                }
            }
        }
    }
    items.retain(|item| {
        !item.text.is_empty() && !matches!(&*item.status, "completed" | "cancelled" | "deleted")
    });
    Ok(items.into_iter().map(|item| item.text).collect())
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// The host numbers a task in its answer: "Task #3 created".
fn task_number(store: &Store, steps: &[Step], call: &Step) -> Result<Option<String>> {
    let result =
        steps.iter().find(|step| step.voice == Voice::ToolResult && step.reply_to == Some(call.id));
    let text =
        result.map(|result| store.drawer_at(result.no)).transpose()?.map(|drawer| drawer.text);
    Ok(text.and_then(|text| {
        Some(text.split_once('#')?.1.chars().take_while(char::is_ascii_digit).collect())
    }))
}
