//! Telling which edit wrote a line. Edits have no line numbers, so it goes by the line and its neighbours.

use std::collections::HashSet;

use loci_core::Change;
use loci_extract::Edited;

/// So many neighbours on each side are compared.
const NEIGHBOURS: usize = 8;

/// Fewer matching bytes than this, as in a lone `}`, fit anywhere.
const LEAST_BYTES: usize = 6;

/// The greater fits better.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    bytes: usize,
    /// Of two that fit alike the later wrote it, unless that only wrote the whole file out again.
    order: i64,
}

impl Fit {
    pub(super) fn is_any(self) -> bool {
        self.bytes > 0
    }
}

/// Without its spacing, which a formatter may have changed.
pub(super) fn flat(line: &str) -> String {
    line.split_whitespace().collect()
}

/// `lines` are the file's, made flat.
pub(super) fn fit(edit: &Edited, lines: &[String], at: usize) -> Fit {
    let written: Vec<(String, bool)> =
        edit.change.new_lines().into_iter().map(|(line, is_new)| (flat(line), is_new)).collect();
    let is_fragment = matches!(edit.change, Change::Replace { .. });
    let matches = |place: usize, line: &String| {
        // An edit may begin and end within a line.
        let (own, is_edge) = (&written[place].0, place == 0 || place + 1 == written.len());
        own == line || (is_fragment && is_edge && own.len() >= LEAST_BYTES && line.contains(own))
    };
    let around = |place: usize| {
        let up = (0..place)
            .rev()
            .zip(lines[..at].iter().rev())
            .take(NEIGHBOURS)
            .take_while(|(place, line)| matches(*place, line));
        let down = (place + 1..written.len())
            .zip(&lines[at + 1..])
            .take(NEIGHBOURS)
            .take_while(|(place, line)| matches(*place, line));
        up.chain(down)
            .map(|(place, _)| place)
            .chain([place])
            .map(|place| written[place].0.len())
            .sum::<usize>()
    };
    let places =
        (0..written.len()).filter(|place| written[*place].1 && matches(*place, &lines[at]));
    let time = edit.at.millis();
    let best = places.map(around).max().filter(|bytes| *bytes >= LEAST_BYTES);
    best.map(|bytes| Fit { bytes, order: if is_fragment { time } else { -time } })
        .unwrap_or_default()
}

/// How many lines an edit wrote that are among those `present`.
pub(super) fn surviving(change: &Change, present: Option<&HashSet<&String>>) -> usize {
    let written =
        change.new_lines().into_iter().filter(|(_, is_new)| *is_new).map(|(line, _)| flat(line));
    written
        .filter(|line| {
            line.len() >= LEAST_BYTES && present.is_none_or(|present| present.contains(line))
        })
        .count()
}
