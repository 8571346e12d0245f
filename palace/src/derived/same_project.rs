//! Finding that two wings are one project, when a folder is gone and git can no longer tell.

use std::collections::HashSet;
use std::path::Path;

use loci_core::{Error, Result, Scope, WingNo, file_name, label};
use loci_store::derived::{self, Owner};
use loci_store::wings::{self, Whereabouts};
use loci_store::{Store, Writer, newly_shared};

use crate::project::{ancestors, is_home};

/// So many files in common show that two folders of like name hold the same code.
const SHARED_FILES: usize = 2;

/// What files are called in any project of a kind.
const USUAL_NAMES: &str = "__init__ app ci config globals index layout lib main mod models page package readme release routes \
    server settings test types urls utils views";

const CHECKOUT_WORDS: [&str; 11] = [
    "branch", "bugfix", "feat", "feature", "fix", "hotfix", "issue", "pr", "review", "worktree",
    "wt",
];

/// How two folders are alike, from least to most.
#[derive(PartialEq, PartialOrd, Eq, Ord)]
enum Likeness {
    /// One is named, or hidden, as a second checkout of the other would be.
    Name,
    /// One is a worktree of the other, or both are the same place in different homes.
    Place,
}

/// The newer of two is merged into the older, unless that one is only a worktree.
/// None is merged if that would bring it within one of the remotes' `scopes`.
pub(super) fn join(writer: &Writer, wing: WingNo, scopes: &[Scope]) -> Result<()> {
    let all = wings::whereabouts(writer)?;
    let Some(own) = all.get(&wing) else { return Ok(()) };
    for (&other, theirs) in all.iter().filter(|(other, _)| **other != wing) {
        let is_known_apart = !own.identities.is_empty() && !theirs.identities.is_empty();
        let (ours, others) = (descent(own, theirs), descent(theirs, own));
        let is_same = match ours.as_ref().max(others.as_ref()) {
            _ if is_known_apart => false,
            Some(Likeness::Place) => true,
            Some(Likeness::Name) => share_files(writer, wing, other)?,
            None => false,
        };
        if !is_same {
            continue;
        }
        let (from, into) =
            if (ours, wing) > (others, other) { (wing, other) } else { (other, wing) };
        let merged = writer.attempt(|| {
            match newly_shared(writer, scopes, || wings::merge(writer, from, into, false))? {
                Some(_) => Err(Error::invalid("it would be shared")),
                None => Ok(()),
            }
        })?;
        if merged.is_ok() && wings::home(writer, from)? == into {
            derived::mark_stale(writer, Owner::Wing(from))?;
            derived::mark_stale(writer, Owner::Wing(into))?;
            if from == wing {
                break;
            }
        }
    }
    Ok(())
}

/// How much a wing looks like an offshoot of another.
fn descent(offshoot: &Whereabouts, origin: &Whereabouts) -> Option<Likeness> {
    // Every one of its folders, or a worktree would lead on to each project of that name.
    let of = |folder: &String| {
        let is_gone = |other: &&String| !Path::new(folder).exists() || !Path::new(other).exists();
        origin.folders.iter().filter(is_gone).filter_map(|other| likeness(folder, other)).max()
    };
    offshoot.folders.iter().map(of).min().flatten()
}

fn likeness(folder: &str, origin: &str) -> Option<Likeness> {
    let (name, parts) = (label(file_name(origin)), from_home(folder));
    // `ferry-issue-90` is a checkout of `ferry`, and `ferry-admin` or another client's `ferry` is not.
    let is_checkout = |part: &String| {
        let mut suffix =
            part.strip_prefix(&format!("{name}-")).into_iter().flat_map(|rest| rest.split('-'));
        suffix.any(|word| word.parse::<u32>().is_ok() || CHECKOUT_WORDS.contains(&word))
    };
    let holds_worktrees = |part: &String| part.ends_with("worktrees");
    let within = folder.strip_prefix(origin).filter(|rest| rest.starts_with('/'));
    if is_home(origin) || is_home(folder) {
        None
    } else if let Some(within) = within {
        // A folder of projects is not the origin of each.
        within
            .split('/')
            .take(2)
            .any(|part| part.starts_with('.') || part == "worktrees")
            .then_some(Likeness::Name)
    } else if (parts.len() > 1 && parts == from_home(origin))
        || (parts.iter().any(holds_worktrees) && parts.contains(&name))
    {
        Some(Likeness::Place)
    } else {
        (Path::new(folder).parent() == Path::new(origin).parent()
            && parts.last().is_some_and(is_checkout))
        .then_some(Likeness::Name)
    }
}

/// A folder's path from its home folder, or from the root.
fn from_home(folder: &str) -> Vec<String> {
    let mut parts: Vec<String> = ancestors(folder).map(|folder| label(file_name(folder))).collect();
    parts.reverse();
    parts
}

fn share_files(store: &Store, one: WingNo, other: WingNo) -> Result<bool> {
    let telling = |wing| -> Result<HashSet<String>> {
        let is_telling = |path: &String| {
            let stem = file_name(path).split_once('.').map(|(stem, _)| stem.to_lowercase());
            path.contains('/')
                && stem.is_some_and(|stem| {
                    !stem.is_empty() && !USUAL_NAMES.split(' ').any(|it| it == stem)
                })
        };
        Ok(wings::files(store, wing)?.into_iter().filter(is_telling).collect())
    };
    let (ours, theirs) = (telling(one)?, telling(other)?);
    let shared = ours.intersection(&theirs).count();
    // Two projects from one template share a few of many.
    Ok(shared >= SHARED_FILES && 10 * shared >= ours.len().min(theirs.len()))
}
