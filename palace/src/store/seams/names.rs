//! A thread may have been named after half of a secret, before that could be told from a word.

use crate::error::Result;
use crate::filing::GENERAL;
use crate::id::{DrawerNo, RoomNo};
use crate::store::{Queries, ThreadFacts, TitleKind, Writer};

/// A shorter piece of a secret is in many a name by chance.
const SHORTEST_WORD: usize = 4;

impl Writer<'_> {
    /// Drops the titles, topics and rooms that have a word from these drawers' seams.
    pub(super) fn unname_seams(&self, drawers: &[DrawerNo]) -> Result<()> {
        let mut words: Vec<String> = Vec::new();
        for drawer in drawers.iter().filter_map(|no| self.stored(*no).transpose()) {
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
        let mut threads: Vec<_> = self.holders(drawers)?.into_iter().map(|held| held.0).collect();
        threads.dedup();
        for thread in threads {
            let mut thread = self.thread_at(thread)?;
            let ThreadFacts { title, topic, room_chosen, .. } = thread.facts.clone();
            let title =
                title.map(
                    |title| if tells(&title.1) { (TitleKind::Final, String::new()) } else { title },
                );
            let facts = ThreadFacts {
                title,
                topic: topic.filter(|topic| !tells(topic)),
                ..thread.facts.clone()
            };
            self.update_thread(&mut thread, facts)?;
            if let Some(room) = thread.room.filter(|_| !room_chosen)
                && tells(&self.room_name(room)?)
            {
                self.evacuate(room, self.room(self.wing_of(room)?, GENERAL)?)?;
            }
        }
        // Also those that a thread has left since.
        let sql = "SELECT no, name FROM rooms r WHERE NOT EXISTS (SELECT 1 FROM drawers WHERE room = r.no)";
        let empty: Vec<(RoomNo, String)> = self.db.rows(sql, [], |row| row.try_into())?;
        let rooms: Vec<RoomNo> =
            empty.into_iter().filter(|(_, name)| tells(name)).map(|room| room.0).collect();
        if rooms.is_empty() { Ok(()) } else { self.clear_away(&rooms) }
    }
}
