//! Random changes to a palace, compared with a plain map.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};

use loci_palace::{
    Amendment, Filter, ForgetRequest, IndexRequest, Mode, Note, Palace, Search, Verdict,
};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const WORDS: &[&str] = &["anchor", "berth", "cargo", "dock", "fog", "gull"];
const PLACES: &[(&str, &str)] = &[("ferry", "deck"), ("ferry", "hold"), ("tram", "deck")];

type Place = (&'static str, &'static str);

#[derive(Debug, Clone)]
enum Step {
    Add(&'static str, Place),
    Edit(Index, &'static str),
    Move(Index, Place),
    Forget(Index),
    ForgetWord(&'static str),
    ForgetRoom(Place),
    Reopen,
    Rebuild,
    LoseIndex,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => (select(WORDS), select(PLACES)).prop_map(|(word, place)| Step::Add(word, place)),
        4 => (any::<Index>(), select(WORDS)).prop_map(|(at, word)| Step::Edit(at, word)),
        3 => (any::<Index>(), select(PLACES)).prop_map(|(at, place)| Step::Move(at, place)),
        2 => any::<Index>().prop_map(Step::Forget),
        1 => select(WORDS).prop_map(Step::ForgetWord),
        1 => select(PLACES).prop_map(Step::ForgetRoom),
        1 => Just(Step::Reopen),
        1 => Just(Step::Rebuild),
        1 => Just(Step::LoseIndex),
    ]
}

/// By id: a drawer's texts, the present one last, and its wing and room.
type Model = BTreeMap<String, (Vec<String>, [String; 2])>;

fn within((wing, room): Place) -> Filter {
    Filter { wings: vec![wing.to_owned()], rooms: vec![room.to_owned()], ..Filter::default() }
}

fn assert_agrees(palace: &Palace, model: &Model, words: &[&str]) {
    let held =
        palace.drawers().list(&Filter::default(), None).unwrap().items.into_iter().map(|drawer| {
            let texts = drawer
                .revisions
                .into_iter()
                .map(|revision| revision.text)
                .chain([drawer.text])
                .collect();
            (drawer.card.id.to_string(), (texts, [drawer.card.wing, drawer.card.room]))
        });
    assert_eq!(&held.collect::<Model>(), model);
    for place in PLACES {
        for word in words {
            let mut search = Search::new(*word);
            (search.mode, search.filter, search.limit) = (Mode::Keyword, within(*place), 100);
            let found: BTreeSet<String> = palace
                .search(&search)
                .unwrap()
                .hits
                .iter()
                .map(|hit| hit.card.id.to_string())
                .collect();
            let expected = model.iter().filter(|(_, (texts, at))| {
                texts.last().unwrap().starts_with(word) && *at == [place.0, place.1]
            });
            assert_eq!(found, expected.map(|(id, _)| id.clone()).collect(), "{word} in {place:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_palace_agrees_with_a_plain_map(steps in prop::collection::vec(step(), 20..50)) {
        let scratch = tempfile::tempdir().unwrap();
        let (mut palace, mut model) = (Palace::create(scratch.path()).unwrap(), Model::new());
        // In the order of adding, since ids are random.
        let mut ids: Vec<String> = Vec::new();
        for (step, number) in steps.into_iter().zip(0..) {
            ids.retain(|id| model.contains_key(id));
            let (mut amendment, mut forgetting) = (Amendment::default(), ForgetRequest::default());
            match step {
                Step::Add(word, (wing, room)) => {
                    let mut note = Note::new(format!("{word} {number}"), wing);
                    note.room = Some(room.to_owned());
                    let id = ids.push_mut(palace.add(&note).unwrap().card.id.to_string());
                    model.insert(id.clone(), (vec![note.text], [wing, room].map(str::to_owned)));
                }
                Step::Edit(..) | Step::Move(..) | Step::Forget(_) if ids.is_empty() => {}
                Step::Edit(at, word) => {
                    let text = amendment.text.insert(format!("{word} {number}"));
                    model.get_mut(at.get(&ids)).unwrap().0.push(text.clone());
                    palace.drawers().amend(&[at.get(&ids)], &amendment).unwrap();
                }
                Step::Move(at, (wing, room)) => {
                    (amendment.placement.wing, amendment.placement.room) = (Some(wing.to_owned()), Some(room.to_owned()));
                    model.get_mut(at.get(&ids)).unwrap().1 = [wing, room].map(str::to_owned);
                    palace.drawers().amend(&[at.get(&ids)], &amendment).unwrap();
                }
                Step::Forget(at) => {
                    model.remove(at.get(&ids));
                    palace.forgetting().run(&ForgetRequest::of_ids([at.get(&ids)])).unwrap();
                }
                Step::ForgetWord(word) => {
                    model.retain(|_, (texts, _)| !texts.iter().any(|text| text.contains(word)));
                    forgetting.containing = Some(word.to_owned());
                    assert!(palace.forgetting().confirm(palace.forgetting().preview(&forgetting).unwrap()).unwrap().is_purged);
                }
                Step::ForgetRoom(place) => {
                    model.retain(|_, (_, at)| *at != [place.0, place.1]);
                    forgetting.filter = within(place);
                    assert!(palace.forgetting().confirm(palace.forgetting().preview(&forgetting).unwrap()).unwrap().is_purged);
                }
                Step::Reopen => palace = Palace::open(scratch.path()).unwrap(),
                Step::Rebuild => {
                    let indexing = IndexRequest { rebuild: true, keywords_only: true, ..IndexRequest::default() };
                    palace.indexes().update(indexing, &mut |_| {}).unwrap();
                }
                Step::LoseIndex => drop(std::fs::remove_dir_all(scratch.path().join("index"))),
            }
            assert_agrees(&palace, &model, &[WORDS[number % WORDS.len()]]);
        }
        assert_agrees(&palace, &model, WORDS);
        assert_eq!(palace.status().unwrap().drawers, model.len() as u64);
        assert!(palace.doctor().examine().unwrap().iter().all(|check| check.verdict == Verdict::Ok));
    }
}
