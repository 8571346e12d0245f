//! Fitting lines, given in order of priority, into a budget.
//!
//! Each line first gets its least length, until one does not fit; that one and all later ones are
//! left out. If all fit, what remains lengthens the clipped quotes, again in order.

use crate::id::DrawerId;
use crate::text::brief;

const CUT: &str = "\n(More was left out to save space.)";

/// A quote shorter than this says too little to be worth its lead.
const SHORTEST_QUOTE: usize = 24;

/// Hosts measure text in UTF-16.
fn size(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

#[derive(Debug, Clone)]
pub(super) struct Line {
    /// Never clipped.
    lead: String,
    body: String,
    is_quote: bool,
    /// How much of the body is shown, and may be.
    shown: usize,
    most: usize,
    source: Option<DrawerId>,
}

impl Line {
    pub(super) fn plain(text: String) -> Self {
        Self { lead: text, body: String::new(), is_quote: false, shown: 0, most: 0, source: None }
    }

    /// The user's own text, as it was laid out; none if it is empty.
    pub(super) fn verbatim(text: &str) -> Option<Self> {
        let size = size(text);
        (size > 0).then(|| Self {
            lead: String::new(),
            body: text.to_owned(),
            is_quote: false,
            shown: size,
            most: size,
            source: None,
        })
    }

    /// On one line, so that nothing in it can pass for a heading.
    pub(super) fn quote(lead: String, text: &str, least: usize, most: usize) -> Self {
        let body = brief(text, usize::MAX);
        let size = size(&body);
        Self {
            lead,
            body,
            is_quote: true,
            shown: least.min(size),
            most: most.min(size),
            source: None,
        }
    }

    pub(super) fn of(self, drawer: DrawerId) -> Self {
        Self { source: Some(drawer), ..self }
    }

    /// With the line break before it.
    fn size(&self) -> usize {
        1 + size(&self.lead) + self.shown + 2 * usize::from(self.is_quote)
    }

    fn render(&self) -> String {
        let (lead, body) = (&self.lead, self.clipped());
        if self.is_quote { format!("\n{lead}“{body}”") } else { format!("\n{lead}{body}") }
    }

    /// A quote keeps its end too, where the question or the next step usually stands.
    fn clipped(&self) -> String {
        const GAP: &str = " […] ";
        fn take(chars: impl Iterator<Item = char>, most: usize) -> Vec<char> {
            let fitting = chars.scan(0, |used, c| {
                *used += c.len_utf16();
                (*used <= most).then_some(c)
            });
            let mut chars: Vec<char> = fitting.collect();
            // Back to the edge of a word, if there is one nearby.
            if let Some(edge) =
                chars.iter().rposition(|c| c.is_whitespace()).filter(|edge| edge + 20 > chars.len())
            {
                chars.truncate(edge);
            }
            chars
        }

        if self.shown >= size(&self.body) {
            return self.body.clone();
        }
        let room = self.shown.saturating_sub(size(GAP));
        let tail = if self.is_quote && room >= 150 { room / 3 } else { 0 };
        let head = take(self.body.chars(), room - tail).into_iter();
        let clipped: String = head
            .chain(GAP.chars())
            .chain(take(self.body.chars().rev(), tail).into_iter().rev())
            .collect();
        clipped.trim_end().to_owned()
    }
}

pub(super) struct Page {
    title: String,
    lines: Vec<Line>,
}

impl Page {
    pub(super) fn new(title: &str) -> Self {
        Self { title: title.to_owned(), lines: Vec::new() }
    }

    /// The heading rides on the first line, so neither is ever shown alone.
    pub(super) fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = Line>) {
        let first = self.lines.len();
        self.lines.extend(lines);
        if let Some(line) = self.lines.get_mut(first) {
            line.lead.insert_str(0, &format!("\n## {heading}\n"));
        }
    }

    /// The drawers that it quotes whole, once it has been fitted.
    pub(super) fn quoted(&self) -> Vec<DrawerId> {
        let whole = self.lines.iter().filter(|line| line.shown >= size(&line.body));
        whole.filter_map(|line| line.source).collect()
    }

    /// The text, and whether any line was left out.
    pub(super) fn fit(&mut self, budget: usize) -> (String, bool) {
        // On a small page, the trimmings would cost more than they tell.
        let is_roomy = budget >= 5 * size(&self.title);
        let title = if is_roomy { self.title.as_str() } else { "" };
        let mut left = budget - size(title);
        let is_cut = self.lines.iter().map(Line::size).sum::<usize>() > left;
        let ending = if is_cut && is_roomy { CUT } else { "" };
        left -= size(ending);

        let mut kept = 0;
        for line in &mut self.lines {
            let excess = line.size().saturating_sub(left);
            if excess > 0 && line.shown < excess + SHORTEST_QUOTE {
                break;
            }
            line.shown -= excess;
            (left, kept) = (left - line.size(), kept + 1);
        }
        self.lines.truncate(kept);
        for line in &mut self.lines {
            let more = left.min(line.most - line.shown);
            (line.shown, left) = (line.shown + more, left - more);
        }
        let body: String = self.lines.iter().map(Line::render).collect();
        (
            if kept == 0 { body } else { format!("{title}{body}{ending}").trim_start().to_owned() },
            is_cut,
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_page_keeps_its_budget_and_its_order(texts in prop::collection::vec("[a 😀é\n]{1,900}", 0..12), budget in 0..4000_usize) {
            let mut page = Page::new("# A title");
            for (number, text) in texts.iter().enumerate() {
                page.section(&format!("<{number}>"), [Line::quote("- ".to_owned(), text, 200, 600)]);
            }
            let (text, is_cut) = page.fit(budget);
            prop_assert!(size(&text) <= budget);
            let shown: Vec<bool> = (0..texts.len()).map(|number| text.contains(&format!("<{number}>"))).collect();
            prop_assert!(shown.is_sorted_by(|a, b| a >= b));
            prop_assert!(is_cut || shown.iter().all(|shown| *shown));
        }
    }

    #[test]
    fn a_clipped_quote_keeps_both_ends() {
        let line = Line::quote(
            String::new(),
            &format!("Done. {} Shall I push?", "more words ".repeat(50)),
            200,
            200,
        )
        .render();
        assert!(
            line.starts_with("\n“Done. more")
                && line.ends_with("words Shall I push?”")
                && line.contains(" […] "),
            "{line}"
        );
    }
}
