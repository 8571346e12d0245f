//! How a host should start Loci, and telling a copy of Loci in its settings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::shell::Shell;
use crate::location::Location;

const PROGRAM: &str = "loci";

/// All that `setup` writes into a host's settings comes from this.
pub(crate) struct Launch {
    pub(super) program: String,
    /// None for the default, so that the settings stay right when they are copied to another machine.
    pub(super) palace: Option<String>,
    pub(super) tools: Tools,
    /// Whether the tools that only read may run unasked.
    pub(crate) allows_reading: bool,
    /// Turns the hook on reading a file on or off; by default it stays as it is.
    pub(crate) file_hints: Option<bool>,
    /// By default, the one that each host uses on this system.
    pub(crate) shell: Option<Shell>,
}

/// The MCP server's tools, by what they do.
pub(crate) struct Tools {
    pub(crate) reading: Vec<&'static str>,
    pub(crate) removing: Vec<&'static str>,
}

impl Launch {
    pub(crate) fn new(location: &Location, tools: Tools) -> Result<Self> {
        let own = std::env::current_exe().context("cannot tell where this program lies")?;
        // A package manager's link outlasts the file that it points to today.
        let mut links = on_path(PROGRAM).into_iter().chain(link_of_pnpm(&own));
        let linked = links.find(|found| found.canonicalize().ok() == own.canonicalize().ok());
        let palace = (!location.is_default()).then(|| spelled(&location.folder)).transpose()?;
        let program = spelled(&linked.unwrap_or(own))?;
        Ok(Self { program, palace, tools, allows_reading: true, file_hints: None, shell: None })
    }

    /// Whether `npx`, `uvx` or `pnpm dlx` has put the program in a cache, from which it may vanish unnoticed.
    pub(crate) fn is_fleeting(&self) -> bool {
        ["/_npx/", "/archive-v0/", "/pnpm/dlx/", "/pnpm-cache/dlx/"]
            .iter()
            .any(|cache| self.program.contains(cache))
    }

    /// A command's arguments, followed by those that name the palace.
    pub(super) fn arguments<'a>(&'a self, command: &[&'a str]) -> Vec<&'a str> {
        let palace = self.palace.iter().flat_map(|palace| ["--palace", palace]);
        command.iter().copied().chain(palace).collect()
    }

    pub(super) fn line(&self, shell: Shell, command: &[&str]) -> Result<String> {
        shell.join(&[vec![self.program.as_str()], self.arguments(command)].concat())
    }
}

/// pnpm keeps each version in `.pnpm/NAME@VERSION`, and links to the current one from `.pnpm` itself.
fn link_of_pnpm(program: &Path) -> Option<PathBuf> {
    let version =
        program.ancestors().find(|it| it.parent().is_some_and(|it| it.ends_with(".pnpm")))?;
    Some(version.parent()?.join(program.strip_prefix(version).ok()?))
}

/// With forward slashes on Windows, which its shells agree on.
fn spelled(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| {
        format!(
            "{} is not valid Unicode, and cannot go in a settings file; move it",
            path.display()
        )
    })?;
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() })
}

pub(super) fn on_path(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .map(|folder| folder.join(&name))
        .find(|path| path.is_absolute() && path.is_file())
}

/// Whether a program in a host's settings is some copy of Loci.
pub(super) fn is_loci(program: &str) -> bool {
    let own = std::env::current_exe().unwrap_or_default();
    let stem = Path::new(program).file_stem();
    stem.is_some_and(|stem| stem.eq_ignore_ascii_case(PROGRAM) || Some(stem) == own.file_stem())
}

/// Whether a host could still start it.
pub(super) fn is_installed(program: &str) -> bool {
    Path::new(program).is_file() || on_path(program).is_some()
}
