//! Text as the indexes see it. Nothing here changes what is stored.

mod encoding;
mod passage;
mod stop;
mod terms;
mod view;

pub use encoding::decode;
pub(crate) use passage::cut;
pub(crate) use stop::is_stop_word;
pub(crate) use terms::{Grain, fold, is_unspaced, stem, terms};
pub(crate) use view::View;
pub use view::readable;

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
