//! Goose's `sessions.db`, and the logs that it had before, which it takes in under their names.

use loci_core::{ThreadId, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Session, is_among, short_hash};
use super::{Format, Recognise, Sample, Schema, Shape};
use crate::foreign_db::Database;
use crate::json::{self, Fields};
use crate::parsed::Parsed;

const HOST: &str = "goose";

const BOOKKEEPING: &str = "actionRequired contextLengthExceeded conversationCompacted image redactedThinking \
    summarizationRequested systemNotification toolConfirmationRequest";

pub(super) const SCHEMA: Schema = Schema {
    files: &["sessions"],
    table: "messages",
    // Older databases lack some of the columns.
    sessions: "SELECT *, working_dir AS folder, updated_at || (SELECT ifnull(max(id), 0) FROM messages WHERE session_id = s.id) AS changed
               FROM sessions s ORDER BY created_at",
    read: read_rows,
};

fn read_rows(
    db: &Database,
    row: &Value,
    context: &FileContext,
    parsed: &mut Parsed,
) -> anyhow::Result<()> {
    let key = |id: &str| -> anyhow::Result<String> {
        let first = db
            .rows("SELECT min(created_timestamp) AS at FROM messages WHERE session_id = ?", [id])?;
        Ok(key_of(id, &first[0]["at"]))
    };
    let mut session = Session::new(HOST, &key(row.str("id"))?);
    session.folder = row.owned("working_dir");
    session.parent = row
        .text("parent_session_id")
        .filter(|_| row["session_type"] == "sub_agent")
        .map(key)
        .transpose()?;
    // A compaction writes every row again, so a row's number tells only its order.
    for mut said in db.rows(
        "SELECT * FROM messages WHERE session_id = ? ORDER BY created_timestamp, id",
        [row.str("id")],
    )? {
        said["content"] = parsed.json(said.str("content_json")).unwrap_or_default();
        said["metadata"] = json::value(said.str("metadata_json")).unwrap_or_default();
        (said["id"], said["created"]) =
            (said["message_id"].take(), said["created_timestamp"].take());
        tell(&said, &mut session, context, parsed);
    }
    session.title(row.text("name").or(row.text("description")), parsed);
    Ok(())
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct GooseLog(Session);

impl Recognise for GooseLog {
    const SHAPE: Shape = Shape::HostLog;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["working_dir", "description", "message_count"])
    }
}

impl Format for GooseLog {
    fn thread(&self) -> Option<ThreadId> {
        Some(self.0.thread())
    }

    fn may_give_nothing(&self) -> bool {
        true
    }

    fn read(
        &mut self,
        line: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let record = json::value(line)?;
        if record.get("role").is_none() {
            self.0.folder = record.owned("working_dir");
            return Ok(());
        }
        if self.0.key.is_empty() {
            let folder = self.0.folder.take();
            self.0 = Session::new(HOST, &key_of(&context.stem(), &record["created"]));
            self.0.folder = folder;
        }
        tell(&record, &mut self.0, context, parsed);
        Ok(())
    }
}

/// An id is a day and a number, which another machine has too.
fn key_of(id: &str, first_said: &Value) -> String {
    format!("{id} {first_said}")
}

fn tell(said: &Value, session: &mut Session, context: &FileContext, parsed: &mut Parsed) {
    let without_id = || format!("{} {}", said["created"], short_hash(&said["content"].to_string()));
    let mut message = session.message(
        Some(&said.owned("id").unwrap_or_else(without_id)),
        &said["created"],
        context,
        parsed,
    );
    let (metadata, is_users) = (&said["metadata"], said["role"] == "user");
    message.model = metadata["inference"].owned("requestedModel");
    for block in said.list("content") {
        let text = block.str("text");
        match block.str("type") {
            "text" if metadata["userVisible"] != false && is_users => message.user(text),
            "text" if metadata["userVisible"] != false => message.say(Voice::Assistant, text),
            "text" if is_users && metadata["turnContext"] != true => {
                message.say(Voice::Summary, text)
            }
            "text" => message.injected(text),
            "thinking" => message.say(Voice::Thinking, block.str("thinking")),
            "toolRequest" | "frontendToolRequest" => {
                let call = &block["toolCall"]["value"];
                message.call(
                    block.str("id"),
                    call.text("name").unwrap_or("unknown"),
                    &call["arguments"],
                );
            }
            "toolResponse" => {
                let result = &block["toolResult"];
                let mut texts =
                    json::texts(result["value"].get("content").unwrap_or(&result["value"]));
                // Once for the model, and once for the user.
                texts.dedup();
                texts.extend(result.text("error"));
                let has_failed = result["status"] == "error" || result["value"]["isError"] == true;
                message.result(block.str("id"), texts.join("\n"), has_failed);
            }
            kind if is_among(BOOKKEEPING, kind) => message.bookkeeping(),
            kind => message.unknown(kind, block),
        }
    }
}
