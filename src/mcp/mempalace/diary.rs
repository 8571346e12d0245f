//! Writing and reading diaries.

use anyhow::{Context, Result, ensure};
use loci_palace::{Drawer, Filter, Note, Voice, label};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Tool, how_many, stamp, with_cut};
use crate::mcp::session::Session;
use crate::mcp::tool::Effect;

const NO_TOPIC: &str = "general";

/// Add an entry to your diary: what was done, learned and left open.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Write {
    pub(super) agent_name: String,
    pub(super) entry: Option<String>,
    pub(super) topic: Option<String>,
    /// Default: wing_ and your name
    pub(super) wing: Option<String>,
    /// Another name for entry
    pub(super) content: Option<String>,
}

impl Tool for Write {
    const NAME: &str = "mempalace_diary_write";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Value> {
        ensure!(
            self.entry.is_none() || self.content.is_none() || self.entry == self.content,
            "entry and content are two names for the text, and differ; give one"
        );
        let agent = self.agent_name.trim().to_lowercase();
        let wing = self.wing.unwrap_or_else(|| format!("wing_{}", agent.replace(' ', "_")));
        let mut note = Note::diary(
            &agent,
            self.entry.or(self.content).context("there is no text; give it as entry")?,
            wing,
        );
        note.regarding = self.topic.filter(|topic| topic != NO_TOPIC);
        let card = cx.palace.add(&note)?.card;
        let topic = card.regarding.as_deref().unwrap_or(NO_TOPIC);
        let answer = json!({ "entry_id": card.id, "agent": agent, "topic": topic, "timestamp": stamp(card.said_at, cx), "chunks": 1 });
        Ok(with_cut(answer, &note.text))
    }
}

/// Read an agent's diary, the newest entry first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Read {
    agent_name: String,
    /// 1 to 100; default 10
    last_n: Option<usize>,
    /// Default: every wing
    wing: Option<String>,
}

impl Tool for Read {
    const NAME: &str = "mempalace_diary_read";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let agent = self.agent_name.trim().to_lowercase();
        let diary = cx
            .palace
            .diaries()
            .list()?
            .into_iter()
            .find(|diary| label(&diary.agent) == label(&agent));
        let mut filter = Filter {
            voices: vec![Voice::Diary],
            wings: self.wing.into_iter().collect(),
            ..Filter::default()
        };
        filter.authors.push(diary.map_or(agent.clone(), |diary| diary.agent));
        let listing = cx.palace.drawers().list(&filter, Some(how_many(self.last_n, 10)))?;
        if listing.items.is_empty() {
            return Ok(json!({ "agent": agent, "entries": [], "message": "This diary is empty." }));
        }
        let entries = listing.items.iter().map(|Drawer { card, text, .. }| {
            let topic = card.regarding.as_deref().unwrap_or(NO_TOPIC);
            json!({ "date": cx.calendar.day(card.said_at), "timestamp": stamp(card.said_at, cx), "topic": topic, "content": text })
        });
        Ok(
            json!({ "agent": agent, "entries": entries.collect::<Value>(), "total": listing.total, "showing": listing.items.len() }),
        )
    }
}
