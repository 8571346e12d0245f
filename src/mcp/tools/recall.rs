//! Recall in steps: a line per hit, then its neighbours, then whole drawers.

use anyhow::{Result, ensure};
use loci_palace::{Filter, Hall, Memory, Mode, Reach, Voice, readable};
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};

use super::{refuse_unused, word};
use crate::cite::{self, LINE_CHARS};
use crate::hosts::project_folder;
use crate::mcp::page::Answer;
use crate::mcp::session::Session;
use crate::mcp::tool::{Effect, Tool};

const MOST_HITS: usize = 200;

/// A count within the cap, and a note if it had to be lowered.
fn capped(name: &str, wanted: usize) -> (usize, Option<String>) {
    let note =
        (wanted > MOST_HITS).then(|| format!("{name} was lowered to {MOST_HITS}, its highest"));
    (wanted.min(MOST_HITS), note)
}

/// Search all past conversations, notes and diaries by words and meaning. Use it before answering
/// about earlier work, decisions or preferences. Covers all wings (projects), the current one first.
/// Gives a dated line per hit, and the current facts about anything the query names.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Search {
    /// A question, words or an id. Empty lists what the filters keep, newest first
    query: String,
    /// Only this project, or "personal"
    wing: Option<String>,
    /// Only this topic
    room: Option<String>,
    #[schemars(extend("enum" = Hall::WORDS))]
    hall: Option<String>,
    /// "user" is what the person typed
    #[schemars(extend("enum" = Voice::WORDS))]
    voice: Option<String>,
    #[schemars(extend("enum" = Memory::WORDS))]
    memory: Option<String>,
    /// A conversation's id
    thread: Option<String>,
    author: Option<String>,
    host: Option<String>,
    /// Only tool calls on this path
    file: Option<String>,
    /// Only calls to this tool
    tool: Option<String>,
    /// Only failed tool calls
    failed: Option<bool>,
    /// Such as 2025-03-14, yesterday, 2 weeks ago
    since: Option<String>,
    before: Option<String>,
    /// With wing: also rooms joined to it
    tunnels: Option<bool>,
    /// One hit per conversation
    by_thread: Option<bool>,
    #[schemars(extend("enum" = Mode::WORDS))]
    mode: Option<String>,
    /// Slower, more exact
    rerank: Option<bool>,
    /// Also the team's server
    remote: Option<bool>,
    /// Default 10
    limit: Option<usize>,
}

impl Tool for Search {
    const NAME: &str = "search";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        let filter = cx.filter(&self)?;
        let (limit, lowered) =
            capped("limit", self.limit.unwrap_or(loci_palace::Search::USUAL_LIMIT));
        let [is_remote, by_thread, rerank] =
            [self.remote, self.by_thread, self.rerank].map(|flag| flag == Some(true));
        let mode = word("mode", self.mode)?.unwrap_or(Mode::Hybrid);
        if self.query.trim().is_empty() {
            let only_here = "only this palace is listed; give a query to search the team's server";
            refuse_unused(
                "without a query",
                &[("mode", mode != Mode::Hybrid), ("rerank", rerank)],
            )?;
            let only_here = is_remote.then(|| only_here.to_owned());
            return Ok(list(cx, &filter, limit, by_thread)?.noting(lowered).noting(only_here));
        }

        let (folder, servers) =
            (Some(project_folder(None)), if is_remote { Reach::All } else { Reach::None });
        let usual = loci_palace::Search::new(self.query);
        let search = loci_palace::Search {
            filter,
            limit,
            by_thread,
            rerank,
            mode,
            folder,
            servers,
            ..usual
        };
        let found = cx.palace.search(&search)?;
        let facts = found.facts.iter().map(|fact| format!("Fact: {}", cx.fact(fact)));
        let hits = found.hits.iter().map(|hit| cite::hit(hit, LINE_CHARS, &cx.calendar));
        Ok(Answer::quoting(found.named.iter().map(cite::subject).chain(facts).chain(hits))
            .or_say("Nothing found. Try other words or fewer filters.")
            .noting(cite::caveats(&found))
            .noting(lowered)
            .noting(found.warnings))
    }
}

fn list(cx: &Session, filter: &Filter, limit: usize, by_thread: bool) -> Result<Answer> {
    ensure!(
        by_thread || *filter != Filter::default(),
        "the query is empty; say what to look for, or give a filter"
    );
    let listing = match by_thread {
        true => cx.palace.drawers().list_by_thread(filter, limit)?,
        false => cx.palace.drawers().list(filter, Some(limit))?,
    };
    let lines = listing
        .items
        .iter()
        .map(|drawer| cite::line(&drawer.card, &readable(drawer), LINE_CHARS, &cx.calendar));
    let more = listing.total - listing.items.len() as u64;
    let more = (more > 0).then(|| format!("{more} more; raise limit, or add a filter"));
    Ok(Answer::quoting(lines)
        .or_say("Nothing passes those filters.")
        .noting(listing.warnings)
        .noting(more))
}

/// Show the messages around one, a line each, in order.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Timeline {
    /// A hit's id, or a conversation's to start at its beginning
    id: String,
    /// How many on each side; default 5
    around: Option<usize>,
}

impl Tool for Timeline {
    const NAME: &str = "timeline";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        let (around, lowered) = capped("around", self.around.unwrap_or(5));
        let loci_palace::Timeline { drawers, centre } =
            cx.palace.drawers().timeline(&self.id, around as u32, &Reach::All)?;
        let thread = drawers.iter().find_map(|drawer| drawer.card.thread);
        let lines = drawers.iter().map(|drawer| {
            let is_centre = centre == Some(drawer.card.id);
            let (mark, most) = if is_centre { ("> ", 4 * LINE_CHARS) } else { ("", LINE_CHARS) };
            format!("{mark}{}", cite::line(&drawer.card, &readable(drawer), most, &cx.calendar))
        });
        Ok(Answer::quoting(
            thread
                .map(|thread| format!("Conversation {}", thread.short()))
                .into_iter()
                .chain(lines),
        )
        .noting(lowered))
    }
}

/// Read whole memories or conversations, word for word, by their ids.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Read {
    ids: Vec<String>,
}

impl Tool for Read {
    const NAME: &str = "read";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        ensure!(!self.ids.is_empty(), "ids is empty; give at least one, from `search`");
        let mut texts = Vec::new();
        for wanted in &self.ids {
            let opened = cx.palace.drawers().open_id(wanted, &Reach::All)?;
            texts.extend(opened.subject.iter().map(cite::subject));
            texts.extend(opened.drawers.iter().map(|drawer| {
                let text = drawer.diff().unwrap_or_else(|| drawer.text.clone());
                format!("{}:\n{text}", cite::heading(&drawer.card, &cx.calendar))
            }));
        }
        Ok(Answer::quoting([texts.join("\n\n")]))
    }
}
