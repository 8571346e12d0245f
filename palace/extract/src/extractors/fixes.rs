//! Errors and their fixes: a command failed, things were changed, and the same command passed.

use loci_core::{DrawerNo, Finding, Relation, Result, brief, is_absolute};

use super::Extractor;
use crate::errors::{error_lines, signature};
use crate::is_in;
use crate::outcome::Outcome;
use crate::session::{Event, Run, Session};

/// After more than this, nobody could say which change was the cure.
const MOST_CHANGES: usize = 12;
const MOST_NAMED: usize = 3;

/// After these, a command runs on other code, and passing proves nothing.
const SWITCHES: &str = "checkout switch stash reset restore";

/// With one of these among its first words, a command changes something. `curl` and `docker ps` cure nothing.
const DEEDS: &str = "add chmod ci clean cp fmt format gen generate get i init install kill link ln migrate mkdir mv pkill pull rebuild \
    remove restart rm setup source start sync tidy touch trust uninstall up update upgrade use";

pub(super) struct Fixes;

impl Extractor for Fixes {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>> {
        let failures = session.events.iter().enumerate().filter_map(|(at, event)| match event {
            Event::Ran(run) if run.has_failed() && !switches_code(run) => {
                Some((run, &session.events[at + 1..]))
            }
            _ => None,
        });
        Ok(failures.filter_map(|(failure, later)| fix(failure, later)).collect())
    }
}

fn switches_code(run: &Run) -> bool {
    run.commands
        .iter()
        .any(|it| it.words[0] == "git" && it.words.iter().any(|word| is_in(SWITCHES, word)))
}

fn fix(failure: &Run, later: &[Event]) -> Option<Finding> {
    let error = error_lines(&failure.output).into_iter().next()?;
    let failed = failure.commands.iter().filter(|command| command.outcome == Outcome::Failed);
    let failed: Vec<String> = failed
        .map(|command| command.folder.as_ref().map(|_| command.line()))
        .collect::<Option<_>>()?;
    let (key, mut changes) = (signature(&error), Vec::<(DrawerNo, String)>::new());
    for event in later {
        match event {
            // A plan, or a scratch file.
            Event::Edited(edit) if is_absolute(&edit.path) || edit.path.ends_with(".md") => {}
            Event::Edited(edit) => changes.push((edit.call, format!("editing {}", edit.path))),
            Event::Ran(run) if switches_code(run) => return None,
            // What was done so far did not help, and that failure has its own turn.
            Event::Ran(run)
                if run.has_failed()
                    && error_lines(&run.output).iter().any(|it| signature(it) == key) =>
            {
                return None;
            }
            Event::Ran(run) => {
                let passed =
                    run.commands.iter().filter(|command| command.outcome == Outcome::Passed);
                let (checks, deeds): (Vec<_>, Vec<_>) =
                    passed.partition(|command| failed.contains(&command.line()));
                let deeds = deeds.into_iter().filter(|it| {
                    it.words.iter().take(3).any(|word| is_in(DEEDS, word))
                        && !is_in("git gh", &it.words[0])
                });
                changes.extend(
                    deeds.map(|deed| (run.call, format!("running {}", brief(&deed.line(), 80)))),
                );
                if failed.iter().all(|line| checks.iter().any(|check| check.line() == *line)) {
                    let mut evidence: Vec<DrawerNo> =
                        changes.iter().map(|(call, _)| *call).collect();
                    evidence.dedup();
                    let evidence = [vec![failure.result], evidence, vec![run.result]].concat();
                    let finding =
                        Finding::new(Relation::FixedBy, describe(&changes)?, run.at, evidence);
                    return Some(Finding { key, detail: Some(error), ..finding });
                }
            }
            Event::Saw { .. } => {}
        }
        if changes.len() > MOST_CHANGES {
            return None;
        }
    }
    None
}

/// None if nothing was changed, so that it passed by chance.
fn describe(changes: &[(DrawerNo, String)]) -> Option<String> {
    let mut named: Vec<&str> = Vec::new();
    for (_, change) in changes {
        named.extend((!named.contains(&change.as_str())).then_some(change.as_str()));
    }
    let more = named.split_off(named.len().min(MOST_NAMED)).len();
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    (!named.is_empty()).then(|| named.join(", ") + &more)
}
