//! What `dream` has left for review: each a fact that the graph lacks, with its quote.

use loci_core::Result;
use loci_store::proposals::{self, Proposal};
use loci_store::{Store, cards, key_of_triple, tombstones};

use super::action::Action;
use super::{Quote, Suggestion, SuggestionKind};

pub(super) fn suggest(store: &Store) -> Result<Vec<Suggestion>> {
    let (graph, mut suggestions) = (store.graph(None).stated(), Vec::new());
    for Proposal { fact, drawer, quote } in proposals::all(store)? {
        // The drawer may have been edited since.
        let is_quoted =
            cards::indexable(store, drawer)?.is_some_and(|it| it.text().contains(&quote));
        let is_known =
            graph.ever_asserted(&fact)? || tombstones::is_forgotten(store, key_of_triple(&fact))?;
        let Some(meta) = cards::meta(store, drawer)?.filter(|_| is_quoted && !is_known) else {
            continue;
        };
        let (summary, quotes) =
            (format!("Record \"{fact}\""), vec![Quote::new(meta.id, meta.said_at, &quote)]);
        let action =
            Action::AddFact { fact, from: meta.said_at, replaces: None, evidence: meta.id, quote };
        suggestions.push(Suggestion::new(SuggestionKind::Dream, action, summary, quotes));
    }
    Ok(suggestions)
}
