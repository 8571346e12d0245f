//! Forgetting here what another copy of the palace has forgotten: a remote, or the palace that this
//! database is a backup of.

use std::cell::RefCell;
use std::collections::BTreeSet;

use loci_core::{Filter, Phrases, Result, Secret};
use loci_graph::{EvidenceId, is_named_after};
use loci_store::{
    Deletions, Writer, corrections, drawers, refile, renaming, rooms, select, sightings,
    statements, tombstones,
};

use super::deletion::{self, DeletionPlan};
use super::marked_private::shorten;

/// Forgets whatever has a tombstone and is still here. Returns how many drawers that was.
pub(crate) fn apply_tombstones(writer: &Writer) -> Result<u64> {
    let (drawers, cited) = tombstones::overtaken(writer)?;
    let mut plan = DeletionPlan { drawers, is_echo: true, ..DeletionPlan::default() };
    plan.facts.keeps_aliases = true;
    plan.facts.drawers.extend(cited.iter().map(|id| EvidenceId(id.0)));
    plan.facts.statements = tombstones::overtaken_statements(writer)?;
    let tunnels = tombstones::delete_overtaken_tunnels(writer)?;
    if tunnels + plan.drawers.len() + cited.len() + plan.facts.statements.len() > 0 {
        // Only the machine that made a fact is sure to know all of its evidence.
        for erased in plan.erasure(writer)?.assertions_in(&writer.graph(None))? {
            tombstones::bury_own_fact(writer, erased.id)?;
        }
        deletion::forget(writer, &plan)?;
    }
    let rooms = tombstones::overtaken_rooms(writer)?;
    if !rooms.is_empty() {
        rooms::clear_away(writer, &rooms)?;
    }
    Ok(plan.drawers.len() as u64)
}

/// Forgets here what this copy has not heard of yet.
pub(crate) fn apply_deletions(writer: &Writer, deletions: &Deletions) -> Result<()> {
    let (has_news, drawers) = deletions.copy_tombstones(writer)?;
    // First, so that the drawers which go next leave their fingerprints under the same key.
    let names = deletions.copy_fingerprints(writer)?;
    if has_news {
        apply_tombstones(writer)?;
    }
    if !drawers.is_empty() {
        deletion::forget(
            writer,
            &DeletionPlan { drawers, is_withdrawal: true, ..DeletionPlan::default() },
        )?;
    }
    for (id, text) in &deletions.shortened {
        let Some(known) = drawers::lookup(writer, id.0)? else { continue };
        if !corrections::has_erased_texts(writer, known.id)? || !known.has_text(text) {
            shorten(writer, &known, text, refile::is_edited(writer, known.id)?)?;
        }
    }
    let names = names.filter(|(_, phrases)| !phrases.is_empty());
    names.map_or(Ok(()), |(secret, phrases)| forget_names(writer, &secret, &phrases))
}

/// Only their hashes are known, so their spellings are taken from the names that have them.
fn forget_names(writer: &Writer, secret: &Secret, phrases: &Phrases) -> Result<()> {
    let spellings = RefCell::new(BTreeSet::new());
    let note = |name: &str| {
        spellings.borrow_mut().extend(phrases.find(secret, name).into_iter().map(str::to_owned));
        false
    };
    let everything = select::resolve(writer, &Filter::default())?;
    renaming::find(writer, &note)?;
    sightings::mentions_where(writer, &everything, &note)?;
    statements::all_names(writer)?.iter().for_each(|name| _ = note(name));
    for text in spellings.into_inner() {
        let mut plan = DeletionPlan::default();
        plan.take_names(writer, &everything, &text, &|name| is_named_after(name, &text))?;
        deletion::forget(writer, &plan)?;
    }
    Ok(())
}
