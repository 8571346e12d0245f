//! Tunnels, and MemPalace's view of the palace as a graph of room names.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use loci_palace::{Place, Time, Tunnel, label};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Tool, merged, whole_id, with};
use crate::mcp::session::Session;
use crate::mcp::tool::Effect;

const MOST_ROOMS: usize = 50;

/// The rooms of one name.
#[derive(Default)]
struct Topic {
    name: String,
    wings: BTreeSet<String>,
    halls: BTreeSet<String>,
    drawers: u64,
    last_said_at: Option<Time>,
}

impl Topic {
    /// By their names' labels, and but for `general`.
    fn all(cx: &Session) -> Result<BTreeMap<String, Self>> {
        let mut topics: BTreeMap<String, Self> = BTreeMap::new();
        for wing in cx.palace.places().map()? {
            for room in wing.rooms.into_iter().filter(|room| label(&room.name) != "general") {
                let topic = topics.entry(label(&room.name)).or_default();
                topic.wings.insert(wing.name.clone());
                topic.halls.extend(room.halls.keys().map(|hall| format!("hall_{hall}")));
                topic.drawers += room.drawers;
                (topic.name, topic.last_said_at) =
                    (room.name, topic.last_said_at.max(Some(room.last_said_at)));
            }
        }
        Ok(topics)
    }

    /// Those in several wings, the largest first.
    fn shared(topics: &BTreeMap<String, Self>) -> Vec<&Self> {
        let mut shared: Vec<&Self> =
            topics.values().filter(|topic| topic.wings.len() > 1).collect();
        shared.sort_by_key(|topic| std::cmp::Reverse(topic.drawers));
        shared
    }

    fn described(&self) -> Value {
        json!({ "room": self.name, "wings": self.wings, "halls": self.halls, "count": self.drawers })
    }
}

/// A wing that is not there has none.
fn explicit(wing: Option<&str>, cx: &Session) -> Result<Vec<Tunnel>> {
    if wing.is_some_and(|wing| cx.palace.places().wing_named(wing).is_err()) {
        return Ok(Vec::new());
    }
    Ok(cx.palace.places().explicit_tunnels(wing)?)
}

fn described(tunnel: &Tunnel) -> Value {
    json!({
        "id": tunnel.id, "source": tunnel.from, "target": tunnel.to, "label": tunnel.label.as_deref().unwrap_or_default(),
        "kind": "explicit", "created_at": null, "strength": 1.0, "stability": 1.0, "last_activated": null, "access_count": 0,
    })
}

/// Join two rooms, or give their tunnel a new label.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "tunnels join rooms here, not drawers")]
pub(super) struct Create {
    source_wing: String,
    source_room: String,
    target_wing: String,
    target_room: String,
    label: Option<String>,
    source_drawer_id: Option<String>,
    target_drawer_id: Option<String>,
}

impl Tool for Create {
    const NAME: &str = "mempalace_create_tunnel";
    const EFFECT: Effect = Effect::Adds;
    const INERT: &[&str] = &["source_drawer_id", "target_drawer_id"];
    const TELLS_SUCCESS: bool = false;

    fn run(self, cx: &Session) -> Result<Value> {
        let from = format!("{}/{}", self.source_wing, self.source_room);
        let to = format!("{}/{}", self.target_wing, self.target_room);
        Ok(described(&cx.palace.places().add_tunnel(&from, &to, self.label.as_deref())?))
    }
}

/// The tunnels that were created, all or those of one wing.
#[derive(Deserialize, JsonSchema)]
pub(super) struct List {
    wing: Option<String>,
}

impl Tool for List {
    const NAME: &str = "mempalace_list_tunnels";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        Ok(explicit(self.wing.as_deref(), cx)?.iter().map(described).collect())
    }
}

/// Remove a tunnel. Its rooms stay.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Delete {
    tunnel_id: String,
}

impl Tool for Delete {
    const NAME: &str = "mempalace_delete_tunnel";
    const EFFECT: Effect = Effect::Removes;
    const TELLS_SUCCESS: bool = false;

    fn run(self, cx: &Session) -> Result<Value> {
        cx.palace.places().remove_tunnel(whole_id(&self.tunnel_id)?)?;
        Ok(json!({ "deleted": self.tunnel_id }))
    }
}

/// The rooms that created tunnels join to one room.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Follow {
    wing: String,
    room: String,
}

