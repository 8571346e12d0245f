//! OpenCode's database, which Kilo Code has too, and the folders of files that it had before.

use std::path::Path;

use loci_core::{Fidelity, Time, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::{FileContext, Message, Session, is_among};
use super::{Format, Recognise, Sample, Schema, Shape};
use crate::foreign_db::Database;
use crate::json::{self, Fields};
use crate::parsed::Parsed;

const HOST: &str = "opencode";
const KILO: &str = "kilo-code";

const BOOKKEEPING: &str = "agent compaction patch retry snapshot step-finish step-start";

pub(super) const SCHEMA: Schema = Schema {
    files: &["opencode", "kilo"],
    table: "part",
    // A part may still grow after its message and its session were last touched.
    sessions: "SELECT id, parent_id AS parent, directory AS folder, title, time_updated || ' ' || ifnull((
                   SELECT sum(time_updated + ifnull((SELECT max(time_updated) FROM part WHERE message_id = m.id), 0))
                   FROM (SELECT id, time_updated FROM message WHERE session_id = s.id ORDER BY time_created DESC LIMIT 3) m), '')
                   || ' ' || (SELECT count(*) FROM message WHERE session_id = s.id) AS changed
               FROM session s ORDER BY time_created",
    read: read_rows,
};

fn read_rows(
    db: &Database,
    row: &Value,
    context: &FileContext,
    parsed: &mut Parsed,
) -> anyhow::Result<()> {
    let host = if context.name().starts_with("kilo") { KILO } else { HOST };
    let mut session = begin(host, row, ["parent", "folder"], parsed);
    for stored in db.rows(
        "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id",
        [row.str("id")],
    )? {
        let parts =
            db.rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", [stored.str("id")])?;
        let parts: Vec<Value> = parts.iter().filter_map(|it| parsed.json(it.str("data"))).collect();
        if let Some(said) = parsed.json(stored.str("data")) {
            let message =
                session.message(stored.text("id"), &said["time"]["created"], context, parsed);
            tell(&said, &parts, context.path.parent(), message);
        }
    }
    let newer = db.has_table("session_message")?;
    let newer = newer.then(|| {
        db.rows(
            "SELECT * FROM session_message WHERE session_id = ? ORDER BY time_created, id",
            [row.str("id")],
        )
    });
    for stored in newer.transpose()?.unwrap_or_default() {
        if let Some(said) = parsed.json(stored.str("data")) {
            let message =
                session.message(stored.text("id"), &stored["time_created"], context, parsed);
            tell_newer(stored.str("type"), &said, message);
        }
    }
    Ok(())
}

/// A session that is driven through its newer API has each message whole, in a table of its own.
fn tell_newer(kind: &str, said: &Value, mut message: Message) {
    message.model = said["model"].owned("id");
    match kind {
        "user" => message.user(said.str("text")),
        "compaction" => message.say(Voice::Summary, said.str("summary")),
        "synthetic" => message.injected(said.str("text")),
        "assistant" | "agent-switched" | "model-switched" => {}
        _ => message.unknown(kind, said),
    }
    for part in said.list("content") {
        let (call, state) = (part.str("id"), &part["state"]);
        match part.str("type") {
            "text" => message.say(Voice::Assistant, part.str("text")),
            "reasoning" => message.say(Voice::Thinking, part.str("text")),
            "tool" if matches!(state.str("status"), "completed" | "error") => {
                message.call(call, part.str("name"), &state["input"]);
                message.result(
                    call,
                    json::texts(&state["content"]).join("\n"),
                    state["status"] == "error",
                );
            }
            "tool" => message.skip_call(),
            kind => message.unknown(kind, part),
        }
    }
}

/// `storage/session/PROJECT/ID.json`. Its messages and their parts each have a file too.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct OpenCodeFiles;

impl Recognise for OpenCodeFiles {
    const SHAPE: Shape = Shape::HostFile;

