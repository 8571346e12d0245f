//! Lines for the shells that hosts run hooks in.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::launch::on_path;

/// Ends a hook's line in any shell. A host may take the status of a missing program for a refusal.
pub(super) const GUARD: &str = "; exit 0";

/// PowerShell takes typographic apostrophes for quotes too.
const QUOTES: &str = "'‘’‚‛";

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"'((?:[^{QUOTES}]|[{QUOTES}]{{2}})*)'|\S+")).expect("it is valid")
});

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Shell {
    /// sh, bash, zsh or Git Bash
    Posix,
    /// PowerShell
    #[value(name = "powershell", alias = "pwsh")]
    Power,
}

impl Shell {
    pub(crate) const NATIVE: Self = if cfg!(windows) { Self::Power } else { Self::Posix };

    /// The one that a line was written for.
    pub(super) fn of(line: &str) -> Self {
        if line.starts_with("& ") { Self::Power } else { Self::Posix }
    }

    pub(crate) fn join(self, words: &[&str]) -> Result<String> {
        let quote = |word: &&str| match word.bytes().all(|it| it.is_ascii_lowercase() || it == b'-')
        {
            true => (*word).to_owned(),
            false => {
                let doubled = word
                    .chars()
                    .flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(QUOTES.contains(c))));
                format!("'{}'", doubled.collect::<String>())
            }
        };
        Ok(match self {
            Self::Posix => shlex::try_join(words.iter().copied())?,
            Self::Power => format!("& {}", words.iter().map(quote).collect::<Vec<_>>().join(" ")),
        })
    }

    /// A line that runs another in a folder. Windows PowerShell has no `&&`.
    pub(super) fn within(self, folder: &str, line: &str) -> Result<String> {
        Ok(match self {
            Self::Posix => format!("{} && {line}", self.join(&["cd", folder])?),
            Self::Power => {
                format!("{}; if ($?) {{ {line} }}", self.join(&["cd", "-literalpath", folder])?)
            }
        })
    }

    pub(super) fn split(line: &str) -> Option<Vec<String>> {
        let Some(words) = line.strip_prefix("& ") else { return shlex::split(line) };
        let word = |found: regex::Captures| match found.get(1) {
            Some(quoted) => QUOTES.chars().fold(quoted.as_str().to_owned(), |word, c| {
                word.replace(&format!("{c}{c}"), &c.to_string())
            }),
            None => found[0].to_owned(),
        };
        Some(WORD.captures_iter(words).map(word).collect())
    }

    pub(super) fn command(self, line: &str) -> Command {
        let (program, flags) = match self {
            Self::Posix if cfg!(windows) => (git_bash().unwrap_or("bash".into()), &["-c"][..]),
            Self::Posix => ("/bin/sh".into(), &["-c"][..]),
            Self::Power => (
                on_path("pwsh").unwrap_or("powershell".into()),
                &["-NoProfile", "-NonInteractive", "-Command"][..],
            ),
        };
        let mut command = Command::new(program);
        command.args(flags).arg(line);
        command
    }
}

/// It is seldom on the path, where `bash` may be WSL's. Git is, from `cmd` or from `mingw64/bin`.
pub(super) fn git_bash() -> Option<PathBuf> {
    let beside_git = || {
        let git = on_path("git")?;
        git.ancestors().take(4).map(|top| top.join("bin/bash.exe")).find(|bash| bash.is_file())
    };
    std::env::var_os("CLAUDE_CODE_GIT_BASH_PATH").map(PathBuf::from).or_else(beside_git)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_splits_into_the_words_that_it_was_joined_from() {
        let words = ["C:/Zoë's $HOME/it’s `loci`.exe", "hook", "--palace", "a; b \"c\""];
        for shell in [Shell::Posix, Shell::Power] {
            let line = shell.join(&words).unwrap();
            assert_eq!(
                (Shell::of(&line), Shell::split(&line).unwrap()),
                (shell, words.map(String::from).to_vec())
            );
        }
    }
}
