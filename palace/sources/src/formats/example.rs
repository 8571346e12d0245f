//! The least that a format needs, to copy from. It is built only for its test.
//!
//! ```text
//! {"chat": "c-42", "cwd": "/home/sam/app", "seq": 3, "at": "2025-03-14T09:30:00Z", "who": "me", "say": "Hello"}
//! ```

use loci_core::{ThreadId, Voice};
use serde::{Deserialize, Serialize};

use super::common::{FileContext, hosted, hosted_id};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{Lenient, describe_json_error};
use crate::parsed::Parsed;

/// What `--host` matches. It enters every id, so it can never change.
const FORMAT: &str = "example";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Example;

#[derive(Deserialize)]
struct Record {
    chat: String,
    seq: u64,
    at: String,
    who: String,
    say: String,
    #[serde(default)]
    cwd: Lenient<String>,
}

impl Recognise for Example {
    const SHAPE: Shape = Shape::Log;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["chat", "who", "say"])
    }
}

impl Format for Example {
    fn read(
        &mut self,
        line: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let Record { chat, seq, at, who, say, cwd } =
            serde_json::from_str(line).map_err(|error| describe_json_error(&error))?;
        let at = context.calendar.parse(&at).map_err(|error| format!("the time {error}"))?;
        let voice = if who == "me" { Voice::User } else { Voice::Assistant };
        // Where records have no id of their own, `unhosted` makes the entry.
        let entry = hosted(hosted_id(FORMAT, &chat, &seq.to_string(), 0), voice, say, at);
        let thread = (ThreadId::new(FORMAT, &[&chat]), FORMAT, chat.as_str());
        let conversation = parsed.add_message(thread, vec![entry]);
        conversation.folder = conversation.folder.take().or(cwd.0);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use loci_core::{Calendar, Time};

    use super::*;

    #[test]
    fn a_line_is_recognised_and_read() {
        let line = r#"{"chat": "c", "cwd": "/app", "seq": 3, "at": "2025-03-14T09:30:00Z", "who": "me", "say": "Hello"}"#;
        let (path, modified) = (Path::new("c.jsonl"), Time::from_millis(0));
        assert!(Example::SHAPE.has_lines() && Example::recognises(&Sample::new(line, path)));

        let context = FileContext { path, modified, calendar: &Calendar::local(modified) };
        let mut parsed = Parsed::default();
        Example.read(line, &context, &mut parsed).unwrap();
        let conversation = &parsed.batch.conversations[0];
        let entry = &conversation.entries[0];
        assert_eq!(conversation.folder.as_deref(), Some("/app"));
        assert_eq!(
            (entry.voice, &*entry.text, entry.said_at.millis()),
            (Voice::User, "Hello", 1_741_944_600_000)
        );
    }
}
