//! The commands that build, test, lint and run the project: those that were seen to succeed.

use loci_core::{Finding, Result};

use super::Extractor;

use crate::jobs::job;
use crate::manifests::is_own_folder;
use crate::session::{Command, Session};
use crate::{is_in, pattern};

/// They change only how much is printed.
const CHATTER: &str = "-v -vv -q --verbose --quiet -count=1";

const LONGEST_COMMAND: usize = 200;

pub(super) struct Commands;

impl Extractor for Commands {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>> {
        let mut findings: Vec<Finding> = Vec::new();
        for run in session.runs() {
            for command in run.commands.iter().filter(|command| command.has_passed()) {
                let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
                let folder = command.folder.clone().filter(|folder| is_own_folder(folder));
                let Some((job, folder)) = job(&words).zip(folder) else { continue };
                // `--manifest-path ../other/Cargo.toml`
                if words[1..job.length].iter().zip(&words).any(|(word, before)| {
                    *before != "-o" && pattern!(r"(?:^|=)(?:/|~|\.\./)").is_match(word)
                }) {
                    continue;
                }
                let kept = words[..job.length].iter().filter(|word| !is_in(CHATTER, word));
                let words = kept.map(|word| (*word).to_owned()).collect();
                let line = Command {
                    words,
                    variables: command.variables.clone(),
                    folder: Some(folder.clone()),
                    ..*command
                }
                .line();
                let finding = Finding::new(job.relation, line, run.at, vec![run.call, run.result]);
                let last = findings.iter().rfind(|last| last.relation == job.relation);
                if finding.object.len() <= LONGEST_COMMAND
                    && last.is_none_or(|last| last.object != finding.object)
                {
                    findings.push(Finding { key: folder, weight: job.breadth as u32, ..finding });
                }
            }
        }
        Ok(findings)
    }
}
