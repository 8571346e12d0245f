//! Leaving out of a conversation what was forgotten. It only reads, so filing and a dry run agree.

use std::collections::HashSet;

use loci_core::{
    Conversation, DrawerId, Entry, Error, Identity, Keys, Remnant, Result, Secret, ThreadId, Title,
    TitleKind,
};
use loci_store::{ForgottenNames, Store, drawers, fingerprints, threads, tombstones};

/// Sifts the conversations of one batch, in order.
pub(super) struct Sieve<'a> {
    store: &'a Store,
    is_from_start: bool,
    is_upgrade: bool,
    /// Most palaces have none, and then need not look for each entry's.
    has_tombstones: bool,
    /// Of a document that has turned out to be the chat that follows it.
    inherited: Option<Remnant>,
}

/// What is left of a conversation.
#[derive(Default)]
pub(super) struct Sifted {
    pub(super) entries: Vec<(Entry, Keys)>,
    pub(super) disowned: Vec<DrawerId>,
    /// How many entries were left out.
    pub(super) forgotten: u64,
    /// Those of them that have no tombstones yet.
    pub(super) kept_out: Vec<DrawerId>,
    /// What the thread is to be known by from now on, if that has changed.
    pub(super) remnant: Option<Remnant>,
    /// Whether the conversation had a name that was forgotten.
    pub(super) has_lost_a_name: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EntryState {
    Filed,
    Forgotten,
    New,
}

impl<'a> Sieve<'a> {
    pub(super) fn new(store: &'a Store, is_from_start: bool, is_upgrade: bool) -> Result<Self> {
        let has_tombstones = tombstones::any(store)?;
        Ok(Self { store, is_from_start, is_upgrade, has_tombstones, inherited: None })
    }

    /// Takes a conversation's entries out of it. `repeats` counts one more of a message without an
    /// id, and says how many came before. `secret` is asked only if something was forgotten.
    pub(super) fn sift(
        &mut self,
        conversation: &mut Conversation,
        mut repeats: impl FnMut(DrawerId) -> Result<u64>,
        secret: impl Fn() -> Result<Secret>,
    ) -> Result<Sifted> {
        let mut sifted = Sifted::default();
        for entry in std::mem::take(&mut conversation.entries) {
            let keys = entry.keys(conversation.id, &mut repeats)?;
            sifted.entries.push((entry, keys));
        }
        for entry in &conversation.disowned {
            sifted.disowned.push(entry.keys(conversation.id, &mut repeats)?.id);
        }
        if self.has_tombstones {
            self.drop_forgotten(conversation, &mut sifted, secret)?;
        }
        if let Some(names) = fingerprints::forgotten_names(self.store)?
            && self.was_there(conversation.id, &sifted)?
        {
            sifted.has_lost_a_name = drop_names(&names, conversation, &mut sifted.entries);
        }
        Ok(sifted)
    }

    /// Whether a conversation is, or is a copy of, one that a forgetting may have been about. What
    /// a later one is called is new.
    fn was_there(&self, thread: ThreadId, sifted: &Sifted) -> Result<bool> {
        let first = sifted.entries.first().map(|(_, keys)| drawers::lookup(self.store, keys.id.0));
        let first = first.transpose()?.flatten();
        let is_copy = first.is_some() && threads::get(self.store, thread)?.is_none();
        Ok(is_copy || sifted.forgotten > 0 || tombstones::has_forgotten_in(self.store, thread)?)
    }

