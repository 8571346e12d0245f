//! The commits that came of a conversation: those that it made, and those that took up its edits.

use loci_core::{Finding, Relation, Result, is_absolute};

use super::Extractor;
use crate::pattern;
use crate::session::{Event, Session};

/// A shorter line could have been written by anyone.
const TELLING_LINE: usize = 20;

/// Each costs a call to git.
const MOST_LOOKS: usize = 8;

pub(super) struct Commits;

impl Extractor for Commits {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>> {
        let (mut findings, mut uncommitted) = (Vec::new(), Vec::new());
        let commit = |hash: &str, subject: &str, at, evidence| Finding {
            detail: Some(subject.trim().to_owned()),
            key: hash[..7].to_owned(),
            ..Finding::new(Relation::Committed, &hash[..7], at, evidence)
        };
        for event in &session.events {
            match event {
                Event::Edited(edit) if !is_absolute(&edit.path) => {
                    let written = edit.change.new_lines().into_iter().filter(|(_, is_new)| *is_new);
                    let line = written
                        .map(|(line, _)| line.trim())
                        .filter(|it| it.len() < 200 && !it.contains("***"))
                        .max_by_key(|it| it.len());
                    if let Some(line) = line.filter(|line| line.len() >= TELLING_LINE) {
                        uncommitted
                            .retain(|(other, _): &(&crate::Edited, _)| other.path != edit.path);
                        uncommitted.push((edit, line));
                    }
                }
                Event::Ran(run) => {
                    let mut commits = run
                        .commands
                        .iter()
                        .filter(|it| {
                            it.words[0] == "git" && it.words.iter().any(|word| word == "commit")
                        })
                        .peekable();
                    if commits.peek().is_some()
                        && commits.all(|it| {
                            it.folder.is_some() && !it.words.contains(&"-C".to_owned())
                                || it.words.contains(&session.setting.folder)
                        })
                    {
                        for made in pattern!(r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.*)$")
                            .captures_iter(&run.output)
                        {
                            findings.push(commit(
                                &made[1],
                                &made[2],
                                run.at,
                                vec![run.call, run.result],
                            ));
                            uncommitted.clear();
                        }
                    }
                }
                _ => {}
            }
        }
        for (edit, line) in uncommitted.into_iter().rev().take(MOST_LOOKS) {
            if let Some((hash, subject, drawer)) =
                session.surroundings.commit_adding(&edit.path, line, edit.at)
                && findings.iter().all(|known| !hash.starts_with(&known.key))
            {
                findings.push(commit(&hash, &subject, edit.at, vec![edit.call, drawer]));
            }
        }
        Ok(findings)
    }
}
