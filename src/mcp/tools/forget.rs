//! Removing a drawer at the user's request.

use anyhow::{Result, ensure};
use loci_palace::{Drawer, ForgetRequest, bare_id};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::mcp::page::Answer;
use crate::mcp::session::Session;
use crate::mcp::tool::{Effect, Tool};

/// Delete one memory for good. Only when the user asks for it; to correct one, record a newer fact or note.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Forget {
    id: String,
}

impl Tool for Forget {
    const NAME: &str = "forget";
    const EFFECT: Effect = Effect::Removes;

    fn run(self, cx: &Session) -> Result<Answer> {
        // A guess such as "1" could name some drawer.
        ensure!(
            bare_id(&self.id).len() >= 8,
            "that id is too short to be sure of; give it as `search` does"
        );
        let forgotten = cx.palace.forgetting().run(&ForgetRequest::of_ids([self.id]))?;
        let drawers = forgotten.first.iter().map(|Drawer { card, .. }| {
            format!("Forgot [{}] in {}/{}.", card.id.short(), card.wing, card.room)
        });
        let facts = forgotten.facts.iter().map(|fact| format!("The fact \"{fact}\" went with it."));
        // The facts are stored text.
        let lines = drawers.chain(facts);
        let answer =
            if forgotten.facts.is_empty() { Answer::saying(lines) } else { Answer::quoting(lines) };
        Ok(answer.noting(forgotten.warnings))
    }
}
