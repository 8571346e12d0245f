//! Offering what the user has settled: the answer to a proposal, and a rule that is about to matter.

use loci_core::{DecisionKind, DrawerId, DrawerNo, PERSONAL, Result, is_real};
use loci_search::Hit;
use loci_store::{NoteKind, Store, cards, decisions, drawers, recent, turns, wings};

use super::{HintRequest, Hints};
use crate::derived::telling_stems;
use crate::filing::{WingRef, find_wing};

/// How many of the messages after a hit may hold the answer to it.
const ANSWERS_TRIED: usize = 3;

/// A longer message that is no known decision is likely a new request.
const SHORT_ANSWER: usize = 400;

const RULES_TRIED: usize = 300;
const MOST_RULES: usize = 2;

/// A longer prompt has any rule's words.
const SHORT_PROMPT: usize = 40;

/// A prompt is most like the problem as it was first put, and the proposal that followed. What to
/// know is what the user then said, so that comes first.
pub(super) fn lead_with_decision(
    store: &Store,
    mut hits: Vec<Hit>,
    given: &[DrawerId],
) -> Result<Vec<Hit>> {
    let mut answers: Vec<Hit> = Vec::new();
    for (rank, hit) in hits
        .iter()
        .enumerate()
        .filter(|(_, it)| it.card.decision.is_none() && it.card.thread.is_some())
    {
        let Some(own) = drawers::lookup(store, hit.card.id.0)? else { continue };
        let later = cards::get_all(store, turns::messages_after(store, own.no, ANSWERS_TRIED)?)?;
        let about = telling_stems(&hit.text);
        let settles = |(at, it): &(usize, &loci_core::Drawer)| {
            it.card.decision.is_some() && (*at == 0 || !about.is_disjoint(&telling_stems(&it.text)))
        };
        let is_an_answer = |it: &&loci_core::Drawer| {
            rank == 0
                && it.text.len() < SHORT_ANSWER
                && is_real(&it.text)
                && !about.is_disjoint(&telling_stems(&it.text))
        };
        let answer = later
            .iter()
            .enumerate()
            .find(settles)
            .map(|(_, it)| it)
            .or(later.first().filter(is_an_answer));
        if let Some(answer) = answer.filter(|it| {
            !given.contains(&it.card.id) && answers.iter().all(|known| known.card.id != it.card.id)
        }) {
            answers.push(Hit::quoting(answer.clone(), answer.text.clone()));
        }
    }
    hits.retain(|hit| answers.iter().all(|answer| answer.card.id != hit.card.id));
    hits.sort_by_key(|hit| hit.card.decision.is_none());
    Ok(answers.into_iter().chain(hits).take(3).collect())
}

impl Hints<'_> {
    /// The user's rules on what a prompt asks for, however routine that is. One that was given at the
    /// start is given again, since by now it is far back.
    pub fn rules_for(&self, prompt: &str, request: &HintRequest) -> Result<Vec<Hit>> {
        let (store, asked) = (&self.store, telling_stems(prompt));
        if !(1..SHORT_PROMPT).contains(&asked.len()) {
            return Ok(Vec::new());
        }
        let _moment = store.snapshot()?;
        let wing = find_wing(store, &WingRef::Of(request.folder.clone()))?;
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
            // "Commit this" has one word to share.
            if shared >= 2.min(asked.len()).min(stems.len()).max(1)
                && 4 * shared >= stems.len().min(asked.len())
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
