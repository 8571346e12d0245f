//! Fitting lines, given in order of priority, into a budget.
//!
//! Each line first gets its least length, until one does not fit; that one and all later ones are
//! left out. If all fit, what remains lengthens the clipped quotes, again in order. A line may take
//! its turn before or after the others, and still stands in its place.

use loci_core::{DrawerId, brief};

const CUT: &str = "\n(More was left out to save space.)";

/// A quote shorter than this says too little to be worth its lead.
const SHORTEST_QUOTE: usize = 24;

/// Hosts measure text in UTF-16.
fn size(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// When a line is given its room.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    First,
    #[default]
    InOrder,
    Last,
    /// A heading comes with the first line under it, so that none is shown alone.
    WithItsLines,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Line {
    /// Never clipped.
    lead: String,
    body: String,
    /// Nor is this, so that no quote is shown without its correction.
    tail: String,
    is_quote: bool,
    /// How much of the body is shown, and may be.
    shown: usize,
    most: usize,
    source: Option<DrawerId>,
    turn: Turn,
    /// Where the heading over it stands in the page.
    heading: Option<usize>,
}

impl Line {
    pub(super) fn plain(text: String) -> Self {
        Self { lead: text, ..Self::default() }
    }

    /// Over the lines that follow it in its section.
    pub(super) fn heading(text: String) -> Self {
        Self { turn: Turn::WithItsLines, ..Self::plain(text) }
    }

    /// The user's own text, as it was laid out; none if it is empty.
    pub(super) fn verbatim(text: &str) -> Option<Self> {
        let size = size(text);
        (size > 0).then(|| Self {
            body: text.to_owned(),
            shown: size,
            most: size,
            ..Self::default()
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
            ..Self::default()
        }
    }

    pub(super) fn followed_by(self, tail: String) -> Self {
        Self { tail, ..self }
    }

    pub(super) fn of(self, drawer: DrawerId) -> Self {
        Self { source: Some(drawer), ..self }
    }

    /// No other line crowds it out, unless the page is very small.
    pub(super) fn assured(self, is_assured: bool) -> Self {
        Self { turn: if is_assured { Turn::First } else { self.turn }, ..self }
    }

    /// With the line break before it.
    fn size(&self) -> usize {
        1 + size(&self.lead) + size(&self.tail) + self.shown + 2 * usize::from(self.is_quote)
    }

    fn render(&self) -> String {
        let (lead, body, tail) = (&self.lead, self.clipped(), &self.tail);
        if self.is_quote {
            format!("\n{lead}“{body}”{tail}")
        } else {
            format!("\n{lead}{body}")
        }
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

/// Those that come after the first `share` characters get only the room that all else leaves.
pub(super) fn within(share: usize, mut lines: Vec<Line>) -> Vec<Line> {
    let mut used = 0;
    for line in &mut lines {
        line.turn = if used > share { Turn::Last } else { line.turn };
        used += line.size();
    }
    lines
}

pub(super) struct Page {
    title: String,
    lines: Vec<Line>,
}

impl Page {
    pub(super) fn new(title: &str) -> Self {
        Self { title: title.to_owned(), lines: Vec::new() }
    }

    pub(super) fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = Line>) {
        let (top, mut lines) = (self.lines.len(), lines.into_iter().peekable());
        self.lines.extend(lines.peek().map(|_| Line::heading(format!("\n## {heading}"))));
        let mut nearest = top;
        for line in lines {
            let is_heading = line.turn == Turn::WithItsLines;
            let heading = Some(if is_heading { top } else { nearest });
            nearest = if is_heading { self.lines.len() } else { nearest };
            self.lines.push(Line { heading, ..line });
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

        let mut order: Vec<usize> = (0..self.lines.len()).collect();
        order.retain(|at| self.lines[*at].turn != Turn::WithItsLines);
        let earliest = if is_roomy { Turn::First } else { Turn::InOrder };
        order.sort_by_key(|at| self.lines[*at].turn.max(earliest));
        let mut is_kept = vec![false; self.lines.len()];
        for at in order {
            let with_headings = std::iter::successors(Some(at), |at| self.lines[*at].heading);
            let new: Vec<usize> = with_headings.filter(|at| !is_kept[*at]).collect();
            let cost: usize = new.iter().map(|at| self.lines[*at].size()).sum();
            let excess = cost.saturating_sub(left);
            if excess > 0 && self.lines[at].shown < excess + SHORTEST_QUOTE {
                break;
            }
            self.lines[at].shown -= excess;
            left -= cost - excess;
            new.into_iter().for_each(|at| is_kept[at] = true);
        }
        let mut is_kept = is_kept.into_iter();
        self.lines.retain(|_| is_kept.next() == Some(true));
        for line in &mut self.lines {
            let more = left.min(line.most - line.shown);
            (line.shown, left) = (line.shown + more, left - more);
        }
        let body: String = self.lines.iter().map(Line::render).collect();
        (
            if body.is_empty() {
                body
            } else {
                format!("{title}{body}{ending}").trim_start().to_owned()
            },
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
