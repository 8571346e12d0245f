//! Drawers as records.

use loci_core::{
    DrawerId, DrawerNo, DrawerPlace, DrawerRecord, Earlier, Expiry, HallChoice, Key, Mentions,
    Result, RoomNo, Text, ThreadId, Version, Voice, WingId, confidence, id,
};
use rusqlite::params;

use super::Merger;
use super::room_records::spot;
use crate::db::{Change, Field, Store};
use crate::drawers::{self, NewDrawer};
use crate::journal::{self, birth};
use crate::sql::Queries;
use crate::{
    cards, codec, corrections, derived, purges, rooms, seams, tellers, threads, tidying,
    tombstones, verify,
};

/// Secrets and all. There is none of a drawer whose text has changed on disk.
pub fn drawer_record(store: &Store, no: DrawerNo) -> Result<Option<DrawerRecord>> {
    Ok(read_record(store, no)?.filter(|(_, is_sound)| *is_sound).map(|(record, _)| record))
}

fn read_record(store: &Store, no: DrawerNo) -> Result<Option<(DrawerRecord, bool)>> {
    let mut statement = store.db.prepare_cached(
        "SELECT d.*, t.regarding, t.codec, t.body, (SELECT id FROM threads WHERE no = d.thread) AS thread_id,
                (SELECT under FROM folds WHERE drawer = d.no AND at = d.expires_at) AS folded_under
         FROM drawers d JOIN texts t ON t.drawer = d.no WHERE d.no = ?",
    )?;
    let mut rows = statement.query([no])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    let (id, body): (DrawerId, _) = (row.get("id")?, codec::text(row)?);
    let is_sound = id::checksum(&body) == row.get::<_, Key>("checksum")?;
    let versions = journal::versions(store, id.0, birth(row)?)?;

    let sql = "SELECT t.id, position, abandoned FROM members JOIN threads t ON t.no = thread WHERE drawer = ? ORDER BY t.id";
    let members: Vec<(ThreadId, u32, bool)> = store.db.rows(sql, [no], |row| row.try_into())?;
    let abandoned = members.iter().filter(|member| member.2).map(|member| member.0).collect();
    let earlier =
        store.db.rows("SELECT * FROM revisions WHERE drawer = ? ORDER BY no", [no], |row| {
            Ok(Earlier {
                written: birth(row)?,
                replaced_at: row.get("replaced_at")?,
                body: codec::text(row)?,
            })
        })?;
    let mentions = Mentions {
        author: row.get("author")?,
        regarding: row.get("regarding")?,
        paths: cards::paths(store, no)?,
    };
    let place =
        DrawerPlace { spot: spot(store, row.get("room")?)?, is_chosen: row.get("room_chosen")? };
    let hall = HallChoice { hall: row.get("hall")?, is_chosen: row.get("hall_chosen")? };
    let folded_under = row.get("folded_under")?;
    let expiry = row.get::<_, Option<_>>("expires_at")?.map(|at| Expiry { at, folded_under });
    let sql = "SELECT key FROM aliases WHERE drawer = ? ORDER BY key";
    let record = DrawerRecord {
        id,
        born: versions.born,
        aliases: store.db.rows(sql, [no], |row| row.get(0))?,
        voice: row.get("voice")?,
        register: row.get("register")?,
        host: row.get("host")?,
        tool: row.get("tool")?,
        is_error: row.get("is_error")?,
        reply_to: row.get("reply_to")?,
        said_at: row.get("said_at")?,
        thread: row.get("thread_id")?,
        members: members.into_iter().map(|(thread, position, _)| (thread, position)).collect(),
        abandoned_in: versions.of(Field::Abandoned, abandoned),
        text: versions.of(Field::Text, Text { body, fidelity: row.get("fidelity")? }),
        earlier,
        mentions: versions.of(Field::Mentions, mentions),
        place: versions.of(Field::Room, place),
        hall: versions.of(Field::Hall, hall),
        memory: versions.of(Field::Memory, row.get("memory")?),
        confidence: versions.of(Field::Confidence, row.get("confidence")?),
        expiry: versions.of(Field::ExpiresAt, expiry),
        invalidates_when: versions.of(Field::InvalidatesWhen, row.get("invalidates_when")?),
        pinned: versions.of(Field::Pinned, row.get("pinned")?),
        todo: versions.of(Field::Todo, row.get("todo")?),
        voiced: versions.last_change(Field::Voice),
        erased: versions.last_change(Field::Erased),
        withdrawals: tombstones::withdrawals(store, id)?,
        seams: seams::kept(store, no)?,
        teller: None,
    };
    Ok(Some((record, is_sound)))
}

