//! What a long query is asking. An agent may put its question after pages of instructions, whose
//! words would drown it and fill the model's window. But a pasted error is all question.

use std::collections::HashSet;

use loci_core::{fold, is_stop_word, sentences};

use crate::sentence::is_question;

/// A query up to this many bytes is taken as it stands.
const SHORT: usize = 500;
const LONGEST_QUESTION: usize = 300;

/// The texts to search for, the likeliest first: a long query's last question, its ending, the
/// paragraph before that, its last sentence, and the whole.
pub fn readings(query: &str) -> Vec<&str> {
    let mut readings = Vec::new();
    if query.len() > SHORT {
        let sentences: Vec<&str> =
            sentences(query).filter(|sentence| says_something(sentence)).collect();
        let question = sentences.iter().copied().rfind(|sentence| is_question(sentence));
        let (ending, before) = (ending(query), last_but_one(query));
        for part in [question, ending, before, sentences.last().copied()].into_iter().flatten() {
            let part =
                &part[part.ceil_char_boundary(part.len().saturating_sub(LONGEST_QUESTION))..];
            if !readings.contains(&part) {
                readings.push(part);
            }
        }
    }
    readings.push(query);
    readings
}

/// A query as it is embedded. People do not name themselves as they speak, so a speaker's name would
/// only draw it to the messages that address them. Keywords find the speaker.
pub fn without_speakers(query: &str, speakers: &[String]) -> String {
    let names: HashSet<String> = speakers
        .iter()
        .flat_map(|name| name.split_whitespace())
        .map(|name| fold(name).into_owned())
        .filter(|name| !is_stop_word(name))
        .collect();
    let is_name = |word: &str| {
        let mut parts = word.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
        parts.next().is_some_and(|first| names.contains(&*fold(first))) && parts.all(|it| it == "s")
    };
    let rest: String = query.split_inclusive(' ').filter(|word| !is_name(word)).collect();
    if rest.contains(char::is_alphanumeric) { rest } else { query.to_owned() }
}

/// A request may take a few sentences: the last paragraph if it is short, or else the last two.
fn ending(query: &str) -> Option<&str> {
    let query = query.trim_end();
    let paragraph = ["\n\n", "\n\r\n"].iter().filter_map(|gap| query.rfind(gap)).max();
    let start =
        paragraph.filter(|start| query.len() - start <= LONGEST_QUESTION).or_else(|| {
            let sentences: Vec<&str> = sentences(query).collect();
            let [.., first, last] = sentences[..] else { return None };
            query[..query.len() - last.len()].rfind(first)
        })?;
    Some(query[start..].trim_start()).filter(|ending| says_something(ending))
}

/// The request, if a closing note follows it and both are short.
fn last_but_one(query: &str) -> Option<&str> {
    let gap = if query.contains("\n\r\n") { "\n\r\n" } else { "\n\n" };
    let mut paragraphs = query
        .trim_end()
        .rsplit(gap)
        .map(str::trim)
        .take_while(|paragraph| paragraph.len() <= LONGEST_QUESTION);
    paragraphs.nth(1).filter(|paragraph| says_something(paragraph))
}

/// Not "Thanks!", "Why?" or a closing tag.
fn says_something(sentence: &str) -> bool {
    let words = || sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_tag = sentence.starts_with('<') && !sentence.contains(' ');
    let telling = words().filter(|word| !is_stop_word(&fold(word))).count();
    let needed = if words().count() > 2 || !sentence.is_ascii() { 1 } else { 2 };
    !is_tag && telling >= needed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speakers_are_left_out_unless_nothing_else_is_asked() {
        let without = |query| without_speakers(query, &["Ines Roth".into(), "Will".into()]);
        assert_eq!(without("When will Ines's boat sail, roth?"), "When will boat sail, ");
        assert_eq!(without("ines-api logs"), "ines-api logs");
        assert_eq!(without("Ines Roth"), "Ines Roth");
    }

    #[test]
    fn the_question_is_found_before_or_after_the_rest() {
        let rules = "Be brief and cite your sources. ".repeat(20);
        let finds = |query: String, wanted| assert!(readings(&query).contains(&wanted), "{query}");
        let question = "Which port is staging on?";
        finds(format!("{rules}{question} Thanks!"), question);
        finds(format!("{question}\n{rules}"), question);
        finds(format!("{rules}\n<ask>\nthe port of staging\n</ask>"), "the port of staging");
        for request in [
            "staging port",
            "Which port is staging on? Can you check the memory?",
            "We had trouble with ports.\nWhat did we decide?",
        ] {
            finds(format!("{rules}{request}\n"), request);
        }
        let request = "Task: name the port of staging. Keep it short. Cite your sources.";
        finds(format!("{rules}\r\n\r\n{request}"), request);
        finds(
            format!("{rules}\n\nFind the port.\n\nIs one line enough? Cite the id."),
            "Find the port.",
        );
        assert_eq!(readings(&format!("{rules}\n\n{question}")).len(), 2);
        assert_eq!(readings("Short. Is it kept whole?"), ["Short. Is it kept whole?"]);
    }
}
