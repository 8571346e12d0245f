//! The projects and files that are never filed.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::Path;
use std::rc::Rc;

use globset::{GlobBuilder, GlobSet};
use loci_core::{Batch, Conversation, Entry, Error, Result, Voice, is_absolute, join_path};
use loci_sources::{DREAM_MARK, Withheld};
use loci_store::Folder;

use crate::config::{Config, Exclude};
use crate::project::Project;

/// How many threads and calls a bookmark remembers as withheld.
const REMEMBERED: usize = 128;

/// What the palace's settings and each project's `.loci.toml` exclude.
#[derive(Debug, Default)]
pub(crate) struct Exclusions {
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

impl Rules {
    fn cover(&self, path: &str) -> bool {
        // Outside a repository, the first of these is from the working folder.
        let relative = self.project.relative(path);
        let from_root =
            path.strip_prefix(&self.project.root).and_then(|rest| rest.strip_prefix('/'));
        let mut spellings =
            [relative.as_str()].into_iter().chain(from_root).filter(|path| *path != ".");
        self.paths.as_ref().is_none_or(|paths| spellings.any(|path| paths.is_match(path)))
    }
}

fn remember<T: PartialEq>(latest: &mut VecDeque<T>, item: T) {
    if !latest.contains(&item) {
        latest.truncate(REMEMBERED - 1);
        latest.push_front(item);
    }
}

/// A path as a tool was given it, without `~`, `.` and `..`. The file may be on another machine.
fn resolve(folder: &str, path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => join_path(&home.to_string_lossy().replace('\\', "/"), rest),
        None => join_path(folder, &path),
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
            None if is_absolute(&pattern) => pattern,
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
    pub(crate) fn covers(&self, file: &Path) -> bool {
        self.everywhere.is_match(file)
    }

    /// Takes out of a batch the conversations in excluded folders, and what tools did with excluded
    /// files. Returns how many entries that was.
    pub(crate) fn apply(&self, batch: &mut Batch, withheld: &mut Withheld) -> u64 {
        let before = withheld.entries;
        let is_upgrade = batch.is_upgrade;
        batch
            .conversations
            .retain_mut(|conversation| self.keeps(conversation, is_upgrade, withheld));
        if !withheld.threads.is_empty() {
            batch.titles.clear();
        }
        withheld.entries - before
    }

    fn keeps(
        &self,
        conversation: &mut Conversation,
        is_upgrade: bool,
        withheld: &mut Withheld,
    ) -> bool {
        let folder = conversation.folder.as_deref().unwrap_or_default();
        let is_a_dream = conversation
            .entries
            .first()
            .is_some_and(|it| it.text.trim_start().starts_with(DREAM_MARK));
        let is_covered = self.covers_folder(folder)
            || conversation.roots.iter().any(|it| self.covers_folder(it));
        if is_a_dream || withheld.threads.contains(&conversation.id) || is_covered {
            remember(&mut withheld.threads, conversation.id);
            withheld.entries += conversation.entries.len() as u64;
            return false;
        }
        let had_entries = !conversation.entries.is_empty();
        conversation.entries.retain_mut(|entry: &mut Entry| {
            if entry.voice == Voice::ToolResult {
                self.drop_found_lines(entry.folder.as_deref().unwrap_or(folder), &mut entry.text);
            }
            let here = entry.folder.as_deref();
            let is_named = self.covers_operands(here.unwrap_or(folder), &entry.operands);
            let is_out = is_named
                || here.is_some_and(|here| self.covers_folder(here))
                || entry.paths.iter().any(|path| self.covers_path(here.unwrap_or(folder), path))
                || entry.reply_to.is_some_and(|call| withheld.calls.contains(&call));
            if is_out && let Some(id) = entry.hosted_id() {
                remember(&mut withheld.calls, id);
            }
            // Older readers looked into no shell line or script, and so filed it against the exclusion.
            let answers_one =
                |it: &Entry| entry.reply_to.is_some() && it.hosted_id() == entry.reply_to;
            if is_upgrade
                && (is_named
                    || conversation.disowned.iter().rev().take(REMEMBERED).any(answers_one))
            {
                conversation.disowned.push(entry.clone());
            }
            withheld.entries += u64::from(is_out);
            !is_out
        });
        !had_entries || !conversation.entries.is_empty() || !conversation.disowned.is_empty()
    }

    /// A shell line has too many words to look for a project around each, so only those in another
    /// folder get that. A pattern, such as `.env*`, names what it matches.
    fn covers_operands(&self, folder: &str, operands: &[String]) -> bool {
        let folder = folder.replace('\\', "/");
        let rules = (!operands.is_empty()).then(|| self.rules(&folder));
        let spellings = operands.iter().flat_map(|word| [word.as_str(), word.trim_matches('*')]);
        spellings.filter(|word| !word.is_empty()).any(|word| {
            let path = resolve(&folder, word);
            self.everywhere.is_match(&path)
                || rules.as_ref().is_some_and(|rules| rules.cover(&path))
                || (word.contains('/')
                    && Path::new(&path).exists()
                    && self.covers_path(&folder, word))
        })
    }

    /// A search through a folder names no file, and then prints lines of each as `PATH:LINE`.
    fn drop_found_lines(&self, folder: &str, output: &mut String) {
        let folder = folder.replace('\\', "/");
        let rules = self.rules(&folder);
        let is_excluded = |line: &&str| {
            let Some((name, _)) = line.split_once(':') else { return false };
            name.contains(['.', '/']) && !name.contains(char::is_whitespace) && {
                let path = resolve(&folder, name);
                self.everywhere.is_match(&path) || rules.cover(&path)
            }
        };
        if output.lines().any(|line| is_excluded(&line)) {
            *output = output.split_inclusive('\n').filter(|line| !is_excluded(line)).collect();
        }
    }

    pub(crate) fn covers_folder(&self, folder: &str) -> bool {
        let folder = folder.replace('\\', "/");
        let rules = self.rules(&folder);
        [&folder, &rules.project.root].iter().any(|folder| self.everywhere.is_match(folder))
            || rules.cover(&folder)
    }

    /// Both the project that is worked in and the one that holds the file have a say.
    pub(crate) fn covers_path(&self, folder: &str, path: &str) -> bool {
        let folder = folder.replace('\\', "/");
        let path = resolve(&folder, path);
        let holder = path.rsplit_once('/').map_or("", |(holder, _)| holder);
        self.everywhere.is_match(&path)
            || [&folder, holder].iter().any(|folder| self.rules(folder).cover(&path))
    }

    /// The projects met so far of which nothing is filed, since their exclusions cannot be read.
    pub(crate) fn faults(&self) -> BTreeSet<String> {
        let projects = self.projects.borrow();
        let shut = projects.values().filter(|rules| rules.paths.is_none());
        shut.filter_map(|rules| {
            let project = &rules.project;
            Some(format!("nothing of {} is filed: {}", project.root, project.fault.as_ref()?))
        })
        .collect()
    }

    fn rules(&self, folder: &str) -> Rc<Rules> {
        let mut projects = self.projects.borrow_mut();
        let rules = projects.entry(folder.to_owned()).or_insert_with(|| {
            let mut project = Project::at(folder, None, false);
            let paths = match &project.config.exclude {
                Exclude::All(all) => (!all).then(GlobSet::empty),
                Exclude::Paths(patterns) => {
                    let within: Vec<String> = patterns
                        .iter()
                        .map(|pattern| pattern.trim_start_matches('/').to_owned())
                        .collect();
                    let paths = globs(&within);
                    project.fault = paths
                        .as_ref()
                        .err()
                        .map(|cause| format!("{cause}; correct its .loci.toml"));
                    paths.ok()
                }
            };
            Rc::new(Rules { project, paths })
        });
        Rc::clone(rules)
    }
}