/// Whether a remote's drawer has been forgotten or withdrawn here.
pub fn has_removed(store: &Store, theirs: &DrawerRecord) -> Result<bool> {
    Ok(tombstones::is_forgotten(store, theirs.id.0)?
        || theirs.withdrawals < tombstones::withdrawals(store, theirs.id)?)
}

/// Whether a sync would give this palace's copy of the drawer other words.
pub fn is_outdated_by(store: &Store, theirs: &DrawerRecord) -> Result<bool> {
    let Some(known) = drawers::lookup(store, theirs.id.0)? else { return Ok(false) };
    Ok(drawer_record(store, known.no)?.is_some_and(|mine| {
        let mut merged = mine.clone();
        merged.merge(theirs.clone());
        merged.seams.masked(mine.text.value.body) != merged.seams.masked(merged.text.value.body)
    }))
}

/// A drawer's id, the wing that its room is of, and the version of its text.
pub fn whereabouts(store: &Store, no: DrawerNo) -> Result<Option<(DrawerId, WingId, Version)>> {
    let sql = "SELECT d.id, w.id, d.clock, d.origin FROM drawers d JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing WHERE d.no = ?";
    let found: Option<((DrawerId, WingId), _)> =
        store.db.row(sql, [no], |row| Ok((row.try_into()?, birth(row)?)))?;
    let Some(((id, wing), born)) = found else { return Ok(None) };
    Ok(Some((id, wing, journal::versions(store, id.0, born)?.version(Field::Text))))
}

