//! A key phrase for a thread that has no title.
//!
//! Candidates are telling words and pairs of them. The best is the one that the most messages
//! come back to, and the user's own count for more.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::names::{self, words};
use crate::text::{fold, is_stop_word, is_unspaced, stem};

/// The rest of a long prompt is usually something pasted.
const HEAD_BYTES: usize = 800;

/// How many replies one prompt is worth.
const PROMPT: f32 = 2.5;

/// A pair names a topic far better than a word does, and is far less often repeated.
const PAIR: f32 = 2.5;

/// Words of asking and doing, which any conversation is full of.
static FILLER: LazyLock<HashSet<String>> = LazyLock::new(|| {
    "able above across actually add already always anything ask available back bad based believe better bit change check claude code \
     command commit contain continue correct create current day detail different done else even ever everything exactly examine example excellent \
     figure file find fine first fix follow get git give go good great hello help hey hi implement include instead issue keep know \
     last later let like little look lot make many may maybe mean might mind much must need never new next nice nothing \
     now ok okay one pass please possible pretty project put question quick rather read ready really remember reply right run \
     perfect said say see seem show simple simplest something sorry start step still stuff sure take task tell test thank thing think \
     time today try two understand update use using via wait want way well without word work write yeah yes yet"
        .split(' ')
        .map(|word| stem(word).into_owned())
        .collect()
});

pub(crate) fn is_filler(stem: &str) -> bool {
    FILLER.contains(stem)
}

fn stem_of(word: &str) -> String {
    stem(&fold(word)).into_owned()
}

/// A word or a pair, as first spelled.
struct Candidate {
    words: Vec<String>,
    mentions: f32,
    order: usize,
}

pub(super) fn key_phrase(prompts: &[String], replies: &[String], project: &str) -> Option<String> {
    let project: HashSet<String> = words(project).collect();
    let mut candidates: HashMap<Vec<String>, Candidate> = HashMap::new();
    let messages =
        prompts.iter().map(|text| (text, PROMPT)).chain(replies.iter().map(|text| (text, 1.0)));
    for (text, weight) in messages {
        let mut mentioned = HashSet::new();
        for run in runs(text, &project) {
            for phrase in run.windows(2).chain(run.windows(1)) {
                let stems: Vec<String> = phrase.iter().map(|word| stem_of(word)).collect();
                if mentioned.insert(stems.clone()) {
                    let first = Candidate {
                        words: phrase.to_vec(),
                        mentions: 0.0,
                        order: candidates.len(),
                    };
                    candidates.entry(stems).or_insert(first).mentions += weight;
                }
            }
        }
    }

    let score = |stems: &[String], candidate: &Candidate| match stems {
        [_] => candidate.mentions.ln(),
        _ => {
            let echoes = stems.iter().filter_map(|stem| candidates.get(std::slice::from_ref(stem)));
            (PAIR * candidate.mentions).ln() / 2.0
                + echoes.map(|word| word.mentions.ln()).sum::<f32>() / 2.0
        }
    };
    // What one reply alone says is no topic, and nor is one word that no one repeats.
    let scored = candidates
        .iter()
        .filter(|(stems, candidate)| {
            candidate.mentions > PROMPT || (stems.len() > 1 && candidate.mentions == PROMPT)
        })
        .map(|(stems, candidate)| (score(stems, candidate), candidate));
    let (_, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.order.cmp(&a.1.order)))?;
    names::of_title(&best.words.join(" "))
}

/// The runs of telling words at the head of a message.
fn runs(text: &str, project: &HashSet<String>) -> Vec<Vec<String>> {
    let is_telling = |word: &String| {
        let is_word = word.chars().count() > 2 && word.len() < 24 && !word.chars().any(is_unspaced);
        is_word
            && !word.starts_with(char::is_numeric)
            && !is_stop_word(word)
            && !project.contains(word)
            && !FILLER.contains(&stem_of(word))
    };
    let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
    // Dots and dashes join the parts of a name; other punctuation ends a phrase.
    let clauses = head
        .split(". ")
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !" .-_".contains(c)));
    let mut runs = Vec::new();
    for clause in clauses {
        runs.extend(
            words(clause)
                .collect::<Vec<_>>()
                .split(|word| !is_telling(word))
                .map(<[String]>::to_vec),
        );
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phrase(prompt: &str, reply: &str) -> Option<String> {
        key_phrase(&[prompt.to_owned()], &[reply.to_owned()], "ferry")
    }

    #[test]
    fn picks_what_the_reply_comes_back_to() {
        let found = phrase(
            "Hi! Before my lunch break, can you look at the ferry ticket scanner?",
            "The scanner rejects paper tickets.",
        );
        assert_eq!(found.as_deref(), Some("ticket-scanner"));
    }

    #[test]
    fn small_talk_has_none() {
        assert_eq!(phrase("ok, thanks", "You're welcome."), None);
    }
}
