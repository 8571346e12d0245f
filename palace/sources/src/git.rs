//! Reading a repository through the `git` program, which streams a history of any length.
//!
//! A repository's settings can name programs to run, so every call switches those off. None uses the network.

mod questions;

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use loci_core::Time;
use serde::Serialize;

/// Every field ends in a zero byte, which none can hold. The byte 1 tells a commit from a file's name.
const COMMIT: &str = "--format=%x01%H%x00%an%x00%at%x00%ct%x00%B";

const LOG: [&str; 10] = [
    "log",
    "-z",
    COMMIT,
    "--raw",
    "--no-abbrev",
    "--root",
    "--no-ext-diff",
    "--no-textconv",
    "--no-show-signature",
    "--encoding=UTF-8",
];

/// What the main line is called where no remote says.
const MAIN_LINES: [&str; 4] = ["main", "master", "trunk", "develop"];

pub struct Repository {
    checkout: PathBuf,
}

#[derive(Debug, Clone, Serialize)]
pub struct Commit {
    pub hash: String,
    pub author: String,
    /// When it was written, which a rebase leaves alone.
    pub time: Time,
    pub message: String,
    /// When it took its place in the history.
    #[serde(skip)]
    pub landed_at: Time,
    #[serde(skip)]
    pub files: Vec<ChangedFile>,
}

#[derive(Debug, Clone)]
pub struct ChangedFile {
    pub path: String,
    /// The id of its new content; none if it was deleted.
    pub blob: Option<String>,
    pub renamed_from: Option<String>,
}

/// Where the branches stand.
#[derive(Debug, Default)]
pub struct Tips {
    /// The hashes of the local branches, `HEAD` and the main line.
    pub all: Vec<String>,
    /// The main line's name and hash; none before the first commit.
    pub main: Option<(String, String)>,
    /// The commits at which a shallow clone is cut off.
    pub cut_at: String,
}

/// The name and the mail address that the user has given git for all their repositories.
pub fn user() -> [Option<String>; 2] {
    let output = Command::new("git")
        .args(["config", "--global", "--includes", "--get-regexp", r"^user\."])
        .stdin(Stdio::null())
        .output();
    let settings =
        String::from_utf8_lossy(&output.map(|it| it.stdout).unwrap_or_default()).into_owned();
    ["user.name ", "user.email "].map(|key| {
        settings.lines().rev().find_map(|line| line.strip_prefix(key)).map(str::to_owned)
    })
}

pub(crate) fn is_bare(folder: &Path) -> bool {
    folder.extension().is_some_and(|it| it == "git") && folder.join("objects").is_dir()
}

impl Repository {
    /// The one that is checked out in this very folder.
    pub fn at(checkout: &Path) -> Option<Self> {
        let git = checkout.join(".git");
        (git.join("objects").is_dir() || git.is_file() || is_bare(checkout))
            .then(|| Self { checkout: checkout.to_owned() })
    }

