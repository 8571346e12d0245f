//! Several messages in one array, which the versions of the protocol up to March 2025 allow.

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcError, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};

/// The last version that has them. Versions are dates, so they sort as text.
const LAST_VERSION: &str = "2025-03-26";

const MOST_MESSAGES: usize = 100;

/// None if it is no batch; else its messages, or the answer that refuses it.
pub(super) fn split(text: &str, version: Option<&str>) -> Option<Result<Vec<Value>, Value>> {
    let messages: Vec<Value> =
        serde_json::from_str(Some(text).filter(|it| it.trim_start().starts_with('['))?).ok()?;
    Some(match version.filter(|version| *version > LAST_VERSION) {
        Some(version) => Err(refusal(
            None,
            format!("version {version} of the protocol has no batches; send each message alone"),
        )),
        None if (1..=MOST_MESSAGES).contains(&messages.len()) => Ok(messages),
        None => Err(refusal(None, format!("a batch must have from 1 to {MOST_MESSAGES} messages"))),
    })
}

/// The answer to a member that is no message, and so would get none that could be matched to it.
pub(super) fn check(message: &Value) -> Option<Value> {
    let id = message.get("id").map(RequestId::deserialize).transpose();
    let is_fit = id.is_ok()
        && ClientJsonRpcMessage::deserialize(message).is_ok_and(|parsed| {
            message.get("id").is_none() || !matches!(parsed, ClientJsonRpcMessage::Notification(_))
        });
    (!is_fit).then(|| {
        refusal(id.ok().flatten(), "this member of the batch is not a message of MCP".to_owned())
    })
}

fn refusal(id: Option<RequestId>, message: String) -> Value {
    json!(JsonRpcError::new(id, ErrorData::invalid_request(message, None)))
}

/// The batches on a stream that still lack answers.
#[derive(Default)]
pub(super) struct Waiting(Vec<Batch>);

struct Batch {
    unanswered: Vec<Value>,
    answers: Vec<Value>,
}

impl Waiting {
    /// Returns its answer if that need not wait.
    pub(super) fn add(&mut self, messages: &[Value]) -> Option<String> {
        let requests = messages.iter().filter(|it| check(it).is_none() && it["method"].is_string());
        let unanswered = requests.filter_map(|it| it.get("id").cloned()).collect();
        self.0.push(Batch { unanswered, answers: messages.iter().filter_map(check).collect() });
        self.finish(self.0.len() - 1)
    }

    /// Takes one of the server's lines, and returns what is to be sent now.
    pub(super) fn pass(&mut self, line: String) -> Option<String> {
        let reply =
            (!self.0.is_empty()).then(|| serde_json::from_str::<Value>(&line).ok()).flatten();
        let Some(reply) = reply.filter(|it| it.get("method").is_none()) else { return Some(line) };
        let place = self.0.iter().enumerate().find_map(|(nth, batch)| {
            Some((nth, batch.unanswered.iter().position(|id| *id == reply["id"])?))
        });
        let Some((nth, at)) = place else { return Some(line) };
        self.0[nth].unanswered.remove(at);
        self.0[nth].answers.push(reply);
        self.finish(nth)
    }

    /// A request that is cancelled gets no answer, so its batch must not wait for one.
    pub(super) fn cancel(&mut self, line: &str) -> Option<String> {
        let message: Value =
            serde_json::from_str(Some(line).filter(|_| !self.0.is_empty())?).ok()?;
        let id = Some(&message["params"]["requestId"])
            .filter(|_| message["method"] == "notifications/cancelled")?;
        let nth = self.0.iter().position(|batch| batch.unanswered.contains(id))?;
        self.0[nth].unanswered.retain(|it| it != id);
        self.finish(nth)
    }

    fn finish(&mut self, nth: usize) -> Option<String> {
        let answers = self.0[nth].unanswered.is_empty().then(|| self.0.remove(nth).answers)?;
        (!answers.is_empty()).then(|| Value::from(answers).to_string())
    }
}
