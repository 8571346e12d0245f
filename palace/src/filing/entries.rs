//! Filing entries into their thread: each becomes a drawer, or is recognised as one and corrected.

use loci_core::{
    DOCUMENT_HOST, DrawerId, DrawerNo, Entry, Filed, Hall, Identity, Keys, Memory, Register,
    Result, RoomNo, SourceNo, Voice, WingNo, brief, halls as hall,
};
use loci_store::{
    Known, NewDrawer, Store, ThreadRow, Writer, card_fields, cards, corrections, drawers, refile,
    threads, verify,
};

use super::{disown, echo};
use crate::project::Project;

/// Enough of a call to tell what was rejected, or what failed.
const REGARDING_CHARS: usize = 200;

/// How a batch came to be read.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) source: SourceNo,
    pub(super) is_from_start: bool,
    /// See [`Batch::is_upgrade`](loci_core::Batch::is_upgrade).
    pub(super) is_upgrade: bool,
    /// Whether a text that has changed on disk is written again.
    pub(super) mends: bool,
}

/// The thread that entries are being filed into.
pub(super) struct Destination<'a> {
    pub(super) writer: &'a Writer<'a>,
    pub(super) reading: Reading,
    pub(super) thread: &'a ThreadRow,
    pub(super) host: &'a str,
    pub(super) project: Option<&'a Project>,
    pub(super) wing: WingNo,
    pub(super) room: RoomNo,
}

/// What filing some entries gave.
#[derive(Default)]
pub(super) struct Placed {
    /// One for each entry.
    pub(super) drawers: Vec<DrawerNo>,
    /// Those that were waiting for the new ones.
    pub(super) titles: Vec<String>,
    /// Whether a message without an id follows what the thread has, and not its end.
    pub(super) has_diverged: bool,
}

