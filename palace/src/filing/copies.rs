//! Messages that two sources give under different ids: a host's list of prompts, another tool's
//! database, or a conversation that one host imported from another. The transcript is the original,
//! whichever comes first.

use std::collections::HashSet;

use loci_core::{Batch, Conversation, DrawerId, Entry, Key, Keys, Result, ThreadId, Voice, id};
use loci_store::{Store, drawers, refile, threads, tombstones};

/// Takes the copies whose originals are filed out of a batch, and returns how many they were.
pub(super) fn drop_covered(store: &Store, batch: &mut Batch) -> Result<u64> {
    let count =
        |batch: &Batch| batch.conversations.iter().map(|it| it.entries.len()).sum::<usize>();
    let before = count(batch);
    for conversation in &mut batch.conversations {
        drop_stand_ins(store, conversation, &batch.source)?;
        disown_imported(store, conversation)?;
    }
    batch.conversations.retain(|thread| {
        thread.stands_in_for.is_none() || !thread.entries.is_empty() || !thread.disowned.is_empty()
    });
    Ok((before - count(batch)) as u64)
}

fn drop_stand_ins(store: &Store, conversation: &mut Conversation, source: &str) -> Result<()> {
    let Some(original) = conversation.stands_in_for else { return Ok(()) };
    let is_filed = threads::get(store, original)?.is_some_and(|thread| thread.room.is_some())
        || tombstones::has_forgotten_in(store, original)?;
    for entry in std::mem::take(&mut conversation.entries) {
        if entry.voice == Voice::Summary
            || !(is_filed || drawers::has_prompt_near(store, &entry.text, entry.said_at, source)?)
        {
            conversation.entries.push(entry);
        }
    }
    Ok(())
}

fn is_prose(entry: &Entry) -> bool {
    matches!(entry.voice, Voice::User | Voice::Assistant)
}

/// An import does not name its original, which is the conversation in its folder that has most of its words.
fn disown_imported(store: &Store, conversation: &mut Conversation) -> Result<()> {
    let imported = conversation.entries.iter().filter(|entry| entry.is_imported && is_prose(entry));
    let texts: Vec<&str> = imported.map(|entry| entry.text.as_str()).collect();
    let Some(folder) = conversation.folder.as_deref().filter(|_| !texts.is_empty()) else {
        return Ok(());
    };
    let Some(original) = refile::likest_thread(store, folder, &conversation.host, &texts)? else {
        return Ok(());
    };
    let held: HashSet<Key> =
        refile::known_in(store, original)?.iter().map(|it| it.checksum()).collect();
    let is_held = |text: &str| held.contains(&id::checksum(text));
    // What the original lacks was never filed, unless it was forgotten.
    let has_forgotten = tombstones::has_forgotten_in(store, threads::require(store, original)?.id)?;
    let shared = texts.iter().filter(|text| is_held(text)).count();
    if 2 * shared + usize::from(has_forgotten) > texts.len() {
        let is_copy = |entry: &mut Entry| {
            entry.is_imported && (has_forgotten || !is_prose(entry) || is_held(&entry.text))
        };
        conversation.disowned.extend(conversation.entries.extract_if(.., is_copy));
    }
    Ok(())
}

/// What was filed from a stand-in, and is among the entries that a transcript has now given.
pub(super) fn replaced(
    store: &Store,
    stand_in: ThreadId,
    entries: &[(Entry, Keys)],
) -> Result<Vec<DrawerId>> {
    let Some(thread) = threads::get(store, stand_in)? else { return Ok(Vec::new()) };
    let given: HashSet<(Voice, Key)> = entries
        .iter()
        .flat_map(|(it, _)| [&*it.text, it.text.trim()].map(|text| (it.voice, id::checksum(text))))
        .collect();
    let copies = refile::known_in(store, thread.no)?.into_iter();
    Ok(copies.filter(|it| given.contains(&(it.voice, it.checksum()))).map(|it| it.id).collect())
}
