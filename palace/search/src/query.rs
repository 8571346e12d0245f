//! A query's terms. There is no syntax: quotes, colons and operators are just text.

use std::collections::HashMap;

use loci_core::{Grain, Result, fold, is_stop_word, is_unspaced, terms};

use crate::bm25::Rarities;
use crate::keywords::KeywordReader;

/// A part of an identifier, or one character of a pair, says less than a word.
const PART: f32 = 0.5;

/// Of a longer query, only its rarest terms are used.
const MOST_TERMS: usize = 128;
const MOST_IDENTIFIERS: usize = 8;

/// Another form of a word begins with this many of its letters, and shares this much of its spelling.
const SAME_START: usize = 4;
const SAME_SPELLING: f64 = 0.75;

#[derive(Debug)]
pub struct QueryTerm {
    pub text: String,
    boost: f32,
    is_identifier: bool,
    /// Some drawer holds it.
    pub(super) is_known: bool,
    idf: f32,
    /// 1 for a term in a single drawer, falling to 0 for one in all.
    pub(super) rarity: f32,
}

impl QueryTerm {
    fn new(
        text: String,
        boost: f32,
        is_identifier: bool,
        index: Option<&dyn Rarities>,
    ) -> Result<Self> {
        let holders = index.map_or(Ok(1), |index| index.count_holders(&text))?;
        let [idf, highest] =
            [holders.max(1), 1].map(|holders| index.map_or(1.0, |index| index.idf(holders)));
        Ok(Self { text, boost, is_identifier, is_known: holders > 0, idf, rarity: idf / highest })
    }

    /// Whether it is a word as it was written, and no part of one.
    pub(super) fn is_whole(&self) -> bool {
        self.boost > PART
    }

    /// What a drawer of average length scores for holding it once.
    pub fn worth(&self) -> f32 {
        self.boost * self.idf
    }

    /// The same, as a share of what the rarest whole word is worth.
    pub(super) fn weight(&self) -> f32 {
        self.boost * self.rarity
    }
}

/// What the way that a term is written says of it.
pub(super) struct Spelling {
    boost: f32,
    is_identifier: bool,
}

/// Without the fillers, unless there is nothing else.
pub(crate) fn telling_terms(text: &str) -> HashMap<String, Spelling> {
    let mut tokens = Vec::new();
    terms(text, |term, range, grain| tokens.push((term.to_owned(), &text[range], grain)));
    let is_alone = tokens.iter().filter(|(_, _, grain)| *grain == Grain::Whole).count() == 1;
    let is_shouted = !text.chars().any(char::is_lowercase);
    // "IT" and "US" are not the words "it" and "us".
    let is_filler = |written: &str| {
        is_stop_word(&fold(written))
            && (is_shouted || written.len() < 2 || written.chars().any(char::is_lowercase))
    };
    if !tokens.iter().all(|(_, written, _)| is_filler(written)) {
        tokens.retain(|(_, written, _)| !is_filler(written));
    }

    let mut seen = HashMap::new();
    for (term, written, grain) in tokens {
        let spelling = seen.entry(term).or_insert(Spelling { boost: PART, is_identifier: false });
        if grain == Grain::Whole {
            spelling.boost = 1.0;
            spelling.is_identifier |= is_alone || is_identifier(written, is_shouted);
        }
    }
    seen
}

#[derive(Debug, Default)]
pub struct Query {
    /// The most telling first.
    pub terms: Vec<QueryTerm>,
    /// It is in a script without spaces, where a pair of characters says little by itself.
    pub(super) is_unspaced: bool,
}

impl Query {
    /// Without an index, every term is as rare as any other.
    pub(super) fn new(text: &str, index: Option<&dyn Rarities>) -> Result<Self> {
        let mut terms = Vec::new();
        for (text, Spelling { boost, is_identifier }) in telling_terms(text) {
            terms.push(QueryTerm::new(text, boost, is_identifier, index)?);
        }
        terms.sort_by(|a, b| b.worth().total_cmp(&a.worth()).then_with(|| a.text.cmp(&b.text)));
        terms.truncate(MOST_TERMS);
        Ok(Self { terms, is_unspaced: text.contains(is_unspaced) })
    }