    fn recognises(sample: &Sample) -> bool {
        sample.path.ancestors().nth(2).is_some_and(|it| it.ends_with("storage/session"))
            && sample.text.contains("\"projectID\"")
    }
}

impl Format for OpenCodeFiles {
    fn read(
        &mut self,
        text: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let header = json::value(text)?;
        let mut session = begin(HOST, &header, ["parentID", "directory"], parsed);
        let storage = context.path.ancestors().nth(3).unwrap_or(context.path);
        for (id, said) in files_in(&storage.join("message").join(context.stem()), parsed) {
            let parts = files_in(&storage.join("part").join(&id), parsed);
            let parts: Vec<Value> = parts.into_iter().map(|(_, part)| part).collect();
            let message = session.message(Some(&id), &said["time"]["created"], context, parsed);
            tell(&said, &parts, storage.parent(), message);
        }
        Ok(())
    }
}

/// Each with its id, which is its name, and in their order.
fn files_in(folder: &Path, parsed: &mut Parsed) -> Vec<(String, Value)> {
    let files =
        walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().flatten();
    let read = |file: walkdir::DirEntry| {
        let value = parsed.json(&json::text_of(file.path()).unwrap_or_default())?;
        Some((file.path().file_stem()?.to_string_lossy().into_owned(), value))
    };
    files.filter_map(read).collect()
}

fn begin(host: &str, header: &Value, [parent, folder]: [&str; 2], parsed: &mut Parsed) -> Session {
    let mut session = Session::new(host, header.str("id"));
    (session.parent, session.folder, session.has_forks) =
        (header.owned(parent), header.owned(folder), true);
    session.title(header.text("title").filter(|it| !it.starts_with("New session - ")), parsed);
    session
}

/// `data` is the host's folder.
fn tell(said: &Value, parts: &[Value], data: Option<&Path>, mut message: Message) {
    message.model = said.owned("modelID");
    for part in parts {
        let text = part.str("text");
        match part.str("type") {
            "text" if part["synthetic"] == true || part["ignored"] == true => {
                message.injected(text)
            }
            "text" if said["role"] == "user" => message.user(text),
            "text" if said["summary"] == true => message.say(Voice::Summary, text),
            "text" => message.say(Voice::Assistant, text),
            "reasoning" => message.say(Voice::Thinking, text),
            "subtask" => message.say(Voice::Prompt, part.str("prompt")),
            "file" => message.say(
                Voice::Document,
                &format!("[file: {}]", part.text("filename").unwrap_or(part.str("mime"))),
            ),
            "tool" => tool(part, data, &mut message),
            kind if is_among(BOOKKEEPING, kind) => message.bookkeeping(),
            kind => message.unknown(kind, part),
        }
    }
}

fn tool(part: &Value, data: Option<&Path>, message: &mut Message) {
    let (call, state) = (part.str("callID"), &part["state"]);
    // Its input is still arriving.
    if state["status"] == "pending" {
        return message.skip_call();
    }
    message.call(call, part.str("tool"), &state["input"]);
    let Some(output) = state["output"].as_str().or(state["error"].as_str()) else { return };
    let has_failed = state["status"] == "error"
        || state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
    // Only a name is taken from it, so that it cannot lead to any other file.
    let rest =
        state["metadata"].text("outputPath").and_then(|it| it.rsplit(['/', '\\', ':']).next());
    let (text, fidelity) =
        match rest.zip(data).map(|(name, data)| std::fs::read(data.join("tool-output").join(name)))
        {
            None => (output.to_owned(), Fidelity::Whole),
            Some(Ok(bytes)) => (String::from_utf8_lossy(&bytes).into_owned(), Fidelity::Whole),
            Some(Err(_)) => (output.to_owned(), Fidelity::Preview),
        };
    if let Some(result) = message.result(call, text, has_failed) {
        result.fidelity = fidelity;
        result.said_at = state["time"]["end"].as_i64().map_or(result.said_at, Time::from_millis);
    }
}
