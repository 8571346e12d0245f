//! The plan as a file that a person marks. It is also where the decisions are kept.

use std::collections::BTreeMap;
use std::fmt::Write;

use loci_core::Result;
use loci_store::{Folder, IfBusy, Task};

use super::{Decision, Plan};
use crate::config::read_text;

const PREFACE: &str = "\
# What could be tidied

Mark a line `[x]` to accept it or `[-]` to reject it, then run `loci tidy --apply`.
Only the marks are read. No drawer is rewritten, and `loci tidy --undo` takes a tidying back.
";

/// The marks in the file, by the suggestions' ids.
#[derive(Debug, Default)]
pub(crate) struct Decisions {
    text: String,
    marks: BTreeMap<String, Decision>,
}

/// The id and the mark of a line such as `- [x] 3fa9c1d2e0 Merge…`, and what follows them.
fn parse(line: &str) -> Option<(&str, Decision, &str)> {
    let (mark, rest) = line
        .trim_start()
        .strip_prefix(['-', '*'])?
        .trim_start()
        .strip_prefix('[')?
        .split_once(']')?;
    let decision = match mark.trim().to_lowercase().as_str() {
        "x" | "y" | "+" => Decision::Accepted,
        "-" | "n" => Decision::Rejected,
        _ => Decision::Open,
    };
    let (id, summary) = rest.trim().split_once(' ').unwrap_or((rest.trim(), ""));
    Some((id, decision, summary))
}

fn line(id: &str, decision: Decision, summary: &str) -> String {
    let mark = match decision {
        Decision::Open => ' ',
        Decision::Accepted => 'x',
        Decision::Rejected => '-',
    };
    format!("{}\n", format!("- [{mark}] {id} {summary}").trim_end())
}

impl Decisions {
    pub(crate) fn read(folder: &Folder) -> Result<Self> {
        let text = read_text(&folder.plan())?.unwrap_or_default();
        let marks = text
            .lines()
            .filter_map(parse)
            .map(|(id, decision, _)| (id.to_lowercase(), decision))
            .collect();
        Ok(Self { text, marks })
    }

    pub(super) fn on(&self, id: &str) -> Decision {
        self.marks.get(id).copied().unwrap_or(Decision::Open)
    }

    /// The ids in the file that have this decision.
    pub(crate) fn ids(&self, wanted: Option<Decision>) -> impl Iterator<Item = &str> {
        let has_it = move |decision: &Decision| wanted.is_none_or(|wanted| wanted == *decision);
        self.marks.iter().filter(move |(_, decision)| has_it(decision)).map(|(id, _)| id.as_str())
    }

    /// Changes these marks in the file, and nothing else.
    pub(crate) fn mark(&self, folder: &Folder, ids: &[&str], decision: Decision) -> Result<()> {
        let marked = |old: &str| match parse(old) {
            Some((id, _, summary)) if ids.contains(&id) => line(id, decision, summary),
            _ => format!("{old}\n"),
        };
        folder.replace(&folder.plan(), &self.text.lines().map(marked).collect::<String>())
    }

    /// Writes a plan in the place of the last. A rejection is kept though its suggestion is gone, since that may return.
    pub(crate) fn write(&self, folder: &Folder, plan: &Plan) -> Result<()> {
        let mut text = PREFACE.to_owned();
        let (rejected, standing): (Vec<_>, Vec<_>) = plan
            .suggestions
            .iter()
            .partition(|suggestion| suggestion.decision == Decision::Rejected);
        for suggestions in standing.chunk_by(|a, b| a.kind == b.kind) {
            let _ = write!(text, "\n## {}\n\n", suggestions[0].kind.heading());
            for suggestion in suggestions {
                text += &line(&suggestion.id, suggestion.decision, &suggestion.summary);
                for quote in &suggestion.quotes {
                    let _ = writeln!(text, "  > {} {}", quote.drawer.short(), quote.text);
                }
            }
        }
        for (at, id) in self.ids(Some(Decision::Rejected)).enumerate() {
            let summary = rejected.iter().find(|it| it.id == id).map_or("", |it| &it.summary);
            text += if at == 0 { "\n## Rejected\n\n" } else { "" };
            text += &line(id, Decision::Rejected, summary);
        }
        folder.replace(
            &folder.plan(),
            &text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}"),
        )
    }
}

/// Takes every word out of the plan, which may quote what has been forgotten, and keeps the marks.
pub(crate) fn strip_plan(folder: &Folder) -> Result<()> {
    let _lock = folder.lock(Task::Tidy, IfBusy::Wait)?;
    let Decisions { text, marks } = Decisions::read(folder)?;
    if text.is_empty() {
        return Ok(());
    }
    let lines: String = marks.iter().map(|(id, decision)| line(id, *decision, "")).collect();
    folder.replace(
        &folder.plan(),
        &format!("Something was forgotten; `loci tidy` writes this plan again.\n\n{lines}"),
    )
}
