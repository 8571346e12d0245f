//! Text to keyword terms: stemmed words, identifiers whole and in parts, and character pairs for
//! scripts that put no spaces between words. Drawers and queries go through the same steps.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use compact_str::CompactString;
use foldhash::HashMap;
use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Long enough for a SHA-512 in hexadecimal; anything longer is encoded data.
const LONGEST_TERM: usize = 128;

/// A few megabytes, which hold nearly every word that is met.
const MOST_KNOWN: usize = 50_000;

thread_local! {
    /// The terms of words met before, since stemming costs several times what looking up does. Short
    /// strings lie in the table itself.
    static KNOWN: Cell<HashMap<CompactString, CompactString>> = Cell::default();
}

/// Whether a term is a token as it was written, or was taken out of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Whole,
    Part,
}

/// Calls `emit` with each term of `text` and the bytes that it came from.
pub fn terms(text: &str, emit: impl FnMut(&str, Range<usize>, Grain)) {
    let mut splitter = Splitter { text, emit, known: KNOWN.take() };
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        at += if is_unspaced(first) {
            let run = &rest[..rest.find(|c| !is_unspaced(c)).unwrap_or(rest.len())];
            splitter.pairs(run);
            run.len()
        } else if first.is_alphanumeric() {
            let token = &rest[..token_length(rest)];
            splitter.token(token);
            // C, C++ and C# are three languages.
            if let Some(sign) =
                ["++", "#"].iter().find(|sign| token.len() == 1 && rest[1..].starts_with(**sign))
            {
                splitter.emit(&rest[..1 + sign.len()], Grain::Whole);
            }
            token.len()
        } else {
            first.len_utf8()
        };
    }
    KNOWN.set(splitter.known);
}

/// Scripts written without spaces, and Korean, whose particles cling to their words.
pub fn is_unspaced(c: char) -> bool {
    !c.is_ascii()
        && (is_ideograph(c)
            || matches!(c,
                '\u{0e00}'..='\u{0eff}' // Thai and Lao
                | '\u{1000}'..='\u{11ff}' if !('\u{10a0}'..='\u{10ff}').contains(&c)) // Myanmar and jamo, not Georgian
            || matches!(c,
                '\u{1780}'..='\u{17d3}' // Khmer
                | '\u{1950}'..='\u{19df}' | '\u{1a20}'..='\u{1a7f}' | '\u{aa80}'..='\u{aadd}' // the Tai scripts
                | '\u{1b00}'..='\u{1b4c}' | '\u{a980}'..='\u{a9c0}' // Balinese and Javanese
                | '\u{3105}'..='\u{312f}' | '\u{a000}'..='\u{a48c}' // Bopomofo and Yi
                | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // kana
                | '\u{ac00}'..='\u{d7af}')) // Hangul
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '々' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || (!c.is_ascii() && (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c))
}

/// A token is words joined by underscores, or by single dots and dashes.
fn token_length(text: &str) -> usize {
    let mut end = 0;
    for (at, c) in text.char_indices() {
        match c {
            c if is_letter(c) => end = at + c.len_utf8(),
            '_' => {}
            '.' | '-' if at == end => {}
            _ => break,
        }
    }
    end
}

/// The form in which two spellings are compared: no case, width or Latin accents.
pub fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return match text.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => text.to_ascii_lowercase().into(),
            false => text.into(),
        };
    }
    let mut after_latin = false;
    let unaccented = text.nfkd().flat_map(char::to_lowercase).filter(|&c| {
        let is_mark = is_combining_mark(c);
        after_latin = if is_mark { after_latin } else { c.is_ascii() };
        !(is_mark && after_latin)
    });
    unaccented.nfc().collect::<String>().replace('ß', "ss").replace('ς', "σ").into()
}

/// The stem of a folded word, where its script tells the language well enough.
pub fn stem(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Stemmer::new(Algorithm::English).stem(word)
    } else if word.chars().all(|c| matches!(c, 'а'..='я' | 'ё')) {
        Stemmer::new(Algorithm::Russian).stem(word)
    } else {
        word.into()
    }
}

/// Its methods take slices of `text`.
struct Splitter<'a, F> {
    text: &'a str,
    emit: F,
    known: HashMap<CompactString, CompactString>,
}

