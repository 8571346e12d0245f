//! Asking a repository about one file. Paths are from its top folder, and are never patterns.

use std::io;
use std::path::Path;

use loci_core::Time;

use super::{Commit, Repository};

fn literal(path: &str) -> String {
    format!(":(top,literal){path}")
}

fn since(time: Time) -> String {
    format!("--since=@{} +0000", time.millis() / 1000)
}

impl Repository {
    /// The latest commits that changed a file, under whatever name it then had.
    pub fn history_of(&self, path: &str, most: usize) -> io::Result<Vec<Commit>> {
        self.commits(&[
            "--follow",
            "--find-renames",
            &format!("--max-count={most}"),
            "--",
            &literal(path),
        ])
    }

    /// The commit that last changed a line of the file as it is on disk; none if that is not committed.
    pub fn blame(&self, path: &str, line: usize) -> io::Result<Option<Commit>> {
        let lines = format!("-L{line},{line}");
        let told =
            self.output(&["blame", "--porcelain", "--no-textconv", "-w", &lines, "--", path], "")?;
        match told.split(' ').next().filter(|hash| hash.contains(|digit| digit != '0')) {
            Some(hash) => Ok(self.commits(&["--max-count=1", hash])?.pop()),
            None => Ok(None),
        }
    }

    /// The first commit on a local branch, between two times, that added this text to a file.
    pub fn commit_adding(
        &self,
        path: &str,
        text: &str,
        (from, to): (Time, Time),
    ) -> io::Result<Option<Commit>> {
        let mut found = self.commits(&[
            "--branches",
            "HEAD",
            &since(from),
            &format!("-S{text}"),
            "--",
            &literal(path),
        ])?;
        // Commits are timed to the second.
        found.retain(|commit| (from.millis() - 999..=to.millis()).contains(&commit.time.millis()));
        let Some(first) = found.pop() else { return Ok(None) };
        // The search also finds a commit that took it out.
        let blob = first.files.first().and_then(|file| file.blob.as_deref());
        let content = blob.map(|blob| self.output(&["cat-file", "blob", blob], "")).transpose()?;
        Ok(content.is_some_and(|content| content.contains(text)).then_some(first))
    }

    /// The latest commits that are checked out and landed after a time.
    pub fn commits_since(&self, time: Time, most: usize) -> io::Result<Vec<Commit>> {
        let mut found =
            self.commits(&["--no-renames", &since(time), &format!("--max-count={most}")])?;
        found.retain(|commit| commit.landed_at > time);
        Ok(found)
    }

    /// The paths that git tracks and that differ on disk from the last commit, or may.
    pub fn uncommitted(&self) -> io::Result<Vec<String>> {
        let names =
            self.output(&["diff-index", "--name-only", "-z", "--ignore-submodules", "HEAD"], "")?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn tracks(&self, file: &Path) -> bool {
        let path = literal(&file.strip_prefix(self.checkout()).unwrap_or(file).to_string_lossy());
        self.output(&["ls-files", "--", &path], "").is_ok_and(|it| !it.is_empty())
    }

    fn commits(&self, options: &[&str]) -> io::Result<Vec<Commit>> {
        let mut all = Vec::new();
        self.log(options, "", |commit| {
            all.push(commit);
            io::Result::Ok(())
        })?;
        Ok(all)
    }
}