    fn drop_forgotten(
        &mut self,
        conversation: &Conversation,
        sifted: &mut Sifted,
        secret: impl Fn() -> Result<Secret>,
    ) -> Result<()> {
        let standings = sifted.entries.iter().map(|(entry, keys)| self.standing(entry, keys));
        let standings = standings.collect::<Result<Vec<_>>>()?;
        let mut is_out = match conversation.is_document {
            true => vec![false; standings.len()],
            false => self.in_forgotten_stretch(conversation.id, &standings)?,
        };
        let has_no_ids =
            |(entry, _): &(Entry, _)| matches!(entry.identity, Identity::Unhosted { .. });
        if sifted.entries.iter().any(has_no_ids)
            && (standings.contains(&EntryState::Forgotten)
                || fingerprints::secret(self.store)?.is_some())
        {
            self.strip(conversation, sifted, &standings, &secret()?)?;
            for ((entry, _), is_out) in sifted.entries.iter().zip(&mut is_out) {
                *is_out |= entry.text.is_empty() && entry.as_written.is_some();
            }
        }
        let entries = std::mem::take(&mut sifted.entries).into_iter().zip(standings).zip(is_out);
        for (((entry, keys), standing), is_out) in entries {
            match standing {
                EntryState::Filed if is_out => continue,
                EntryState::New if is_out => sifted.kept_out.push(keys.id),
                EntryState::Forgotten => {}
                _ => {
                    sifted.entries.push((entry, keys));
                    continue;
                }
            }
            sifted.forgotten += 1;
        }
        Ok(())
    }

    fn standing(&self, entry: &Entry, keys: &Keys) -> Result<EntryState> {
        for key in keys.all() {
            if tombstones::is_forgotten(self.store, key)? {
                return Ok(EntryState::Forgotten);
            }
        }
        let formerly = entry.formerly.map(|(_, id)| id);
        for key in keys.all().chain(formerly.map(|id| id.0)) {
            if drawers::lookup(self.store, key)?.is_some() {
                return Ok(EntryState::Filed);
            }
        }
        for origin in formerly.into_iter().chain(entry.found_in) {
            if tombstones::is_forgotten(self.store, origin.0)? {
                return Ok(EntryState::Forgotten);
            }
        }
        Ok(EntryState::New)
    }

    /// Tombstones cover only what had been filed. What a reader missed at the time goes with its
    /// neighbours: those on both sides, or at an end, two in a row or all that there were.
    fn in_forgotten_stretch(
        &self,
        thread: ThreadId,
        standings: &[EntryState],
    ) -> Result<Vec<bool>> {
        let runs: Vec<&[EntryState]> = standings.chunk_by(|a, b| a == b).collect();
        let is_emptied = || {
            Ok::<_, Error>(threads::get(self.store, thread)?.is_some_and(|thread| {
                thread.room.is_none() && matches!(thread.facts.title, Some((TitleKind::Final, _)))
            }))
        };
        let has_filed = standings.contains(&EntryState::Filed);
        let is_gone = |run: &[EntryState]| run[0] == EntryState::Forgotten;
        let is_stretch = |run: &[EntryState]| is_gone(run) && (run.len() > 1 || !has_filed);
        let mut is_within = Vec::new();
        for (at, run) in runs.iter().enumerate() {
            let is_out = run[0] == EntryState::New
                && match (at.checked_sub(1).map(|before| runs[before]), runs.get(at + 1)) {
                    (Some(before), Some(after)) => is_gone(before) && is_gone(after),
                    (None, Some(after)) => is_stretch(after),
                    // Otherwise it may have been said since.
                    (Some(before), None) => self.is_upgrade && is_stretch(before),
                    (None, None) => self.is_upgrade && is_emptied()?,
                };
            is_within.extend(run.iter().map(|_| is_out));
        }
        Ok(is_within)
    }

