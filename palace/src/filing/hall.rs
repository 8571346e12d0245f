//! Which hall: told from the wording of a message's first sentences, in English.

mod cues;

use self::cues::{
    ASKS_FOR_A_PREFERENCE, CUES, IRREGULAR_PAST, NARRATION, PRESENT, REQUESTS, Speaker,
};
use crate::vocabulary::{Hall, Voice};

const HEAD_BYTES: usize = 700;

/// Each sentence counts for this much of the one before it.
const FADE: f32 = 0.75;

/// The hall that a message belongs in, if any stands out.
pub(super) fn classify(voice: Voice, text: &str) -> Option<Hall> {
    let speaker = match voice {
        Voice::User | Voice::Note | Voice::Diary => Speaker::Person,
        Voice::Assistant => Speaker::Agent,
        _ => return None,
    };
    let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
    let mut votes: Vec<(Option<Hall>, f32)> = Vec::new();
    let mut weight = 1.0;
    for sentence in sentences(head) {
        for (hall, strength) in judge(&sentence, speaker) {
            match votes.iter_mut().find(|(voted, _)| *voted == hall) {
                Some((_, total)) => *total += strength * weight,
                None => votes.push((hall, strength * weight)),
            }
        }
        // "Perfect!" does not use up the first place.
        if sentence.words > 2 {
            weight *= FADE;
        }
    }
    votes.into_iter().filter(|(_, total)| *total >= 0.7).max_by(|a, b| a.1.total_cmp(&b.1))?.0
}

/// What a person says in reply to an agent's question or call is a wish, or else a decision.
pub(super) fn classify_reply(text: &str) -> Hall {
    classify(Voice::User, text).filter(|hall| *hall == Hall::Preferences).unwrap_or(Hall::Facts)
}

/// The hall that a query plainly asks about.
pub(crate) fn asked_about(query: &str) -> Option<Hall> {
    sentences(query)
        .any(|sentence| sentence.has_any(ASKS_FOR_A_PREFERENCE))
        .then_some(Hall::Preferences)
}

struct Sentence {
    /// Lower-case words with a space on each side, after `^` and before `$`.
    text: String,
    words: usize,
    is_question: bool,
}

impl Sentence {
    fn has(&self, phrase: &str) -> bool {
        let is_edge = |at: usize| self.text.as_bytes().get(at).is_none_or(|byte| *byte == b' ');
        self.text
            .match_indices(phrase)
            .any(|(at, _)| is_edge(at.wrapping_sub(1)) && is_edge(at + phrase.len()))
    }

    fn has_any(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.has(phrase.trim()))
    }
}

fn sentences(text: &str) -> impl Iterator<Item = Sentence> {
    const OPENERS: [&str; 14] = [
        "ok",
        "okay",
        "so",
        "and",
        "but",
        "also",
        "well",
        "oh",
        "hey",
        "please",
        "good",
        "great",
        "perfect",
        "excellent",
    ];

    let prose = text.split("```").step_by(2);
    let parts = prose
        .flat_map(str::lines)
        .flat_map(|line| line.split_inclusive(". "))
        .flat_map(|part| part.split_inclusive(['!', '?']));
    parts.filter_map(|part| {
        let lower = part.to_lowercase().replace('’', "'");
        let words = lower
            .split(|c: char| !c.is_alphanumeric() && c != '\'')
            .filter(|word| !word.is_empty());
        let words: Vec<&str> = words.skip_while(|word| OPENERS.contains(word)).collect();
        (!words.is_empty()).then(|| Sentence {
            text: format!("^ {} $", words.join(" ")),
            words: words.len(),
            is_question: part.ends_with('?'),
        })
    })
}

/// One sentence's votes. A vote for `None` says that there is nothing to remember.
fn judge(sentence: &Sentence, speaker: Speaker) -> Vec<(Option<Hall>, f32)> {
    if sentence.is_question {
        return vec![(None, 2.0)];
    }
    if speaker == Speaker::Agent && sentence.has_any(NARRATION) {
        return vec![(None, 3.0)];
    }
    let cued = CUES.iter().filter(|cue| {
        cue.speaker.is_none_or(|only| only == speaker) && sentence.has_any(cue.phrases)
    });
    let mut votes: Vec<_> = cued.map(|cue| (Some(cue.hall), cue.strength)).collect();

    // Failing a cue, the tense tells what happened from what is so.
    let is_past = |word: &str| {
        (word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed"))
            || IRREGULAR_PAST.split(' ').any(|past| past == word)
    };
    let first_verb = sentence
        .text
        .split(' ')
        .find(|word| is_past(word) || PRESENT.split(' ').any(|verb| verb == *word));
    if speaker == Speaker::Person && sentence.has_any(REQUESTS) {
        votes.push((None, 1.9));
    } else if first_verb.is_some_and(is_past) {
        votes.push((Some(Hall::Events), 1.0));
    } else if first_verb.is_some() && sentence.words > 3 {
        votes.push((Some(Hall::Facts), 1.0));
    }
    votes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hall_has_its_wording() {
        for (voice, text, hall) in [
            (Voice::User, "OK, we'll go with SQLite.", Some(Hall::Facts)),
            (Voice::Assistant, "Done. I've tagged 2.1 and pushed it.", Some(Hall::Events)),
            (
                Voice::Assistant,
                "The root cause is a stale lock. Let me remove it.",
                Some(Hall::Discoveries),
            ),
            (Voice::Note, "I prefer tabs.", Some(Hall::Preferences)),
            (Voice::Assistant, "I’d recommend pinning the version.", Some(Hall::Advice)),
            (Voice::User, "Do you prefer tabs?", None),
            (Voice::Assistant, "Let me find the root cause.", None),
            (Voice::ToolResult, "I prefer tabs.", None),
        ] {
            assert_eq!(classify(voice, text), hall, "{text}");
        }
    }
}
