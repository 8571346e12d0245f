//! Searching, listing and reading drawers.

use anyhow::{Result, ensure};
use loci_palace::{Card, Drawer, Hit, Voice};
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Tool, how_many, merged, stamp, warned, whole_id, with};
use crate::mcp::session::Session;
use crate::mcp::tool::Effect;

const PREVIEW_CHARS: usize = 200;

fn preview(text: &str) -> String {
    text.char_indices()
        .nth(PREVIEW_CHARS)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

fn file_name(card: &Card) -> Option<&str> {
    card.source.as_deref()?.rsplit(['/', '\\']).next()
}

fn rounded(number: f32) -> f64 {
    (f64::from(number) * 1000.0).round() / 1000.0
}

/// A hit that has no vector yet counts as unrelated in meaning.
fn similarity(hit: &Hit) -> f32 {
    hit.likeness.unwrap_or(0.0).clamp(0.0, 1.0)
}

/// What every listing of a drawer has.
fn described(id: &str, Drawer { card, revisions, .. }: &Drawer, cx: &Session) -> Value {
    let changed_at = revisions.last().map_or(card.said_at, |revision| revision.replaced_at);
    let mut metadata = json!({
        "wing": card.wing, "room": card.room, "source_file": file_name(card).unwrap_or_default(), "chunk_index": 0,
        "added_by": card.author.as_deref().or(card.host.as_deref()).unwrap_or("loci"), "voice": card.voice,
        "filed_at": stamp(card.said_at, cx), "last_modified": stamp(changed_at, cx),
    });
    if card.voice == Voice::Diary {
        let topic = card.regarding.as_deref().unwrap_or("general");
        let diary = json!({ "type": "diary_entry", "hall": "hall_diary", "agent": card.author, "topic": topic, "date": cx.calendar.day(card.said_at) });
        metadata = merged(metadata, diary);
    }
    let metadata =
        with(metadata, "corrected_by", card.corrected_by.as_ref().map(|it| it.text.as_str()));
    json!({ "drawer_id": id, "wing": card.wing, "room": card.room, "metadata": with(metadata, "expired", card.is_expired.then_some(true)) })
}

pub(super) fn matched(drawer: &Drawer, similarity: f32) -> Value {
    let Card { id, wing, room, .. } = &drawer.card;
    json!({ "id": id, "wing": wing, "room": room, "similarity": rounded(similarity), "content": preview(&drawer.text) })
}

/// Answers for each id alone, and counts those that failed.
pub(super) fn for_each_id(
    ids: &[String],
    answer: impl Fn(&str) -> Result<Value>,
) -> Result<(Vec<Value>, usize)> {
    ensure!((1..=500).contains(&ids.len()), "give 1 to 500 drawer_ids");
    let failure =
        |id, error: anyhow::Error| json!({ "drawer_id": id, "error": format!("{error:#}") });
    let results: Vec<Value> =
        ids.iter().map(|id| answer(id).unwrap_or_else(|error| failure(id, error))).collect();
    let errors = results.iter().filter(|result| result.get("error").is_some()).count();
    Ok((results, errors))
}

/// Find drawers by their words and their meaning, the best first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Search {
    /// A question, some words or an identifier
    query: String,
    /// 1 to 100; default 5
    limit: Option<usize>,
    wing: Option<String>,
    room: Option<String>,
    /// A whole path
    source_file: Option<String>,
    /// Said on or after this date
    since: Option<String>,
    /// Said before this date
    before: Option<String>,
    /// Leave out what is further than this in meaning, from 0 to 1
    max_distance: Option<f32>,
    #[schemars(extend("enum" = ["vector", "union"]))]
    candidate_strategy: Option<String>,
    cli_compatible: Option<bool>,
    include_media: Option<bool>,
    #[schemars(extend("enum" = ["search", "code"]))]
    query_task: Option<String>,
    /// Background, which is not searched for
    context: Option<String>,
}

impl Tool for Search {
    const NAME: &str = "mempalace_search";
    const EFFECT: Effect = Effect::Reads;
    const INERT: &[&str] = &["candidate_strategy", "cli_compatible", "include_media", "query_task"];

