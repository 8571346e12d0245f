//! Whether two notes say the same, or cannot both be so.
//!
//! This goes by their words, in order. A sentence model finds "the limit is 100" and "the limit is
//! 500" nearly the same, and "tabs, not spaces" the same as its reverse.

use crate::filing::short_stem;

/// The longer note may have a word more for every so many of the shorter's.
const WORDS_PER_EXTRA: usize = 3;

/// They change nothing that a note says.
const FILLERS: &[&str] = &[
    "a",
    "an",
    "the",
    "is",
    "are",
    "be",
    "been",
    "has",
    "have",
    "do",
    "does",
    "we",
    "our",
    "please",
    "that",
    "it",
    "it's",
    "its",
    "now",
    "currently",
    "of",
    "remember",
    "fyi",
    "always",
];

/// They change what a note says, so they are never a mere addition.
const QUALIFIERS: &[&str] = &[
    "only",
    "except",
    "unless",
    "if",
    "when",
    "until",
    "before",
    "after",
    "without",
    "but",
    "or",
    "maybe",
    "might",
    "was",
    "were",
    "used",
    "old",
    "former",
    "will",
    "stop",
    "stopped",
    "avoid",
    "rarely",
    "sometimes",
    "least",
    "most",
];

/// A figure after one of these says which, and not how much.
const NUMBERED: &[&str] = &[
    "issu", "ticket", "bug", "pr", "note", "step", "sprint", "room", "item", "task", "chapter",
    "phase",
];

const NEGATIONS: &[&str] = &["not", "no", "never", "cannot", "longer", "anymore"];

/// Words that are values, as figures are.
const VALUES: &[&str] = &[
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "twelve",
    "twenty",
    "thirty",
    "fifty",
    "hundred",
    "thousand",
    "true",
    "false",
    "enabled",
    "disabled",
    "allowed",
    "forbidden",
    "required",
    "optional",
    "hourly",
    "daily",
    "nightly",
    "weekly",
    "monthly",
    "yearly",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Same,
    Conflicting,
}

/// A note's words, with its values and its negations apart.
#[derive(Debug, Default)]
pub(super) struct Wording {
    /// Stems, with an empty one in the place of each value.
    pub(super) frame: Vec<String>,
    values: Vec<String>,
    /// The word that each negation stands before.
    negated: Vec<String>,
}

pub(super) fn is_figure(word: &str) -> bool {
    word.contains(|c: char| c.is_numeric())
}

impl Wording {
    pub(super) fn new(text: &str) -> Self {
        let (mut wording, mut is_negated) = (Self::default(), false);
        let lower = text.to_lowercase().replace('’', "'");
        // Other signs are part of what is said: `-5`, `C++`, `<`.
        let words = lower.split_whitespace().map(|word| {
            word.trim_start_matches(|c| "\"'“‘(`*".contains(c))
                .trim_end_matches(|c| ".,;:!\"'”)`*。".contains(c))
        });
        for word in words.filter(|word| !word.is_empty() && !FILLERS.contains(word)) {
            if NEGATIONS.contains(&word) || word.ends_with("n't") {
                is_negated = true;
                continue;
            }
            let value = word.strip_suffix('s').filter(|day| day.ends_with("day")).unwrap_or(word);
            let is_numbering = word.starts_with('#')
                || wording.frame.last().is_some_and(|last| NUMBERED.contains(&last.as_str()));
            let stem = if (is_figure(word) && !is_numbering) || VALUES.contains(&value) {
                wording.values.push(value.replace(',', if is_grouped(value) { "" } else { "," }));
                String::new()
            } else if word.chars().all(char::is_alphabetic) && !QUALIFIERS.contains(&word) {
                short_stem(word)
            } else {
                word.to_owned()
            };
            wording.negated.extend(std::mem::take(&mut is_negated).then(|| stem.clone()));
            wording.frame.push(stem);
        }
        wording.negated.extend(is_negated.then(String::new));
        wording
    }

