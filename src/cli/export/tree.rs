//! The folder that an export is written in. Nothing is written outside it, or over a person's file.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use loci_palace::EXPORT_MARK;

const LONGEST_NAME: usize = 60;

pub(super) struct Tree {
    root: PathBuf,
    /// Lists the pages. It is added to first, so that an export that is cut short can be repeated.
    mark: File,
    earlier: BTreeSet<String>,
    written: BTreeSet<String>,
    named: HashSet<String>,
}

fn cannot(path: &Path) -> String {
    format!("cannot write {}; check its permissions and the free space", path.display())
}

impl Tree {
    pub(super) fn open(root: &Path) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(root).with_context(|| cannot(root))?;
        let path = root.join(EXPORT_MARK);
        let is_in_use = root
            .read_dir()?
            .flatten()
            .any(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        ensure!(
            path.is_file() || !is_in_use,
            "{} holds other files; name a new folder, which may lie within it",
            root.display()
        );
        ensure!(!path.is_symlink(), "{} is a link; remove it", path.display());
        let mark = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(&path)
            .with_context(|| cannot(&path))?;
        let earlier = io::read_to_string(&mark)
            .with_context(|| cannot(&path))?
            .lines()
            .map(str::to_owned)
            .collect();
        Ok(Self {
            root: root.to_owned(),
            mark,
            earlier,
            written: BTreeSet::new(),
            named: HashSet::new(),
        })
    }

    /// A name within `folder` that every file system takes, and that nothing else there has.
    pub(super) fn name(&mut self, folder: &str, wanted: &str) -> String {
        let lower = wanted.to_lowercase();
        let words: Vec<&str> = lower
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        let joined = words.join("-");
        let stem = joined[..joined.floor_char_boundary(LONGEST_NAME)].trim_end_matches('-');
        let is_device = matches!(
            stem.trim_end_matches(char::is_numeric),
            "con" | "prn" | "aux" | "nul" | "com" | "lpt"
        );
        let stem = if stem.is_empty() || is_device { format!("{stem}_") } else { stem.to_owned() };
        let (mut name, mut number) = (stem.clone(), 1);
        while !self.named.insert(format!("{folder}/{name}")) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        name
    }

    /// None if the way to it leaves the folder. The list of earlier pages may have come with a clone.
    fn place(&self, page: &str) -> Option<PathBuf> {
        Path::new(page).components().try_fold(self.root.clone(), |path, part| {
            Some(path.join(part))
                .filter(|path| matches!(part, Component::Normal(_)) && !path.is_symlink())
        })
    }

    pub(super) fn write(&mut self, page: String, text: &str) -> Result<()> {
        let path = self.place(&page).with_context(|| {
            format!("the way to {page} in {} is a link; remove it", self.root.display())
        })?;
        if !self.earlier.contains(&page) {
            ensure!(!path.exists(), "{} is not from an export; move it", path.display());
            writeln!(self.mark, "{page}").with_context(|| cannot(&self.root))?;
        }
        // A page that is as it was keeps its time.
        if !fs::read(&path).is_ok_and(|present| present == text.as_bytes()) {
            let folder = path.parent().unwrap_or(&self.root);
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, text))
                .with_context(|| cannot(&path))?;
        }
        self.written.insert(page);
        Ok(())
    }

    /// Removes the pages of what has since been moved or forgotten, and says how many there are now.
    pub(super) fn finish(self) -> Result<u64> {
        let stale = self.earlier.difference(&self.written).filter(|page| page.ends_with(".md"));
        for path in stale.filter_map(|page| self.place(page)).filter(|path| path.is_file()) {
            fs::remove_file(&path).with_context(|| cannot(&path))?;
            // That fails at the first one that holds something.
            let _ = path
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != self.root)
                .try_for_each(fs::remove_dir);
        }
        let list: String = self.written.iter().flat_map(|page| [page, "\n"]).collect();
        fs::write(self.root.join(EXPORT_MARK), list).with_context(|| cannot(&self.root))?;
        Ok(self.written.len() as u64)
    }
}
