//! A key phrase for a thread that has no title.
//!
//! Candidates are telling words and pairs of them. The best is the one that the most messages
//! come back to, and the user's own count for more.

use std::collections::{HashMap, HashSet};

use loci_core::{FILLER, fold, is_stop_word, is_unspaced, names, stem, words};

/// The rest of a long prompt is usually something pasted.
const HEAD_BYTES: usize = 800;

/// How many replies one prompt is worth.
const PROMPT: f32 = 2.5;

/// A pair names a topic far better than a word does, and is far less often repeated.
const PAIR: f32 = 2.5;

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
