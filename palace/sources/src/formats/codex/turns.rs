//! Ids. A message has none of its own, so it takes its turn's, and a number within that.

use std::collections::BTreeMap;

use loci_core::{DrawerId, Entry, ThreadId, Time, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::FORMAT;
use crate::formats::common::{hosted, hosted_id, unhosted};
use crate::json::Fields;

/// How many prompts can be rolled back.
const PROMPTS: usize = 32;

/// Each conversation that is imported from another agent numbers its turns from 1.
const IMPORTED: &str = "external-import-turn-";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Turns {
    /// A fork copies its parent's turns under new times, but with their ids.
    turn: Option<String>,
    /// When it really began, if it was imported and says so.
    began_at: Option<Time>,
    /// When it began, if it is the parent's, which a subagent was started with a copy of.
    inherited_at: Option<Time>,
    /// Ids must stay, so this counts exactly what the released readers filed. The rest is `found`.
    said: usize,
    found: BTreeMap<String, usize>,
    prompts: Vec<DrawerId>,
    rolled_back: Option<DrawerId>,
}

impl Turns {
    /// Takes a record that may begin a turn.
    pub(super) fn begin(&mut self, payload: &Value, subagent: Option<&str>) {
        if let Some(turn) = payload.owned("turn_id").filter(|it| Some(it) != self.turn.as_ref()) {
            let seconds = payload["started_at"].as_i64().filter(|_| turn.starts_with(IMPORTED));
            self.began_at = seconds.map(|seconds| Time::from_millis(seconds.saturating_mul(1000)));
            let born = subagent.and_then(time_in);
            self.inherited_at = time_in(&turn).filter(|began| Some(*began) < born);
            (self.turn, self.said, self.found) = (Some(turn), 0, BTreeMap::new());
        }
    }

    pub(super) fn is_imported(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.starts_with(IMPORTED))
    }

    pub(super) fn inherited_at(&self) -> Option<Time> {
        self.inherited_at
    }

    pub(super) fn roll_back(&mut self, turns: usize) {
        let first = self.prompts.drain(self.prompts.len().saturating_sub(turns)..).next();
        self.rolled_back = first.or(self.rolled_back);
    }

    /// The next message.
    pub(super) fn said(&mut self, session: &str, voice: Voice, text: String, at: Time) -> Entry {
        let Some(turn) = &self.turn else { return unhosted(voice, text, at) };
        let mut entry =
            hosted(self.id(session, turn, self.said), voice, text, self.began_at.unwrap_or(at));
        let former = hosted_id(FORMAT, session, turn, self.said);
        entry.formerly = (Some(former) != entry.hosted_id())
            .then(|| (ThreadId::new(FORMAT, &[session]), former));
        entry.is_imported = self.is_imported();
        if voice == Voice::User && self.said == 0 {
            entry.rewinds = self.rolled_back.take();
            self.prompts.drain(..self.prompts.len().saturating_sub(PROMPTS));
            self.prompts.extend(entry.hosted_id());
        }
        self.said += 1;
        entry
    }

    /// The next of the words that stand outside any message.
    pub(super) fn found(&mut self, session: &str, voice: Voice, text: String, at: Time) -> Entry {
        let Some(turn) = &self.turn else { return unhosted(voice, text, at) };
        // By voice, since a fork's copy of the turn lacks some kinds.
        let count = self.found.entry(voice.to_string()).or_default();
        let number = std::mem::replace(count, *count + 1);
        hosted(self.id(session, &format!("{turn} {voice}"), number), voice, text, at)
    }

    fn id(&self, session: &str, turn: &str, number: usize) -> DrawerId {
        match self.turn.as_ref().is_some_and(|turn| turn.len() < 24) || self.is_imported() {
            true => DrawerId::hosted(FORMAT, &format!("{session} {turn}"), number),
            false => DrawerId::hosted(FORMAT, turn, number),
        }
    }
}

/// A UUID of version 7 begins with its time.
fn time_in(id: &str) -> Option<Time> {
    let digits = id.get(..13).filter(|_| id.len() == 36 && id.get(14..15) == Some("7"))?;
    i64::from_str_radix(&digits.replace('-', ""), 16).ok().map(Time::from_millis)
}
