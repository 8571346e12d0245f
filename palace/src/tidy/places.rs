//! Rooms that look like one, rooms that a tunnel could join, and threads that fit a room.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use loci_core::{Drawer, Place, Result, Voice, WingNo, gist, is_topic, short_stem};
use loci_store::{RoomRow, Store, cards, overview, threads, tidying, tunnels};

use super::action::Action;
use super::likeness::{base, is_figure};
use super::{Quote, Suggestion, SuggestionKind};

/// A shorter name with one letter changed is likely another word.
const SHORTEST_MISSPELT: usize = 9;

/// Words that more rooms than this share say little of any two.
const MOST_KINDRED: usize = 6;

/// How many of a thread's first messages in each voice are read for its topic.
const OPENING_MESSAGES: u32 = 6;
const OPENING_DRAWERS: u32 = 300;

struct Topic {
    site: RoomRow,
    gist: Vec<String>,
    drawers: u64,
}

pub(super) fn survey(store: &Store) -> Result<Vec<Suggestion>> {
    let mut sizes = HashMap::new();
    for wing in overview::map(store)? {
        let place = |room: &str| (wing.name.clone(), room.to_owned());
        sizes.extend(wing.rooms.iter().map(|room| (place(&room.name), room.drawers)));
    }
    let mut sites = tunnels::room_rows(store)?;
    sites.retain(|site| site.is_occupied && is_topic(&site.label));
    sites.dedup_by(|a, b| (a.wing, &a.label) == (b.wing, &b.label));
    let mut wings: BTreeMap<WingNo, Vec<Topic>> = BTreeMap::new();
    for site in sites {
        let Place { wing, room } = site.place.clone();
        let drawers = sizes.get(&(wing, room)).copied().unwrap_or(0);
        wings.entry(site.wing).or_default().push(Topic { gist: gist(&site.label), drawers, site });
    }
    wings.values_mut().for_each(|topics| topics.sort_by_key(|topic| Reverse(topic.drawers)));

    let mut suggestions: Vec<Suggestion> =
        wings.values().flat_map(|topics| look_alikes(topics)).collect();
    suggestions.extend(tunnels(store, wings.values().flatten())?);
    suggestions.extend(unfiled(store, &wings)?);
    Ok(suggestions)
}

/// Each goes into the largest that it is like. `topics` are of one wing, the largest first.
fn look_alikes(topics: &[Topic]) -> Vec<Suggestion> {
    let is_alike = |a: &Topic, b: &Topic| {
        let (one, other) = (&a.site.label, &b.site.label);
        let is_misspelt = one.len().min(other.len()) >= SHORTEST_MISSPELT
            && one.len().abs_diff(other.len()) <= 1
            && one.chars().next() == other.chars().next()
            && !is_figure(one)
            && !is_figure(other)
            && one.split('-').chain(other.split('-')).all(|word| word.len() > 3)
            && one.chars().last() == other.chars().last()
            && strsim::osa_distance(one, other) == 1;
        let bases = |label: &str| {
            label
                .split('-')
                .filter(|word| !gist(word).is_empty())
                .map(base)
                .collect::<BTreeSet<_>>()
        };
        let letters = |label: &str| label.replace('-', "");
        let signs = |label: &str| label.replace(|c| !"+#".contains(c), "");
        let figures = |label: &str| {
            label
                .replace(|c: char| !c.is_numeric(), " ")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        };
        let is_same = (!a.gist.is_empty() && a.gist == b.gist && bases(one) == bases(other))
            || (one.len().abs_diff(other.len()) <= 2 && letters(one) == letters(other));
        is_misspelt || (is_same && signs(one) == signs(other) && figures(one) == figures(other))
    };
    let (mut kept, mut suggestions): (Vec<&Topic>, Vec<Suggestion>) = Default::default();
    for topic in topics {
        let Some(larger) = kept.iter().find(|larger| is_alike(topic, larger)) else {
            kept.push(topic);
            continue;
        };
        let (from, into) = (topic.site.place.clone(), larger.site.place.clone());
        let summary = format!(
            "Merge the room {from} into {into}; they hold {} and {}",
            topic.drawers, larger.drawers
        );
        suggestions.push(Suggestion::new(
            SuggestionKind::Room,
            Action::MergeRoom { from, into },
            summary,
            Vec::new(),
        ));
    }
    suggestions
}

