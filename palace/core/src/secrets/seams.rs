//! Secrets that lie across two texts, so that neither shows all of one.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::looks::is_mixed;
use super::{hide, mask, masked};

/// How much of a text is read at a seam: as a rule, and if it has a long token or a key's lines there.
const NEAR: usize = 256;
const FAR: usize = 64 << 10;
const LONG_TOKEN: usize = 40;

/// The parts of a drawer's texts that are secret only together with a neighbour's: each text's length,
/// and the part's start and end. A length also fits a masked copy, and unlike a hash it tells nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seams(BTreeSet<(usize, usize, usize)>);

impl Seams {
    /// Those of two neighbours. `earlier` is what comes before both, if a secret runs on from there.
    pub fn between(earlier: &str, before: &str, after: &str) -> [Self; 2] {
        let all = if earlier.is_empty() {
            Cow::Borrowed(before)
        } else {
            [earlier, before].concat().into()
        };
        let (ending, opening) = (all.trim_end(), after.trim_start());
        let (left, right) = (tail(ending), head(opening));
        let (left_at, right_at) = (ending.len() - left.len(), after.len() - opening.len());
        let is_flush = ending.len() == all.len() && right_at == 0;
        let mut seams = [Self::default(), Self::default()];
        for joint in ["", " "] {
            let joined = [left, joint, right].concat();
            let Cow::Owned(joined) = mask(&joined) else { continue };
            let (left_alone, right_alone) = (mask(left), mask(right));
            let (in_left, in_right) = joined.as_bytes().split_at(left.len());
            let seam = Seam {
                right,
                is_flush,
                goes_on: joint.is_empty() && left_alone.ends_with('*') && !left.ends_with('*'),
                is_cut: in_left.ends_with(b"*"),
                found: newly_hidden(&right_alone, &in_right[joint.len()..]),
            };
            if seam.is_harmless() {
                continue;
            }
            for part in newly_hidden(&left_alone, in_left) {
                let [start, end] =
                    [part.start, part.end].map(|at| (left_at + at).saturating_sub(earlier.len()));
                seams[0].0.extend((start < end).then_some((before.len(), start, end)));
            }
            let parts = seam
                .found
                .iter()
                .map(|part| (after.len(), right_at + part.start, right_at + part.end));
            seams[1].0.extend(parts);
        }
        seams
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, others: &Self) -> bool {
        let before = self.0.len();
        self.0.extend(&others.0);
        self.0.len() > before
    }

    fn ranges(&self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let fitting = self
            .0
            .iter()
            .filter(move |(of, start, end)| *of == length && start < end && *end <= length);
        fitting.map(|&(_, start, end)| start..end)
    }

    pub fn parts<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.ranges(text.len()).filter_map(|part| text.get(part))
    }

    /// A text with these and all its other secrets masked.
    pub fn masked(&self, text: String) -> String {
        let text = masked(text);
        if self.is_empty() { text } else { hide(&text, self.ranges(text.len())) }
    }

    /// Whether a copy is its original with some of the secrets masked, or all.
    pub(crate) fn is_mask(&self, copy: &str, original: &str) -> bool {
        copy.len() == original.len() && copy != original && {
            let masked = self.masked(original.to_owned());
            let mut bytes = copy.bytes().zip(original.bytes().zip(masked.bytes()));
            bytes.all(|(byte, (plain, hidden))| byte == plain || byte == hidden)
        }
    }
}

fn has_long_token(bytes: impl Iterator<Item = u8>) -> bool {
    let mut run = 0;
    bytes.take(NEAR / 2).any(|byte| {
        run = if byte.is_ascii_alphanumeric() || b"+/=_-.".contains(&byte) { run + 1 } else { 0 };
        run >= LONG_TOKEN
    })
}

fn tail(text: &str) -> &str {
    let length = if has_long_token(text.bytes().rev()) { FAR } else { NEAR };
    &text[text.ceil_char_boundary(text.len().saturating_sub(length))..]
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(if has_long_token(text.bytes()) { FAR } else { NEAR })]
}

fn newly_hidden(alone: &str, joined: &[u8]) -> Vec<Range<usize>> {
    let mut parts: Vec<Range<usize>> = Vec::new();
    for (at, _) in
        alone.bytes().zip(joined).enumerate().filter(|(_, (was, is))| was != *is && **is == b'*')
    {
        match parts.last_mut() {
            Some(part) if part.end == at => part.end += 1,
            _ => parts.push(at..at + 1),
        }
    }
    parts
}

/// What joining two texts would mask in the second.
struct Seam<'a> {
    right: &'a str,
    found: Vec<Range<usize>>,
    /// No space lay between them.
    is_flush: bool,
    /// The first ends in what is a secret by itself, and so may be all of it.
    goes_on: bool,
    /// The secret begins in the first.
    is_cut: bool,
}

