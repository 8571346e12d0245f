//! Offering what the user has settled: the answer to a proposal, and a rule that is about to matter.

use loci_core::decisions::settling;
use loci_core::{DecisionKind, Drawer, DrawerId, DrawerNo, PERSONAL, Result, telling_stems};
use loci_search::Hit;
use loci_store::{NoteKind, Store, cards, decisions, drawers, recent, turns, wings};

use super::{HintRequest, Hints};
use crate::filing::{WingRef, find_wing};

/// How many of the messages after a hit may hold the answer to it.
const ANSWERS_TRIED: usize = 3;

/// A longer message that is no known decision is likely a new request.
const SHORT_ANSWER: usize = 400;

/// "Run the tests" has no more telling words than this.
const CHORE: usize = 3;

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
    for (rank, hit) in hits.iter().enumerate().filter(|(_, it)| it.card.decision.is_none()) {
        let is_new = |it: &Drawer| {
            !given.contains(&it.card.id) && answers.iter().all(|known| known.card.id != it.card.id)
        };
        if let Some(answer) = answer_to(store, hit, rank == 0)?.filter(is_new) {
            answers.push(Hit::quoting(answer.clone(), answer.text));
        }
    }
    hits.retain(|hit| answers.iter().all(|answer| answer.card.id != hit.card.id));
    hits.sort_by_key(|hit| hit.card.decision.is_none());
    Ok(answers.into_iter().chain(hits).take(3).collect())
}

/// The decision that a hit carries out, or else the one that follows it. For the best hit, the likeliest
/// of the messages around it will do, since not every decision is recognised.
fn answer_to(store: &Store, hit: &Hit, is_best: bool) -> Result<Option<Drawer>> {
    let Some(own) = drawers::lookup(store, hit.card.id.0)? else { return Ok(None) };
    let Some(thread) = cards::meta(store, own.no)?.and_then(|it| it.thread) else {
        return Ok(None);
    };
    if let Some(before) =
        decisions::of_thread(store, thread)?.iter().rfind(|it| it.said_at <= hit.card.said_at)
        && hit.card.corrected_by.is_none()
        && turns::reply_after(store, before.drawer)? == Some(own.no)
    {
        return cards::get(store, before.drawer);
    }
    let later = cards::get_all(store, turns::messages_after(store, own.no, ANSWERS_TRIED)?)?;
    let about = telling_stems(&hit.text);
    let is_on_it = |it: &Drawer| !about.is_disjoint(&telling_stems(&it.text));
    let is_short =
        |it: &Drawer| it.text.len() < SHORT_ANSWER && telling_stems(&it.text).len() > CHORE;
    let decided = later
        .iter()
        .zip(0..)
        .find(|(it, nth)| it.card.decision.is_some() && (*nth < 2 || is_on_it(it)));
    // The first message of a conversation answers nothing.
    let carried_out = match turns::prompts_before(store, own.no)?[..] {
        [last, _, ..] if turns::reply_after(store, last)? == Some(own.no) => {
            cards::get(store, last)?
        }
        _ => None,
    };
    let around = carried_out.iter().chain(&later).filter(|it| is_best && is_short(it));
    let likely = around.map(|it| (it, settling(&it.text))).max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(decided.map(|(it, _)| it).or(likely.map(|(it, _)| it)).cloned())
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
