//! Aider's `.aider.chat.history.md`, which lies in its project and holds all of that one's sessions.
//!
//! The lines of the user and of the program end in two spaces, which tells them from a reply's own
//! headings and quotations.

use std::path::Path;

use loci_core::Voice;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::common::{FileContext, Session, short_hash};
use super::{Format, Recognise, Sample, Shape};
use crate::git::Repository;
use crate::parsed::Parsed;

pub(crate) const FILE: &str = ".aider.chat.history.md";

/// One that came with a repository holds someone else's words, which must not pass for the user's rules.
pub fn is_anothers_history(file: &Path) -> bool {
    file.ends_with(FILE) && Repository::around(file).is_some_and(|it| it.tracks(file))
}

const HOST: &str = "aider";
const OPENING: &str = "# aider chat started at ";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Aider;

#[derive(Clone, Copy, PartialEq)]
enum Speaker {
    User,
    Program,
    Model,
    Thought,
}

impl Recognise for Aider {
    const SHAPE: Shape = Shape::HostFile;

    fn recognises(sample: &Sample) -> bool {
        sample.text.trim_start().starts_with(OPENING)
    }
}

impl Format for Aider {
    fn read(
        &mut self,
        text: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let lines: Vec<&str> = text.trim_start().lines().collect();
        for lines in lines.chunk_by(|_, next| !next.starts_with(OPENING)) {
            read_session(lines[0].trim_start_matches(OPENING).trim(), &lines[1..], context, parsed);
        }
        Ok(())
    }
}

fn read_session(began: &str, lines: &[&str], context: &FileContext, parsed: &mut Parsed) {
    let turns = turns(lines);
    // Not its folder, which may be renamed.
    let first = turns.iter().find(|(speaker, _)| *speaker == Speaker::User);
    let key = format!("{began} {:06x}", short_hash(first.map_or("", |(_, text)| text)));
    let mut session = Session::new(HOST, &key);
    session.folder = context.path.parent().map(|folder| folder.to_string_lossy().into_owned());
    let (mut model, mut asked) = (None, String::new());
    for (nth, (speaker, text)) in turns.into_iter().enumerate() {
        let mut message = session.message(Some(&nth.to_string()), &began.into(), context, parsed);
        message.model.clone_from(&model);
        match speaker {
            Speaker::User => {
                // `/ask WORDS` is logged, and then its words once more.
                let words = if text.starts_with('/') { mode_words(&text) } else { &text };
                if words != asked && words != "<blank>" {
                    message.user(words);
                }
                asked = words.to_owned();
            }
            Speaker::Model | Speaker::Thought => {
                message.say(
                    if speaker == Speaker::Model { Voice::Assistant } else { Voice::Thinking },
                    &text,
                );
                asked.clear();
            }
            Speaker::Program => {
                for line in text.lines() {
                    let named = line.strip_prefix("Model: ").or(line.strip_prefix("Main model: "));
                    model = named.and_then(|it| it.split(' ').next()).map(str::to_owned).or(model);
                    match line.strip_prefix("Applied edit to ") {
                        Some(file) => message.call(file, "edit", &json!({ "path": file })),
                        None => message.bookkeeping(),
                    }
                }
            }
        }
    }
}

/// What a command says to the model, which for most is nothing.
fn mode_words(line: &str) -> &str {
    match line.split_once(char::is_whitespace).unwrap_or((line, "")) {
        ("/ask" | "/code" | "/architect" | "/context" | "/help", words) => words,
        (command, _) if command[1..].chars().all(|c| c.is_ascii_lowercase() || c == '-') => "",
        _ => line,
    }
}

fn turns(lines: &[&str]) -> Vec<(Speaker, String)> {
    // An editor may have trimmed them all.
    let has_ends = lines.iter().any(|line| line.ends_with("  "));
    let (mut turns, mut open) = (Vec::<(Speaker, String)>::new(), Speaker::Model);
    for line in lines {
        let is_ended = line.ends_with("  ") || !has_ends;
        let own = |mark| {
            line.strip_prefix(mark).map(|it: &str| it.strip_prefix(' ').unwrap_or(it).trim_end())
        };
        let last = turns.last().map(|(speaker, _)| *speaker);
        let (speaker, text) = match (open, own("####"), own(">")) {
            _ if line.starts_with("<thinking-content-")
                || line.starts_with("</thinking-content-") =>
            {
                open = if line.starts_with("</") { Speaker::Model } else { Speaker::Thought };
                continue;
            }
            (_, Some(text), _) if is_ended => (Speaker::User, text),
            // A report of several lines has its mark only on the first, and its spaces on the last.
            (Speaker::Model, _, Some(text)) if is_ended || last == Some(Speaker::Program) => {
                (Speaker::Program, text)
            }
            _ => (open, *line),
        };
        match speaker {
            Speaker::User => open = Speaker::Model,
            Speaker::Program => open = if is_ended { Speaker::Model } else { Speaker::Program },
            _ => {}
        }
        match turns.last_mut().filter(|_| last == Some(speaker)) {
            Some((_, so_far)) => so_far.extend(["\n", text]),
            None => turns.push((speaker, text.to_owned())),
        }
    }
    let trimmed =
        turns.into_iter().map(|(speaker, text)| (speaker, text.trim_matches('\n').to_owned()));
    trimmed.filter(|(_, text)| !text.is_empty()).collect()
}
