//! History that the host writes again under new ids, as after it has shortened a tool's output.
//!
//! The copies are ordinary lines, all written at once. A reply among them names no model and has
//! its text in parts. A prompt has no mark, so it is known only by what is written with it.

use loci_core::{DrawerId, Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::formats::common::Recent;
use crate::json::Fields;

/// Copies lie no further apart than this.
const AT_ONCE_MILLIS: i64 = 1000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Replay {
    /// Without an earlier reply there is nothing to copy, and a history is another session's.
    has_reply: bool,
    /// When the last copy was written, until the host says that it is done.
    copying_at: Option<Time>,
    /// What the prompts since the last reply gave.
    doubtful: Vec<(DrawerId, Time)>,
    /// The last replies. One that is written again under its own id is no copy.
    replies: Recent<()>,
}

impl Replay {
    pub(super) fn is_undecided(&self) -> bool {
        !self.doubtful.is_empty()
    }

    /// Takes a message's line. If it is a copy, returns the entries before it that turn out to be too.
    pub(super) fn judge(&mut self, message: &Value, at: Time) -> Option<Vec<DrawerId>> {
        let is_at_once =
            |other: Time| (0..=AT_ONCE_MILLIS).contains(&(at.millis() - other.millis()));
        let id = message.text("id").unwrap_or_default();
        let is_reply = message.word("type") == "gemini";
        let is_copy = match is_reply {
            true => {
                self.has_reply
                    && message.get("model").is_none()
                    && message["content"].is_array()
                    && self.replies.get(id).is_none()
            }
            false => self.copying_at.is_some_and(is_at_once),
        };
        self.copying_at = is_copy.then_some(at);
        if !is_reply && !is_copy {
            return None;
        }
        let doubtful = std::mem::take(&mut self.doubtful).into_iter();
        if !is_copy {
            self.has_reply |= message.get("model").is_some();
            self.replies.take(id);
            self.replies.put(id, ());
        }
        is_copy.then(|| doubtful.filter(|(_, time)| is_at_once(*time)).map(|(id, _)| id).collect())
    }

    pub(super) fn doubt(&mut self, entry: DrawerId, at: Time) {
        self.doubtful.retain(|(_, time)| at.millis() - time.millis() <= AT_ONCE_MILLIS);
        self.doubtful.extend(self.has_reply.then_some((entry, at)));
    }

    /// The host has put the copies in the place of the originals.
    pub(super) fn end(&mut self) {
        self.copying_at = None;
    }
}
