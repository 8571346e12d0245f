//! Telling a request from a greeting, a thank-you or a go-ahead.

use super::stop::is_stop_word;
use super::tokenize::{fold, is_unspaced};

/// Words that ask for nothing by themselves.
const PLEASANTRIES: &str = "
    ack agreed ahead alright amazing awesome brilliant carry clear continue cool correct day done excellent exactly exit
    fantastic fine go going good got great hello hey hi job k keep lgtm looks lot lovely makes morning much nice ok okay perfect
    ping please pls proceed quit really right sense sounds super sure warmup well wonderful work worked works wow y yeah yep yes yup
    gut ja bitte oui beaucoup si vale да хорошо 好的 继续 はい";

/// Those of them that ask the agent to go on.
const GO_AHEADS: &str = "ahead carry continue proceed 继续";

const FAREWELLS: &str = "
    appreciate appreciated bye cheers goodbye night thank thanks thx ty danke merci gracias obrigado obrigada grazie спасибо 谢谢 ありがとう";

/// Words that ask for nothing in a farewell: "thanks, that fixed it, talk tomorrow".
const IN_FAREWELLS: &str = "
    enough everything fixed fixes help helped helpful helps later needed no now see solved soon talk today tomorrow tonight trick wanted";

/// Function words that turn "it works" into something to act on. The `t` is that of "don't".
const OBJECTIONS: &str = "but cannot how never no nope not still t why";

/// Whether a prompt asks or objects, or holds a word that is neither filler nor a pleasantry.
pub fn is_real(prompt: &str) -> bool {
    let words = words(prompt);
    let is_farewell = words.iter().any(|word| is_in(FAREWELLS, word));
    let is_idle = |word: &String| match word {
        _ if is_farewell && (is_in(FAREWELLS, word) || is_in(IN_FAREWELLS, word)) => true,
        _ if is_in(OBJECTIONS, word) => false,
        _ => is_in(PLEASANTRIES, word) || is_stop_word(&fold(word)),
    };
    !words.iter().all(is_idle) || (words.len() > 1 && prompt.contains('?'))
}

/// Whether a prompt is no pleasantry, though it may be all filler and figures: "do it", "2+2".
pub fn is_businesslike(prompt: &str) -> bool {
    let is_polite = |word: &String| is_in(PLEASANTRIES, word) || is_in(FAREWELLS, word);
    prompt.contains(char::is_alphanumeric) && !words(prompt).iter().any(is_polite)
        || words(prompt).iter().any(|word| is_in(GO_AHEADS, word))
}

fn words(prompt: &str) -> Vec<String> {
    let words = prompt.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| word.chars().any(char::is_alphabetic)).map(str::to_lowercase).collect()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Numbers do not count. In a script without spaces, two characters make a word.
pub fn count_words(text: &str) -> usize {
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
            "Thanks, that fixed it",
            "Thanks, that's all for now, talk tomorrow",
            "no thanks",
        ] {
            assert!(!is_real(prompt), "{prompt}");
        }
        for prompt in [
            "commit it",
            "it does not work",
            "no, don't do that",
            "test it",
            "how to test",
            "is it done?",
            "thanks, now add a changelog",
            "why is the build red?",
            "修复登录",
        ] {
            assert!(is_real(prompt), "{prompt}");
        }
    }
}