impl Destination<'_> {
    /// Files entries into the thread, in order.
    pub(super) fn file(&self, entries: &[(Entry, Keys)], filed: &mut Filed) -> Result<Placed> {
        let (writer, thread, mut placed) = (self.writer, self.thread, Placed::default());
        let Reading { is_from_start, is_upgrade, .. } = self.reading;
        // The position after the last entry that was in the thread already, and of the first new
        // one since. What is appended to a file may follow anything.
        let (mut expected, mut first_new) = ((is_from_start || is_upgrade).then_some(0), None);
        let (mut length, titles_wait) =
            (threads::length(writer, thread.id)?, threads::has_waiting_titles(writer)?);
        let (mut changed, mut formers) = (false, Vec::new());
        for (entry, keys) in entries {
            let (added, former) = (filed.added, disown::claim_former(writer, entry, keys)?);
            if is_from_start && first_new.is_none() && expected.is_some_and(|it| it + 1 == length) {
                self.claim_unfinished(entry, keys)?;
            }
            let drawer = self.entry(entry, keys, filed)?;
            formers.extend(former.map(|former| (entry, former, drawer)));
            placed.drawers.push(drawer);
            if let Some(mut position) = threads::position(writer, thread.no, drawer)? {
                if let Some(is_abandoned) = entry.is_abandoned {
                    changed |= threads::set_abandoned(writer, thread.no, drawer, is_abandoned)?;
                }
                // A line that was corrected or missed goes where it stands in the file, not at the end.
                if let Some((expected, first_new)) = expected.zip(first_new.take())
                    && (expected..first_new).contains(&position)
                {
                    position += threads::move_last_before(writer, thread.no, first_new, position)?;
                    placed.has_diverged = false;
                }
                expected = Some(position + 1);
                continue;
            }
            let position = length;
            threads::join(writer, thread.no, position, drawer)?;
            length += 1;
            // Which threads hold a drawer travels with the drawer.
            if filed.added == added {
                drawers::ids(writer, &[drawer])?
                    .into_iter()
                    .try_for_each(|id| drawers::touch(writer, id))?;
            }
            if entry.is_abandoned == Some(true) {
                threads::set_abandoned(writer, thread.no, drawer, true)?;
            }
            placed.has_diverged |= matches!(entry.identity, Identity::Unhosted { .. })
                && first_new.is_none()
                && expected.is_some_and(|expected| expected < position);
            (changed, first_new) = (true, first_new.or(Some(position)));
            if titles_wait {
                placed.titles.extend(threads::take_title_for(writer, keys.id)?);
            }
            if let Some(taken_back) =
                entry.rewinds.map(|id| drawers::lookup(writer, id.0)).transpose()?.flatten()
            {
                threads::abandon(writer, thread.no, taken_back.no, drawer)?;
            }
        }
        // What follows them in the thread is in the next batch.
        if is_upgrade
            && let Some((expected, first_new)) = expected.zip(first_new)
            && (1..first_new).contains(&expected)
        {
            threads::move_last_before(writer, thread.no, first_new, expected)?;
        }
        for (entry, former, drawer) in formers {
            filed.withdrawn += disown::release_former(writer, entry, &former, (drawer, thread.id))?;
        }
        if changed {
            threads::touch(writer, thread.id)?;
        }
        Ok(placed)
    }

    /// The last turn of a chat without ids may have been filed while it was still being written.
    fn claim_unfinished(&self, entry: &Entry, keys: &Keys) -> Result<()> {
        let writer = self.writer;
        if matches!(entry.identity, Identity::Unhosted { timed_in: None, .. })
            && entry.voice == Voice::Assistant
            && drawers::lookup(writer, keys.id.0)?.is_none()
            && let Some(last) = refile::last_of(writer, self.thread.no)?
            && cards::stored(writer, last)?.is_some_and(|last| {
                last.card.voice == entry.voice && entry.text.starts_with(&last.text)
            })
        {
            drawers::add_alias(writer, keys.id.0, last)?;
        }
        Ok(())
    }

    fn entry(&self, entry: &Entry, keys: &Keys, filed: &mut Filed) -> Result<DrawerNo> {
        let writer = self.writer;
        filed.redacted += u64::from(entry.is_redacted);
        let Some(known) = recognise(writer, keys, Some(self.wing))? else {
            let is_echo = echo::judge(writer, entry)?;
            let drawer =
                self.as_drawer(entry, keys.id, is_echo, |new| drawers::insert(writer, new))?;
            keys.all()
                .skip(1)
                .try_for_each(|key| drawers::add_alias(writer, key, drawer).map(drop))?;
            filed.added += 1;
            return Ok(drawer);
        };

        let has_changed = self.claim(&known)?
            && (self.correct_card(entry, &known)? | self.correct_text(entry, &known)?);
        *(if has_changed { &mut filed.revised } else { &mut filed.unchanged }) += 1;
        // A fork gives its last record the time of forking, and an older reader may have had no time.
        let has_own_time = matches!(entry.identity, Identity::Hosted { .. })
            || (entry.is_dated && self.reading.is_upgrade);
        if has_own_time && entry.said_at < known.said_at {
            drawers::set_said_at(writer, &known, entry.said_at)?;
            threads::touch(writer, self.thread.id)?;
        }
        for key in keys.all().filter(|key| *key != known.id.0) {
            if drawers::add_alias(writer, key, known.no)? {
                drawers::touch(writer, known.id)?;
            }
        }
        Ok(known.no)
    }

    fn correct_text(&self, entry: &Entry, known: &Known) -> Result<bool> {
        let writer = self.writer;
        if !drawers::is_revision(writer, known, &entry.text, entry.fidelity)? {
            return Ok(self.reading.mends && verify::restore_text(writer, known, &entry.text)?);
        }
        // What an older reader made of the record is no earlier text of it.
        let was_misread = self.reading.is_upgrade && !refile::has_revisions(writer, known.no)?;
        drawers::revise(writer, known, &entry.text, entry.fidelity, false)?;
        if was_misread {
            corrections::erase_earlier_texts(writer, known.no)?;
            card_fields::reclassify(writer, known.id, hall_of(entry))?;
        }
        Ok(true)
    }

    /// Whether this thread has the say on a drawer. A subagent may open with a copy of its parent's
    /// turns, and cannot always tell whose words those were.
    fn claim(&self, known: &Known) -> Result<bool> {
        let (writer, thread) = (self.writer, self.thread);
        match known.thread.filter(|holder| *holder != thread.no) {
            Some(other) if threads::require(writer, other)?.parent == Some(thread.id) => {
                refile::hand_over(writer, known, thread.no).map(|()| true)
            }
            other => Ok(other.is_none() || thread.parent.is_none()),
        }
    }

    fn correct_card(&self, entry: &Entry, known: &Known) -> Result<bool> {
        let writer = self.writer;
        let has_other_voice = known.voice != entry.voice;
        // A section may have moved to another page.
        if !has_other_voice && !self.reading.is_upgrade && self.host != DOCUMENT_HOST {
            return Ok(false);
        }
        self.as_drawer(entry, known.id, false, |new| {
            if has_other_voice {
                corrections::correct_voice(writer, known.no, new.voice, new.register, new.tool)?;
                card_fields::reclassify(writer, known.id, new.hall)?;
            }
            Ok(refile::correct_mentions(writer, known, new)? || has_other_voice)
        })
    }

    fn as_drawer<T>(
        &self,
        entry: &Entry,
        id: DrawerId,
        is_echo: bool,
        take: impl FnOnce(&NewDrawer) -> Result<T>,
    ) -> Result<T> {
        let writer = self.writer;
        let call =
            entry.reply_to.map(|call| drawers::lookup(writer, call.0)).transpose()?.flatten();
        let call = call.map(|call| cards::stored(writer, call.no)).transpose()?.flatten();
        let paths: Vec<String> = match (&call, self.project) {
            (Some(call), _) => call.card.paths.clone(),
            (None, Some(project)) => {
                entry.paths.iter().map(|path| project.relative(path)).collect()
            }
            (None, None) => entry.paths.clone(),
        };
        let quoted = call
            .filter(|_| entry.voice == Voice::User || entry.is_error)
            .map(|call| brief(call.masked().view().text(), REGARDING_CHARS));
        take(&NewDrawer {
            id,
            text: &entry.text,
            room: self.room,
            hall: hall_of(entry).filter(|_| !is_echo),
            room_chosen: false,
            voice: entry.voice,
            register: match entry.voice.register() {
                _ if is_echo => Register::Traffic,
                _ if entry.is_prose => Register::Prose,
                register => register,
            },
            author: entry.author.as_deref(),
            host: Some(self.host),
            said_at: entry.said_at,
            source: Some(self.reading.source),
            thread: Some(self.thread.no),
            reply_to: entry.reply_to,
            regarding: entry.regarding.as_deref().or(quoted.as_deref()),
            tool: entry.tool.as_deref(),
            paths: &paths,
            is_error: entry.is_error,
            memory: entry.memory.unwrap_or(Memory::Episodic),
            fidelity: entry.fidelity,
        })
    }
}

fn hall_of(entry: &Entry) -> Option<Hall> {
    entry.hall.or_else(|| match (entry.voice, entry.reply_to) {
        (Voice::User, Some(_)) => Some(hall::classify_reply(&entry.text)),
        (voice, _) => hall::classify(voice, &entry.text),
    })
}

/// The drawer that an entry already is. The same words in the same millisecond are a replay
/// only within one wing; in another project they are a coincidence, or a script.
pub(super) fn recognise(store: &Store, keys: &Keys, wing: Option<WingNo>) -> Result<Option<Known>> {
    for key in keys.ids() {
        if let Some(known) = drawers::lookup(store, key)? {
            return Ok(Some(known));
        }
    }
    let replayed = keys.replay.map(|key| drawers::lookup(store, key)).transpose()?.flatten();
    Ok(replayed.filter(|known| wing.is_none_or(|wing| wing == known.wing)))
}
