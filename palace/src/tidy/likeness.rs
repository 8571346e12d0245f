//! Whether two notes say the same, or cannot both be so.
//!
//! This goes by their words, in order. A sentence model finds "the limit is 100" and "the limit is
//! 500" nearly the same, and "tabs, not spaces" the same as its reverse. Any word that is not
//! known to be idle counts, since one added word can turn a note round: "nobody pushes to main".

use loci_core::{fold, short_stem, stem};

/// They change nothing that a note says.
const FILLERS: &str = "a an the is are be been has have do does we our please that it it's its now currently of remember fyi per";

/// Nor do these, unless they follow a negation: "not always" is not "never".
const STRESSES: &str = "always all every each";

/// A figure after one of these says which, and not how much.
const NUMBERED: &str = "issue ticket bug pr note step sprint room item task chapter phase migration build job run release";

/// A value after one of these is a setting, which has one value at a time.
const SETTERS: &str = "is are now = to";

/// What follows is why or from when.
const REASONS: &str = "since because";

const NEGATIONS: &str = "not no never cannot longer anymore";

/// Words that are values, as figures are.
const VALUES: &str = "zero one two three four five six seven eight nine ten twelve twenty thirty fifty hundred thousand \
                      true false enabled disabled allowed forbidden required optional hourly daily nightly weekly monthly yearly \
                      monday tuesday wednesday thursday friday saturday sunday";

/// Part of the figure before them.
const UNITS: &str =
    "byte kb mb gb tb kib mib gib ms millisecond second minute hour day week month year";

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(super) fn is_figure(word: &str) -> bool {
    word.contains(|c: char| c.is_numeric())
}

/// A word without a plain ending, or its abbreviation. A stem would make one of `authors` and `authorization`.
pub(super) fn base(word: &str) -> String {
    let (word, short) = (fold(word), short_stem(word));
    if short != stem(&word) {
        return short;
    }
    let endings = ["ments", "ment", "ings", "ing", "ies", "es", "ed", "s", ""];
    let bare =
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|it| it.len() > 2));
    bare.map_or(&*word, |bare| bare.trim_end_matches(['e', 'y', 's'])).to_owned()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Same,
    Conflicting,
}

/// A note's words, with its values, its negations and its reason apart.
#[derive(Debug, Default)]
pub(super) struct Wording {
    /// With an empty one in the place of each value.
    pub(super) frame: Vec<String>,
    values: Vec<String>,
    /// The word that each negation stands before.
    negated: Vec<String>,
    pub(super) reason: Vec<String>,
    /// As in "the limit is 5".
    pub(super) is_setting: bool,
    /// As in "Released 1.2", which "Released 1.3" does not contradict.
    is_event: bool,
    /// It says something else in another mouth.
    pub(super) is_personal: bool,
}

