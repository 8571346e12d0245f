//! Hosts name a project by its path, with every separator and dot turned into a dash. That cannot
//! be undone, but it can be compared.

use std::path::{Path, PathBuf};

/// Hosts differ in whether dashes lead or repeat.
fn words(path: &str) -> Vec<String> {
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_ascii_lowercase).collect()
}

/// The folder on this machine that has this name.
pub(crate) fn on_disk(name: &str) -> Option<String> {
    let words = words(name);
    let (root, rest) = match words.split_first()? {
        (drive, rest) if cfg!(windows) => (PathBuf::from(format!("{drive}:\\")), rest),
        _ => (PathBuf::from("/"), &words[..]),
    };
    Some(descend(&root, rest)?.to_string_lossy().into_owned())
}

fn descend(folder: &Path, wanted: &[String]) -> Option<PathBuf> {
    if wanted.is_empty() {
        return folder.is_dir().then(|| folder.to_owned());
    }
    folder.read_dir().ok()?.flatten().find_map(|entry| {
        let own = words(&entry.file_name().to_string_lossy());
        descend(&entry.path(), wanted.strip_prefix(&own[..]).filter(|_| !own.is_empty())?)
    })
}

/// The folder with this name among those that `path` lies in.
pub(crate) fn above(name: &str, path: &str) -> Option<String> {
    let (wanted, folders) =
        (words(name), path.match_indices(['/', '\\']).map(|(end, _)| &path[..end]));
    folders.chain([path]).find(|folder| words(folder) == wanted).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_found_though_its_own_name_has_dashes() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("tide-table.v2");
        for folder in [&folder, &scratch.path().join("tide")] {
            std::fs::create_dir(folder).unwrap();
        }
        let folder = folder.to_str().unwrap();
        let name = folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        assert!(on_disk(&name).unwrap().eq_ignore_ascii_case(folder));
        assert_eq!(
            above("gone-tide-table", "/gone/tide-table/src/a.rs").unwrap(),
            "/gone/tide-table"
        );
        assert_eq!(above("gone-tide", "/gone/tide-table/a.rs"), None);
    }
}
