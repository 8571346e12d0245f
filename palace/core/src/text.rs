//! Text as the indexes see it. Nothing here changes what is stored.

mod encoding;
mod passage;
pub mod request;
mod stop;
mod tokenize;
mod view;

pub use self::encoding::{NotUnicode, decode};
pub use self::passage::{cut, remarks};
pub use self::request::{count_words, is_real};
pub use self::stop::{FILLER, is_filler, is_stop_word};
pub use self::tokenize::{Grain, fold, is_unspaced, stem, terms};
pub use self::view::View;

/// Each trimmed, with its closing mark. A line ends one too, and the dot in `v2.1` does not.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut before = ' ';
    let is_end = move |c: char| {
        let follows_mark = matches!(std::mem::replace(&mut before, c), '.' | '!' | '?');
        matches!(c, '\n' | '。' | '！' | '？') || (follows_mark && c.is_whitespace())
    };
    text.split_inclusive(is_end).map(str::trim).filter(|sentence| !sentence.is_empty())
}

/// At most `most` characters of `text` on one line, with an ellipsis if there was more.
pub fn brief(text: &str, most: usize) -> String {
    let mut chars =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut brief: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() {
        brief.push('…');
    }
    brief
}
