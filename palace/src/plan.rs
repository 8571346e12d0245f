//! An agent's own plan, replayed from its calls to the host's planning tools.

use loci_core::{Result, Step, ThreadNo, Voice};
use loci_sources::{SCRIPT_TOOL, ScriptPart, script_parts};
use loci_store::{Store, Stretch, cards, recent};
use serde_json::Value;

use crate::turns::successful_calls;

/// These write the whole list each time: Claude Code's and Cursor's, Codex's, and Gemini's.
const WRITE: &str = "TodoWrite";
const UPDATE_PLAN: &str = "update_plan";
const WRITE_TODOS: &str = "write_todos";

/// These change one task each.
const CREATE: &str = "TaskCreate";
const UPDATE: &str = "TaskUpdate";

/// How many calls to those, and results, are read.
const LOOK_BACK: usize = 1500;

#[derive(Default)]
struct Item {
    id: String,
    text: String,
    status: String,
}

impl Item {
    /// Each host has its own word for the text.
    fn read(item: &Value, id: String) -> Self {
        let words =
            ["content", "step", "subject", "description"].iter().find_map(|key| item.get(key));
        Self { id, text: words.map(text).unwrap_or_default(), status: text(&item["status"]) }
    }

    /// Takes what another says of it.
    fn update(&mut self, news: Self) {
        for (field, new) in [(&mut self.text, news.text), (&mut self.status, news.status)] {
            if !new.is_empty() {
                *field = new;
            }
        }
    }
}

enum Change {
    Replace(Vec<Item>),
    /// Those with a known id are updated, and the others added.
    Merge(Vec<Item>),
}

/// The items that were not finished, in the plan's order.
pub(crate) fn unfinished(store: &Store, thread: ThreadNo) -> Result<Vec<String>> {
    let tools = [WRITE, UPDATE_PLAN, WRITE_TODOS, CREATE, UPDATE, SCRIPT_TOOL];
    let steps = recent::steps(store, thread, Stretch::Tools(&tools), LOOK_BACK)?;
    let (mut items, mut merges) = (Vec::new(), Vec::new());
    for call in successful_calls(&steps).into_iter().rev() {
        match change(store, &steps, call)? {
            Change::Merge(news) => merges.push(news),
            Change::Replace(all) => {
                items = all;
                break;
            }
        }
    }
    for mut news in merges.into_iter().rev().flatten() {
        if news.id.is_empty() {
            news.id = (items.len() + 1).to_string();
        }
        match items.iter_mut().find(|item| item.id == news.id) {
            Some(item) => item.update(news),
            None => items.push(news),
        }
    }
    items.retain(|item| {
        !item.text.is_empty() && !matches!(&*item.status, "completed" | "cancelled" | "deleted")
    });
    Ok(items.into_iter().map(|item| item.text).collect())
}

fn change(store: &Store, steps: &[Step], call: &Step) -> Result<Change> {
    let written = cards::require(store, call.no)?.text;
    let input: Value = serde_json::from_str(&written).unwrap_or_default();
    Ok(match call.tool.as_deref() {
        Some(SCRIPT_TOOL) => in_script(&written).map_or(Change::Merge(Vec::new()), Change::Replace),
        Some(CREATE) => {
            let id = task_number(store, steps, call)?.unwrap_or_default();
            Change::Merge(vec![Item::read(&input, id)])
        }
        Some(UPDATE) => {
            // Its description is not its name.
            let item = Item::read(&input, text(&input["taskId"]));
            Change::Merge(vec![Item { text: text(&input["subject"]), ..item }])
        }
        _ => {
            let list = input["todos"].as_array().or(input["plan"].as_array());
            let items =
                list.into_iter().flatten().map(|it| Item::read(it, text(&it["id"]))).collect();
            if input["merge"] == true { Change::Merge(items) } else { Change::Replace(items) }
        }
    })
}

/// The last plan that a script gives to `update_plan`.
fn in_script(script: &str) -> Option<Vec<Item>> {
    let (_, last) = script.rsplit_once(&format!("{UPDATE_PLAN}("))?;
    let read = |part| {
        let named = |wanted| {
            script_parts(part).filter_map(move |it| match it {
                ScriptPart::Field(name, text) if name == wanted => Some(text),
                _ => None,
            })
        };
        let item = |(text, status)| Item { text, status, ..Item::default() };
        Some(named("step").zip(named("status")).map(item).collect::<Vec<_>>())
            .filter(|all| !all.is_empty())
    };
    // It may have been put in a variable first.
    read(last).or_else(|| read(script))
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
    let text = result
        .map(|result| cards::require(store, result.no))
        .transpose()?
        .map(|drawer| drawer.text);
    Ok(text.and_then(|text| {
        Some(text.split_once('#')?.1.chars().take_while(char::is_ascii_digit).collect())
    }))
}
