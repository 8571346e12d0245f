//! Where MemPalace's files lie. One installation is often split between two folders.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::discover::absolute;
use crate::json::{self, Fields};

pub(super) const CHROMA: &str = "chroma.sqlite3";
const EXACT: &str = "sqlite_exact.sqlite3";
const GRAPH: &str = "knowledge_graph.sqlite3";
const OLD_FOLDER: &str = ".mempalace";

/// The files that are there.
#[derive(Debug)]
pub struct Layout {
    pub stores: Vec<PathBuf>,
    pub collection: String,
    pub graphs: Vec<PathBuf>,
    pub tunnels: Vec<PathBuf>,
    pub identity: Option<PathBuf>,
    pub faults: Vec<String>,
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn is_mempalace(folder: &Path) -> bool {
    folder.join(CHROMA).is_file() || folder.join(EXACT).is_file()
}

fn is_in_use(folder: &Path) -> bool {
    ["config.json", "people_map.json"].iter().any(|name| folder.join(name).is_file())
        || is_mempalace(&folder.join("palace"))
}

fn settings_in(home: &Path, config_home: Option<PathBuf>) -> PathBuf {
    let new = config_home.unwrap_or_else(|| home.join(".config")).join("mempalace");
    Some(home.join(OLD_FOLDER)).filter(|old| is_in_use(old)).unwrap_or(new)
}

/// The home folder that a folder of settings lies in, if its path shows that.
fn home_of(settings: &Path) -> Option<PathBuf> {
    let depth =
        [OLD_FOLDER, ".config/mempalace"].iter().position(|ending| settings.ends_with(ending))?;
    settings.ancestors().nth(depth + 1).map(Path::to_owned)
}

impl Layout {
    /// `path` is a home folder, a folder of settings or a palace. By default it is the user's own.
    pub fn find(path: Option<&Path>) -> Result<Self> {
        let Some(named) = path else {
            let home = std::env::home_dir().context("there is no home folder; name MemPalace's")?;
            let settings = variable("MEMPALACE_CONFIG_DIR")
                .unwrap_or_else(|| settings_in(&home, variable("XDG_CONFIG_HOME")));
            let palace = ["MEMPALACE_PALACE_PATH", "MEMPALACE_PALACE", "MEMPAL_PALACE_PATH"]
                .into_iter()
                .find_map(variable);
            return Self::of(Some(&home), &settings, palace, &home);
        };
        ensure!(
            named.exists(),
            "there is no {}; name a home folder, or MemPalace's palace folder",
            named.display()
        );
        let path = absolute(named);
        let folder = path.parent().filter(|_| path.is_file()).unwrap_or(&path);
        let settings = settings_in(folder, None);
        if is_mempalace(folder) {
            let settings = folder.parent().unwrap_or(folder);
            Self::of(home_of(settings).as_deref(), settings, Some(folder.to_owned()), named)
        } else if let Some(home) = home_of(folder) {
            let settings =
                if is_in_use(folder) { folder.to_owned() } else { settings_in(&home, None) };
            Self::of(Some(&home), &settings, None, named)
        } else if is_in_use(folder) && !is_in_use(&settings) {
            Self::of(None, folder, None, named)
        } else {
            Self::of(Some(folder), &settings, None, named)
        }
    }

    fn of(
        home: Option<&Path>,
        settings: &Path,
        palace: Option<PathBuf>,
        named: &Path,
    ) -> Result<Self> {
        let file = settings.join("config.json");
        let config = if file.is_file() { json::file(&file)? } else { serde_json::Value::Null };
        let palace = palace.unwrap_or_else(|| {
            // In a copy, the settings still name the original.
            let parts: Vec<&str> = config
                .text("palace_path")
                .unwrap_or_default()
                .split(['/', '\\'])
                .filter(|part| !part.is_empty())
                .collect();
            let moved =
                (0..parts.len()).map(|cut| home.unwrap_or(settings).join(parts[cut..].join("/")));
            let mut places = moved.chain(config.text("palace_path").map(PathBuf::from));
            places.find(|place| is_mempalace(place)).unwrap_or_else(|| settings.join("palace"))
        });
        let existing = |name: &str, folder: Option<&Path>| {
            let folders = home
                .map(|home| home.join(OLD_FOLDER))
                .into_iter()
                .chain(folder.map(Path::to_owned));
            let mut files: Vec<PathBuf> = folders
                .map(|folder| absolute(&folder.join(name)))
                .filter(|file| file.is_file())
                .collect();
            files.dedup();
            files
        };

        let backend = config.text("backend").unwrap_or("chroma");
        let is_local = backend == "chroma" || backend.ends_with("_exact");
        // After a change of backend, the other's file is stale.
        let names = if backend == "chroma" { [CHROMA, EXACT] } else { [EXACT, CHROMA] };
        let stores: Vec<PathBuf> =
            names.iter().map(|name| palace.join(name)).filter(|file| file.is_file()).collect();
        let fault = match &stores[..] {
            _ if !is_local => Some(format!(
                "the drawers are in a {backend} server, which cannot be read; have MemPalace move them to chroma first"
            )),
            [] if file.is_file() => Some(format!(
                "found no {CHROMA} or {EXACT} in {}; name the palace's folder too",
                palace.display()
            )),
            _ => None,
        };
        let layout = Self {
            stores: stores.into_iter().take(1).collect(),
            collection: config.text("collection_name").unwrap_or("mempalace_drawers").to_owned(),
            graphs: existing(GRAPH, Some(&palace)),
            tunnels: existing("tunnels.json", palace.parent()),
            identity: existing("identity.txt", Some(settings)).into_iter().next(),
            faults: fault.into_iter().collect(),
        };
        let nothing = || {
            format!(
                "found nothing of MemPalace's in {}; name a home folder, or the folder that holds {CHROMA} or {EXACT}",
                named.display()
            )
        };
        ensure!(
            layout.stores.len() + layout.graphs.len() > 0,
            layout.faults.first().cloned().unwrap_or_else(nothing)
        );
        Ok(layout)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.stores.iter().chain(&self.graphs).chain(&self.tunnels).chain(&self.identity)
    }
}
