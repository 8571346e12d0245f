//! Sorting a project's conversations into a few lasting topics.
//!
//! A topic is a word that several conversations are mainly about, the more so as they also cluster in
//! meaning. A room that still is one keeps its conversations, so the rooms of a growing palace stay as they were.

use std::collections::{BTreeMap, HashMap};

use loci_core::{Finding, GENERAL, short_stem};

/// With fewer conversations than this, a room for each is easy to browse, and says more.
const FEWEST_CONVERSATIONS: usize = 8;

/// A conversation is about a word that has this weight, and this share of its weightiest one's.
const LEAST_WEIGHT: u32 = 70;
const LEAST_SHARE: f32 = 0.4;
const MOST_TOPICS: usize = 2;

/// In a small project, only a word of this weight is a better name than the one that filing chose.
const PLAIN_WEIGHT: u32 = 120;

/// A word's weight is multiplied by the first, plus the second times the cosine between a conversation
/// and the others that have the word. So one that they use in different senses counts for less.
const CLUSTERING: (f32, f32) = (0.75, 2.0);

/// The weights of a new room's conversations add up to this, so that two need to be plainly about it.
const LEAST_WORTH: u32 = 330;

/// One conversation that is this plainly about a word may begin a room, while there are few.
const FOUNDING_WEIGHT: u32 = 200;

/// A word that more than this share of them have is what the whole project is about.
const EVERYWHERE: f32 = 0.4;

pub struct Conversation {
    /// The name of the room that it lies in.
    pub room: String,
    /// What it is about.
    pub words: Vec<Finding>,
    /// The mean of its messages' vectors; empty if they have none.
    pub gist: Vec<f32>,
}

/// The room for each conversation.
pub fn arrange(project: &str, conversations: &[Conversation]) -> Vec<String> {
    let (count, topics) = (conversations.len(), topics(project, conversations));
    if count < FEWEST_CONVERSATIONS {
        return conversations
            .iter()
            .zip(&topics)
            .map(|(it, topics)| own_room(it, topics))
            .collect();
    }
    let mut rooms: Vec<Option<String>> = vec![None; count];
    let mut names: BTreeMap<&str, String> = BTreeMap::new();

    // The rooms that are topics already.
    let mut members: BTreeMap<(&str, &str), Vec<usize>> = BTreeMap::new();
    for (at, conversation) in conversations.iter().enumerate() {
        let stem = short_stem(&conversation.room);
        if let Some(word) =
            conversation.words.iter().find(|it| it.key == stem && it.weight >= LEAST_WEIGHT / 2)
        {
            members.entry((&word.key, &conversation.room)).or_default().push(at);
        }
    }
    for ((stem, name), members) in members.into_iter().filter(|((stem, _), members)| {
        members.len() > 1 || topics[members[0]].iter().any(|it| it.key == *stem)
    }) {
        names.insert(stem, name.to_owned());
        members.into_iter().for_each(|at| rooms[at] = Some(name.to_owned()));
    }

    // A larger project needs more conversations for a new room, so that its rooms stay few.
    let fewest = (count.ilog2() as usize).saturating_sub(3).max(2);
    let is_settled = |at: usize, names: &BTreeMap<&str, String>| {
        rooms[at].is_some() || topics[at].iter().take(1).any(|word| names.contains_key(&*word.key))
    };
    let mut open: Vec<usize> = (0..count).filter(|at| !is_settled(*at, &names)).collect();
    loop {
        let mut support: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
        for word in
            open.iter().flat_map(|at| &topics[*at]).filter(|word| !names.contains_key(&*word.key))
        {
            support.entry(&word.key).or_default().push(word);
        }
        let worth = |words: &[&Finding]| words.iter().map(|word| word.weight).sum::<u32>();
        let is_shared = |words: &[&Finding]| words.len() >= fewest && worth(words) >= LEAST_WORTH;
        let is_homeless = |word: &Finding| {
            open.iter()
                .map(|at| &topics[*at])
                .any(|own| own.contains(word) && own.iter().all(|it| !names.contains_key(&*it.key)))
        };
        let may_found = |words: &[&Finding]| {
            names.len() < 2 * count.isqrt()
                && words.len() == 1
                && worth(words) >= FOUNDING_WEIGHT
                && is_homeless(words[0])
        };
        let best = support
            .into_iter()
            .filter(|(_, words)| is_shared(words) || may_found(words))
            .max_by_key(|(_, words)| (is_shared(words), worth(words)));
        let Some((stem, words)) = best else { break };
        names.insert(stem, commonest_spelling(&words));
        open.retain(|at| topics[*at].iter().all(|word| word.key != stem));
    }

    let room = |(kept, topics): (Option<String>, &Vec<Finding>)| {
        kept.or_else(|| topics.iter().find_map(|word| names.get(&*word.key).cloned()))
            .unwrap_or(GENERAL.to_owned())
    };
    rooms.into_iter().zip(&topics).map(room).collect()
}