    /// The one that a path lies in, or would if it were there.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    pub fn checkout(&self) -> &Path {
        &self.checkout
    }

    pub fn tips(&self) -> io::Result<Tips> {
        let format = "--format=%(objectname) %(refname) %(symref)";
        let listed =
            self.output(&["for-each-ref", format, "refs/heads", "refs/remotes/origin"], "")?;
        let refs: Vec<Vec<&str>> =
            listed.lines().map(|line| line.split_whitespace().collect()).collect();
        let hash_of =
            |name: &str| refs.iter().find(|it| it.get(1) == Some(&name)).map(|it| it[0].to_owned());
        let default = refs.iter().find_map(|it| it.get(2)?.strip_prefix("refs/remotes/origin/"));
        let named = default.into_iter().chain(MAIN_LINES).find_map(|name| {
            let hash = hash_of(&format!("refs/heads/{name}"));
            Some((
                name.to_owned(),
                hash.or_else(|| hash_of(&format!("refs/remotes/origin/{name}")))?,
            ))
        });
        // It fails before the first commit.
        let head = self.output(&["rev-parse", "HEAD", "--abbrev-ref", "HEAD"], "").ok();
        let head = head.as_deref().and_then(|it| it.trim().split_once('\n'));
        let head = head.map(|(hash, name)| (name.to_owned(), hash.to_owned()));
        let local =
            refs.iter().filter(|it| it.get(1).is_some_and(|name| name.starts_with("refs/heads/")));
        let mut all: Vec<String> = local.map(|it| it[0].to_owned()).collect();
        all.extend(named.iter().chain(&head).map(|(_, hash)| hash.clone()));
        all.sort();
        all.dedup();
        let shallow = self.output(&["rev-parse", "--git-path", "shallow"], "")?;
        let cut_at =
            std::fs::read_to_string(self.checkout.join(shallow.trim_end())).unwrap_or_default();
        Ok(Tips { all, main: named.or(head), cut_at })
    }

    /// Shows `visit` the commits that lead to `tips` and to none of `known`, the oldest first.
    pub fn each_commit<E: From<io::Error>>(
        &self,
        (tips, known): (&[String], &[String]),
        options: &[&str],
        visit: impl FnMut(Commit) -> Result<(), E>,
    ) -> Result<(), E> {
        let known = known.iter().map(|hash| format!("^{hash}\n"));
        let range: String = tips.iter().map(|hash| format!("{hash}\n")).chain(known).collect();
        let usual = ["--reverse", "--no-renames", "--ignore-missing", "--stdin"];
        self.log(&[&usual, options].concat(), &range, visit)
    }

    /// Whether `old` is among the first parents of `tip`, as it is until history is rewritten.
    pub fn continues(&self, tip: &str, old: &str) -> bool {
        let arguments = ["rev-list", "--first-parent", "--parents", "--stdin"];
        let since = self.output(&arguments, &format!("{tip}\n^{old}\n")).unwrap_or_default();
        tip == old || since.lines().last().and_then(|line| line.split(' ').nth(1)) == Some(old)
    }

    /// Shows `visit` each of these contents in turn; none for one that is missing or over `most` bytes.
    pub fn each_blob<E: From<io::Error>>(
        &self,
        ids: &[&str],
        most: u64,
        mut visit: impl FnMut(Option<&[u8]>) -> Result<(), E>,
    ) -> Result<(), E> {
        let input: String = ids.iter().map(|id| format!("{id}\n")).collect();
        self.run(&["cat-file", "--batch"], &input, |output| {
            for _ in ids {
                let (mut heading, mut content) = (String::new(), Vec::new());
                output.read_line(&mut heading)?;
                let size =
                    heading.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
                let mut body = output.take(size.map_or(0, |size| size + 1));
                (&mut body).take(most + 1).read_to_end(&mut content)?;
                io::copy(&mut body, &mut io::sink())?;
                content.pop();
                visit(size.filter(|size| *size <= most).map(|_| &*content))?;
            }
            Ok(())
        })
    }

    fn log<E: From<io::Error>>(
        &self,
        options: &[&str],
        input: &str,
        mut visit: impl FnMut(Commit) -> Result<(), E>,
    ) -> Result<(), E> {
        self.run(&[&LOG, options].concat(), input, |output| {
            let mut fields =
                output.split(0).map(|field| Ok(String::from_utf8_lossy(&field?).into_owned()));
            let mut next = || -> io::Result<Option<String>> { fields.next().transpose() };
            let mut commit: Option<Commit> = None;
            while let Some(field) = next()? {
                let mut text = || next().map(Option::unwrap_or_default);
                if let Some(hash) = field.trim_start().strip_prefix('\x01') {
                    commit.take().map(&mut visit).transpose()?;
                    let time = |seconds: String| {
                        Time::from_millis(
                            seconds.parse::<i64>().unwrap_or(0).clamp(0, 1 << 37) * 1000,
                        )
                    };
                    commit = Some(Commit {
                        hash: hash.to_owned(),
                        author: text()?,
                        time: time(text()?),
                        landed_at: time(text()?),
                        message: text()?.trim_end().to_owned(),
                        files: Vec::new(),
                    });
                } else if let (Some(commit), [_, _, _, blob, status]) =
                    (&mut commit, &field.split_whitespace().collect::<Vec<_>>()[..])
                {
                    let renamed_from =
                        status.starts_with(['R', 'C']).then(&mut text).transpose()?;
                    let blob = (*status != "D").then(|| (*blob).to_owned());
                    commit.files.push(ChangedFile { path: text()?, blob, renamed_from });
                }
            }
            commit.map_or(Ok(()), visit)
        })
    }

    fn output(&self, arguments: &[&str], input: &str) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.run(arguments, input, |output| output.read_to_end(&mut bytes).map(drop))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Its input and its complaints go through files, so that no pipe can fill and stall both sides.
    fn run<E: From<io::Error>>(
        &self,
        arguments: &[&str],
        input: &str,
        read: impl FnOnce(&mut dyn BufRead) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut stdin, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
        let mut git = Command::new("git");
        git.current_dir(&self.checkout).arg("--no-pager");
        for setting in
            ["core.fsmonitor=false", "log.follow=false", "protocol.allow=never", "color.ui=never"]
        {
            git.args(["-c", setting]);
        }
        // Within one of git's own hooks, these would name another repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            git.env_remove(variable);
        }
        git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0")]);
        git.envs(self.checkout.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)));
        git.args(arguments).stdin(stdin).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
        let not_started = |cause: io::Error| {
            io::Error::new(cause.kind(), format!("git could not be started ({cause}); install it"))
        };
        let mut child = git.spawn().map_err(not_started)?;
        let outcome =
            child.stdout.take().map_or(Ok(()), |output| read(&mut BufReader::new(output)));
        let status = child.wait()?;
        // POSIX lets a system tell it only so, as emulators do.
        if status.code() == Some(127) {
            return Err(not_started(io::ErrorKind::NotFound.into()).into());
        }
        if outcome.is_ok() && !status.success() {
            let complaint = stderr.rewind().and_then(|()| io::read_to_string(stderr))?;
            return Err(io::Error::other(format!(
                "git says: {}",
                loci_core::brief(&complaint, 300)
            ))
            .into());
        }
        outcome
    }
}

impl Commit {
    /// As people quote it.
    pub fn short_hash(&self) -> &str {
        self.hash.get(..7).unwrap_or(&self.hash)
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}
