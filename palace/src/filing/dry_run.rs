//! Counting what filing would do. It shares filing's rules, and may not write.

use std::collections::{HashMap, HashSet};

use loci_core::{Batch, Bookmark, DrawerId, Filed, Key, Result, Secret};
use loci_store::{Store, bookmarks, drawers, fingerprints};

use super::copies::drop_covered;
use super::document;
use super::entries::recognise;
use super::sift::Sieve;
use super::wing::{WingRef, find_wing};
use crate::project::Project;

/// Tells what filing would do, and writes nothing. Give it each source from its start.
pub(crate) struct DryRun<'a> {
    store: &'a Store,
    seen: HashSet<Key>,
    repeats: HashMap<DrawerId, u64>,
}

impl<'a> DryRun<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { store, seen: HashSet::new(), repeats: HashMap::new() }
    }

    /// How far a source has really been filed.
    pub(crate) fn bookmark(&self, source: &str) -> Result<Option<Bookmark>> {
        bookmarks::bookmark(self.store, source)
    }

    /// What filing would return, after the batches before it.
    pub(crate) fn file(&mut self, mut batch: Batch) -> Result<Filed> {
        if batch.from.is_none() {
            self.repeats.clear();
        }
        let private = batch.redact();
        let unchanged = drop_covered(self.store, &mut batch)?;
        let mut filed = Filed { private, unchanged, ..Filed::default() };
        let mut sieve = Sieve::new(self.store, batch.from.is_none(), batch.is_upgrade)?;
        for mut conversation in batch.conversations {
            if conversation.is_document {
                let folder = conversation.folder.as_deref();
                let wing = folder.map(|folder| find_wing(self.store, &WingRef::Of(folder.into())));
                let (project, wing) =
                    (Project::of(&conversation, folder, false), wing.transpose()?.flatten());
                conversation.id =
                    document::thread(self.store, &conversation, project.as_ref(), wing)?;
            }
            let repeats = |first| {
                Ok(*self.repeats.entry(first).and_modify(|before| *before += 1).or_insert(0))
            };
            // Nothing is kept under it, so if the palace has none yet, any will do.
            let secret = || Ok(fingerprints::secret(self.store)?.unwrap_or(Secret([0; 32])));
            let sifted = sieve.sift(&mut conversation, repeats, secret)?;
            if conversation.is_disowned {
                continue;
            }
            filed.forgotten += sifted.forgotten;
            for (entry, keys) in sifted.entries {
                filed.redacted += u64::from(entry.is_redacted);
                let met = keys.all().any(|key| self.seen.contains(&key));
                self.seen.extend(keys.all());
                let count = match recognise(self.store, &keys, None)? {
                    Some(known)
                        if !met
                            && (known.voice != entry.voice && conversation.parent.is_none()
                                || drawers::is_revision(
                                    self.store,
                                    &known,
                                    &entry.text,
                                    entry.fidelity,
                                )?) =>
                    {
                        &mut filed.revised
                    }
                    None if !met => &mut filed.added,
                    _ => &mut filed.unchanged,
                };
                *count += 1;
            }
        }
        Ok(filed)
    }
}
