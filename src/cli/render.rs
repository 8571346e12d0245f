//! A drawer in a few lines: its heading, and a stretch of its text.

use std::fmt::{self, Display};
use std::io;
use std::ops::Range;

use loci_palace::{Card, EDITORS, Todo, Voice, brief};
use unicode_width::UnicodeWidthChar;

use super::app::App;
use super::terminal::{ADDED, BAD, BOLD, DIM, ID, MATCH, Out, PLACE, PLAIN, REMOVED, paint};
use crate::cite;

const INDENT: &str = "    ";

pub(super) fn place(card: &Card) -> impl Display {
    paint(PLACE, format!("{}/{}", card.wing, card.room))
}

pub(super) fn heading(app: &App, card: &Card) -> impl Display {
    fmt::from_fn(|f| {
        let voice = paint(if card.voice == Voice::User { BOLD } else { PLAIN }, card.voice);
        write!(
            f,
            "{}  {}  {}  {voice}",
            paint(ID, card.id.short()),
            app.calendar.minute(card.said_at),
            place(card)
        )?;
        let speaker = card
            .author
            .as_ref()
            .filter(|_| matches!(card.voice, Voice::User | Voice::Note | Voice::Diary));
        for detail in speaker.into_iter().chain(&card.tool).chain(&card.paths) {
            write!(f, " {}", paint(DIM, detail.replace('\n', " ")))?;
        }
        card.teammate
            .iter()
            .try_for_each(|name| write!(f, "  {}", paint(BOLD, format!("from {name}"))))?;
        card.hall.map_or(Ok(()), |hall| write!(f, "  {}", paint(DIM, format!("[{hall}]"))))?;
        for (holds, style, flag) in [
            (card.pinned, BOLD, "pinned"),
            (card.todo == Some(Todo::Open), BOLD, "to do"),
            (card.todo == Some(Todo::Done), DIM, "done"),
            (card.is_error, BAD, "failed"),
            (card.abandoned, BAD, "rewound"),
            (card.is_expired, BAD, "expired"),
        ] {
            if holds {
                write!(f, "  {}", paint(style, flag))?;
            }
        }
        Ok(())
    })
}

pub(super) fn entry(out: Out, app: &App, card: &Card, snippet: &Snippet) -> io::Result<()> {
    writeln!(out, "{}", heading(app, card))?;
    if let Some(regarding) = &card.regarding {
        let text = format!("re: {regarding}");
        let line = Snippet { text: &text, highlights: &[], lines: 1 }.lay_out(app.width);
        writeln!(
            out,
            "{INDENT}{}",
            paint(DIM, line.concat().iter().map(|cell| cell.c).collect::<String>())
        )?;
    }
    if card.voice == Voice::ToolCall
        && card.tool.as_deref().is_some_and(|tool| EDITORS.contains(&tool))
        && snippet.text.lines().any(is_changed)
    {
        let changed: Vec<&str> = snippet.text.lines().filter(|line| is_changed(line)).collect();
        let shown = changed
            .iter()
            .take(2 * snippet.lines)
            .map(|line| format!("{line:.*}", app.width - INDENT.len()));
        diff(out, INDENT, &shown.collect::<Vec<_>>().join("\n"))?;
    } else {
        snippet.write(out, app.width)?;
    }
    notices(app, card).try_for_each(|notice| writeln!(out, "{INDENT}{}", paint(BAD, notice)))
}

fn is_changed(line: &str) -> bool {
    line.starts_with(['+', '-'])
}

pub(super) fn diff(out: Out, indent: &str, diff: &str) -> io::Result<()> {
    diff.lines().try_for_each(|line| {
        let style = match line.as_bytes().first() {
            Some(b'+') => ADDED,
            Some(b'-') => REMOVED,
            _ => DIM,
        };
        writeln!(out, "{indent}{}", paint(style, line))
    })
}

/// What a drawer must not be read without.
pub(super) fn notices(app: &App, card: &Card) -> impl Iterator<Item = String> {
    let corrected = card
        .corrected_by
        .as_ref()
        .map(|it| format!("Corrected {}", cite::correction(it, &app.calendar)));
    let revisited = card
        .revisited_by
        .as_ref()
        .map(|it| format!("Taken up again {}", cite::later(it, &app.calendar)));
    outdated(app, card).into_iter().chain(corrected).chain(revisited)
}

/// How the knowledge graph has moved on from a drawer.
fn outdated(app: &App, card: &Card) -> Option<String> {
    let outdated = card.outdated.as_ref()?;
    let successor =
        outdated.superseded_by.as_ref().map(|fact| format!(", replaced by {}", fact.triple.object));
    Some(format!(
        "Outdated: \"{}\" ended {}{}",
        outdated.ended_fact,
        app.calendar.for_fact(outdated.ended_at),
        successor.unwrap_or_default()
    ))
}

