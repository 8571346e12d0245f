//! The lists that hosts keep beside their transcripts, which hold all of it too: Gemini CLI's
//! `logs.json`, Continue's `sessions.json`, and Codex's `session_index.jsonl` and `history.jsonl`. They are known so as to be skipped.

use serde::{Deserialize, Serialize};

use super::common::FileContext;
use super::{Format, Recognise, Sample, Shape};
use crate::parsed::Parsed;
use crate::skip::Skip;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Index;

impl Recognise for Index {
    const SHAPE: Shape = Shape::Log;

    fn recognises(sample: &Sample) -> bool {
        (sample.has(&["sessionid", "messageid", "type", "message"]) && !sample.has(&["uuid"]))
            || sample.has(&["sessionid", "title", "datecreated"])
            || sample.has(&["id", "thread_name"])
            || sample.has(&["session_id", "ts", "text"])
    }
}

impl Format for Index {
    fn read(&mut self, _: &str, _: &FileContext, parsed: &mut Parsed) -> Result<(), String> {
        parsed.skip(Skip::Bookkeeping);
        Ok(())
    }

    fn may_give_nothing(&self) -> bool {
        true
    }
}