impl Wording {
    pub(super) fn new(text: &str) -> Self {
        let (mut wording, mut is_negated, mut last) = (Self::default(), false, "");
        let lower = text.to_lowercase().replace('’', "'");
        // Other signs are part of what is said: `-5`, `C++`, `<`.
        let words = lower.split_whitespace().map(|word| {
            word.trim_start_matches(|c| "\"'“‘(`*".contains(c))
                .trim_end_matches(|c| ".,;:!\"'”)`*。".contains(c))
        });
        let mut words = words.filter(|word| !word.is_empty());
        for word in words.by_ref().take_while(|word| !is_among(word, REASONS)) {
            let before = std::mem::replace(&mut last, word);
            let singular = word.strip_suffix('s').filter(|it| it.len() > 2).unwrap_or(word);
            wording.is_personal |= is_among(word, "i i'm i've my me");
            wording.is_event |=
                wording.frame.is_empty() && word.ends_with("ed") && !word.ends_with("eed");
            if is_among(word, FILLERS) || (is_among(word, STRESSES) && !is_negated) {
                continue;
            }
            if is_among(word, NEGATIONS) || word.ends_with("n't") {
                is_negated = true;
                continue;
            }
            if let Some(figure) =
                wording.values.last_mut().filter(|_| is_figure(before) && is_among(singular, UNITS))
            {
                figure.push_str(singular);
                continue;
            }
            let is_set = is_among(before, SETTERS);
            let is_date = word.matches(['-', '/']).count() == 2;
            let is_numbering =
                word.starts_with('#') || is_among(before, NUMBERED) || (is_date && !is_set);
            let value = if singular.ends_with("day") { singular } else { word };
            let kept = if (is_figure(word) && !is_numbering) || is_among(value, VALUES) {
                wording.is_setting |= is_set;
                wording.values.push(value.replace(',', if is_grouped(value) { "" } else { "," }));
                String::new()
            } else if word.chars().all(char::is_alphabetic) && !word.ends_with("ed") {
                base(word)
            } else {
                word.to_owned()
            };
            wording.negated.extend(std::mem::take(&mut is_negated).then(|| kept.clone()));
            wording.frame.push(kept);
        }
        wording.negated.extend(is_negated.then(String::new));
        wording.reason = words.filter(|word| !is_among(word, FILLERS)).map(str::to_owned).collect();
        wording
    }

    pub(super) fn relation_to(&self, other: &Self) -> Option<Relation> {
        if self.frame.iter().all(String::is_empty) || !self.has_frame_of(other) {
            return None;
        }
        let changed = self.values.iter().zip(&other.values).filter(|(a, b)| a != b).count();
        let has_one_reason =
            self.reason.is_empty() || other.reason.is_empty() || self.reason == other.reason;
        match (changed, self.negated == other.negated) {
            (0, true) => has_one_reason.then_some(Relation::Same),
            // With two values changed, one may say what the other is of: "port 1 is 80", "port 2 is 443".
            (1, true) | (0, false) => {
                (self.is_setting || !self.is_event).then_some(Relation::Conflicting)
            }
            _ => None,
        }
    }

    fn has_frame_of(&self, other: &Self) -> bool {
        let (own, other) = (&self.frame, &other.frame);
        // "On Fridays we deploy", and "We deploy on Fridays".
        let is_turned = || {
            own.len() == other.len()
                && self.values.len() < 2
                && (2..own.len().saturating_sub(1))
                    .any(|cut| own[cut..].iter().chain(&own[..cut]).eq(other))
        };
        own == other || is_turned()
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
        assert_eq!(a.relation_to(&b), b.relation_to(&a));
        a.relation_to(&b)
    }

    #[test]
    fn the_same_words_say_the_same() {
        for (a, b) in [
            ("The staging database runs on port 5433.", "staging DB runs on port 5433"),
            ("Always use pnpm for installs", "Use pnpm for all installs!"),
            ("On release days we freeze main", "We freeze main on release days"),
            ("The limit is 1,000", "the limit is 1000"),
            ("Pin the toolchain", "Pin the toolchain because nightly broke us"),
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
            ("The limit is 100", "The limit is 500 since the upgrade"),
            ("The upload cap is 100 MB", "The upload cap is 100 GB"),
            ("The deadline is 2025-03-01", "The deadline is 2025-04-01"),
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
            ("Task 12 is fixed", "Task 13 is fixed"),
            ("100", "500"),
            (
                "Push straight to main on release days",
                "Nobody pushes straight to main on release days",
            ),
            ("Call the v1 endpoint for tokens", "Deprecated: call the v1 endpoint for tokens"),
            ("The API rate limit is 100", "The admin API rate limit is 500"),
            ("The build is not always green", "The build is never green"),
            ("Outage on 2025-03-01", "Outage on 2025-04-01"),
            ("Ran migration 12", "Ran migration 13"),
            ("Released 1.2", "Released 1.3"),
            ("We use Redis", "We used Redis"),
        ] {
            assert_eq!(relation(a, b), None, "{a} / {b}");
        }
    }
}
