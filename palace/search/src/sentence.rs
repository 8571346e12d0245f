//! What a sentence does, as far as its form shows. The word lists are mostly English; a question mark is not.

use loci_core::{count_words, is_real, sentences};

const INTERROGATIVES: [&str; 9] =
    ["why", "what", "which", "how", "when", "where", "who", "did", "does"];

const INTENTIONS: [&str; 6] =
    ["let me ", "let's ", "i'll ", "i will ", "i need to ", "i'm going to "];

/// What an agent says that it will do when it has nothing to tell yet.
const ERRANDS: &str = "check look take see read run verify search find examine explore inspect investigate review start";

/// With one of these, a sentence gives a reason or a choice as well.
const REASONS: [&str; 6] = ["because", "since", "so", "instead", "rather", "but"];

const FOR_THE_ORIGINAL: &str = "original, originally, initial, initially, previous, previously, formerly, \
    at first, we first, used to, the old, back then, the beginning, at the start, start with, started with, \
    раньше, прежде, изначально, сначала, früher, ursprünglich, anfangs, originalmente, al principio, \
    auparavant, initialement";
const FOR_THE_ORIGINAL_UNSPACED: [&str; 5] = ["以前", "原来", "最初", "当初", "元々"];

/// With one of these a query may be about any time.
const LOOKING_BACK: &str = "when did, when was, when were, first, before, earlier, antes";
const FOR_A_REASON: &str = "why, почему, warum, por qué, pourquoi";
const FOR_A_REASON_UNSPACED: [&str; 2] = ["为什么", "なぜ"];

const PRESENT: &str = "is, are, do, does, what s, should, must, now, currently, current";
const PAST: &str = "was, were, did, had";

const FOR_A_COMMAND: &str = "which command, what command, the command to, the command for, do i run, do we run, did i run, did we run, how to run";

/// A longer message says something besides.
const SHORT: usize = 300;
const FEW_WORDS: usize = 5;

pub(crate) fn is_question(sentence: &str) -> bool {
    sentence.split_whitespace().any(|word| {
        word.trim_end_matches(['"', '\'', ')', '”', '*']).ends_with('?') || word.contains("?</")
    }) || sentence.contains('？')
}

/// The same, for people who leave out the mark.
pub(crate) fn asks(sentence: &str) -> bool {
    let first = sentence.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    is_question(sentence) || INTERROGATIVES.iter().any(|word| word.eq_ignore_ascii_case(first))
}

fn has_cue(query: &str, cues: &str) -> bool {
    let words = format!(" {} ", query.to_lowercase().replace(|c: char| !c.is_alphabetic(), " "));
    cues.split(", ").any(|cue| words.contains(&format!(" {cue} ")))
}

/// As "what is the initial delay" is, whatever else it says.
fn is_in_the_present(query: &str) -> bool {
    has_cue(query, PRESENT) && !has_cue(query, PAST)
}

pub(crate) fn asks_for_the_original(query: &str) -> bool {
    let has_one = has_cue(query, FOR_THE_ORIGINAL)
        || FOR_THE_ORIGINAL_UNSPACED.iter().any(|cue| query.contains(cue));
    has_one && !is_in_the_present(query)
}

pub(crate) fn looks_back(query: &str) -> bool {
    has_cue(query, FOR_A_REASON)
        || FOR_A_REASON_UNSPACED.iter().any(|cue| query.contains(cue))
        || asks_for_the_original(query)
        || (has_cue(query, LOOKING_BACK) && !is_in_the_present(query))
}

pub(crate) fn asks_for_a_command(query: &str) -> bool {
    has_cue(query, FOR_A_COMMAND)
}

/// Whether it says what someone is about to do, as "let me check" does.
pub(crate) fn narrates(sentence: &str) -> bool {
    let lower = sentence.to_lowercase().replace('’', "'");
    INTENTIONS.iter().any(|it| lower.contains(it))
}

/// An interjection beside the questions changes nothing.
pub(crate) fn only_asks(message: &str) -> bool {
    does_only(message, is_question, |other| count_words(other) <= 2)
}

/// "Good. Now let me run the tests", but not "I'll use a queue".
pub(crate) fn only_announces(message: &str) -> bool {
    does_only(message, announces, |other| !is_real(other))
}

/// "The unit tests pass. Now let me run the others": a few words on the way to the next step.
pub(crate) fn mostly_announces(message: &str) -> bool {
    does_only(message, announces, |other| count_words(other) <= FEW_WORDS)
}

fn announces(sentence: &str) -> bool {
    let lower = sentence.to_lowercase();
    let words: Vec<&str> =
        lower.split_whitespace().map(|it| it.trim_matches([',', '.', ':'])).collect();
    let is_errand = |word: &&str| ERRANDS.split(' ').any(|errand| errand == *word);
    let errand = words.iter().take(6).position(is_errand);
    errand.is_some_and(|at| narrates(&(words[..at].join(" ") + " ")))
        && !words.iter().any(|word| REASONS.contains(word))
}

fn does_only(message: &str, does: impl Fn(&str) -> bool, is_filler: fn(&str) -> bool) -> bool {
    message.len() <= SHORT
        && sentences(message).any(&does)
        && sentences(message).all(|sentence| does(sentence) || is_filler(sentence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_in_the_present_does_not_look_back() {
        for query in [
            "what is the initial backoff",
            "what does a change need before merge",
            "what do we use to build",
        ] {
            assert!(!looks_back(query), "{query}");
        }
        assert!(asks_for_the_original("what was the initial backoff") && looks_back("why is it 5"));
    }

    #[test]
    fn a_message_that_also_states_something_does_not_only_ask_or_announce() {
        assert!(only_asks("Hm. Why did the status break?"));
        assert!(!only_asks("We moved to port 8443. Is that open?"));
        assert!(only_announces("Good. Now let me run the tests:"));
        for message in [
            "I'll use a queue, with an ack for each message.",
            "I'll run it serially, because the port is shared.",
            "Port 9443. Let me check the settings.",
            "The cache key lacks the locale. Let me check that.",
        ] {
            assert!(!only_announces(message), "{message}");
        }
    }
}
