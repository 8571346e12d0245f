//! Goose's `sessions.db`, and the logs that it had before, which it takes in under their names.

use loci_core::{ThreadId, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Message, Session, is_among};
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
    let mut session = begin(row.str("id"), row, parsed);
    // A compaction writes every row again, so a row's number tells only its order.
    for mut said in db.rows(
        "SELECT * FROM messages WHERE session_id = ? ORDER BY created_timestamp, id",
        [row.str("id")],
    )? {
        said["content"] = parsed.json(said.str("content_json")).unwrap_or_default();
        said["metadata"] = json::value(said.str("metadata_json")).unwrap_or_default();
        tell(
            &said,
            session.message(said.text("message_id"), &said["created_timestamp"], context, parsed),
        );
    }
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
        match self.0.key.is_empty() {
            true => self.0 = begin(&context.stem(), &record, parsed),
            false => tell(
                &record,
                self.0.message(record.text("id"), &record["created"], context, parsed),
            ),
        }
        Ok(())
    }
}

/// An id is a day and a number, which another machine has too, so the folder is part of the key.
fn begin(id: &str, header: &Value, parsed: &mut Parsed) -> Session {
    let key = |id| format!("{id} {:06x}", super::common::short_hash(header.str("working_dir")));
    let mut session = Session::new(HOST, &key(id));
    session.folder = header.owned("working_dir");
    session.parent =
        header.text("parent_session_id").filter(|_| header["session_type"] == "sub_agent").map(key);
    session.title(header.text("name").or(header.text("description")), parsed);
    session
}

fn tell(said: &Value, mut message: Message) {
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
