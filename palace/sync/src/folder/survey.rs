//! Finding the batches in a folder, under whatever names the tool that carries it has given them.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use loci_core::{BatchName, Result, SyncBatch};
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::{MARKER, if_there, lane_of, place_of};

/// A batch in a copy of a shard, of a lane, of a copy of a copy of the folder.
const DEEPEST: usize = 5;

static LANE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^0-9a-f])([0-9a-f]{16})(?:$|[^0-9a-f])"));

static BATCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"([0-9]{8,10})-([0-9a-f]{10})"));

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

#[derive(Default)]
pub(super) struct Survey {
    /// Those that lie where they were written, in order.
    pub(super) originals: Vec<BatchName>,
    /// Conflicted, renamed and temporary files, each with the batch that it is a copy of.
    pub(super) copies: Vec<(BatchName, PathBuf)>,
}

impl Survey {
    pub(super) fn of(folder: &Path) -> Result<Self> {
        let mut survey = Self::default();
        for root in std::iter::once(folder.to_owned()).chain(conflicted_twins(folder)) {
            let walk = WalkDir::new(&root).follow_links(true).min_depth(1).max_depth(DEEPEST);
            for entry in walk.into_iter().filter_entry(|entry| is_ours(entry, &root)) {
                match entry {
                    // Opening a FIFO would wait for a writer.
                    Ok(entry) if entry.file_type().is_file() => {
                        survey.add(folder, &root, entry.path())
                    }
                    Ok(_) => {}
                    Err(fault) => {
                        let path = fault.path().unwrap_or(&root).to_owned();
                        let is_ours = path == folder || lane_in(&path, &root).is_some();
                        if let Some(cause) =
                            fault.into_io_error().filter(|_| is_ours && path.is_dir())
                        {
                            if_there(Err::<(), _>(cause), &path)?;
                        }
                    }
                }
            }
        }
        survey.originals.sort();
        Ok(survey)
    }

    fn add(&mut self, folder: &Path, root: &Path, path: &Path) {
        let file = name_of(path);
        let named = lane_in(path, root).zip(BATCH.captures(&file)).and_then(|(lane, parts)| {
            Some(BatchName { lane, seq: parts[1].parse().ok()?, tag: parts[2].to_owned() })
        });
        if let Some(name) =
            named.clone().filter(|name| place_of(folder, name).as_deref() == Some(path))
        {
            self.originals.push(name);
        } else if file != MARKER {
            // What it holds counts. Only one that has not arrived yet is known by its name.
            let name = match tag_in(path) {
                Some(tag) => named.filter(|name| name.tag == tag).or_else(|| {
                    Some(BatchName { lane: lane_of(0), seq: BatchName::UNNUMBERED, tag })
                }),
                None => named,
            };
            self.copies.extend(name.map(|name| (name, path.to_owned())));
        }
    }

    /// Each batch once.
    pub(super) fn batches(&self) -> Vec<BatchName> {
        let copies = self.copies.iter().map(|(name, _)| name);
        let (mut batches, unnumbered): (Vec<_>, Vec<_>) = self
            .originals
            .iter()
            .chain(copies)
            .cloned()
            .partition(|name| name.seq != BatchName::UNNUMBERED);
        for copy in unnumbered {
            if batches.iter().all(|name| name.tag != copy.tag) {
                batches.push(copy);
            }
        }
        batches.sort();
        batches.dedup();
        batches
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn lane_in(path: &Path, root: &Path) -> Option<String> {
    let within = path.strip_prefix(root).ok()?.to_string_lossy();
    LANE.captures(&within).map(|found| found[1].to_owned())
}

fn tag_in(path: &Path) -> Option<String> {
    let mut header = [0; SyncBatch::HEADER];
    File::open(path).ok()?.read_exact(&mut header).ok()?;
    SyncBatch::tag_of(&header)
}

/// The folder may hold other things too, even another remote.
fn is_ours(entry: &DirEntry, root: &Path) -> bool {
    let name = name_of(entry.path()).to_lowercase();
    let is_numbered = || {
        let number = name.strip_prefix(&format!("{} ", name_of(root).to_lowercase()));
        number.is_some_and(|number| number.trim_matches(['(', ')']).parse::<u8>().is_ok())
    };
    lane_in(entry.path(), root).is_some()
        || if entry.file_type().is_dir() {
            name.contains("conflict") || name.contains("copy") || is_numbered()
        } else {
            name.contains(".batch")
        }
}

/// Beside the folder, only what a tool has named for a conflict: any other copy may be a person's.
fn conflicted_twins(folder: &Path) -> Vec<PathBuf> {
    let twin = format!(r"^{}( \(|[._](sync-)?conflict)", regex::escape(&name_of(folder)));
    let is_twin = |path: &PathBuf| {
        let name = name_of(path);
        name.to_lowercase().contains("conflict")
            && Regex::new(&twin).is_ok_and(|twin| twin.is_match(&name))
    };
    let beside = folder.parent().and_then(|parent| fs::read_dir(parent).ok());
    beside.into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_twin).collect()
}
