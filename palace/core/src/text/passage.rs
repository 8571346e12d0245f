//! Cutting a long text into passages at its natural edges.

use std::ops::Range;

use super::sentences;

/// A text shorter than this is one remark, and a longer one was pasted rather than typed.
const TYPED: Range<usize> = 151..2000;
/// A sentence of fewer bytes says too little alone, and goes with the next.
const SHORTEST_REMARK: usize = 40;

/// Cuts `text` so that every word lies in one passage. `reach` says how many bytes from the
/// start of a text fit in a passage; it is asked once for each, so the work is linear.
pub fn cut<E>(
    text: &str,
    mut reach: impl FnMut(&str) -> Result<usize, E>,
) -> Result<Vec<Range<usize>>, E> {
    let mut passages = Vec::new();
    let mut rest = text.trim();
    let end = text.trim_end().len();
    let (mut fenced, mut edge) = (false, Edge::Block);
    while !rest.is_empty() {
        let window =
            &rest[..rest.floor_char_boundary(reach(rest)?).max(rest.ceil_char_boundary(1))];
        let edges = edges(window, fenced);
        // The rest of a block that was too long is a passage of its own, or it would drown the next.
        let block_end = edges
            .iter()
            .find(|(kind, at)| edge != Edge::Block && *kind == Edge::Block && *at > 0)
            .copied();
        let best = edges
            .into_iter()
            .filter(|(_, at)| window.len() < rest.len() && *at > window.len() / 3)
            .max();
        let length;
        (edge, length) = block_end.or(best).unwrap_or((Edge::Word, window.len()));
        let start = end - rest.len();
        passages.push(start..start + rest[..length].trim_end().len());
        fenced ^= rest[..length].lines().filter(|line| is_fence(line)).count() % 2 == 1;
        rest = rest[length..].trim_start();
    }
    Ok(passages)
}

/// The sentences of a message that has several. People say much in passing, and in the vector of the
/// whole message it is drowned.
pub fn remarks(text: &str) -> Vec<Range<usize>> {
    let (mut remarks, mut end) = (Vec::<Range<usize>>::new(), 0);
    for sentence in sentences(text).take_while(|_| TYPED.contains(&text.len())) {
        let start = text.len() - text[end..].trim_start().len();
        end = start + sentence.len();
        match remarks.last_mut() {
            Some(last) if last.len() < SHORTEST_REMARK => last.end = end,
            _ => remarks.push(start..end),
        }
    }
    if remarks.len() > 1 { remarks } else { Vec::new() }
}

fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("```") || line.starts_with("~~~")
}

/// From the worst place to cut to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    Word,
    Sentence,
    Line,
    BlankLineInCode,
    /// Between paragraphs, or on the outer side of a code fence.
    Block,
}

/// Every place in `window` that could be cut.
fn edges(window: &str, mut fenced: bool) -> Vec<(Edge, usize)> {
    let mut edges = Vec::new();
    let mut start = 0;
    for line in window.split_inclusive('\n') {
        let end = start + line.len();
        if is_fence(line) {
            edges.push((Edge::Block, if fenced { end } else { start }));
            fenced = !fenced;
        } else if line.trim().is_empty() {
            edges.push((if fenced { Edge::BlankLineInCode } else { Edge::Block }, end));
        } else if line.ends_with('\n') {
            edges.push((Edge::Line, end));
        }
        start = end;
    }
    let mut before = ' ';
    for (at, c) in window.char_indices() {
        if "。！？".contains(before) || (c.is_whitespace() && ".!?".contains(before)) {
            edges.push((Edge::Sentence, at));
        } else if c.is_whitespace() {
            edges.push((Edge::Word, at));
        }
        before = c;
    }
    edges
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &str, size: usize) -> Vec<&str> {
        let Ok(ranges) = cut::<std::convert::Infallible>(text, |_| Ok(size));
        ranges.into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn prefers_paragraphs_then_sentences() {
        assert_eq!(
            pieces("One two three.\n\nFour. Five six.", 26),
            ["One two three.", "Four. Five six."]
        );
        assert_eq!(
            pieces("One two three. Four five six.", 26),
            ["One two three.", "Four five six."]
        );
    }

    #[test]
    fn the_rest_of_a_long_paragraph_stands_alone() {
        assert_eq!(
            pieces("One two three. Four five six.\n\nEnd.", 26),
            ["One two three.", "Four five six.", "End."]
        );
    }

    #[test]
    fn keeps_a_code_block_together() {
        let text = "Run this to build:\n```\nmake\n\nmake test\n```";
        assert_eq!(pieces(text, 32), ["Run this to build:", "```\nmake\n\nmake test\n```"]);
    }

    #[test]
    fn remarks_are_the_sentences_of_a_typed_message() {
        let said = [
            "Thanks! Could you tidy the café's timetable page a little?",
            "By the way, the staging server has moved to Oslo.",
            "The old one will be switched off at the end of the month.",
        ];
        let text = format!(" {}\n", said.join(" \n\n"));
        assert_eq!(remarks(&text).into_iter().map(|range| &text[range]).collect::<Vec<_>>(), said);
        for whole in [said[..2].join(" "), text.repeat(20), "word ".repeat(50)] {
            assert!(remarks(&whole).is_empty(), "{whole}");
        }
    }

    proptest::proptest! {
        #[test]
        fn nothing_is_unseen(text in "([a-zé。 .\n]|```){0,200}", size in 0..40_usize) {
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            let pieces = pieces(&text, size);
            proptest::prop_assert_eq!(solid(&pieces.concat()), solid(&text));
            proptest::prop_assert!(pieces.iter().all(|piece| !piece.is_empty() && piece.len() <= size.max(3)));
        }
    }
}