/// The memory record: its kind, and whatever else was stated.
pub(super) fn record(app: &App, card: &Card) -> String {
    let tense = match card.folded_under {
        Some(under) => &format!("folded under {} on", under.short()),
        None if card.is_expired => "expired",
        None => "expires",
    };
    let parts = [
        Some(card.memory.to_string()),
        card.confidence.map(|confidence| format!("confidence {confidence}")),
        card.expires_at.map(|time| format!("{tense} {}", app.calendar.minute(time))),
        card.invalidates_when
            .as_ref()
            .map(|condition| format!("void when {}", brief(condition, 200))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// The memory record and the source, under a hit.
pub(super) fn provenance(out: Out, app: &App, card: &Card) -> io::Result<()> {
    let file = card.source.as_ref().and_then(|path| path.rsplit(['/', '\\']).next());
    let source = match (file, &card.remote, &card.host) {
        (Some(file), ..) => format!("from {file}"),
        (_, Some(remote), _) => format!("on {remote}"),
        // A source's path stays on the machine that read it.
        (.., Some(host)) if card.thread.is_some() => format!("from {host}"),
        _ => "added directly".to_owned(),
    };
    writeln!(out, "{INDENT}{}", paint(DIM, format!("{} · {source}", record(app, card))))
}

/// A text to show in at most so many lines, around where its highlights are thickest.
pub(super) struct Snippet<'a> {
    pub(super) text: &'a str,
    pub(super) highlights: &'a [Range<usize>],
    pub(super) lines: usize,
}

#[derive(Clone, Copy)]
struct Cell {
    c: char,
    is_lit: bool,
}

const ELLIPSIS: Cell = Cell { c: '…', is_lit: false };

impl Snippet<'_> {
    pub(super) fn write(&self, out: Out, width: usize) -> io::Result<()> {
        for line in self.lay_out(width) {
            write!(out, "{INDENT}")?;
            for run in line.chunk_by(|a, b| a.is_lit == b.is_lit) {
                write!(
                    out,
                    "{}",
                    paint(
                        if run[0].is_lit { MATCH } else { PLAIN },
                        run.iter().map(|cell| cell.c).collect::<String>()
                    )
                )?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn lay_out(&self, width: usize) -> Vec<Vec<Cell>> {
        // Room for an ellipsis at each end.
        let mut lines = wrap(&self.cells(), width - INDENT.len() - 2);
        let lit = |first: usize| {
            let runs = lines
                .iter()
                .skip(first)
                .take(self.lines)
                .flat_map(|line| line.split(|cell| !cell.is_lit));
            let mut words: Vec<String> = runs
                .map(|run| run.iter().flat_map(|cell| cell.c.to_lowercase()).collect())
                .collect();
            words.sort();
            words.dedup();
            words.iter().map(String::len).sum::<usize>()
        };
        let first = (0..=lines.len().saturating_sub(self.lines))
            .rev()
            .max_by_key(|first| lit(*first))
            .unwrap_or(0);
        let is_cut = lines.len() > first + self.lines;
        lines = lines.into_iter().skip(first).take(self.lines).collect();
        if let Some(line) = lines.first_mut().filter(|_| first > 0) {
            line.insert(0, ELLIPSIS);
        }
        if let Some(line) = lines.last_mut().filter(|_| is_cut) {
            line.push(ELLIPSIS);
        }
        lines
    }

    /// The text with each run of white space as one space.
    fn cells(&self) -> Vec<Cell> {
        /// Far more than is ever shown; a drawer may hold megabytes.
        const MOST: usize = 8192;

        let mut cells: Vec<Cell> = Vec::new();
        for (at, c) in self.text.char_indices().take(MOST) {
            if !c.is_whitespace() {
                cells.push(Cell {
                    c,
                    is_lit: self.highlights.iter().any(|range| range.contains(&at)),
                });
            } else if cells.last().is_some_and(|last| last.c != ' ') {
                cells.push(Cell { c: ' ', is_lit: false });
            }
        }
        cells.pop_if(|last| last.c == ' ');
        cells
    }
}

/// Breaks at spaces where there are any. (Wrapping crates would lose track of the highlights.)
fn wrap(mut cells: &[Cell], width: usize) -> Vec<Vec<Cell>> {
    let mut lines = Vec::new();
    while !cells.is_empty() {
        let mut used = 0;
        let fitting = cells.iter().take_while(|cell| {
            used += cell.c.width().unwrap_or(1);
            used <= width
        });
        let fits = fitting.count().max(1);
        let space = cells
            .get(..=fits)
            .and_then(|line| line.iter().rposition(|cell| cell.c == ' '))
            .filter(|at| *at > fits / 2);
        let end = space.unwrap_or(fits);
        lines.push(cells[..end].to_vec());
        cells = &cells[end + usize::from(space.is_some())..];
    }
    lines
}