    fn run(self, cx: &Session) -> Result<Value> {
        let mut search = loci_palace::Search::new(&self.query);
        search.filter = cx.filter(&self)?;
        search.filter.sources.extend(self.source_file.clone());
        search.limit = how_many(self.limit, 5);
        let found = cx.palace.search(&search)?;
        let furthest = self.max_distance.filter(|distance| *distance > 0.0).unwrap_or(f32::MAX);
        let near = found
            .hits
            .iter()
            .filter(|hit| hit.likeness.is_none() || 1.0 - similarity(hit) <= furthest);
        let results = near.map(|hit @ Hit { card, .. }| {
            let (said_at, distance) = (stamp(card.said_at, cx), rounded(1.0 - similarity(hit)));
            let result = json!({
                "drawer_id": card.id, "text": hit.text, "wing": card.wing, "room": card.room,
                "source_file": file_name(card).unwrap_or("?"), "source_path": card.source.as_deref().unwrap_or_default(),
                "created_at": said_at, "filed_at": said_at, "authored_at": said_at, "authored_at_source": "authored_at",
                "content_date": null, "content_date_source": "unknown",
                "similarity": rounded(similarity(hit)), "distance": distance, "effective_distance": distance,
                "closet_boost": 0.0, "matched_via": "drawer", "bm25_score": rounded(hit.score),
            });
            let later = card.revisited_by.as_ref().map(|it| it.text.as_str());
            let result = with(result, "revisited_by", later);
            with(result, "corrected_by", card.corrected_by.as_ref().map(|it| it.text.as_str()))
        });
        let answer = json!({
            "query": self.query,
            "filters": { "wing": self.wing, "room": self.room, "source_file": self.source_file, "since": self.since, "before": self.before },
            "total_before_filter": found.hits.len(), "results": results.collect::<Value>(),
        });
        let answer = with(answer, "context_received", self.context.map(|_| true));
        Ok(warned(answer, found.warnings))
    }
}

/// Find drawers that say nearly the same as a text.
#[derive(Deserialize, JsonSchema)]
pub(super) struct CheckDuplicate {
    content: String,
    /// 0 to 1; default 0.9
    threshold: Option<f32>,
}

impl Tool for CheckDuplicate {
    const NAME: &str = "mempalace_check_duplicate";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let mut matches = Vec::new();
        for hit in cx.palace.search(&loci_palace::Search::new(&self.content))?.hits {
            for drawer in cx.palace.drawers().show(&[hit.card.id.to_string()])? {
                let similarity = if drawer.text == self.content { 1.0 } else { similarity(&hit) };
                matches.extend(
                    (similarity >= self.threshold.unwrap_or(0.9))
                        .then(|| matched(&drawer, similarity)),
                );
            }
        }
        Ok(json!({ "is_duplicate": !matches.is_empty(), "matches": matches }))
    }
}

/// List drawers with their openings, the newest first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct ListDrawers {
    wing: Option<String>,
    room: Option<String>,
    since: Option<String>,
    before: Option<String>,
    /// 1 to 100; default 20
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Tool for ListDrawers {
    const NAME: &str = "mempalace_list_drawers";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let (offset, limit) = (self.offset.unwrap_or(0), how_many(self.limit, 20));
        let listing = cx.palace.drawers().list_from(&cx.filter(&self)?, offset, Some(limit))?;
        let brief = |drawer: &Drawer| {
            with(
                described(&drawer.card.id.to_string(), drawer, cx),
                "content_preview",
                Some(preview(&drawer.text)),
            )
        };
        let drawers: Value = listing.items.iter().map(brief).collect();
        Ok(
            json!({ "drawers": drawers, "total": listing.total, "count": listing.items.len(), "offset": offset, "limit": limit }),
        )
    }
}

fn whole(id: &str, cx: &Session) -> Result<Value> {
    let drawer = cx.palace.drawers().show(&[whole_id(id)?])?.remove(0);
    Ok(with(described(id, &drawer, cx), "content", Some(drawer.text)))
}

/// Read one whole drawer.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetDrawer {
    drawer_id: String,
}

impl Tool for GetDrawer {
    const NAME: &str = "mempalace_get_drawer";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        whole(&self.drawer_id, cx)
    }
}

/// Read up to 500 whole drawers.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetDrawers {
    drawer_ids: Vec<String>,
}

impl Tool for GetDrawers {
    const NAME: &str = "mempalace_get_drawers";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let (results, errors) = for_each_id(&self.drawer_ids, |id| whole(id, cx))?;
        Ok(json!({ "count": results.len(), "results": results, "errors": errors }))
    }
}
