//! Removing a drawer at the user's request.

use anyhow::{Result, ensure};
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
        let cards = desk.palace.forget(&[id(&self.id)])?;
        Ok(Answer::saying(
            cards.iter().map(|card| {
                format!("Forgot [{}] in {}/{}.", card.id.short(), card.wing, card.room)
            }),
        )
        .noting(desk.palace.unpurged()?))
    }
}