/// The room that it has, unless nothing bears that name out and one word stands well above the rest.
fn own_room(conversation: &Conversation, topics: &[Finding]) -> String {
    let Conversation { room, words, .. } = conversation;
    let is_borne_out =
        loci_core::words(room).any(|part| words.iter().any(|it| it.key == short_stem(&part)));
    let plain = topics.first().filter(|it| !is_borne_out && it.weight >= PLAIN_WEIGHT);
    plain.map_or(room, |it| &it.object).clone()
}

/// For each conversation, the words that it could be filed under, the best first.
fn topics(project: &str, conversations: &[Conversation]) -> Vec<Vec<Finding>> {
    let (count, gists) = (conversations.len() as f32, distinctive(conversations));
    // For each word, how many have it, and the sum of their gists.
    let mut users: HashMap<&str, (f32, Vec<f32>)> = HashMap::new();
    for (conversation, gist) in conversations.iter().zip(&gists) {
        for word in &conversation.words {
            let (spread, sum) = users.entry(&word.key).or_default();
            *spread += 1.0;
            add(sum, gist, 1.0);
        }
    }
    let own: Vec<String> = loci_core::words(project).map(|word| short_stem(&word)).collect();
    let most = (EVERYWHERE * count).max(FEWEST_CONVERSATIONS as f32);
    let of = |(conversation, gist): (&Conversation, &Vec<f32>)| {
        let weighed = conversation.words.iter().filter_map(|word| {
            let (spread, mut others) = users[&*word.key].clone();
            add(&mut others, gist, -1.0);
            let is_clustered =
                spread > 1.0 && !gist.is_empty() && count >= FEWEST_CONVERSATIONS as f32;
            let likeness = || CLUSTERING.0 + CLUSTERING.1 * dot(gist, &unit(others)).max(0.0);
            // The wider a word is spread, the less it says.
            let factor =
                if is_clustered { likeness() } else { 1.0 } * (1.0 - (spread - 1.0) / most);
            let weight = (word.weight as f32 * factor) as u32;
            (!own.contains(&word.key)).then(|| Finding { weight, ..word.clone() })
        });
        let mut words: Vec<Finding> = weighed.collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.weight));
        let least = words.first().map_or(0.0, |best| LEAST_SHARE * best.weight as f32);
        words.retain(|word| word.weight >= LEAST_WEIGHT.max(least as u32));
        words.truncate(MOST_TOPICS);
        words
    };
    conversations.iter().zip(&gists).map(of).collect()
}

/// Each gist less what all have in common, which is most of it.
fn distinctive(conversations: &[Conversation]) -> Vec<Vec<f32>> {
    let known: Vec<&[f32]> =
        conversations.iter().map(|it| &it.gist[..]).filter(|it| !it.is_empty()).collect();
    let mut mean = Vec::new();
    known.iter().for_each(|gist| add(&mut mean, gist, (known.len() as f32).recip()));
    conversations
        .iter()
        .map(|it| unit(it.gist.iter().zip(&mean).map(|(own, usual)| own - usual).collect()))
        .collect()
}

fn add(sum: &mut Vec<f32>, vector: &[f32], times: f32) {
    sum.resize(sum.len().max(vector.len()), 0.0);
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += times * value);
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(1e-3);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}

fn commonest_spelling(words: &[&Finding]) -> String {
    let uses = |spelling: &str| words.iter().filter(|word| word.object == spelling).count();
    let best = words
        .iter()
        .map(|word| &word.object)
        .max_by_key(|it| (uses(it), std::cmp::Reverse(it.len()), *it));
    best.cloned().unwrap_or_default()
}
