//! Looking for secrets across the ends of neighbouring drawers, as threads grow and in what was
//! filed before.

use std::collections::HashSet;

use loci_core::{DrawerNo, GENERAL, Progress, Result, RoomNo, TitleKind};
use rusqlite::params;

use crate::db::{Change, Store, Writer};
use crate::seams::{self, Finder};
use crate::sql::Queries;
use crate::threads::{self, ThreadFacts};
use crate::{cards, corrections, drawers, journal, rooms, wings};

/// Searches what an earlier release has filed, or a salvage has copied. Each commit does its share.
pub fn finish(store: &Store, progress: &mut dyn FnMut(Progress)) -> Result<()> {
    while let Some(DrawerNo(done)) = seams::searched_to(store)? {
        store.change(|_| Ok(()))?;
        let total = store.db.value("SELECT no FROM drawers ORDER BY no DESC", [])?;
        total.into_iter().for_each(|total| progress(Progress::Upgrading { done, total }));
    }
    Ok(())
}

/// Searches the drawers that got their texts after this entry of the journal.
pub(crate) fn search_new(writer: &Writer, after: u64) -> Result<()> {
    let sql = "SELECT d.no FROM journal_entries j CROSS JOIN drawers d ON d.id = j.key WHERE seq > ? AND kind = ?";
    let written: Vec<DrawerNo> =
        writer.db.rows(sql, params![after, Change::Text], |row| row.get(0))?;
    let (last, mut queue) = (seams::searched_to(writer)?, Vec::new());
    if let Some(last) = last {
        let sql = "SELECT no FROM drawers WHERE no > ? ORDER BY no LIMIT ?";
        queue =
            writer
                .db
                .rows(sql, params![last, written.len() as u64 + BACKLOG_SHARE], |row| row.get(0))?;
        writer.db.run("UPDATE seam_search SET last = ?", [queue.last()])?;
    }
    let is_unsearched = |no: &DrawerNo| last.is_some_and(|last| *no > last);
    let unseen: HashSet<DrawerNo> = written.iter().copied().filter(is_unsearched).collect();
    queue.extend(written.into_iter().filter(|no| !is_unsearched(no)));
    queue.reverse();

    let (mut finder, mut found) = (Finder::new(writer), Vec::new());
    while let Some(no) = queue.pop() {
        for (drawer, seams) in finder.around(no, |after| after > no && is_unsearched(&after))? {
            if seams::keep(writer, drawer, &seams)? {
                // The secret may go on into its other neighbour.
                queue.push(drawer);
                found.push(drawer);
            }
        }
    }
    if found.is_empty() {
        return Ok(());
    }
    let before = journal::head(writer)?;
    drop_names(writer, &found)?;
    journal::mark_redone(writer, before)?;
    // The others have been indexed, and perhaps sent, with their part of the secret.
    found.retain(|drawer| !unseen.contains(drawer));
    for id in drawers::ids(writer, &found)? {
        let before = journal::head(writer)?;
        writer.record(Change::Text, id.0)?;
        corrections::erase_traces(writer, id, before)?;
    }
    Ok(())
}

/// Drops the titles, topics and rooms that have a word from these drawers' seams.
pub(crate) fn drop_names(writer: &Writer, drawers: &[DrawerNo]) -> Result<()> {
    let mut words: Vec<String> = Vec::new();
    for drawer in drawers.iter().filter_map(|no| cards::stored(writer, *no).transpose()) {
        let drawer = drawer?;
        let pieces = drawer
            .seams
            .parts(&drawer.text)
            .flat_map(|part| part.split(|c: char| !c.is_alphanumeric()));
        words.extend(pieces.filter(|word| word.len() >= SHORTEST_WORD).map(str::to_lowercase));
    }
    let tells = |name: &str| {
        let name = name.to_lowercase();
        words.iter().any(|word| name.contains(word))
    };
    let mut threads: Vec<_> =
        threads::holders(writer, drawers)?.into_iter().map(|held| held.0).collect();
    threads.dedup();
    for thread in threads {
        let mut thread = threads::require(writer, thread)?;
        let ThreadFacts { title, topic, room_chosen, .. } = thread.facts.clone();
        let title = title
            .map(|title| if tells(&title.1) { (TitleKind::Final, String::new()) } else { title });
        let facts = ThreadFacts {
            title,
            topic: topic.filter(|topic| !tells(topic)),
            ..thread.facts.clone()
        };
        threads::update(writer, &mut thread, facts)?;
        if let Some(room) = thread.room.filter(|_| !room_chosen)
            && tells(&rooms::name(writer, room)?)
        {
            rooms::evacuate(
                writer,
                room,
                rooms::find_or_create(writer, wings::of_room(writer, room)?, GENERAL)?,
            )?;
        }
    }
    // Also those that a thread has left since.
    let sql =
        "SELECT no, name FROM rooms r WHERE NOT EXISTS (SELECT 1 FROM drawers WHERE room = r.no)";
    let empty: Vec<(RoomNo, String)> = writer.db.rows(sql, [], |row| row.try_into())?;
    let rooms: Vec<RoomNo> =
        empty.into_iter().filter(|(_, name)| tells(name)).map(|room| room.0).collect();
    if rooms.is_empty() { Ok(()) } else { rooms::clear_away(writer, &rooms) }
}

/// How many drawers a transaction searches besides its own, of those that an earlier release filed.
const BACKLOG_SHARE: u64 = 1000;

/// A shorter piece of a secret is in many a name by chance.
const SHORTEST_WORD: usize = 4;
