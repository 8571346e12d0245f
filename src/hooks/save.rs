//! Saving transcripts: into the palace, or into its spool when the palace cannot take them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use loci_palace::{Calendar, CatchUp, Error, Palace, Placement, Porch, Trouble};

use super::guard::Log;
use crate::sources::{Miner, Report, Sink, Source, discover};

pub(super) struct Saver<'a> {
    pub(super) palace: &'a loci_palace::Result<Palace>,
    pub(super) porch: &'a Porch,
    pub(super) calendar: &'a Calendar,
    pub(super) log: &'a Log,
}

impl Saver<'_> {
    /// Saves about `allowance` bytes at most, and returns how many it did.
    pub(super) fn save(&self, sources: &[Source], allowance: u64) -> u64 {
        let palace = self.palace.as_ref().ok();
        let mut fault = self.palace.as_ref().err().map(describe);
        let (mut saved, mut has_spooled) = (0, false);
        for source in sources {
            let left = allowance.saturating_sub(saved);
            // What follows a spooled stretch must not overtake it.
            let is_behind = self.porch.bookmark(&source.name()).is_some();
            if let Some(palace) = palace.filter(|_| fault.is_none() && !is_behind) {
                match self.mine(Sink::Palace(palace), source, left) {
                    Ok(bytes) => {
                        saved += bytes;
                        continue;
                    }
                    Err(error) => fault = Some(describe(&error)),
                }
            }
            has_spooled = true;
            match self.mine(Sink::Spool(self.porch, palace), source, left) {
                Ok(bytes) => saved += bytes,
                Err(error) => {
                    let cause =
                        fault.map(|(_, fault)| format!("{fault}; and ")).unwrap_or_default();
                    self.log.fail(Trouble::Save, format_args!("{cause}the spool failed: {error}"));
                    return saved;
                }
            }
        }
        match fault {
            Some((step, fault)) => {
                self.log.fail(step, format_args!("{fault}. What is new is safe in the spool"))
            }
            // Only a write shows that writing works.
            None if saved > 0 && !has_spooled => self.log.pass(Trouble::Save),
            None => {}
        }
        saved
    }

    fn mine(&self, sink: Sink, source: &Source, allowance: u64) -> loci_palace::Result<u64> {
        let mut miner = Miner::new(sink, self.calendar, Placement::default()).within(allowance);
        if miner.has_read(source) {
            return Ok(0);
        }
        miner.mine(source, &mut |_| {})?;
        let Report { losses, bytes_read, .. } = miner.finish()?;
        match losses.first() {
            Some(loss) => self.log.fail(Trouble::Transcript, loss),
            None if bytes_read > 0 => self.log.pass(Trouble::Transcript),
            None => {}
        }
        Ok(bytes_read)
    }
}

fn describe(error: &Error) -> (Trouble, String) {
    match error {
        Error::Busy => (Trouble::Lock, "the palace stayed locked by another process".to_owned()),
        error => (Trouble::Save, error.to_string()),
    }
}

/// Those of these transcripts that exist, each with the subagents in its session's folder.
pub(super) fn with_subagents<'a>(
    transcripts: impl IntoIterator<Item = &'a PathBuf>,
) -> Vec<Source> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for transcript in transcripts.into_iter().filter(|transcript| transcript.is_file()) {
        files.push(transcript.clone());
        folders.push(transcript.with_extension("").join("subagents"));
    }
    let mut sources = discover(&files).0;
    sources.extend(found_in(&folders));
    sources
}

/// Version 2.0 keeps the subagents of all sessions beside their transcripts.
pub(super) fn subagents_beside(transcript: &Path) -> Vec<Source> {
    found_in(&siblings(transcript, "agent-"))
}

/// The project's last few sessions, one of which may have been killed before its hooks ran.
pub(super) fn latest_beside(transcript: &Path) -> Vec<Source> {
    let mut sessions = siblings(transcript, "");
    sessions
        .sort_by_cached_key(|path| Reverse(path.metadata().and_then(|file| file.modified()).ok()));
    sessions.truncate(4);
    found_in(&sessions)
}

/// Every transcript of this one's project, or of all projects. Outside a `projects` folder it may
/// lie anywhere at all, so only Claude Code's own files right beside it count.
pub(super) fn all_around(transcript: &Path, reach: CatchUp) -> Vec<Source> {
    match transcript.ancestors().nth(2).filter(|root| root.ends_with("projects")) {
        _ if reach == CatchUp::Off => Vec::new(),
        Some(projects) if reach == CatchUp::All => found_in(&[projects.to_owned()]),
        _ => with_subagents(&siblings(transcript, "")).into_iter().map(Source::unbidden).collect(),
    }
}

fn siblings(transcript: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = transcript.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<PathBuf> =
        named.map(|entry| entry.path()).filter(|path| is_jsonl(path)).collect();
    paths.sort();
    paths
}

fn found_in(paths: &[PathBuf]) -> Vec<Source> {
    let sources = discover(paths).0.into_iter();
    sources.filter(|source| is_jsonl(&source.path)).map(Source::unbidden).collect()
}

fn is_jsonl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}
