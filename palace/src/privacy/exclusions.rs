//! The projects and files that are never filed.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::rc::Rc;

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};

use crate::config::{Config, Exclude};
use crate::error::{Error, Result};
use crate::filing::{Batch, Conversation, Entry, Identity, Project};
use crate::folder::Folder;
use crate::id::{DrawerId, ThreadId};

/// How many threads and calls a bookmark remembers as withheld.
const REMEMBERED: usize = 128;

/// What the palace's settings and each project's `.loci.toml` exclude.
#[derive(Debug, Default)]
pub struct Exclusions {
    everywhere: GlobSet,
    /// By working folder.
    projects: RefCell<HashMap<String, Rc<Rules>>>,
}

#[derive(Debug)]
struct Rules {
    project: Project,
    /// None if all of it is excluded.
    paths: Option<GlobSet>,
}

/// What has been kept out of one source so far, and so what else must be. It goes in its bookmark.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Withheld {
    threads: VecDeque<ThreadId>,
    calls: VecDeque<DrawerId>,
    entries: u64,
}

impl Withheld {
    /// How many entries.
    pub fn count(&self) -> u64 {
        self.entries
    }
}

fn remember<T: PartialEq>(latest: &mut VecDeque<T>, item: T) {
    if !latest.contains(&item) {
        latest.truncate(REMEMBERED - 1);
        latest.push_front(item);
    }
}

/// Each matches a path and all under it. One that starts at no root may start in any folder.
fn globs(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSet::builder();
    for pattern in patterns
        .iter()
        .map(|pattern| pattern.trim().replace('\\', "/"))
        .filter(|pattern| !pattern.is_empty())
    {
        let whole = match pattern.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => {
                format!("{}/{rest}", globset::escape(&home.to_string_lossy().replace('\\', "/")))
            }
            None if pattern.starts_with('/') || pattern.get(1..2) == Some(":") => pattern,
            None => format!("**/{}", pattern.trim_start_matches("./")),
        };
        let whole = whole.trim_end_matches("/**").trim_end_matches('/');
        for glob in [whole, &format!("{whole}/**")] {
            set.add(GlobBuilder::new(glob).case_insensitive(true).literal_separator(true).build()?);
        }
    }
    set.build()
}

impl Exclusions {
    pub(crate) fn read(folder: &Folder) -> Result<Self> {
        let invalid = |cause: globset::Error| Error::Config {
            path: folder.config(),
            cause: cause.to_string(),
        };
        Ok(Self {
            everywhere: globs(&Config::exclusions(folder)?).map_err(invalid)?,
            ..Self::default()
        })
    }

    /// Whether a file must not even be opened.
    pub fn covers(&self, file: &Path) -> bool {
        self.everywhere.is_match(file)
    }

    /// Takes out of a batch the conversations in excluded folders, and what tools did with excluded
    /// files. Returns how many entries that was.
    pub fn apply(&self, batch: &mut Batch, withheld: &mut Withheld) -> u64 {
        let before = withheld.entries;
        batch.conversations.retain_mut(|conversation| self.keeps(conversation, withheld));
        if !withheld.threads.is_empty() {
            batch.titles.clear();
        }
        withheld.entries - before
    }

    fn keeps(&self, conversation: &mut Conversation, withheld: &mut Withheld) -> bool {
        let folder = conversation.folder.as_deref().unwrap_or_default().replace('\\', "/");
        let rules = self.rules(&folder);
        let is_in_sight = !withheld.threads.contains(&conversation.id)
            && ![&folder, &rules.project.root]
                .iter()
                .any(|folder| self.everywhere.is_match(folder));
        let Some(paths) = rules.paths.as_ref().filter(|_| is_in_sight) else {
            remember(&mut withheld.threads, conversation.id);
            withheld.entries += conversation.entries.len() as u64;
            return false;
        };
        let is_excluded = |path: &String| {
            let path = path.replace('\\', "/");
            self.everywhere.is_match(Path::new(&folder).join(&path))
                || paths.is_match(rules.project.relative(&path))
        };
        let had_entries = !conversation.entries.is_empty();
        conversation.entries.retain(|entry: &Entry| {
            let is_out = entry.paths.iter().any(is_excluded)
                || entry.reply_to.is_some_and(|call| withheld.calls.contains(&call));
            if is_out && let Identity::Hosted { id, .. } = entry.identity {
                remember(&mut withheld.calls, id);
            }
            withheld.entries += u64::from(is_out);
            !is_out
        });
        !had_entries || !conversation.entries.is_empty()
    }

    fn rules(&self, folder: &str) -> Rc<Rules> {
        let mut projects = self.projects.borrow_mut();
        let rules = projects.entry(folder.to_owned()).or_insert_with(|| {
            let project = Project::at(folder, None, false);
            let paths = match &project.config.exclude {
                Exclude::All(all) => (!all).then(GlobSet::empty),
                Exclude::Paths(patterns) => {
                    let within: Vec<String> = patterns
                        .iter()
                        .map(|pattern| pattern.trim_start_matches('/').to_owned())
                        .collect();
                    globs(&within).ok()
                }
            };
            Rc::new(Rules { project, paths })
        });
        Rc::clone(rules)
    }
}
