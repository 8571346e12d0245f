//! Telling a request from a greeting, a thank-you or a go-ahead.

use crate::text::{fold, is_stop_word, is_unspaced};

/// Words that ask for nothing by themselves.
const PLEASANTRIES: &str = "
    ack agreed ahead alright amazing appreciate appreciated awesome brilliant bye carry cheers clear continue cool correct
    day done excellent exactly exit fantastic fine go going good goodbye got great hello help hey hi job k keep later lgtm looks lot
    lovely makes morning much nice night nope ok okay perfect ping please pls proceed quit really right see sense sounds super
    sure test testing thank thanks thx today ty warmup well wonderful work worked works wow y yeah yep yes yup
    danke gut ja bitte merci oui beaucoup gracias si vale obrigado obrigada grazie спасибо да хорошо 谢谢 好的 继续 ありがとう はい";

/// Whether a prompt holds a word that is neither filler nor a pleasantry.
pub(super) fn is_real(prompt: &str) -> bool {
    let words = prompt
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.chars().any(char::is_alphabetic));
    words.map(|word| (word.to_lowercase(), fold(word))).any(|(lower, folded)| {
        !is_stop_word(&folded)
            && !PLEASANTRIES.split_whitespace().any(|known| known == lower || known == folded)
    })
}

/// Numbers do not count. In a script without spaces, two characters make a word.
pub(super) fn count_words(text: &str) -> usize {
    let spaced = text.split_whitespace().filter(|word| word.chars().any(char::is_alphabetic));
    spaced.count() + text.chars().filter(|c| is_unspaced(*c)).count() / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thanks_is_not_a_request() {
        for prompt in [
            "thanks",
            "Great, thank you so much!",
            "yes please",
            "OK, go ahead",
            "👍",
            "2",
            "Merci beaucoup",
            "that works, thanks!",
        ] {
            assert!(!is_real(prompt), "{prompt}");
        }
        for prompt in
            ["commit it", "thanks, now add a changelog", "why is the build red?", "修复登录"]
        {
            assert!(is_real(prompt), "{prompt}");
        }
    }
}
