//! Wiring Loci into the programs that run agents, and out again.

mod document;
mod edit;
mod event;
mod files;
mod headless;
mod hook_entries;
mod host;
mod launch;
mod plugin;
mod proof;
mod server_entry;
mod setting;
mod shell;

use std::path::PathBuf;

pub(crate) use self::edit::Edit;
pub(crate) use self::event::Event;
pub(crate) use self::files::{Files, Wiring};
pub(crate) use self::headless::HEADLESS;
pub(crate) use self::host::{HOSTS, Host, Protocol, Transcripts};
pub(crate) use self::launch::{Launch, Tools};
pub(crate) use self::proof::PROBE;
pub(crate) use self::shell::Shell;

/// The project's root, where a host says which it is; else `cwd`, else the current folder. Cursor may
/// start a server in the home folder, and lists its window's folders in a variable.
pub(crate) fn project_folder(cwd: Option<PathBuf>) -> PathBuf {
    let root =
        std::env::var_os("CLAUDE_PROJECT_DIR").filter(|root| !root.is_empty()).map(PathBuf::from);
    let open = std::env::var("WORKSPACE_FOLDER_PATHS").unwrap_or_default();
    let open = || open.split(',').map(PathBuf::from).find(|folder| folder.is_dir());
    root.or(cwd).or_else(open).or_else(|| std::env::current_dir().ok()).unwrap_or_default()
}

/// The host's id of the conversation that started this process, if one did and says so.
pub(crate) fn own_session() -> Option<String> {
    ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok())
}
