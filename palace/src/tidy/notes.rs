//! Notes that repeat or contradict each other, and those whose time is up.

use std::collections::HashMap;

use loci_core::{ATTIC, Drawer, Result, WingNo, gist, is_topic, label};
use loci_store::{Store, Writing, cards, tidying};

use super::action::Action;
use super::likeness::{Relation, Wording};
use super::{Quote, Suggestion, SuggestionKind};

/// A note is compared with no more than this many, which share its rarest word.
const MOST_COMPARED: usize = 200;

/// More variants than this are a series, such as "Backup took 12 minutes", unless they are a setting.
const MOST_RIVALS: usize = 3;

/// `notes` come newest first.
pub(super) fn compare(notes: &[Writing]) -> Vec<Suggestion> {
    let wordings: Vec<Wording> = notes.iter().map(|note| Wording::new(&note.text)).collect();
    let mut holders: HashMap<(WingNo, &str), Vec<usize>> = HashMap::new();
    for (at, wording) in wordings.iter().enumerate() {
        for word in wording.frame.iter().filter(|word| !word.is_empty()) {
            let holders = holders.entry((notes[at].wing, word)).or_default();
            holders.extend((holders.last() != Some(&at)).then_some(at));
        }
    }
    let mut related: Vec<Vec<(usize, Relation)>> = vec![Vec::new(); notes.len()];
    for (at, wording) in wordings.iter().enumerate() {
        let lists =
            wording.frame.iter().filter_map(|word| holders.get(&(notes[at].wing, word.as_str())));
        let others = lists.min_by_key(|list| list.len()).into_iter().flatten().take(MOST_COMPARED);
        for &other in others.filter(|other| **other < at) {
            let relation = wording.relation_to(&wordings[other]);
            if let Some(relation) =
                relation.filter(|_| share_a_subject(&notes[at], &notes[other], wording))
            {
                related[at].push((other, relation));
                related[other].push((at, relation));
            }
        }
    }

    let those = |at: usize, wanted: Relation| {
        related[at].iter().filter(move |(_, relation)| *relation == wanted).map(|(other, _)| *other)
    };
    // The lasting note stays, else the pinned, else the one with a reason, else the later.
    let worth = |at: usize| {
        (
            notes[at].is_lasting,
            notes[at].is_pinned,
            wordings[at].reason.len(),
            std::cmp::Reverse(at),
        )
    };
    let keeper_of = |at: usize| {
        those(at, Relation::Same)
            .max_by_key(|other| worth(*other))
            .filter(|best| worth(*best) > worth(at))
    };
    let mut suggestions = Vec::new();
    for (at, note) in notes.iter().enumerate() {
        let rivals: Vec<usize> =
            those(at, Relation::Conflicting).filter(|rival| keeper_of(*rival).is_none()).collect();
        // Of a value that was given, changed and given again, the last word counts.
        let last_said = |at: usize| those(at, Relation::Same).fold(at, usize::min);
        let later = rivals.iter().copied().filter(|rival| last_said(*rival) < last_said(at)).min();
        let (place, pinned) = (&note.place, if note.is_pinned { " (pinned)" } else { "" });
        if let Some(keeper) =
            keeper_of(at).filter(|keeper| keeper_of(*keeper).is_none() && !note.is_pinned)
        {
            let under = notes[keeper].id;
            suggestions.push(Suggestion::new(
                SuggestionKind::Duplicate,
                Action::Fold { note: note.id, under },
                format!("Fold the first note, in {place}, under the second"),
                vec![note.into(), (&notes[keeper]).into()],
            ));
        } else if let Some(later) =
            later.filter(|_| wordings[at].is_setting || rivals.len() <= MOST_RIVALS)
        {
            suggestions.push(Suggestion::new(
                SuggestionKind::Conflict,
                Action::Expire { note: note.id },
                format!("Expire the first note{pinned}, in {place}, since the second is later"),
                vec![note.into(), (&notes[later]).into()],
            ));
        }
    }
    suggestions
}

/// "The port is 80" is about what its room is about, and "I indent by 2" about its author.
fn share_a_subject(one: &Writing, other: &Writing, wording: &Wording) -> bool {
    let rooms = [one, other].map(|note| label(&note.place.room));
    (!rooms.iter().all(|room| is_topic(room)) || gist(&rooms[0]) == gist(&rooms[1]))
        && (!wording.is_personal || one.author == other.author)
}

pub(super) fn expired(store: &Store) -> Result<Vec<Suggestion>> {
    let mut suggestions = Vec::new();
    for drawer in tidying::spent_working_memory(store)? {
        let Some(drawer) = cards::stored(store, drawer)?.map(Drawer::masked) else {
            continue;
        };
        let card = &drawer.card;
        suggestions.push(Suggestion::new(
            SuggestionKind::Expired,
            Action::MoveDrawer { drawer: card.id, room: ATTIC.to_owned() },
            format!("Move {} from {}/{} to the {ATTIC}", card.id.short(), card.wing, card.room),
            vec![Quote::new(card.id, card.said_at, &drawer.text)],
        ));
    }
    Ok(suggestions)
}