    /// How it stands to a note with at least as many words.
    pub(super) fn relation_to(&self, longer: &Self) -> Option<Relation> {
        if self.frame.iter().all(String::is_empty) || !self.is_within(longer) {
            return None;
        }
        let changed = self.values.iter().zip(&longer.values).filter(|(a, b)| a != b).count();
        match (changed, self.negated == longer.negated) {
            (0, true) => Some(Relation::Same),
            // With two values changed, one may say what the other is of: "port 1 is 80", "port 2 is 443".
            (1, true) | (0, false) => Some(Relation::Conflicting),
            _ => None,
        }
    }

    fn is_within(&self, longer: &Self) -> bool {
        let (own, other) = (&self.frame, &longer.frame);
        // "On Fridays we deploy", and "We deploy on Fridays".
        let is_turned = || {
            own.len() == other.len()
                && self.values.len() < 2
                && (2..own.len().saturating_sub(1))
                    .any(|cut| own[cut..].iter().chain(&own[..cut]).eq(other))
        };
        let mut wanted = own.iter().peekable();
        let extras: Vec<&String> =
            other.iter().filter(|word| wanted.next_if_eq(word).is_none()).collect();
        let is_idle = |word: &&String| {
            word.chars().any(char::is_alphabetic) && !QUALIFIERS.contains(&word.as_str())
        };
        let is_padded = wanted.peek().is_none()
            && extras.len() * WORDS_PER_EXTRA <= own.len()
            && extras.iter().all(is_idle);
        is_padded || is_turned()
    }
}

/// As in `1,000`, and not in `1,5`.
fn is_grouped(figure: &str) -> bool {
    figure
        .split(',')
        .skip(1)
        .all(|group| group.chars().take_while(char::is_ascii_digit).count() == 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relation(a: &str, b: &str) -> Option<Relation> {
        let (a, b) = (Wording::new(a), Wording::new(b));
        a.relation_to(&b).or(b.relation_to(&a))
    }

    #[test]
    fn the_same_words_say_the_same() {
        for (a, b) in [
            ("The staging database runs on port 5433.", "staging DB runs on port 5433"),
            ("Always use pnpm for installs", "Use pnpm for all installs!"),
            ("On release days we freeze main", "We freeze main on release days"),
            ("The limit is 1,000", "the limit is 1000"),
            ("Don’t push to main", "Do not push to main."),
        ] {
            assert_eq!(relation(a, b), Some(Relation::Same), "{a} / {b}");
        }
    }

    #[test]
    fn another_value_or_a_negation_is_a_conflict() {
        for (a, b) in [
            ("The limit is 100", "the limit is 500"),
            (
                "The API rate limit is 100 requests a minute",
                "The API rate limit is now 500 requests per minute",
            ),
            ("The offset is 5", "The offset is -5"),
            ("The ratio is 1.5", "The ratio is 15"),
            ("We deploy on Fridays", "We never deploy on Fridays"),
            ("We deploy on Fridays", "We deploy on Mondays"),
            ("Caching is enabled in staging", "Caching is disabled in staging"),
            ("Retry three times", "Retry five times"),
        ] {
            assert_eq!(relation(a, b), Some(Relation::Conflicting), "{a} / {b}");
        }
    }

    #[test]
    fn other_words_or_another_order_say_something_else() {
        for (a, b) in [
            ("Use tabs, not spaces", "Use spaces, not tabs"),
            ("The api calls the worker", "The worker calls the api"),
            ("Staging uses Redis", "Staging uses Memcached"),
            ("The parser is written in C", "The parser is written in C++"),
            ("Alert when the queue depth > 5", "Alert when the queue depth < 5"),
            (
                "Run the slow tests on every branch",
                "Run the slow tests on every branch except main",
            ),
            ("Room 1 holds 20 people", "Room 2 holds 30 people"),
            ("Move from staging to production", "Move from production to staging"),
            ("Issue 12 is fixed", "Issue 13 is fixed"),
            ("100", "500"),
        ] {
            assert_eq!(relation(a, b), None, "{a} / {b}");
        }
    }
}
