//! The palace as a whole.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use loci_palace::{Filter, Reminder, Wing};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{PROTOCOL, Tool, stamp, warned, with};
use crate::mcp::session::Session;
use crate::mcp::tool::Effect;

fn wing_sizes(wings: &[Wing]) -> Value {
    wings.iter().map(|wing| (&wing.name, wing.drawers)).collect()
}

fn room_sizes(wings: &[Wing]) -> Value {
    let mut sizes = BTreeMap::new();
    for room in wings.iter().flat_map(|wing| &wing.rooms) {
        *sizes.entry(&room.name).or_insert(0) += room.drawers;
    }
    json!(sizes)
}

/// What the palace holds, by wing and room, and how to use it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Status {}

impl Tool for Status {
    const NAME: &str = "mempalace_status";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let (status, wings, version) =
            (cx.palace.status()?, cx.palace.places().map()?, env!("CARGO_PKG_VERSION"));
        let answer = json!({
            "total_drawers": status.drawers, "wings": wing_sizes(&wings), "rooms": room_sizes(&wings),
            "protocol": PROTOCOL,
            "aaak_dialect": "No shorthand is needed. Write plain sentences, which search finds best.",
            "backend": "loci", "embedding_device": "cpu",
            "sqlite_integrity": { "checked": false, "ok": null, "palace": status.palace, "error_count": 0, "errors": [] },
            "library_versions": { "stale": false, "serving": { "loci": version }, "packages": [] },
            "updates": { "server": { "enabled": false, "installed": version } },
        });
        Ok(warned(answer, status.warnings))
    }
}

/// Every wing, with its number of drawers.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListWings {}

impl Tool for ListWings {
    const NAME: &str = "mempalace_list_wings";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        Ok(json!({ "wings": wing_sizes(&cx.palace.places().map()?) }))
    }
}

/// The rooms of one wing or of all, with their numbers of drawers.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListRooms {
    wing: Option<String>,
}

impl Tool for ListRooms {
    const NAME: &str = "mempalace_list_rooms";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let mut wings = cx.palace.places().map()?;
        if let Some(name) =
            self.wing.as_deref().map(|name| cx.palace.places().wing_named(name).ok())
        {
            wings.retain(|wing| Some(&wing.name) == name.as_ref());
        }
        Ok(json!({ "wing": self.wing.as_deref().unwrap_or("all"), "rooms": room_sizes(&wings) }))
    }
}

/// Every wing with its rooms, and their numbers of drawers.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetTaxonomy {}

impl Tool for GetTaxonomy {
    const NAME: &str = "mempalace_get_taxonomy";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let wings = cx.palace.places().map()?;
        Ok(
            json!({ "taxonomy": wings.chunks(1).map(|wing| (&wing[0].name, room_sizes(wing))).collect::<Value>() }),
        )
    }
}

/// Say whether the palace can be read. Every call sees other programs' writes anyway.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Reconnect {}

impl Tool for Reconnect {
    const NAME: &str = "mempalace_reconnect";
    const EFFECT: Effect = Effect::Reads;
    const TELLS_SUCCESS: bool = true;

    fn run(self, cx: &Session) -> Result<Value> {
        let status = cx.palace.status()?;
        let reason =
            if status.model.ready { "" } else { "the model is missing; `loci index` downloads it" };
        Ok(
            json!({ "message": "Connected", "drawers": status.drawers, "vector_disabled": !status.model.ready, "vector_disabled_reason": reason }),
        )
    }
}

/// Read or set how hooks behave.
#[derive(Deserialize, JsonSchema)]
pub(super) struct HookSettings {
    /// If false, the stop hook asks you now and then to record what you learned
    silent_save: Option<bool>,
    /// Can only be false
    desktop_toast: Option<bool>,
}

impl Tool for HookSettings {
    const NAME: &str = "mempalace_hook_settings";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Value> {
        ensure!(
            self.desktop_toast != Some(true),
            "Loci shows no desktop notices; leave desktop_toast out"
        );
        let was_silent = cx.palace.hook_state().settings()?.reminder != Reminder::Stop;
        let is_silent = self.silent_save.unwrap_or(was_silent);
        if is_silent != was_silent {
            cx.palace.hook_state().set_reminder(if is_silent {
                Reminder::Prompt
            } else {
                Reminder::Stop
            })?;
        }
        let given = [("silent_save", self.silent_save), ("desktop_toast", self.desktop_toast)];
        let updated: Vec<String> = given
            .iter()
            .filter_map(|(name, value)| Some(format!("{name} → {}", (*value)?)))
            .collect();
        let answer = json!({ "settings": { "silent_save": is_silent, "desktop_toast": false } });
        Ok(with(answer, "updated", Some(updated).filter(|updated| !updated.is_empty())))
    }
}

/// Say when hooks last saved, and how many drawers the latest conversation has.
#[derive(Deserialize, JsonSchema)]
pub(super) struct MemoriesFiledAway {}

impl Tool for MemoriesFiledAway {
    const NAME: &str = "mempalace_memories_filed_away";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let capture = cx.palace.hook_state().capture(cx.now());
        let (status, message) = match (capture.warnings().first(), capture.last_saved_at) {
            (Some(warning), _) => ("error", warning.to_string()),
            (None, Some(_)) => ("ok", "The conversation is being saved word for word".to_owned()),
            (None, None) => ("quiet", "Hooks have saved nothing yet".to_owned()),
        };
        let latest = cx
            .palace
            .drawers()
            .threads(&Filter::default(), Some(1))?
            .items
            .pop()
            .filter(|_| capture.last_saved_at.is_some());
        let timestamp = capture.last_saved_at.map(|time| stamp(time, cx));
        Ok(
            json!({ "status": status, "message": message, "count": latest.map_or(0, |thread| thread.drawers), "timestamp": timestamp }),
        )
    }
}