impl<F: FnMut(&str, Range<usize>, Grain)> Splitter<'_, F> {
    fn emit(&mut self, piece: &str, grain: Grain) {
        if piece.len() <= LONGEST_TERM {
            let start = piece.as_ptr().addr() - self.text.as_ptr().addr();
            let range = start..start + piece.len();
            if let Some(term) = self.known.get(piece) {
                return (self.emit)(term, range, grain);
            }
            let term: CompactString = stem(&fold(piece)).into();
            (self.emit)(&term, range, grain);
            if self.known.len() >= MOST_KNOWN {
                self.known.clear();
            }
            self.known.insert(piece.into(), term);
        }
    }

    fn token(&mut self, token: &str) {
        const JOINERS: [char; 3] = ['_', '.', '-'];
        if !token.contains(JOINERS) {
            return self.word(token, Grain::Whole);
        }
        self.emit(token, Grain::Whole);
        // So that `v2.4.7` is found in `deploy-v2.4.7`, and `ERR_LATE` in `codes.ERR_LATE`.
        let mut seen = Vec::new();
        for joiners in [&['-'][..], &['.'], &['-', '.']] {
            for piece in token
                .split(joiners)
                .filter(|piece| piece.contains(JOINERS) && piece.len() < token.len())
            {
                if token.len() <= LONGEST_TERM && !seen.contains(&piece) {
                    seen.push(piece);
                    self.emit(piece, Grain::Part);
                }
            }
        }
        for word in token.split(JOINERS).filter(|word| !word.is_empty()) {
            self.word(word, Grain::Part);
        }
    }

    /// Also emits the humps of `parseHTTPHeader` and the number in `E0502`.
    fn word(&mut self, word: &str, grain: Grain) {
        /// More than this, and it is a hash, not a name.
        const MOST_HUMPS: usize = 8;

        self.emit(word, grain);
        if word.len() > LONGEST_TERM || word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) {
            return;
        }
        let chars: Vec<(usize, char)> = word.char_indices().collect();
        let starts = (1..chars.len()).filter_map(|i| {
            let (before, (at, c)) = (chars[i - 1].1, chars[i]);
            let opens_word =
                c.is_uppercase() && chars.get(i + 1).is_some_and(|(_, next)| next.is_lowercase());
            let is_edge = before.is_numeric() != c.is_numeric()
                || (before.is_lowercase() && c.is_uppercase())
                || opens_word;
            is_edge.then_some(at)
        });
        let edges: Vec<usize> = [0].into_iter().chain(starts).chain([word.len()]).collect();
        if (3..=MOST_HUMPS + 1).contains(&edges.len()) {
            for hump in
                edges.windows(2).map(|edge| &word[edge[0]..edge[1]]).filter(|hump| hump.len() > 1)
            {
                self.emit(hump, Grain::Part);
            }
        }
    }

    /// Any word of two characters or more is a run of pairs, wherever the sentence divides.
    fn pairs(&mut self, run: &str) {
        let is_mark = |c| {
            is_combining_mark(c) || matches!(c, '\u{ff9e}' | '\u{ff9f}' | '\u{1160}'..='\u{11ff}')
        };
        let starts = run.char_indices().filter(|&(at, c)| at == 0 || !is_mark(c)).map(|(at, _)| at);
        let edges: Vec<usize> = starts.chain([run.len()]).collect();
        if edges.len() == 2 {
            return self.emit(run, Grain::Whole);
        }
        for i in 0..edges.len() - 1 {
            if let Some(&end) = edges.get(i + 2) {
                self.emit(&run[edges[i]..end], Grain::Whole);
            }
            let single = &run[edges[i]..edges[i + 1]];
            if single.starts_with(|c| is_ideograph(c) || ('\u{ac00}'..='\u{d7af}').contains(&c)) {
                self.emit(single, Grain::Part);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> String {
        let mut found = Vec::new();
        terms(text, |term, _, _| found.push(term.to_owned()));
        found.join(" ")
    }

    #[test]
    fn words_lose_case_accents_and_endings() {
        assert_eq!(split("Deploying the CAFÉS, again."), "deploy the cafe again");
        assert_eq!(split("cafe\u{301} Straße ＡＰＩ"), split("café STRASSE api"));
        assert_eq!(split("базы"), split("Базу"));
    }

    #[test]
    fn identifiers_come_whole_and_in_parts() {
        assert_eq!(split("ERR_GAUGE_7731"), "err_gauge_7731 err gaug 7731");
        assert_eq!(split("deploy-v2.4.7"), "deploy-v2.4.7 v2.4.7 deploy-v2 deploy v2 4 7");
        assert_eq!(split("parseHTTPHeader(E0502)"), "parsehttphead pars http header e0502 0502");
        assert_eq!(split("src/a_b.rs:12"), "src a_b.rs a_b a b rs 12");
        assert_eq!(split("wait...no--yes"), "wait no yes");
        assert_eq!(split("C++, C# or C"), "c c++ c c# or c");
    }

    #[test]
    fn unspaced_scripts_come_in_pairs() {
        assert_eq!(split("用Redis缓存"), "用 redi 缓存 缓 存");
        assert_eq!(split("ﾃﾞｰﾀ"), split("データ"));
        assert_eq!(split("ข้อมูล"), "ข้อ อมู มูล");
    }

    proptest::proptest! {
        #[test]
        fn every_term_points_at_its_text(text in "(\\PC|[a-zA-Z0-9_. -]){0,60}") {
            terms(&text, |term, range, _| assert_eq!(term, stem(&fold(&text[range]))));
        }
    }
}
