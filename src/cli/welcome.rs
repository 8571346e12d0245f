//! How `setup` ends: what it found, and three things to ask about it.

use std::io;

use anyhow::Result;
use loci_palace::{Filter, Palace, Thread, Time, Voice, brief, is_absolute};
use serde::Serialize;

use super::app::App;
use super::terminal::{BOLD, DIM, Out, PLACE, count, inert, paint};
use crate::hosts::Shell;

const PROJECTS_SHOWN: usize = 5;
const LONGEST_TITLE: usize = 60;

#[derive(Serialize)]
pub(super) struct Welcome {
    conversations: usize,
    first_said_at: Time,
    /// The most recent first.
    projects: Vec<Project>,
    questions: Vec<Question>,
}

#[derive(Serialize)]
struct Project {
    wing: String,
    conversations: u64,
    last_said_at: Time,
}

/// As one would put it to an agent, and the command that answers it.
#[derive(Serialize)]
struct Question {
    question: String,
    command: String,
}

impl Welcome {
    /// None if the palace has no conversation.
    pub(super) fn of(palace: &Palace) -> Result<Option<Self>> {
        let spoken = Filter { voices: vec![Voice::User], ..Filter::default() };
        let mut threads = palace.drawers().threads(&spoken, None)?.items;
        threads.retain(|thread| thread.parent.is_none());
        let Some(first_said_at) = threads.iter().map(|thread| thread.first_said_at).min() else {
            return Ok(None);
        };
        let mut projects: Vec<Project> = Vec::new();
        for Thread { wing, last_said_at, .. } in &threads {
            match projects.iter_mut().find(|project| project.wing == *wing) {
                Some(project) => project.conversations += 1,
                None => projects.push(Project {
                    wing: wing.clone(),
                    conversations: 1,
                    last_said_at: *last_said_at,
                }),
            }
        }
        let questions = questions(palace, &threads, &projects)?;
        Ok(Some(Self { conversations: threads.len(), first_said_at, projects, questions }))
    }

    pub(super) fn describe(&self, out: Out, app: &App) -> io::Result<()> {
        writeln!(
            out,
            "\nFound {} in {}, back to {}:",
            count(self.conversations as u64, "conversation"),
            count(self.projects.len() as u64, "project"),
            app.calendar.day(self.first_said_at)
        )?;
        for Project { wing, conversations, last_said_at } in
            self.projects.iter().take(PROJECTS_SHOWN)
        {
            let (held, day) =
                (count(*conversations, "conversation"), app.calendar.day(*last_said_at));
            writeln!(out, "  {}  {held}, the last on {day}", paint(PLACE, inert(wing)))?;
        }
        if self.projects.len() > PROJECTS_SHOWN {
            writeln!(
                out,
                "  and {} more; `loci map` has them all",
                self.projects.len() - PROJECTS_SHOWN
            )?;
        }
        writeln!(out, "\nAsk your agent, or here:")?;
        for Question { question, command } in &self.questions {
            writeln!(out, "  {}", paint(BOLD, inert(question)))?;
            writeln!(out, "    {}", paint(DIM, inert(command)))?;
        }
        writeln!(out)
    }
}

/// `threads` and `projects` have the most recent first, and neither is empty.
fn questions(palace: &Palace, threads: &[Thread], projects: &[Project]) -> Result<Vec<Question>> {
    let ask = |question: String, arguments: &[&str]| {
        anyhow::Ok(Question {
            question,
            command: Shell::NATIVE.join(&[&["loci"], arguments].concat())?,
        })
    };
    let latest = &projects[0].wing;
    let stop = ask(format!("Where did we stop in {latest}?"), &["resume", "--wing", latest])?;

    let mut changed = Vec::new();
    for Project { wing, .. } in projects.iter().take(PROJECTS_SHOWN) {
        changed.extend(palace.history().files(wing)?.into_iter().map(|file| (wing, file)));
    }
    changed.retain(|(_, file)| !is_absolute(&file.path) && !file.path.starts_with('-'));
    let work = match changed
        .into_iter()
        .rev()
        .max_by_key(|(_, file)| (!file.path.contains("test"), file.threads))
    {
        Some((wing, file)) => {
            ask(format!("Why is {} as it is?", file.path), &["why", &file.path, "--wing", wing])?
        }
        None => ask(format!("What have we done in {latest}?"), &["log", "--wing", latest])?,
    };

    // The oldest is the likeliest to have slipped one's mind, and a long one to have mattered.
    // A long title is only the opening of a prompt.
    let older = threads[threads.len() / 2..].iter();
    let older = older.max_by_key(|it| (brief(&it.title, LONGEST_TITLE) == it.title, it.drawers));
    let matter = brief(&older.unwrap_or(&threads[0]).title, LONGEST_TITLE);
    let matter = matter.trim_matches(|c: char| !c.is_alphanumeric());
    let past = ask(format!("What did we say about “{matter}”?"), &["search", matter])?;
    Ok(vec![stop, work, past])
}
