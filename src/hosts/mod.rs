//! Wiring Loci into the programs that run agents, and out again.

mod edit;
mod event;
mod files;
mod headless;
mod hook_entries;
mod host;
mod json_file;
mod server_entry;
mod toml_file;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) use self::edit::Edit;
pub(crate) use self::event::Event;
pub(crate) use self::files::{Files, Wiring};
pub(crate) use self::headless::HEADLESS;
pub(crate) use self::host::{HOSTS, Host, Protocol};
use crate::location::Location;

const PROGRAM: &str = "loci";

/// How a host should start Loci.
pub(crate) struct Launch {
    program: String,
    /// None for the default, so that the settings stay right when they are copied to another machine.
    palace: Option<String>,
}

impl Launch {
    pub(crate) fn new(location: &Location) -> Result<Self> {
        let own = std::env::current_exe().context("cannot tell where this program lies")?;
        // A package manager's link outlasts the file that it points to today.
        let linked =
            on_path(PROGRAM).filter(|found| found.canonicalize().ok() == own.canonicalize().ok());
        let palace = (!location.is_default()).then(|| spelled(&location.folder)).transpose()?;
        Ok(Self { program: spelled(&linked.unwrap_or(own))?, palace })
    }

    /// A command's arguments, followed by those that name the palace.
    fn arguments<'a>(&'a self, command: &[&'a str]) -> Vec<&'a str> {
        let palace = self.palace.iter().flat_map(|palace| ["--palace", palace]);
        command.iter().copied().chain(palace).collect()
    }

    /// For `sh -c`.
    fn shell_line(&self, command: &[&str]) -> Result<String> {
        Ok(shlex::try_join(std::iter::once(self.program.as_str()).chain(self.arguments(command)))?)
    }
}

/// The project's root, where a host says which it is; else `cwd`, else the current folder. Cursor may
/// start a server in the home folder, and lists its window's folders in a variable.
pub(crate) fn project_folder(cwd: Option<PathBuf>) -> PathBuf {
    let root =
        std::env::var_os("CLAUDE_PROJECT_DIR").filter(|root| !root.is_empty()).map(PathBuf::from);
    let open = std::env::var("WORKSPACE_FOLDER_PATHS").unwrap_or_default();
    let open = || open.split(',').map(PathBuf::from).find(|folder| folder.is_dir());
    root.or(cwd).or_else(open).or_else(|| std::env::current_dir().ok()).unwrap_or_default()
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

fn on_path(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .map(|folder| folder.join(&name))
        .find(|path| path.is_absolute() && path.is_file())
}

/// Whether a program in a host's settings is some copy of Loci.
fn is_loci(program: &str) -> bool {
    let own = std::env::current_exe().unwrap_or_default();
    let stem = Path::new(program).file_stem();
    stem.is_some_and(|stem| stem.eq_ignore_ascii_case(PROGRAM) || Some(stem) == own.file_stem())
}

/// Whether a host could still start it.
fn is_installed(program: &str) -> bool {
    Path::new(program).is_file() || on_path(program).is_some()
}

/// The host's id of the conversation that started this process, if one did and says so.
pub(crate) fn own_session() -> Option<String> {
    ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok())
}
