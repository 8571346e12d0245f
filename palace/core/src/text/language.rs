//! Whether a text is in English, which is all that the default model reads.

use whichlang::{Lang, detect_language};

use super::stop::is_stop_word;
use super::tokenize::fold;

/// Shorter texts, in bytes, say too little of their language. No more than the longest is read.
const SHORTEST: usize = 24;
const LONGEST: usize = 400;

/// None if it is too short to tell, or looks like code.
pub fn is_english(text: &str) -> Option<bool> {
    let is_word = |word: &&str| {
        word.trim_matches(|c: char| !c.is_alphanumeric())
            .chars()
            .all(|c| !c.is_ascii() || c.is_ascii_alphabetic() || c == '\'')
    };
    let words: Vec<&str> =
        text[..text.floor_char_boundary(LONGEST)].split_whitespace().filter(is_word).collect();
    let prose = words.join(" ");
    // The detector takes a terse line of jargon for Dutch or French; its small words give it away.
    let small_words =
        words.iter().filter(|word| word.len() > 1 && is_stop_word(&fold(word))).count();
    (prose.len() >= SHORTEST)
        .then(|| 4 * small_words >= words.len() || detect_language(&prose) == Lang::Eng)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_is_judged_and_code_is_not() {
        for (text, expected) in [
            ("rebase onto main and rerun the linter", Some(true)),
            ("Мы перенесли базу данных на Postgres", Some(false)),
            ("Wir haben die Datenbank gestern umgezogen.", Some(false)),
            ("Movimos la base de datos a otro servidor.", Some(false)),
            ("明日の会議は三時からです。", Some(false)),
            ("ok", None),
            ("let x_1 = foo::bar(a, b).unwrap_or(vec![0; 12]);", None),
        ] {
            assert_eq!(is_english(text), expected, "{text}");
        }
    }
}
