//! Offering a rule of the user's that is about to matter.

use loci_core::{DecisionKind, DrawerNo, PERSONAL, Result, telling_stems};
use loci_search::Hit;
use loci_store::{NoteKind, cards, decisions, recent, tellers, wings};

use super::{HintRequest, Hints};
use crate::filing::find_wing;

const RULES_TRIED: usize = 300;
const MOST_RULES: usize = 2;

/// A longer prompt has any rule's words.
const SHORT_PROMPT: usize = 40;

/// In telling words, and in the words that open a rule.
const SHORT_RULE: usize = 4;
const OPENING: usize = 4;

impl Hints<'_> {
    /// The user's rules on what a prompt asks for, however routine that is. One that was given at the
    /// start is given again, since by now it is far back.
    pub fn rules_for(&self, prompt: &str, request: &HintRequest) -> Result<Vec<Hit>> {
        let (store, asked) = (&self.store, telling_stems(prompt));
        if !(1..SHORT_PROMPT).contains(&asked.len()) {
            return Ok(Vec::new());
        }
        let _moment = store.snapshot()?;
        let wing = find_wing(store, &request.wing)?;
        let wings: Vec<_> = wing.into_iter().chain(wings::named(store, PERSONAL)?).collect();
        let said = decisions::latest(store, &wings, &[DecisionKind::Rule], RULES_TRIED)?;
        let mut rules: Vec<(DrawerNo, String)> =
            said.into_iter().map(|it| (it.drawer, it.quote)).collect();
        for no in recent::kept(store, NoteKind::Rules, &wings, RULES_TRIED)? {
            rules.extend(cards::indexable(store, no)?.map(|note| (no, note.text().to_owned())));
        }
        let mut bearing: Vec<(usize, DrawerNo, String)> = Vec::new();
        for (no, quote) in rules {
            let stems = telling_stems(&quote);
            let shared = stems.intersection(&asked).count();
            // "Commit this" has one word to share, which a longer rule may have only in passing.
            let is_about_it = || {
                let opening = quote.split_whitespace().take(OPENING).collect::<Vec<_>>().join(" ");
                stems.len() <= SHORT_RULE || !telling_stems(&opening).is_disjoint(&asked)
            };
            if shared >= 2.min(asked.len()).min(stems.len()).max(1)
                && 2 * shared >= stems.len().min(asked.len())
                && (shared > 1 || is_about_it())
                && tellers::teammate_of(store, no)?.is_none()
            {
                bearing.push((shared, no, quote));
            }
        }
        let in_context = if bearing.is_empty() { Vec::new() } else { self.in_context(request)? };
        bearing.retain(|(_, no, _)| !in_context.contains(no));
        bearing.sort_by_key(|(shared, ..)| std::cmp::Reverse(*shared));
        bearing
            .into_iter()
            .take(MOST_RULES)
            .map(|(_, no, quote)| Ok(Hit::quoting(cards::require(store, no)?, quote)))
            .collect()
    }
}
