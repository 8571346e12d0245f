//! Zed's `threads.db`, which has each thread of its agent as one document. A message has no time.

use loci_core::Voice;
use serde_json::Value;

use super::Schema;
use super::common::{FileContext, Message, Session, short_hash};
use crate::foreign_db::Database;
use crate::json::{self, Fields};
use crate::parsed::Parsed;
use crate::tool_calls::with_server;

const HOST: &str = "zed";

pub(super) const SCHEMA: Schema = Schema {
    files: &["threads"],
    table: "threads",
    sessions: "SELECT id, updated_at AS changed FROM threads ORDER BY updated_at",
    read,
};

fn read(
    db: &Database,
    row: &Value,
    context: &FileContext,
    parsed: &mut Parsed,
) -> anyhow::Result<()> {
    let sql = "SELECT *, iif(data_type = 'json', CAST(data AS TEXT), data) AS document FROM threads WHERE id = ?";
    let row = db.rows(sql, [row.str("id")])?.pop().unwrap_or_default();
    let Some(thread) = parsed.json(row.str("document")) else { return Ok(()) };
    let mut session = Session::new(HOST, row.str("id"));
    let worktrees = thread["initial_project_snapshot"].list("worktree_snapshots").iter();
    let roots =
        worktrees.filter_map(|it| it.text("worktree_path")).chain(row.str("folder_paths").lines());
    session.roots = roots.map(str::to_owned).collect();
    session.folder = session.roots.first().cloned();
    session.parent = row.owned("parent_id");
    session.title(row.text("summary"), parsed);
    let (mut prompt, mut replies) = (None, 0);
    for said in thread.list("messages") {
        // Only a prompt has an id, which changes if it is edited. Older threads have none that lasts.
        (prompt, replies) =
            said["User"].text("id").map_or((prompt, replies + 1), |id| (Some(id), 0));
        let key = format!(
            "{} {replies}",
            prompt.map_or_else(|| short_hash(&said.to_string()).to_string(), str::to_owned)
        );
        let mut message = session.message(Some(&key), &row["updated_at"], context, parsed);
        message.model = thread["model"].owned("model");
        match said.as_object().and_then(|it| it.iter().next()) {
            _ if said.get("role").is_some() => older(said, &mut message),
            Some((kind, body)) => tell(kind, body, &mut message),
            None => message.bookkeeping(),
        }
    }
    Ok(())
}

fn tell(kind: &str, body: &Value, message: &mut Message) {
    let parts = body.list("content");
    match kind {
        "User" => {
            let typed =
                |part: &Value| part.owned("Text").or_else(|| mention(&part["Mention"]["uri"]));
            message.user(&parts.iter().filter_map(typed).collect::<String>());
        }
        "Agent" => {
            for part in parts {
                message.say(Voice::Assistant, part.str("Text"));
                message.say(Voice::Thinking, part["Thinking"].str("text"));
                if let Some(call) = part.get("ToolUse") {
                    used(call, body["tool_results"].get(call.str("id")), message);
                }
            }
        }
        "Compaction" => message.say(Voice::Summary, body.str("Summary")),
        _ => message.unknown(kind, body),
    }
}

fn mention(uri: &Value) -> Option<String> {
    let named = uri.as_object().and_then(|it| it.values().next());
    let name =
        uri.as_str().or_else(|| ["abs_path", "name", "url"].iter().find_map(|it| named?.text(it)));
    name.map(|name| format!("@{name}"))
}

/// Before version 0.3.
fn older(said: &Value, message: &mut Message) {
    let segments = said["segments"].as_array().map_or(std::slice::from_ref(said), Vec::as_slice);
    for segment in segments.iter().filter(|_| said["is_hidden"] != true) {
        match (said.str("role"), segment.str("type")) {
            ("user", _) => message.user(segment.str("text")),
            (_, "thinking") => message.say(Voice::Thinking, segment.str("text")),
            _ => message.say(Voice::Assistant, segment.str("text")),
        }
    }
    said.list("tool_uses").iter().for_each(|call| used(call, None, message));
    for result in said.list("tool_results") {
        message.result(result.str("tool_use_id"), output(result), result["is_error"] == true);
    }
}

fn used(call: &Value, result: Option<&Value>, message: &mut Message) {
    let (id, text) = (call.str("id"), result.map(output));
    let tool = with_server(call.str("name"), text.as_deref().unwrap_or_default());
    message.call(id, &tool, call.get("raw_input").unwrap_or(&call["input"]));
    if let Some((text, result)) = text.zip(result) {
        message.result(id, text, result["is_error"] == true);
    }
}

fn output(result: &Value) -> String {
    let parts = json::parts(&result["content"]).iter();
    parts.filter_map(|part| part.as_str().or(part.text("Text"))).collect::<Vec<_>>().join("\n")
}
