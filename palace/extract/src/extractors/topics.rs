//! The words that a conversation is about: those that its names, its requests and the paths of its
//! edits agree on. Rooms are made of them.

use std::collections::{HashMap, HashSet};

use loci_core::{
    Finding, Relation, Result, Voice, is_absolute, is_filler, is_stop_word, short_stem,
};

use super::Extractor;
use crate::session::Session;
use crate::{is_in, pattern};

/// How many of the first prompts and replies are read, and how much of each.
const PROMPTS: usize = 12;
const REPLIES: usize = 40;
const HEAD_BYTES: usize = 600;

const MOST_TOPICS: usize = 12;

/// Words of any project's layout and of any piece of work.
const NO_TOPICS: &str = "app apps base bin branch bug case chore cmd common component components context core data debug default dev \
    error feat feature feedback function functions handler handlers helper helpers http https impl improve index init internal \
    lib line main manual merge message method mod module name output package packages phase pkg plan refactor remove repo repository result review \
    script scripts service services source spec src support type types user util utils value www";

pub(super) struct Topics;

#[derive(Default)]
struct Word {
    spellings: HashMap<String, u32>,
    score: f32,
    /// Whether a path, a title or a branch has it. Other words are too often mere talk.
    is_a_name: bool,
}

#[derive(Default)]
struct Tally(HashMap<String, Word>);

impl Tally {
    fn add(&mut self, text: &str, score: f32, is_a_name: bool) {
        // A ticket's number, as in `ABC-123`, says nothing of the work.
        let (text, mut seen) =
            (pattern!(r"\b[A-Za-z]{2,6}-\d+").replace_all(text, ""), HashSet::new());
        for word in
            pattern!(r"\p{Lu}?\p{Ll}{3,20}|\p{Lu}{3,}\b|[a-zA-Z]\d+[a-zA-Z]\b").find_iter(&text)
        {
            let word = word.as_str().to_lowercase();
            if is_stop_word(&word) || is_in(NO_TOPICS, &word) {
                continue;
            }
            let stem = short_stem(&word);
            if !is_filler(&stem) && seen.insert(stem.clone()) {
                let known = self.0.entry(stem).or_default();
                *known.spellings.entry(word).or_default() += 1;
                (known.score, known.is_a_name) =
                    (known.score + score, known.is_a_name || is_a_name);
            }
        }
    }
}

impl Extractor for Topics {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>> {
        // Only work on a project is sorted by topic.
        let works = session.steps.iter().any(|step| step.voice == Voice::ToolCall);
        let Some(first) = session.steps.first().filter(|_| works) else { return Ok(Vec::new()) };
        let mut tally = Tally::default();
        for name in &session.setting.names {
            tally.add(name, 0.6, true);
        }
        for (voice, most, worth) in [(Voice::User, PROMPTS, 1.0), (Voice::Assistant, REPLIES, 2.0)]
        {
            let steps: Vec<_> =
                session.steps.iter().filter(|step| step.voice == voice).take(most).collect();
            for step in &steps {
                let text = session.surroundings.text(step.no)?.unwrap_or_default();
                // A path would count for its folders, and an address for its host.
                let head = pattern!(r"\S*/")
                    .replace_all(&text[..text.floor_char_boundary(HEAD_BYTES)], "");
                let opens = step.no == steps[0].no && (voice == Voice::User || step.no == first.no);
                tally.add(
                    &head,
                    worth / (steps.len() + 1) as f32 + if opens { 0.5 } else { 0.0 },
                    false,
                );
            }
        }
        let paths: Vec<&str> =
            session.edits().map(|edit| edit.path.as_str()).filter(|it| !is_absolute(it)).collect();
        for path in &paths {
            let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
            let share = 1.0 / (paths.len() + 1) as f32;
            tally.add(
                file.split('.').find(|part| !part.is_empty()).unwrap_or_default(),
                0.8 * share,
                true,
            );
            tally.add(folder, 0.4 * share, true);
        }

        // Talk that changed nothing is less often about a lasting part of the project.
        let scale = if paths.is_empty() { 75.0 } else { 100.0 };
        let named =
            tally.0.into_iter().filter(|(_, word)| word.is_a_name).filter_map(|(stem, word)| {
                let (spelling, _) =
                    word.spellings.into_iter().max_by(|a, b| (a.1, &b.0).cmp(&(b.1, &a.0)))?;
                let finding = Finding::new(Relation::About, spelling, first.said_at, Vec::new());
                Some(Finding { key: stem, weight: (word.score * scale) as u32, ..finding })
            });
        let mut findings: Vec<Finding> = named.collect();
        findings.sort_by(|a, b| (b.weight, &a.key).cmp(&(a.weight, &b.key)));
        findings.truncate(MOST_TOPICS);
        Ok(findings)
    }
}