impl Tool for Follow {
    const NAME: &str = "mempalace_follow_tunnels";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let wing = cx.palace.places().wing_named(&self.wing).ok();
        let is_here =
            |end: &Place| Some(&end.wing) == wing.as_ref() && label(&end.room) == label(&self.room);
        let tunnels = explicit(Some(&self.wing), cx)?;
        let followed = tunnels.iter().filter(|tunnel| is_here(&tunnel.from) || is_here(&tunnel.to)).map(|tunnel| {
            let (direction, far) = if is_here(&tunnel.from) { ("outgoing", &tunnel.to) } else { ("incoming", &tunnel.from) };
            let label = tunnel.label.as_deref().unwrap_or_default();
            json!({ "direction": direction, "connected_wing": far.wing, "connected_room": far.room, "label": label, "drawer_id": null, "tunnel_id": tunnel.id })
        });
        Ok(followed.collect())
    }
}

/// The room names that several wings share.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Find {
    wing_a: Option<String>,
    wing_b: Option<String>,
}

impl Tool for Find {
    const NAME: &str = "mempalace_find_tunnels";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let wings = [self.wing_a, self.wing_b].into_iter().flatten();
        let wings: BTreeSet<String> =
            wings.map(|name| cx.palace.places().wing_named(&name).unwrap_or(name)).collect();
        let topics = Topic::all(cx)?;
        let found = Topic::shared(&topics)
            .into_iter()
            .filter(|topic| wings.is_subset(&topic.wings))
            .take(MOST_ROOMS);
        Ok(found
            .map(|topic| {
                with(
                    topic.described(),
                    "recent",
                    topic.last_said_at.map(|time| cx.calendar.day(time)),
                )
            })
            .collect())
    }
}

/// The rooms that can be reached from one, through the wings that they share.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Traverse {
    start_room: String,
    /// Default 2
    max_hops: Option<usize>,
}

impl Tool for Traverse {
    const NAME: &str = "mempalace_traverse";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let (mut unseen, wanted) = (Topic::all(cx)?, label(&self.start_room));
        let Some(start) = unseen.remove(&wanted) else {
            let near: Vec<&String> = unseen
                .iter()
                .filter(|(key, _)| key.contains(&wanted))
                .map(|(_, topic)| &topic.name)
                .take(5)
                .collect();
            return Ok(
                json!({ "error": format!("no room is called {:?}; mempalace_list_rooms lists them", self.start_room), "suggestions": near }),
            );
        };
        let (mut reached, mut wings) = (vec![with(start.described(), "hop", Some(0))], start.wings);
        for hop in 1..=self.max_hops.unwrap_or(2).min(MOST_ROOMS) {
            let mut next: Vec<Topic> = unseen
                .extract_if(.., |_, topic| !topic.wings.is_disjoint(&wings))
                .map(|(_, topic)| topic)
                .collect();
            next.sort_by_key(|topic| std::cmp::Reverse(topic.drawers));
            reached.extend(next.iter().map(|topic| {
                merged(
                    topic.described(),
                    json!({ "hop": hop, "connected_via": &topic.wings & &wings }),
                )
            }));
            wings = next.into_iter().flat_map(|topic| topic.wings).collect();
        }
        Ok(reached.into_iter().take(MOST_ROOMS).collect())
    }
}

/// How many rooms and tunnels there are.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Stats {}

impl Tool for Stats {
    const NAME: &str = "mempalace_graph_stats";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let (topics, tunnels, explicit) =
            (Topic::all(cx)?, cx.palace.places().count_tunnels()?, explicit(None, cx)?.len());
        let (shared, mut rooms_per_wing) = (Topic::shared(&topics), BTreeMap::new());
        topics
            .values()
            .flat_map(|topic| &topic.wings)
            .for_each(|wing| *rooms_per_wing.entry(wing).or_insert(0) += 1);
        let top: Value = shared
            .iter()
            .take(10)
            .map(
                |topic| json!({ "room": topic.name, "wings": topic.wings, "count": topic.drawers }),
            )
            .collect();
        Ok(json!({
            "total_rooms": topics.len(), "total_room_instances": rooms_per_wing.values().sum::<u64>(),
            "tunnel_rooms": shared.len(), "passive_tunnel_rooms": shared.len(), "explicit_tunnels": explicit,
            "total_edges": tunnels - explicit, "total_connections": tunnels, "rooms_per_wing": rooms_per_wing, "top_tunnels": top,
        }))
    }
}
