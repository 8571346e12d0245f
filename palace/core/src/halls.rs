//! Which hall: told from the wording of a message's first sentences, in English.

mod cues;

use std::sync::LazyLock;

use foldhash::HashMap;

use self::cues::{CUES, IRREGULAR_PAST, NARRATION, PRESENT, REQUESTS, Speaker};
use crate::vocabulary::{Hall, Voice};

const HEAD_BYTES: usize = 700;

/// Each sentence counts for this much of the one before it.
const FADE: f32 = 0.75;

/// The hall that a message belongs in, if any stands out.
pub fn classify(voice: Voice, text: &str) -> Option<Hall> {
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
pub fn classify_reply(text: &str) -> Hall {
    classify(Voice::User, text).filter(|hall| *hall == Hall::Preferences).unwrap_or(Hall::Facts)
}

/// Whether it says what someone is about to do, as "let me check" does.
pub fn narrates(text: &str) -> bool {
    sentences(text).any(|sentence| sentence.lists() >> NARRATES & 1 == 1)
}

/// The lists of phrases, each with its bit in [`Sentence::lists`]. The cues' own come after these.
const LISTS: [&str; 2] = [NARRATION, REQUESTS];
const NARRATES: usize = 0;
const REQUESTS_SOMETHING: usize = 1;
const _: () = assert!(LISTS.len() + CUES.len() <= u64::BITS as usize);

/// Each phrase with the lists that it is in. The beginnings of phrases are there too, so that a
/// word which begins none costs one look.
static PHRASES: LazyLock<HashMap<&str, u64>> = LazyLock::new(|| {
    let mut phrases = HashMap::default();
    for (bit, list) in LISTS.into_iter().chain(CUES.iter().map(|cue| cue.phrases)).enumerate() {
        for phrase in list.split('|').map(str::trim) {
            *phrases.entry(phrase).or_default() |= 1 << bit;
            for (end, _) in phrase.match_indices(' ') {
                phrases.entry(&phrase[..end]).or_default();
            }
        }
    }
    phrases
});

/// Verbs whose tense no ending shows, and whether each is in the past.
static VERBS: LazyLock<HashMap<&str, bool>> = LazyLock::new(|| {
    let past = IRREGULAR_PAST.split(' ').map(|verb| (verb, true));
    PRESENT.split(' ').map(|verb| (verb, false)).chain(past).collect()
});

struct Sentence {
    /// Lower-case words with a space on each side, after `^` and before `$`.
    text: String,
    /// Where each of those ends.
    ends: Vec<usize>,
    words: usize,
    is_question: bool,
}

impl Sentence {
    /// A bit for each list that it has a phrase of.
    fn lists(&self) -> u64 {
        let text = self.text.as_str();
        let (ends, known) = (&self.ends, &*PHRASES);
        let starts = std::iter::once(0).chain(ends.iter().map(|end| end + 1));
        let phrases = starts.zip(0..ends.len()).flat_map(|(start, first)| {
            ends[first..].iter().map_while(move |end| known.get(&text[start..*end]))
        });
        phrases.fold(0, |all, lists| all | lists)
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
    let parts = prose.flat_map(str::lines).flat_map(|line| {
        let mut before = ' ';
        line.split_inclusive(move |c| {
            matches!((std::mem::replace(&mut before, c), c), (_, '!' | '?') | ('.', ' '))
        })
    });
    parts.filter_map(|part| {
        let (mut text, mut words) = (String::with_capacity(part.len() + 4), 0);
        let mut ends = Vec::with_capacity(part.len() / 4 + 2);
        text.push_str("^ ");
        ends.push(1);
        let is_gap = |c: char| !c.is_alphanumeric() && c != '\'' && c != '’';
        for word in part.split(is_gap).filter(|word| !word.is_empty()) {
            let start = text.len();
            if word.is_ascii() {
                text.push_str(word);
                text[start..].make_ascii_lowercase();
            } else {
                text.push_str(&word.to_lowercase().replace('’', "'"));
            }
            if words == 0 && OPENERS.contains(&&text[start..]) {
                text.truncate(start);
            } else {
                ends.push(text.len());
                text.push(' ');
                words += 1;
            }
        }
        text.push('$');
        ends.push(text.len());
        (words > 0).then(|| Sentence { text, ends, words, is_question: part.ends_with('?') })
    })
}

/// One sentence's votes. A vote for `None` says that there is nothing to remember.
fn judge(sentence: &Sentence, speaker: Speaker) -> Vec<(Option<Hall>, f32)> {
    if sentence.is_question {
        return vec![(None, 2.0)];
    }
    let lists = sentence.lists();
    let has = |list: usize| lists >> list & 1 == 1;
    if speaker == Speaker::Agent && has(NARRATES) {
        return vec![(None, 3.0)];
    }
    let cued = CUES
        .iter()
        .zip(LISTS.len()..)
        .filter(|(cue, list)| cue.speaker.is_none_or(|only| only == speaker) && has(*list));
    let mut votes: Vec<_> = cued.map(|(cue, _)| (Some(cue.hall), cue.strength)).collect();

    // Failing a cue, the tense tells what happened from what is so.
    let is_past = sentence.text.split(' ').find_map(|word| {
        let is_regular = word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed");
        is_regular.then_some(true).or_else(|| VERBS.get(word).copied())
    });
    if speaker == Speaker::Person && has(REQUESTS_SOMETHING) {
        votes.push((None, 1.9));
    } else if is_past == Some(true) {
        votes.push((Some(Hall::Events), 1.0));
    } else if is_past.is_some() && sentence.words > 3 {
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