impl Seam<'_> {
    /// Whatever follows a token, or a question for a password, would read as part of a secret.
    fn is_harmless(&self) -> bool {
        let (Some(first), Some(last)) = (self.found.first(), self.found.last()) else {
            return false;
        };
        let Some((found, rest)) =
            self.right.get(first.start..last.end).zip(self.right.get(last.end..))
        else {
            return false;
        };
        if rest.trim_start().starts_with("-----END ") {
            return false;
        }
        let word = found.trim_matches(|c: char| !c.is_alphanumeric());
        let capitals = word.chars().filter(|c| c.is_uppercase()).count();
        let is_capitalised =
            word.starts_with(char::is_uppercase) && (capitals == 1 || word.len() <= 3);
        let is_word = word.chars().all(|c| c.is_alphabetic() || "'’-，。、".contains(c))
            && (!word.is_ascii() || (word.len() <= 20 && (capitals == 0 || is_capitalised)));
        let is_setting = self.right[first.start..].split_once('=').is_some_and(|(name, value)| {
            name.len() > 2
                && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
                && !value.starts_with('=')
        });
        if word.is_empty() || is_setting {
            return true;
        }
        if self.goes_on && first.start == 0 {
            let is_random = is_mixed(word)
                || (word.len() > 4 && word.bytes().all(|byte| byte.is_ascii_digit()))
                || (3 * capitals > word.len() && capitals < word.len() && !word.contains('.'));
            return is_word || !is_random || !(self.is_flush || word.len() >= 20);
        }
        let is_alone = rest.lines().next().is_none_or(|line| !line.contains(char::is_alphanumeric));
        is_word && (is_capitalised || !word.is_ascii() || !(self.is_cut || is_alone))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(before: &str, after: &str) -> [String; 2] {
        let [left, right] = Seams::between("", before, after);
        [left.masked(before.to_owned()), right.masked(after.to_owned())]
    }

    #[test]
    fn a_secret_is_masked_wherever_it_is_cut() {
        let lines = format!("{}\n", "Zq7+".repeat(16)).repeat(9);
        for text in [
            format!("Use ghp_{} today.", "Zq7".repeat(12)),
            format!("Use sk-ant-api03-{}", "Zq7".repeat(30)),
            "Set DB_PASSWORD=Zq7Zq7Zq7 first.".to_owned(),
            "The password is Zq7Zq7Zq7, I think.".to_owned(),
            r#"{"api_key": "Zq7Zq7Zq7Zq7"}"#.to_owned(),
            "Try postgres://ferry:Zq7Zq7Zq7@db/ferry now.".to_owned(),
            format!("-----BEGIN {0}-----\n{lines}Zq7=\n-----END {0}-----\n", "PRIVATE KEY"),
        ] {
            for at in 1..text.len() {
                let shown = shown(&text[..at], &text[at..]).concat();
                assert!(!shown.contains("Zq") && !shown.contains("q7"), "{at}: {shown}");
            }
        }
    }

    #[test]
    fn a_value_is_masked_after_its_name() {
        for name in ["password:", "password:\n\n", "DB_PASSWORD=", "Here it is. Password: "] {
            for value in ["opensesame", "Sesame42", "x9!Kq#2mPz"] {
                assert_eq!(
                    shown(name, &format!("{value}\nThanks."))[1],
                    format!("{}\nThanks.", "*".repeat(value.len()))
                );
            }
        }
    }

    #[test]
    fn what_only_follows_a_secret_or_its_name_is_untouched() {
        let token = format!("Use ghp_{}", "Zq7".repeat(12));
        for before in
            [&token, "DB_PASSWORD=sesame42", "DB_PASSWORD=", "Enter the password:", "Bearer"]
        {
            for after in [
                "Thanks, that worked.",
                "Understood",
                "OK",
                "I'll try it.",
                "looks good to me",
                "## Next",
                "HOST=db",
                "好的，我明白了。",
                "- one\n- two",
            ] {
                assert_eq!(shown(before, after)[1], after, "{before}");
            }
        }
        for after in ["thanks", "1. First", "src/main.rs has it", "README.md", "GitHub refuses it"]
        {
            assert_eq!(shown(&token, after)[1], after);
            assert_eq!(shown("DB_PASSWORD=sesame42", after)[1], after);
        }
    }

    proptest::proptest! {
        #[test]
        fn lengths_are_kept(texts in proptest::array::uniform2(r#"(password|TOKEN|=|: |"|\{|\\|\n|\x1b\[1m|é| |ab12cd34|ghp_|[a-z1]{40}|-----(BEGIN|END) PRIVATE KEY-----){0,9}"#)) {
            proptest::prop_assert_eq!(shown(&texts[0], &texts[1]).map(|text| text.len()), texts.map(|text| text.len()));
        }
    }
}
