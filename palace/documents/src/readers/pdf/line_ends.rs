//! Mends a word that a line's end has broken, and keeps a hyphen that was typed.

use unpdf::parser::TextSpan;

use super::maker::Maker;

/// What Chromium draws where it breaks a word. Keyboards do not have it.
const ADDED_HYPHEN: &str = "\u{2010}";

/// Word breaks words only if it is asked to, and then at least this many on a page.
const FEWEST_BREAKS: usize = 3;

/// LibreOffice draws a hyphen of its own apart from the word.
pub(super) fn tell_added_hyphen(row: &mut [TextSpan], maker: Maker) {
    if let (Maker::LibreOffice, [.., word, last]) = (maker, row)
        && last.text == "-"
        && word.text.ends_with(char::is_lowercase)
    {
        last.text = ADDED_HYPHEN.into();
    }
}

pub(super) struct LineEnds<'a> {
    page: Vec<&'a str>,
    /// Whether the hyphens that the program added look like typed ones.
    adds_plain_hyphens: bool,
}

impl<'a> LineEnds<'a> {
    pub(super) fn new(page: Vec<&'a str>, maker: Maker) -> Self {
        let adds_plain_hyphens = match maker {
            Maker::Chromium | Maker::LibreOffice => false,
            Maker::Word => page.iter().filter(|it| it.ends_with('-')).count() >= FEWEST_BREAKS,
            Maker::Other => true,
        };
        Self { page, adds_plain_hyphens }
    }

    /// Makes `text` ready for its `next` line.
    pub(super) fn end(&self, text: &mut String, next: &str) {
        let is_unspaced = |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
        match text.trim_end_matches(['-', '\u{ad}', '\u{2010}']) {
            start
                if start.len() < text.len()
                    && start.ends_with(char::is_lowercase)
                    && next.starts_with(char::is_lowercase) =>
            {
                if !(text.ends_with('-') && self.is_typed(start, next)) {
                    text.truncate(start.len());
                }
            }
            _ if text.ends_with(is_unspaced) && next.starts_with(is_unspaced) => {}
            _ => text.push('\n'),
        }
    }

    /// In doubt, it was typed if the word has other hyphens, is a path, or has it within a line too.
    fn is_typed(&self, start: &str, next: &str) -> bool {
        let halves = |is_end: fn(char) -> bool| {
            [start.rsplit(is_end).next(), next.split(is_end).next()].map(Option::unwrap_or_default)
        };
        let is_compound = halves(char::is_whitespace).iter().any(|it| it.contains(['-', '/']));
        let hyphenated = halves(|c| !c.is_alphabetic()).join("-");
        !self.adds_plain_hyphens
            || is_compound
            || self.page.iter().any(|line| line.contains(&hyphenated))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(producer: &str, page: &str) -> String {
        let ends = LineEnds::new(page.lines().collect(), Maker::named(producer));
        let join = |mut text: String, line: String| {
            ends.end(&mut text, &line);
            text + &line
        };
        page.lines().map(String::from).reduce(join).unwrap()
    }

    #[test]
    fn a_typesetters_hyphen_goes_unless_the_page_speaks_for_it() {
        for (page, typed) in [
            ("admin-\nistration", "administration"),
            ("a log-in, a log-\nin", "a log-in, a log-in"),
            ("end-to-\nend in eu-\nwest-1", "end-to-end in eu-west-1"),
            ("docs/getting-\nstarted", "docs/getting-started"),
            ("run --\noff", "run --\noff"),
        ] {
            assert_eq!(mended("pdfTeX-1.40.25", page), typed);
        }
    }

    #[test]
    fn words_hyphens_stay_unless_it_has_broken_many_words() {
        let word = "Microsoft® Word for Microsoft 365";
        assert_eq!(mended(word, "a third-\nparty tool"), "a third-party tool");
        assert_eq!(mended(word, "Ha-\nfen, Fäh-\nre, Win-\nter"), "Hafen, Fähre, Winter");
    }
}
