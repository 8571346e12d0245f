//! Notes that repeat or contradict each other, and those whose time is up.

use std::collections::HashMap;

use super::likeness::{Relation, Wording};
use super::{Action, Chore, Suggestion, Witness};
use crate::error::Result;
use crate::filing::ATTIC;
use crate::id::WingNo;
use crate::store::{Store, Writing};

/// A note is compared with no more than this many, which share its rarest word.
const MOST_COMPARED: usize = 200;

/// More variants than this are a series, such as "Released 1.2" and "Released 1.3".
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
        // Each pair is looked at once, from its shorter note.
        for &other in others
            .filter(|other| (wording.frame.len(), **other) < (wordings[**other].frame.len(), at))
        {
            if let Some(relation) = wording.relation_to(&wordings[other]) {
                related[at].push((other, relation));
                related[other].push((at, relation));
            }
        }
    }

    let those = |at: usize, wanted: Relation| {
        related[at].iter().filter(move |(_, relation)| *relation == wanted).map(|(other, _)| *other)
    };
    // The pinned note stays, else the fuller, else the later.
    let worth = |at: usize| (notes[at].is_pinned, wordings[at].frame.len(), std::cmp::Reverse(at));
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
        let short = note.id.short();
        if let Some(keeper) =
            keeper_of(at).filter(|keeper| keeper_of(*keeper).is_none() && !note.is_pinned)
        {
            let under = notes[keeper].id;
            suggestions.push(Suggestion::new(
                Chore::Duplicate,
                Action::Fold { note: note.id, under },
                format!("Fold note {short} under {}", under.short()),
                vec![note.into(), (&notes[keeper]).into()],
            ));
        } else if let Some(later) = later.filter(|_| rivals.len() <= MOST_RIVALS) {
            suggestions.push(Suggestion::new(
                Chore::Conflict,
                Action::Expire { note: note.id },
                format!(
                    "Expire note {short}, which the later {} contradicts",
                    notes[later].id.short()
                ),
                vec![note.into(), (&notes[later]).into()],
            ));
        }
    }
    suggestions
}

pub(super) fn expired(store: &Store) -> Result<Vec<Suggestion>> {
    let mut suggestions = Vec::new();
    for drawer in store.spent_working_memory()? {
        let Some(drawer) = store.stored(drawer)?.map(crate::drawer::Drawer::masked) else {
            continue;
        };
        let card = &drawer.card;
        suggestions.push(Suggestion::new(
            Chore::Expired,
            Action::MoveDrawer { drawer: card.id, room: ATTIC.to_owned() },
            format!("Move {} from {}/{} to the {ATTIC}", card.id.short(), card.wing, card.room),
            vec![Witness::new(card.id, card.said_at, &drawer.text)],
        ));
    }
    Ok(suggestions)
}
