//! Filing files, and following what becomes of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use loci_palace::{
    Card, Documents, Filter, MineRequest, Placement, Voice, absolute, discover, without_tilde,
};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Tool, forget};
use crate::hooks::{Jobs, start_worker};
use crate::mcp::session::Session;
use crate::mcp::tool::Effect;

fn expanded(path: &str) -> PathBuf {
    absolute(&without_tilde(path))
}

/// File a project's documents, or transcripts and chat exports. Filing again adds only what is new.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "some arguments have nothing to choose here")]
pub(super) struct Mine {
    /// A file or folder
    source: String,
    /// convos takes only conversations
    #[schemars(extend("enum" = ["projects", "convos"]))]
    mode: Option<String>,
    wing: Option<String>,
    agent: Option<String>,
    /// The most files to try; 0 for all
    limit: Option<usize>,
    dry_run: Option<bool>,
    #[schemars(extend("enum" = ["exchange", "general"]))]
    extract: Option<String>,
    /// Paths in the folder to take although git ignores them
    include_ignored: Option<Vec<PathBuf>>,
    include_subagents: Option<bool>,
}

impl Tool for Mine {
    const NAME: &str = "mempalace_mine";
    const EFFECT: Effect = Effect::Adds;
    const INERT: &[&str] = &["agent", "extract", "include_subagents"];

    fn run(self, cx: &Session) -> Result<Value> {
        let (mode, dry_run) =
            (self.mode.as_deref().unwrap_or("projects"), self.dry_run == Some(true));
        ensure!(
            matches!(mode, "projects" | "convos"),
            "there is no mode {mode:?} here; convert the files to text, and use projects or convos"
        );
        let documents = if mode == "convos" { Documents::None } else { Documents::Unignored };
        let request = MineRequest {
            paths: vec![expanded(&self.source)],
            documents,
            include_ignored: self.include_ignored.unwrap_or_default(),
            limit: self.limit,
            placement: Placement { wing: self.wing, room: None },
            dry_run,
            ..MineRequest::default()
        };
        let report = cx.palace.sources().mine(&request, &mut |_| {})?;
        if !dry_run && report.added + report.revised > 0 {
            start_worker(cx.location, &cx.palace.hook_state(), Jobs::default())?;
        }
        let counts = format!(
            "Files: {}. New drawers: {}. Already filed: {}.",
            report.files, report.added, report.unchanged
        );
        let output =
            report.warnings.iter().fold(counts, |text, warning| format!("{text}\n{warning}"));
        ensure!(report.failed == 0, output);
        Ok(json!({ "mode": mode, "dry_run": dry_run, "output": output }))
    }
}

/// Take documents out of search whose files are gone or now ignored by git. They stay as history.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Sync {
    /// Without it, only files that are gone are looked for
    project_dir: Option<String>,
    wing: Option<String>,
    /// Default: only say what would happen
    apply: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Kept,
    Ignored,
    Missing,
    /// Its folder is gone too, as on a disk that is not mounted.
    Unresolved,
    NoSource,
    OutOfScope,
}

impl Tool for Sync {
    const NAME: &str = "mempalace_sync";
    const EFFECT: Effect = Effect::Removes;

    fn run(self, cx: &Session) -> Result<Value> {
        let project = self.project_dir.as_deref().map(expanded);
        ensure!(
            project.as_deref().is_none_or(Path::is_dir),
            "project_dir is not a folder; name the project's"
        );
        let found = |documents| {
            discover(project.as_slice(), documents)
                .0
                .into_iter()
                .map(|source| source.path)
                .collect::<BTreeSet<_>>()
        };
        let ignored = &found(Documents::All) - &found(Documents::Unignored);
        let fate = |card: &Card| {
            let Some(file) = card.source.as_deref().map(Path::new) else { return Fate::NoSource };
            // What was imported may come from a transcript that has expired.
            match project.as_ref().map_or(card.host.as_deref() == Some("document"), |project| {
                file.starts_with(project)
            }) {
                false => Fate::OutOfScope,
                true if ignored.contains(file) => Fate::Ignored,
                true if file.exists() => Fate::Kept,
                true if project.is_some() || file.parent().is_some_and(Path::is_dir) => {
                    Fate::Missing
                }
                true => Fate::Unresolved,
            }
        };
        let filter = Filter {
            voices: vec![Voice::Document],
            wings: self.wing.into_iter().collect(),
            ..Filter::default()
        };
        let mut fates: BTreeMap<Fate, Vec<Card>> = BTreeMap::new();
        for card in
            cx.palace.drawers().list(&filter, None)?.items.into_iter().map(|drawer| drawer.card)
        {
            // An attachment's source is its transcript.
            if !card.is_expired
                && (card.thread.is_none() || card.host.as_deref() == Some("document"))
            {
                fates.entry(fate(&card)).or_default().push(card);
            }
        }
        let of = |fate| fates.get(&fate).map_or(&[][..], Vec::as_slice);
        let by_source = |cards: &[Card]| {
            let mut counts = BTreeMap::new();
            cards
                .iter()
                .filter_map(|card| card.source.clone())
                .for_each(|source| *counts.entry(source).or_insert(0) += 1);
            counts
        };
        let (gone, applies) =
            ([of(Fate::Ignored), of(Fate::Missing)].concat(), self.apply == Some(true));
        let retired: Vec<String> =
            gone.iter().filter(|_| applies).map(|card| card.id.to_string()).collect();
        cx.palace.drawers().retire(&retired)?;
        Ok(json!({
            "scanned": fates.values().map(Vec::len).sum::<usize>(), "kept": of(Fate::Kept).len(),
            "gitignored": of(Fate::Ignored).len(), "missing": of(Fate::Missing).len(), "unresolved": of(Fate::Unresolved).len(),
            "no_source": of(Fate::NoSource).len(), "out_of_scope": of(Fate::OutOfScope).len(),
            "removed_drawers": retired.len(), "removed_closets": 0, "dry_run": !applies,
            "by_source": by_source(&gone), "unresolved_by_source": by_source(of(Fate::Unresolved)),
        }))
    }
}

/// Delete for good every drawer that came from one file. Only when the user asks for it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DeleteBySource {
    /// Its whole path
    source_file: String,
    /// Default: true, which deletes nothing
    dry_run: Option<bool>,
}

impl Tool for DeleteBySource {
    const NAME: &str = "mempalace_delete_by_source";
    const EFFECT: Effect = Effect::Removes;

    fn run(self, cx: &Session) -> Result<Value> {
        let mut filter = Filter::default();
        filter.sources.push(self.source_file.clone());
        let drawers = cx.palace.drawers().list(&filter, None)?.items;
        if self.dry_run == Some(false) {
            let answer = json!({ "dry_run": false, "source_file": self.source_file, "deleted": drawers.len(), "closets_deleted": 0 });
            return forget(drawers.iter().map(|drawer| drawer.card.id.to_string()), answer, cx);
        }
        let places: BTreeSet<_> =
            drawers.iter().map(|drawer| (&drawer.card.wing, &drawer.card.room)).collect();
        let sample: Value = places
            .iter()
            .take(5)
            .map(|(wing, room)| json!({ "wing": wing, "room": room }))
            .collect();
        Ok(json!({
            "dry_run": true, "source_file": self.source_file, "match_count": drawers.len(), "closet_match_count": 0, "sample": sample,
            "hint": "Nothing was deleted. With dry_run false these go for good, and filing that file again does not bring them back.",
        }))
    }
}
