use std::fmt;

use loci_palace::Time;
use serde_json::{Value, json};

/// A Claude Code transcript, built a record at a time. Records are a second apart, from 10:00 UTC
/// on 1 March 2025, and their uuids are `SESSION-0`, `SESSION-1` and so on.
#[derive(Clone)]
pub(crate) struct Transcript {
    pub(crate) records: Vec<Value>,
    /// The fields that each new record starts with.
    common: Value,
}

fn merge(into: &mut Value, fields: Value) {
    let Value::Object(fields) = fields else { panic!("not an object") };
    into.as_object_mut().unwrap().extend(fields);
}

impl Transcript {
    pub(crate) fn new(session: &str) -> Self {
        Self {
            records: Vec::new(),
            common: json!({ "sessionId": session, "cwd": "/gone/ferry", "gitBranch": "main" }),
        }
    }

    /// Sets fields of all later records.
    pub(crate) fn henceforth(mut self, fields: Value) -> Self {
        merge(&mut self.common, fields);
        self
    }

    pub(crate) fn in_folder(self, folder: impl AsRef<std::path::Path>) -> Self {
        self.henceforth(json!({ "cwd": folder.as_ref() }))
    }

    /// Sets fields of the last record.
    pub(crate) fn with(mut self, fields: Value) -> Self {
        merge(self.records.last_mut().unwrap(), fields);
        self
    }

    pub(crate) fn record(mut self, fields: Value) -> Self {
        let number = self.records.len();
        let owner =
            self.common.get("agentId").unwrap_or(&self.common["sessionId"]).as_str().unwrap();
        // Sessions differ by some milliseconds, as real ones do.
        let jitter = owner.bytes().map(i64::from).sum::<i64>() % 1000;
        let mut record = json!({
            "uuid": format!("{owner}-{number}"),
            "parentUuid": self.records.last().map(|last| &last["uuid"]),
            "timestamp": Time::from_millis(1_740_823_200_000 + 1000 * number as i64 + jitter),
        });
        merge(&mut record, self.common.clone());
        self.records.push(record);
        self.with(fields)
    }

    /// A record outside the chain, such as a title.
    pub(crate) fn metadata(mut self, record: Value) -> Self {
        self.records.push(record);
        self
    }

    pub(crate) fn title(self, title: &str) -> Self {
        let session = self.common["sessionId"].clone();
        self.metadata(json!({ "type": "ai-title", "aiTitle": title, "sessionId": session }))
    }

    pub(crate) fn user(self, content: impl Into<Value>) -> Self {
        self.record(
            json!({ "type": "user", "message": { "role": "user", "content": content.into() } }),
        )
    }

    pub(crate) fn block(self, block: Value) -> Self {
        self.record(json!({ "type": "assistant", "message": { "id": "msg_shared", "model": "a-model", "content": [block] } }))
    }

    pub(crate) fn reply(self, text: &str) -> Self {
        self.block(json!({ "type": "text", "text": text }))
    }

    pub(crate) fn call(self, tool: &str, input: Value) -> Self {
        let id = format!("call-{}", self.records.len());
        self.block(json!({ "type": "tool_use", "id": id, "name": tool, "input": input }))
    }

    /// The result of the call just before it.
    pub(crate) fn result(self, content: impl Into<Value>) -> Self {
        self.outcome(content.into(), false)
    }

    pub(crate) fn failure(self, content: &str) -> Self {
        self.outcome(content.into(), true)
    }

    /// A shell line that succeeds.
    pub(crate) fn run(self, line: &str, output: &str) -> Self {
        self.call("Bash", json!({ "command": line })).result(output)
    }

    pub(crate) fn run_in_vain(self, line: &str, output: &str) -> Self {
        self.call("Bash", json!({ "command": line })).failure(output)
    }

    /// An edit that goes through, of a file in the session's folder.
    pub(crate) fn edit(self, path: &str, old: &str, new: &str) -> Self {
        let path = format!("{}/{path}", self.common["cwd"].as_str().unwrap());
        self.call("Edit", json!({ "file_path": path, "old_string": old, "new_string": new }))
            .result("The file has been updated.")
    }

    /// All its records are so many days later.
    pub(crate) fn days_later(mut self, days: i64) -> Self {
        for time in self.records.iter_mut().filter_map(|record| record.get_mut("timestamp")) {
            let old: Time = serde_json::from_value(time.take()).unwrap();
            *time = json!(Time::from_millis(old.millis() + days * 86_400_000));
        }
        self
    }

    fn outcome(self, content: Value, is_error: bool) -> Self {
        let id = format!("call-{}", self.records.len() - 1);
        self.user(json!([{ "type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error }]))
    }

    /// The same records in a new session, as resuming or `--fork-session` copies them.
    pub(crate) fn resumed(&self, session: &str) -> Self {
        let mut copy = self.clone().henceforth(json!({ "sessionId": session }));
        copy.records.iter_mut().for_each(|record| record["sessionId"] = json!(session));
        copy
    }

    /// As the SDK forks: new uuids that point to the old, and a new time for the last record.
    pub(crate) fn forked(&self, session: &str) -> Self {
        let mut copy = self.resumed(session);
        for (number, record) in copy.records.iter_mut().enumerate() {
            record["forkedFrom"] =
                json!({ "sessionId": self.common["sessionId"], "messageUuid": record["uuid"] });
            record["uuid"] = json!(format!("{session}-{number}"));
            record["parentUuid"] =
                json!(number.checked_sub(1).map(|parent| format!("{session}-{parent}")));
        }
        copy.with(json!({ "timestamp": "2025-03-02T00:00:00Z" }))
    }

    pub(crate) fn text(&self) -> String {
        self.to_string()
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.records.iter().try_for_each(|record| writeln!(f, "{record}"))
    }
}