    /// Takes the forgotten sentences out of a file that has no ids, whose tombstones miss them once
    /// it is edited or renamed.
    fn strip(
        &mut self,
        conversation: &Conversation,
        sifted: &mut Sifted,
        standings: &[EntryState],
        secret: &Secret,
    ) -> Result<()> {
        let (thread, is_document) = (conversation.id, conversation.is_document);
        let those = |wanted: EntryState| {
            let entries = sifted.entries.iter().zip(standings);
            entries.filter(move |(_, standing)| **standing == wanted).map(|((entry, _), _)| entry)
        };
        let texts = |wanted| those(wanted).map(|entry| entry.text.as_str());
        let stored = fingerprints::remnant(self.store, thread)?;
        let mut own = stored.clone();
        // The tombstones are from before there were remnants, or from another machine.
        if standings.contains(&EntryState::Forgotten) && self.is_from_start {
            let gone = those(EntryState::Forgotten)
                .map(|entry| (entry.text.as_str(), (!is_document).then_some(entry.said_at)));
            own.get_or_insert_default().learn(secret, gone, texts(EntryState::Filed));
        }
        if conversation.is_disowned {
            self.inherited = own;
            return Ok(());
        }

        let present = secret.of_sentences(sifted.entries.iter().map(|(entry, _)| &*entry.text));
        let mut kin = self.inherited.take();
        if standings.contains(&EntryState::New) {
            self.gather_kin(conversation, &present, &mut kin)?;
        }
        // A chat that goes on may say the same again.
        let buried = secret.of_sentences(texts(EntryState::Forgotten));
        let is_edited = |own: &&Remnant| {
            let is_new_reading = self.is_from_start || own.is_surely_kin(&present);
            is_document || (is_new_reading && !own.is_within(&buried))
        };
        let mut applies = own.as_ref().filter(is_edited).cloned();
        if let Some(kin) = kin {
            applies.get_or_insert_default().merge(&kin);
            own.get_or_insert_default().merge(&kin);
        }
        for ((entry, keys), standing) in sifted.entries.iter_mut().zip(standings) {
            let remnant = match (standing, drawers::lookup(self.store, keys.id.0)?) {
                (EntryState::New, _) => applies.as_ref(),
                // It was filed without some sentences, and must not be revised to have them.
                (EntryState::Filed, Some(known)) if !known.has_text(&entry.text) => own.as_ref(),
                _ => None,
            };
            let remnant =
                remnant.filter(|it| !entry.is_dated || it.covers_time(secret, entry.said_at));
            if let Some(left) = remnant.and_then(|remnant| remnant.strip(secret, &entry.text)) {
                entry.as_written = Some(std::mem::replace(&mut entry.text, left));
            }
        }
        sifted.remnant = own.filter(|own| Some(own) != stored.as_ref());
        Ok(())
    }

    /// Adds the remnants of the files that a conversation is a renamed or copied version of.
    fn gather_kin(
        &self,
        conversation: &Conversation,
        sentences: &HashSet<u32>,
        kin: &mut Option<Remnant>,
    ) -> Result<()> {
        for other in fingerprints::probe(self.store, sentences)?
            .into_iter()
            .filter(|it| *it != conversation.id)
        {
            let is_kin = |remnant: &Remnant| match self.is_from_start {
                true => remnant.is_kin(sentences, conversation.is_document),
                false => remnant.is_surely_kin(sentences),
            };
            if let Some(remnant) = fingerprints::remnant(self.store, other)?.filter(is_kin) {
                kin.get_or_insert_default().merge(&remnant);
            }
        }
        Ok(())
    }
}

/// Returns whether the conversation itself had any.
fn drop_names(
    names: &ForgottenNames,
    conversation: &mut Conversation,
    entries: &mut [(Entry, Keys)],
) -> bool {
    let has_dropped = std::cell::Cell::new(false);
    let is_gone = |name: &String| {
        let is_gone = names.cover(name);
        has_dropped.set(has_dropped.get() || is_gone);
        is_gone
    };
    let Conversation { key, agent, folder, wing, room, titles, branches, .. } = conversation;
    for name in [agent, folder, wing, room] {
        name.take_if(|name| is_gone(name));
    }
    titles.retain(|(Title::User(title) | Title::Host(title))| !is_gone(title));
    branches.retain(|branch| !is_gone(branch));
    if is_gone(key) {
        *key = names.secret.pseudonym(key);
    }
    for (Entry { author, tool, regarding, paths, .. }, _) in entries {
        for name in [author, tool, regarding] {
            name.take_if(|name| names.cover(name));
        }
        paths.retain(|path| !names.cover(path));
    }
    has_dropped.get()
}
