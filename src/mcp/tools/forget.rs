//! Removing a drawer at the user's request.

use anyhow::{Result, ensure};
use loci_palace::{Drawer, Forgetting};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::id;
use crate::mcp::desk::Desk;
use crate::mcp::page::Answer;
use crate::mcp::tool::{Effect, Tool};

/// Delete one memory for good. Only when the user asks for it; to correct one, record a newer fact or note.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Forget {
    id: String,
}

impl Tool for Forget {
    const NAME: &str = "forget";
    const EFFECT: Effect = Effect::Removes;

    fn run(self, desk: &Desk) -> Result<Answer> {
        // A guess such as "1" could name some drawer.
        ensure!(
            id(&self.id).len() >= 8,
            "that id is too short to be sure of; give it as `search` does"
        );
        let mut forgetting = Forgetting::default();
        forgetting.ids.push(id(&self.id).to_owned());
        let (preview, outcome) = desk.palace.forget_now(&forgetting)?;
        let drawers = preview.first.iter().map(|Drawer { card, .. }| {
            format!("Forgot [{}] in {}/{}.", card.id.short(), card.wing, card.room)
        });
        let facts = preview.facts.iter().map(|fact| format!("The fact \"{fact}\" went with it."));
        // The facts are stored text.
        let lines = drawers.chain(facts);
        let answer =
            if preview.facts.is_empty() { Answer::saying(lines) } else { Answer::quoting(lines) };
        Ok(answer.noting(preview.warnings).noting(outcome.warnings))
    }
}
