//! One installation of a host, and the folders that hosts lie in.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::hosts::setting::Setting;

/// VS Code and its kin, by the names of their folders.
pub(super) const VS_CODES: [&str; 3] = ["Code", "Code - Insiders", "VSCodium"];

pub(in crate::hosts) struct Place {
    /// It is installed here if this is there.
    pub(in crate::hosts) folder: PathBuf,
    /// Those of one file stand together.
    pub(in crate::hosts) settings: Vec<(PathBuf, Setting)>,
    /// Patterns, each within a folder, or else within the project.
    pub(in crate::hosts) history: Vec<(Option<PathBuf>, &'static str)>,
}

impl Place {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, settings: Vec::new(), history: Vec::new() }
    }

    /// A relative `file` lies in its folder.
    pub(super) fn with(mut self, file: impl AsRef<Path>, settings: &[Setting]) -> Self {
        let file = self.folder.join(file);
        self.settings.extend(settings.iter().map(|setting| (file.clone(), *setting)));
        self
    }

    pub(super) fn history(self, patterns: &[&'static str]) -> Self {
        let folder = self.folder.clone();
        self.history_in(Some(folder), patterns)
    }

    pub(super) fn history_in(mut self, folder: Option<PathBuf>, patterns: &[&'static str]) -> Self {
        self.history.extend(patterns.iter().map(|pattern| (folder.clone(), *pattern)));
        self
    }
}

pub(super) fn home() -> Result<PathBuf> {
    std::env::home_dir().context("there is no home folder; set HOME")
}

pub(super) fn moved(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

/// The folder that a variable names, else this one in the home folder.
pub(super) fn moved_or_home(variable: &str, name: &str) -> Result<PathBuf> {
    moved(variable).map_or_else(|| Ok(home()?.join(name)), Ok)
}

/// As on Linux, which some hosts follow on every system.
pub(super) fn xdg_config() -> Result<PathBuf> {
    moved_or_home("XDG_CONFIG_HOME", ".config")
}

pub(super) fn xdg_data() -> Result<PathBuf> {
    moved_or_home("XDG_DATA_HOME", ".local/share")
}

/// Where a desktop application keeps its settings.
pub(super) fn applications() -> Result<PathBuf> {
    let user = etcetera::base_strategy::choose_native_strategy()?;
    Ok(if cfg!(target_os = "macos") { user.data_dir() } else { user.config_dir() })
}

/// Where an extension keeps its data, in each editor that can have it.
pub(super) fn extension_folders(extension: &str) -> Result<Vec<PathBuf>> {
    let (applications, editors) =
        (applications()?, VS_CODES.into_iter().chain(["Cursor", "Windsurf"]));
    let bases = editors
        .map(|editor| applications.join(editor))
        .chain([home()?.join(".vscode-server/data")]);
    Ok(bases.map(|base| base.join("User/globalStorage").join(extension)).collect())
}
