//! The files of a folder that are neither hidden nor ignored.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::gitignore::Gitignore;
use ignore::{DirEntry, WalkBuilder};

/// From the least say to the most.
const RULES: [&str; 3] = [".git/info/exclude", ".gitignore", ".ignore"];

/// Files and folders, without links. Above a folder that is no project, a `.gitignore` is about
/// something else.
pub(super) fn shown(root: &Path, heeds_rules: bool, is_project: bool) -> HashSet<PathBuf> {
    let top = if is_project { usize::MAX } else { 1 };
    if heeds_rules && root.ancestors().take(top).any(has_a_pipe) {
        return shown_despite_pipes(root, root, is_project);
    }
    let (sender, piped) = mpsc::channel();
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(heeds_rules).hidden(true).parents(is_project);
    walk.require_git(root.ancestors().any(|folder| folder.join(".git").exists()) && is_project);
    walk.filter_entry(move |entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        !(heeds_rules
            && is_folder
            && has_a_pipe(entry.path())
            && sender.send(entry.path().to_owned()).is_ok())
    });
    let mut shown = paths(&walk);
    shown
        .extend(piped.try_iter().flat_map(|folder| shown_despite_pipes(&folder, root, is_project)));
    shown
}

fn paths(walk: &WalkBuilder) -> HashSet<PathBuf> {
    walk.build()
        .flatten()
        .filter(|entry| !entry.path_is_symlink())
        .map(DirEntry::into_path)
        .collect()
}

/// The walker opens whatever has such a name, and would wait on a pipe for ever.
fn has_a_pipe(folder: &Path) -> bool {
    RULES
        .iter()
        .any(|name| folder.join(name).metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()))
}

/// Slower, since it reads the rules for each entry.
fn shown_despite_pipes(folder: &Path, root: &Path, is_project: bool) -> HashSet<PathBuf> {
    let (mut walk, root) = (WalkBuilder::new(folder), root.to_owned());
    walk.standard_filters(false).hidden(true).filter_entry(move |entry| {
        let above = entry.path().ancestors().skip(1);
        let above = above.take_while(|folder| is_project || folder.starts_with(&root));
        let files = above.flat_map(|folder| RULES.iter().rev().map(|name| folder.join(name)));
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let mut verdicts = files
            .filter(|file| file.is_file())
            .map(|file| Gitignore::new(file).0.matched(entry.path(), is_folder).map(drop));
        !verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    });
    paths(&walk)
}