/// Between rooms whose names differ, and have one gist or two telling words in common.
fn tunnels<'a>(store: &Store, topics: impl Iterator<Item = &'a Topic>) -> Result<Vec<Suggestion>> {
    let mut kindred: BTreeMap<[&str; 2], Vec<&RoomRow>> = BTreeMap::new();
    for Topic { site, gist, .. } in topics {
        for (at, one) in gist.iter().enumerate() {
            let others = if gist.len() == 1 { &gist[..] } else { &gist[at + 1..] };
            others.iter().for_each(|other| kindred.entry([one, other]).or_default().push(site));
        }
    }
    let (mut seen, mut suggestions) = (BTreeSet::new(), Vec::new());
    for sites in kindred.values().filter(|sites| sites.len() <= MOST_KINDRED) {
        for (at, one) in sites.iter().enumerate() {
            for other in sites[at + 1..]
                .iter()
                .filter(|other| other.wing != one.wing && other.label != one.label)
            {
                let ends = [one.room, other.room];
                if seen.insert(ends) && !tunnels::ever_joined(store, ends)? {
                    let (from, to) = (one.place.clone(), other.place.clone());
                    let summary = format!("Add a tunnel between {from} and {to}");
                    suggestions.push(Suggestion::new(
                        SuggestionKind::Tunnel,
                        Action::AddTunnel { from, to },
                        summary,
                        Vec::new(),
                    ));
                }
            }
        }
    }
    Ok(suggestions)
}

/// A thread fits the one room of its wing whose every word it uses most.
fn unfiled(store: &Store, wings: &BTreeMap<WingNo, Vec<Topic>>) -> Result<Vec<Suggestion>> {
    let mut suggestions = Vec::new();
    for (no, wing) in tidying::unfiled_threads(store)? {
        let Some(topics) = wings.get(&wing) else { continue };
        let mut uses: HashMap<String, usize> = HashMap::new();
        for voice in [Voice::User, Voice::Assistant] {
            for text in threads::opening(store, no, voice, OPENING_MESSAGES, OPENING_DRAWERS)? {
                let words =
                    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
                words.for_each(|word| *uses.entry(short_stem(word)).or_default() += 1);
            }
        }
        let fit = |topic: &Topic| {
            topic.gist.iter().map(|stem| uses.get(stem).copied()).sum::<Option<usize>>()
        };
        let mut fits: Vec<(usize, &Topic)> =
            topics.iter().filter_map(|topic| Some((fit(topic)?, topic))).collect();
        fits.sort_by_key(|(fit, _)| Reverse(*fit));
        let best = match fits[..] {
            [(best, one), (second, other), ..] if best == second && one.gist != other.gist => {
                continue;
            }
            [(2.., best), ..] => &best.site.place,
            _ => continue,
        };
        let thread = threads::require(store, no)?.id;
        let first = threads::members(store, no)?
            .first()
            .map(|(first, _)| cards::stored(store, *first))
            .transpose()?
            .flatten();
        let opening = first
            .map(Drawer::masked)
            .map(|first| Quote::new(first.card.id, first.card.said_at, &first.text));
        suggestions.push(Suggestion::new(
            SuggestionKind::Unfiled,
            Action::MoveThread { thread, room: best.room.clone() },
            format!("Move thread {} to {best}", thread.short()),
            opening.into_iter().collect(),
        ));
    }
    Ok(suggestions)
}