impl Merger<'_> {
    pub(crate) fn take_drawer(&mut self, mut theirs: DrawerRecord) -> Result<()> {
        let writer = self.writer;
        let may_take_words = theirs.erased.is_some() || !theirs.seams.is_empty();
        let before = may_take_words.then(|| journal::head(writer)).transpose()?;
        let known =
            theirs.keys().find_map(|key| drawers::lookup(writer, key).transpose()).transpose()?;
        let (standpoint, teller) = (self.options.standpoint, theirs.teller.take());
        let teammate = standpoint.teammate(teller.as_ref());
        let Some(known) = known else {
            let no = self.insert_drawer(&theirs)?;
            tellers::set(writer, theirs.id.0, teammate.as_ref())?;
            self.merged.drawers.push(theirs.id);
            return self.write_drawer(no, &theirs, None);
        };
        self.merged.local_keys.extend((known.id != theirs.id).then_some(known.id.0));
        // What has rotted here must not be sealed as sound, nor kept as a revision.
        verify::restore_text(writer, &known, &theirs.text.value.body)?;
        let Some((mine, true)) = read_record(writer, known.no)? else { return Ok(()) };
        if self.revise_teller(mine.id.0, mine.born, teammate.as_ref())? {
            self.echo(Change::Card, mine.id.0)?;
            derived::mark_wing_of(writer, known.no)?;
        }
        let has_moved_since = mine.place.beats(&theirs.place)
            && mine.place.value.spot.wing != theirs.place.value.spot.wing;
        // Withdrawals are counted by id, and it may have another here.
        theirs.withdrawals = mine.withdrawals;
        let is_set_aside = theirs.is_edit_of_masked(&mine);
        // The next edit here must beat one that is only kept as an earlier text.
        writer.observe_clock(theirs.text.version.clock);
        let mut merged = mine.clone();
        merged.merge(theirs);
        if is_set_aside && merged.text == mine.text && merged.earlier != mine.earlier {
            self.merged.warnings.push(format!(
                "someone has edited their masked copy of drawer {0}; your original stays, and `loci show {0} --revisions` has their text",
                mine.id.short()
            ));
        }
        if !self.may_leave(rooms::of_drawer(writer, known.no)?)? {
            merged.place = mine.place.clone();
        }
        if merged == mine {
            return Ok(());
        }
        self.write_drawer(known.no, &merged, Some(&mine))?;
        // One that comes back under the user's name has only lost words to a forgetting.
        let is_returned = teller.is_some_and(|it| !it.is_sender && it.name == standpoint.user.name);
        if merged.text.version.by_person
            && merged.text.value.body != mine.text.value.body
            && merged.text.version != mine.text.version
            && !is_returned
        {
            tellers::set(writer, mine.id.0, teammate.as_ref())?;
        }
        // It may have come out as it was, if all that was new was taken or of no use here.
        if drawer_record(writer, known.no)?.is_none_or(|written| written != mine) {
            let is_reworded = merged.text.value != mine.text.value
                || merged.seams != mine.seams
                || merged.mentions.value != mine.mentions.value
                || (merged.voiced, merged.register) != (mine.voiced, mine.register);
            self.echo(if is_reworded { Change::Text } else { Change::Card }, mine.id.0)?;
            if has_moved_since {
                // The change was sent to the wing that it has left, so its new one is yet to be told.
                writer.record(Change::Card, mine.id.0)?;
            }
            let has_lost_words = merged.erased > mine.erased || merged.seams != mine.seams;
            if let Some(before) = before.filter(|_| has_lost_words) {
                corrections::erase_traces(writer, mine.id, before)?;
            }
            self.merged.drawers.push(mine.id);
        }
        Ok(())
    }

    fn insert_drawer(&self, record: &DrawerRecord) -> Result<DrawerNo> {
        self.echo(Change::Text, record.id.0)?;
        let Mentions { author, regarding, paths } = &record.mentions.value;
        let new = NewDrawer {
            id: record.id,
            text: &record.text.value.body,
            room: self.room_at(&record.place.value.spot)?,
            hall: record.hall.value.hall,
            room_chosen: record.place.value.is_chosen,
            voice: record.voice,
            register: record.register,
            author: author.as_deref(),
            host: record.host.as_deref(),
            said_at: record.said_at,
            source: None,
            thread: None,
            reply_to: record.reply_to,
            regarding: regarding.as_deref(),
            tool: record.tool.as_deref(),
            paths,
            is_error: record.is_error,
            memory: record.memory.value,
            fidelity: record.text.value.fidelity,
        };
        drawers::insert_stamped(self.writer, &new, record.born.clock, record.born.origin)
    }

    /// Makes the tables say what a record does. `was` is what they said, unless it was just inserted.
    fn write_drawer(
        &mut self,
        no: DrawerNo,
        record: &DrawerRecord,
        was: Option<&DrawerRecord>,
    ) -> Result<()> {
        let (writer, host) = (self.writer, record.host.as_deref().unwrap_or_default());
        let room: RoomNo = match was {
            Some(was) if was.place.value != record.place.value => {
                self.room_at(&record.place.value.spot)?
            }
            _ => rooms::of_drawer(writer, no)?,
        };
        let thread = record.thread.map(|thread| self.thread_no(thread, host)).transpose()?;
        let author = record.mentions.value.author.as_deref();
        writer.db.run(
            "UPDATE drawers SET room = ?, room_chosen = ?, hall = ?, hall_chosen = ?, author = ?, said_at = ?,
                                thread = ?, memory = ?, confidence = ?, expires_at = ?, invalidates_when = ?, pinned = ?, todo = ?
             WHERE no = ?",
            params![
                room,
                record.place.value.is_chosen,
                record.hall.value.hall,
                record.hall.value.is_chosen,
                author.or((record.voice == Voice::Diary).then_some("unknown")),
                record.said_at,
                thread,
                record.memory.value,
                record.confidence.value.map(confidence).transpose()?,
                record.expiry.value.as_ref().map(|expiry| expiry.at),
                record.invalidates_when.value,
                record.pinned.value,
                record.todo.value,
                no,
            ],
        )?;
        if let Some(under) = record.expiry.value.as_ref().and_then(|expiry| expiry.folded_under) {
            tidying::mark_folded(writer, no, under)?;
        }
        if let Some(was) = was {
            self.rewrite_words(no, record, was)?;
        }
        if was.map_or(&[][..], |was| &was.earlier) != record.earlier {
            self.write_revisions(no, &record.earlier)?;
        }
        if !record.seams.is_empty() {
            seams::keep(writer, no, &record.seams)?;
        }
        for alias in &record.aliases {
            if drawers::lookup(writer, alias.0)?.is_none() {
                drawers::add_alias(writer, alias.0, no)?;
            }
        }
        for &(id, position) in &record.members {
            let thread = self.thread_no(id, host)?;
            if threads::position(writer, thread, no)?.is_none() {
                self.join(thread, position, no)?;
            }
            writer.db.run(
                "UPDATE members SET abandoned = ?3 WHERE thread = ?1 AND drawer = ?2 AND abandoned <> ?3",
                params![thread, no, record.abandoned_in.value.contains(&id)],
            )?;
        }
        let mut versions = vec![
            (Field::Abandoned, record.abandoned_in.version),
            (Field::Text, record.text.version),
            (Field::Mentions, record.mentions.version),
            (Field::Room, record.place.version),
            (Field::Hall, record.hall.version),
            (Field::Memory, record.memory.version),
            (Field::Confidence, record.confidence.version),
            (Field::ExpiresAt, record.expiry.version),
            (Field::InvalidatesWhen, record.invalidates_when.version),
            (Field::Pinned, record.pinned.version),
            (Field::Todo, record.todo.version),
        ];
        versions.extend(record.voiced.map(|version| (Field::Voice, version)));
        versions.extend(record.erased.map(|version| (Field::Erased, version)));
        journal::set_versions(writer, record.id.0, record.born, &versions)
    }

    fn rewrite_words(&self, no: DrawerNo, record: &DrawerRecord, was: &DrawerRecord) -> Result<()> {
        let (writer, db) = (self.writer, &self.writer.db);
        corrections::set_voice(writer, no, record.voice, record.register, record.tool.as_deref())?;
        if record.text.value != was.text.value {
            drawers::set_text(writer, no, &record.text.value.body, record.text.value.fidelity)?;
        }
        if record.mentions.value != was.mentions.value {
            let Mentions { regarding, paths, .. } = &record.mentions.value;
            db.run("UPDATE texts SET regarding = ? WHERE drawer = ?", params![regarding, no])?;
            db.run("DELETE FROM paths WHERE drawer = ?", [no])?;
            for path in paths {
                db.run("INSERT OR IGNORE INTO paths VALUES (?, ?)", params![no, path])?;
            }
            if record.mentions.version.by_person {
                purges::owe(writer)?;
            }
        }
        Ok(())
    }

    fn write_revisions(&self, no: DrawerNo, earlier: &[Earlier]) -> Result<()> {
        let db = &self.writer.db;
        db.run("DELETE FROM revisions WHERE drawer = ?", [no])?;
        for Earlier { written, replaced_at, body } in earlier {
            let (codec, packed) = codec::encode(body);
            db.run(
                "INSERT INTO revisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    no,
                    replaced_at,
                    id::checksum(body),
                    written.clock,
                    written.origin,
                    codec,
                    packed.as_ref()
                ],
            )?;
        }
        Ok(())
    }
}