    /// Puts the nearest known term in the place of a word that no drawer holds, since stemming does
    /// not join all forms of a word, such as `перенос` and `перенесли`. English has few forms, and
    /// many words a letter apart, so it is left alone.
    pub fn inflect(&mut self, index: &KeywordReader) -> Result<()> {
        let is_word = |text: &str| {
            !text.is_ascii()
                && text.chars().count() > SAME_START + 1
                && text.chars().all(char::is_alphabetic)
        };
        for at in 0..self.terms.len() {
            let QueryTerm { text, is_identifier, is_known, .. } = &self.terms[at];
            if *is_identifier || *is_known || !is_word(text) {
                continue;
            }
            let known = index.terms_starting(&text.chars().take(SAME_START).collect::<String>())?;
            let is_free = |known: &String| self.terms.iter().all(|term| term.text != *known);
            let likeness =
                |known: String| (strsim::normalized_damerau_levenshtein(text, &known), known);
            let nearest =
                known.into_iter().filter(is_free).map(likeness).max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((likeness, text)) =
                nearest.filter(|(likeness, _)| *likeness >= SAME_SPELLING)
            {
                let boost = self.terms[at].boost * likeness as f32;
                self.terms[at] = QueryTerm::new(text, boost, false, Some(index))?;
            }
        }
        Ok(())
    }

    pub(super) fn worths(&self) -> Vec<(&str, f32)> {
        self.terms.iter().map(|term| (term.text.as_str(), term.worth())).collect()
    }

    /// The terms that the user wants to find exactly: those that look like code, or the only one.
    pub fn identifiers(&self) -> impl Iterator<Item = &QueryTerm> {
        self.terms.iter().filter(|term| term.is_identifier).take(MOST_IDENTIFIERS)
    }
}

/// Whether a token is a name from a program rather than a word, an amount or a year.
fn is_identifier(token: &str, is_shouted: bool) -> bool {
    if token.len() < 4 || token.chars().any(is_unspaced) {
        return false;
    }
    let joiners = token.matches(['.', '-']).count();
    let after_number =
        token.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    if token.starts_with(|c: char| c.is_ascii_digit())
        && after_number.chars().all(char::is_alphabetic)
    {
        let is_code = token
            .parse::<u128>()
            .is_ok_and(|number| !(1900..=2100).contains(&number) && number % 100 != 0);
        return is_code || joiners >= 2;
    }
    let has_hump =
        token.chars().zip(token.chars().skip(1)).any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    let is_constant =
        !is_shouted && token.len() >= 6 && token.chars().all(|c| c.is_ascii_uppercase());
    let is_dotted = token.contains('.') && token.split('.').any(|part| part.len() > 2);
    token.contains(|c: char| c == '_' || c.is_ascii_digit())
        || has_hump
        || is_constant
        || is_dotted
        || joiners >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_identifiers_from_words() {
        for token in [
            "ERR_GAUGE_7731",
            "7731",
            "v2.4.7",
            "1.2.3",
            "E0502",
            "parseHeader",
            "main.rs",
            "ECONNRESET",
            "4f9a2c1",
        ] {
            assert!(is_identifier(token, false), "{token}");
        }
        for token in [
            "deploy",
            "Monday",
            "2024",
            "5000",
            "10am",
            "21st",
            "3.75",
            "e.g",
            "follow-up",
            "HTML",
            "30-minute",
        ] {
            assert!(!is_identifier(token, false), "{token}");
        }
    }

    #[test]
    fn function_words_count_only_alone() {
        let words = |text| {
            Query::new(text, None)
                .unwrap()
                .terms
                .into_iter()
                .map(|term| term.text)
                .collect::<Vec<_>>()
        };
        assert_eq!(words("what did we do about the \"cache\": OR?"), ["cach", "or"]);
        assert_eq!(words("to be or not"), ["be", "not", "or", "to"]);
    }
}
