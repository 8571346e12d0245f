//! Validity windows as bars on one time axis.

use std::io;

use loci_palace::{Fact, Time};
use unicode_width::UnicodeWidthStr;

use crate::cite::window;
use crate::cli::app::App;
use crate::cli::terminal::{DIM, MATCH, Out, PLACE, PLAIN, paint};

/// Room for a date at each end of the axis.
const NARROWEST_BAR: usize = 22;

pub(super) fn draw(out: Out, app: &App, facts: &[Fact]) -> io::Result<()> {
    let now = app.now();
    let edges =
        || facts.iter().flat_map(|fact| [fact.valid_from, fact.valid_to]).flatten().chain([now]);
    let (first, last) = (edges().min().unwrap_or(now), edges().max().unwrap_or(now));
    let rows: Vec<(String, String)> = facts
        .iter()
        .map(|fact| (fact.triple.to_string(), window(fact, app.now(), &app.calendar)))
        .collect();
    let Some(label_width) = rows.iter().map(|(label, _)| label.width()).max() else {
        return writeln!(out, "No facts; `loci kg add SUBJECT PREDICATE OBJECT` records one.");
    };
    let spare = app
        .width
        .saturating_sub(rows.iter().map(|(_, window)| window.width()).max().unwrap_or(0) + 4);
    let label_width = label_width.min(spare.saturating_sub(NARROWEST_BAR).max(20));
    let axis =
        Axis { first, last, cells: spare.saturating_sub(label_width).clamp(NARROWEST_BAR, 60) };

    let (start, end) = (
        app.calendar.day(first),
        if last == now { "now".to_owned() } else { app.calendar.day(last) },
    );
    writeln!(
        out,
        "{:label_width$}  {}",
        "",
        paint(DIM, format!("{start}{end:>width$}", width = axis.cells.saturating_sub(start.len())))
    )?;
    for (fact, (label, window)) in facts.iter().zip(&rows) {
        // A label that does not fit gets a line of its own, so that none is cut.
        write!(out, "{}", paint(PLACE, label))?;
        match label_width.checked_sub(label.width()) {
            Some(padding) => write!(out, "{:padding$}  ", "")?,
            None => write!(out, "\n{:label_width$}  ", "")?,
        }
        let (before, bar, after) = axis.bar(fact, fact.holds_at(now));
        let style = if fact.holds_at(now) { MATCH } else { PLAIN };
        writeln!(
            out,
            "{}{}{}  {}",
            paint(DIM, before),
            paint(style, bar),
            paint(DIM, after),
            paint(DIM, window)
        )?;
    }
    Ok(())
}

struct Axis {
    first: Time,
    last: Time,
    cells: usize,
}

impl Axis {
    /// The boundary between cells that lies nearest to a time.
    fn column(&self, time: Time) -> usize {
        let span = |to: Time| to.millis() as f64 - self.first.millis() as f64;
        (span(time) / span(self.last).max(1.0) * self.cells as f64).round() as usize
    }

    /// A bar at least one cell long, and the track on each side. An arrow marks an open end.
    fn bar(&self, fact: &Fact, is_current: bool) -> (String, String, String) {
        let start = fact.valid_from.map_or(0, |from| self.column(from)).min(self.cells - 1);
        let end = fact.valid_to.map_or(self.cells, |to| self.column(to)).max(start + 1);
        let cell = |at| match at {
            _ if at + 1 == end && fact.valid_to.is_none() => '▶',
            0 if fact.valid_from.is_none() => '◀',
            _ if is_current => '█',
            _ => '▒',
        };
        ("·".repeat(start), (start..end).map(cell).collect(), "·".repeat(self.cells - end))
    }
}
