//! Adding, changing and deleting drawers.

use std::collections::BTreeSet;

use anyhow::Result;
use loci_palace::{Amendment, Fields, Note, Placement};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::finding::{for_each_id, matched};
use super::{Tool, diary, drawer_id, forget, no_effect, outcome, warned, with, with_cut};
use crate::mcp::session::Session;
use crate::mcp::tool::Effect;

/// Keep a text word for word.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AddDrawer {
    /// The project or person
    wing: String,
    /// The topic
    room: String,
    content: String,
    source_file: Option<String>,
    added_by: Option<String>,
}

impl Tool for AddDrawer {
    const NAME: &str = "mempalace_add_drawer";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Value> {
        let mut note = Note::new(self.content, self.wing);
        (note.room, note.source) = (Some(self.room), self.source_file);
        note.author = self.added_by.or_else(|| Some("mcp".to_owned()));
        let added = cx.palace.add(&note)?;
        let answer = match added.is_new {
            true => {
                json!({ "drawer_id": added.card.id, "wing": added.card.wing, "room": added.card.room, "chunks": 1 })
            }
            false => json!({ "reason": "already_exists", "drawer_id": added.card.id }),
        };
        Ok(with_cut(answer, &note.text))
    }
}

/// Keep several texts, and a diary entry, in one call.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Checkpoint {
    /// One that is faulty does not hold up the others
    #[schemars(with = "Vec<Item>")]
    items: Vec<Value>,
    #[schemars(with = "Option<Closing>")]
    diary: Option<Value>,
    /// Has no effect: only a text that its room already holds is left out
    #[expect(dead_code, reason = "similar drawers are kept")]
    dedup_threshold: Option<f64>,
    added_by: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct Item {
    wing: String,
    room: String,
    content: String,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct Closing {
    agent_name: Option<String>,
    #[serde(alias = "content")]
    entry: Option<String>,
    topic: Option<String>,
    wing: Option<String>,
}

impl Tool for Checkpoint {
    const NAME: &str = "mempalace_checkpoint";
    const EFFECT: Effect = Effect::Adds;
    const INERT: &[&str] = &["dedup_threshold"];
    const TELLS_SUCCESS: bool = false;

    fn run(self, cx: &Session) -> Result<Value> {
        let items = self.items.iter().flat_map(|item| strays(item, &["wing", "room", "content"]));
        let known = ["agent_name", "entry", "content", "topic", "wing"];
        let unused = items.chain(self.diary.iter().flat_map(|diary| strays(diary, &known)));
        let warnings = Vec::from_iter(unused.collect::<BTreeSet<_>>());
        let closing = self.diary.map(Closing::deserialize).transpose()?;
        let author =
            self.added_by.or(closing.as_ref().and_then(|closing| closing.agent_name.clone()));
        let added_by = Some(author.unwrap_or_else(|| "checkpoint".to_owned()));
        let (mut added, mut duplicates, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for item in self.items {
            let answer = match Item::deserialize(&item) {
                Ok(Item { wing, room, content }) => outcome(
                    AddDrawer {
                        wing,
                        room,
                        content,
                        source_file: None,
                        added_by: added_by.clone(),
                    },
                    cx,
                ),
                Err(error) => {
                    json!({ "error": format!("{error}; an item needs a wing, a room and content") })
                }
            };
            match (
                answer.text("error"),
                answer.text("drawer_id").filter(|_| answer.get("reason").is_some()),
            ) {
                (Some(error), _) => errors.push(json!({ "item": item, "error": error })),
                (_, Some(id)) => {
                    let matches: Value = cx
                        .palace
                        .drawers()
                        .show(&[id])?
                        .iter()
                        .map(|drawer| matched(drawer, 1.0))
                        .collect();
                    duplicates.push(json!({ "room": item["room"], "matches": matches }));
                }
                _ => added.push(answer),
            }
        }
        let diary = closing.map(|Closing { agent_name, entry, topic, wing }| {
            let topic = topic.or_else(|| Some("session-checkpoint".to_owned()));
            outcome(
                diary::Write {
                    agent_name: cx.agent(agent_name),
                    entry,
                    topic,
                    wing,
                    content: None,
                },
                cx,
            )
        });
        let answer = json!({ "added": added, "duplicates": duplicates, "errors": errors });
        Ok(warned(with(answer, "diary", diary), warnings))
    }
}

/// A warning for each of an object's other fields.
fn strays(object: &Value, known: &[&str]) -> Vec<String> {
    let names = object.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    names.filter(|name| !known.contains(name)).map(no_effect).collect()
}

/// Change a drawer's text or place. Its id stays, and so does the earlier text, as a revision.
#[derive(Deserialize, JsonSchema)]
pub(super) struct UpdateDrawer {
    drawer_id: String,
    content: Option<String>,
    wing: Option<String>,
    room: Option<String>,
}

impl Tool for UpdateDrawer {
    const NAME: &str = "mempalace_update_drawer";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Value> {
        let amendment = Amendment {
            text: self.content,
            placement: Placement { wing: self.wing, room: self.room },
            ..Amendment::default()
        };
        let card =
            cx.palace.drawers().amend(&[drawer_id(&self.drawer_id)?], &amendment)?.remove(0).card;
        Ok(match amendment == Amendment::default() {
            true => json!({ "drawer_id": self.drawer_id, "noop": true }),
            false => {
                json!({ "drawer_id": self.drawer_id, "wing": card.wing, "room": card.room, "closets_deleted": 0 })
            }
        })
    }
}

/// What deleting it will answer, if it can be deleted.
fn deletion(id: &str, cx: &Session) -> Result<Value> {
    cx.palace.drawers().show(&[drawer_id(id)?])?;
    Ok(json!({ "drawer_id": id, "deleted_ids": [id], "chunks_deleted": 1, "closets_deleted": 0 }))
}

/// Delete one drawer for good. Only when the user asks for it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DeleteDrawer {
    drawer_id: String,
}

impl Tool for DeleteDrawer {
    const NAME: &str = "mempalace_delete_drawer";
    const EFFECT: Effect = Effect::Removes;

    fn run(self, cx: &Session) -> Result<Value> {
        let answer = deletion(&self.drawer_id, cx)?;
        forget([self.drawer_id], answer, cx)
    }
}

/// Delete up to 500 drawers for good. Only when the user asks for it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DeleteDrawers {
    drawer_ids: Vec<String>,
}

impl Tool for DeleteDrawers {
    const NAME: &str = "mempalace_delete_drawers";
    const EFFECT: Effect = Effect::Removes;
    const TELLS_SUCCESS: bool = false;

    fn run(self, cx: &Session) -> Result<Value> {
        let (results, errors) = for_each_id(&self.drawer_ids, |id| deletion(id, cx))?;
        let targets = results
            .iter()
            .filter(|result| result.get("error").is_none())
            .filter_map(|result| result.text("drawer_id"));
        let answer = json!({ "count": results.len(), "deleted": results.len() - errors, "errors": errors, "results": results });
        forget(targets, answer, cx)
    }
}
