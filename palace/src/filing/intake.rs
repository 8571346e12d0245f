//! Filing a batch: each entry becomes a drawer, or is recognised as one.

use super::batch::{Batch, Conversation, Entry, Filed, Identity, Keys, Placement, Title};
use super::project::Project;
use super::{document, echo, hall, names, room, wing};
use crate::error::{Error, Result};
use crate::id::{DrawerId, DrawerNo, RoomNo, SourceNo, ThreadId, WingNo};
use crate::privacy::mask;
use crate::store::{Known, NewDrawer, Store, ThreadFacts, ThreadRow, TitleKind, Writer};
use crate::text::{brief, readable};
use crate::vocabulary::{Memory, Register, Voice};

/// Enough of a call to tell what was rejected, or what failed.
const REGARDING_CHARS: usize = 200;

/// Fails with [`Error::Overtaken`] before it has written anything.
pub(crate) fn file(writer: &Writer, batch: Batch) -> Result<Filed> {
    take_in(writer, batch, false)
}

/// Like [`file`], and also writes again any text that has changed on disk.
pub(crate) fn mend(writer: &Writer, batch: Batch) -> Result<Filed> {
    take_in(writer, batch, true)
}

fn take_in(writer: &Writer, mut batch: Batch, mends: bool) -> Result<Filed> {
    for name in [&mut batch.placement.wing, &mut batch.placement.room].into_iter().flatten() {
        *name = names::checked(name)?;
    }
    let private = batch.redact();

    if batch.from.is_some() && writer.bookmark(&batch.source)? != batch.from {
        return Err(Error::Overtaken);
    }
    let source = writer.save_bookmark(&batch.source, &batch.to)?;
    if batch.from.is_none() {
        writer.clear_repeats(source)?;
    }
    let unchanged = drop_covered(writer, &mut batch)?;
    let filed = Filed { private, unchanged, ..Filed::default() };
    let mut intake = Intake {
        writer,
        source,
        batch: &batch,
        filed,
        mends,
        has_tombstones: writer.has_tombstones()?,
    };
    for (drawer, title) in &batch.titles {
        intake.title_by_drawer(*drawer, title)?;
    }
    for conversation in &batch.conversations {
        intake.conversation(conversation)?;
    }
    Ok(intake.filed)
}

struct Intake<'a> {
    writer: &'a Writer<'a>,
    source: SourceNo,
    batch: &'a Batch,
    filed: Filed,
    mends: bool,
    /// Most palaces have none, and then need not look for each entry's.
    has_tombstones: bool,
}

/// The thread that entries are being filed into.
struct Destination<'a> {
    thread: &'a ThreadRow,
    host: &'a str,
    project: Option<&'a Project>,
    wing: WingNo,
    room: RoomNo,
}

impl Intake<'_> {
    fn conversation(&mut self, conversation: &Conversation) -> Result<()> {
        let writer = self.writer;
        let Conversation { key, host, parent, is_document, .. } = conversation;
        let id = if *is_document { self.document_thread(conversation)? } else { conversation.id };
        let mut thread = match writer.thread(id)? {
            Some(thread) => thread,
            None => writer.create_thread(id, key, host, *parent, Some(self.source))?,
        };
        let entries = self.remembered(conversation, id)?;
        let mut facts = thread.facts.clone();
        // A copy of a conversation brings the title that was made from what is now forgotten.
        if thread.room.is_none() && entries.len() < conversation.entries.len() {
            facts.title = Some((TitleKind::Final, String::new()));
        }
        let facts = self.learn(facts, conversation);
        writer.update_thread(&mut thread, facts)?;
        if thread.room.is_none() && entries.is_empty() {
            return Ok(());
        }

        let project =
            conversation.project(thread.facts.folder.as_deref(), thread.facts.branch.is_some());
        self.filed.warnings.extend(project.as_ref().and_then(|project| project.fault.clone()));
        let placement = self.placement(conversation, &thread);
        let wing = wing::of_thread(writer, &thread, &placement, project.as_ref())?;

        // A new thread is placed by the entries in hand, so that they need not be moved at once.
        let room = match thread.room {
            Some(room) => room,
            None => {
                let entries: Vec<&Entry> = entries.iter().map(|(entry, _)| *entry).collect();
                room::first(writer, &mut thread, wing, &placement, project.as_ref(), &entries)?
            }
        };
        let destination =
            Destination { thread: &thread, host, project: project.as_ref(), wing, room };
        let (facts, drawers) = self.entries(&entries, *is_document, &destination)?;
        if *is_document {
            let retired = document::keep_only(writer, thread.no, &drawers)?;
            self.filed.retired += retired;
            writer.take_over(thread.no, self.source)?;
            writer.touch_thread(id)?;
        }
        writer.update_thread(&mut thread, facts)?;
        room::settle(writer, &mut thread, wing, &placement, project.as_ref())
    }

    /// A conversation's entries with their keys, less those that were forgotten.
    fn remembered<'e>(
        &mut self,
        conversation: &'e Conversation,
        thread: ThreadId,
    ) -> Result<Vec<(&'e Entry, Keys)>> {
        let mut remembered = Vec::new();
        for entry in &conversation.entries {
            let keys = entry.keys(thread, |first| self.writer.count_repeat(self.source, first))?;
            if self.has_tombstones && keys.are_forgotten(self.writer)? {
                self.filed.forgotten += 1;
            } else {
                remembered.push((entry, keys));
            }
        }
        Ok(remembered)
    }

    fn document_thread(&self, document: &Conversation) -> Result<ThreadId> {
        let project = document.project(document.folder.as_deref(), false);
        let wing = project.as_ref().map(|project| wing::of_project(self.writer, project));
        document::thread(self.writer, document, project.as_ref(), wing.transpose()?)
    }

    /// The user's choice, and where there is none, the source's suggestion.
    fn placement(&self, conversation: &Conversation, thread: &ThreadRow) -> Placement {
        let suggested = |name: &Option<String>, is_open: bool| {
            name.as_deref().filter(|_| is_open).and_then(|name| names::checked(name).ok())
        };
        let Placement { wing, room } = self.batch.placement.clone();
        let is_homeless = thread.room.is_none() && thread.facts.folder.is_none();
        Placement {
            wing: wing.or_else(|| suggested(&conversation.wing, is_homeless)),
            room: room.or_else(|| suggested(&conversation.room, !thread.facts.room_chosen)),
        }
    }

    /// Files entries into their thread, in order. Returns its facts, with any title that they
    /// brought, and their drawers.
    fn entries(
        &mut self,
        entries: &[(&Entry, Keys)],
        is_document: bool,
        destination: &Destination,
    ) -> Result<(ThreadFacts, Vec<DrawerNo>)> {
        let (writer, thread) = (self.writer, destination.thread);
        let (mut facts, mut drawers) = (thread.facts.clone(), Vec::new());
        // The position after the last entry that was in the thread already, and of the first new
        // one since. A batch from the middle of a file cannot tell the former at first.
        let (mut expected, mut first_new) = (self.batch.from.is_none().then_some(0), None);
        let (mut changed, mut diverged) = (false, false);
        let (mut length, titles_wait) =
            (writer.thread_length(thread.id)?, writer.has_waiting_titles()?);
        for (entry, keys) in entries {
            let added = self.filed.added;
            let drawer = self.entry(entry, keys, destination)?;
            drawers.push(drawer);
            if let Some(mut position) = writer.position(thread.no, drawer)? {
                if let Some(is_abandoned) = entry.is_abandoned {
                    changed |= writer.set_abandoned(thread.no, drawer, is_abandoned)?;
                }
                // A line that was corrected goes where it stands in the file, not at the end.
                if let Some((expected, first_new)) = expected.zip(first_new.take())
                    && (expected..first_new).contains(&position)
                {
                    position += writer.move_last_before(thread.no, first_new, position)?;
                    diverged = false;
                }
                expected = Some(position + 1);
                continue;
            }
            let position = length;
            writer.join(thread.no, position, drawer)?;
            length += 1;
            // Which threads hold a drawer travels with the drawer.
            if self.filed.added == added {
                writer.ids(&[drawer])?.into_iter().try_for_each(|id| writer.touch_drawer(id))?;
            }
            if entry.is_abandoned == Some(true) {
                writer.set_abandoned(thread.no, drawer, true)?;
            }
            let is_unhosted = matches!(entry.identity, Identity::Unhosted { .. });
            diverged |= is_unhosted
                && first_new.is_none()
                && expected.is_some_and(|expected| expected < position);
            (changed, first_new) = (true, first_new.or(Some(position)));
            if titles_wait && let Some(title) = writer.take_title_for(keys.id)? {
                entitle(&mut facts, TitleKind::Host, &title);
            }
            if let Some(taken_back) =
                entry.rewinds.map(|id| writer.known(id.0)).transpose()?.flatten()
            {
                writer.abandon(thread.no, taken_back.no, drawer)?;
            }
        }
        if changed {
            writer.touch_thread(thread.id)?;
        }
        if diverged && !is_document && thread.source != Some(self.source) {
            self.filed.warnings.push(format!(
                "{}: has the name and opening of another file, so both are one thread though they differ; give chats distinct names or timestamps",
                self.batch.source
            ));
        }
        Ok((facts, drawers))
    }

    fn learn(&self, mut facts: ThreadFacts, conversation: &Conversation) -> ThreadFacts {
        facts.agent = conversation.agent.clone().or(facts.agent);
        facts.folder = facts.folder.or_else(|| conversation.folder.clone());
        let is_final = matches!(facts.title, Some((TitleKind::Final, _)));
        let branches = conversation.branches.iter().filter(|_| !is_final);
        let branches: Vec<String> = branches.map(|branch| mask(branch).into_owned()).collect();
        facts.branch = branches.last().cloned().or(facts.branch);
        let folder = facts.folder.as_deref().unwrap_or_default();
        let topical = branches.iter().find(|branch| names::of_branch(branch, folder).is_some());
        facts.topic_branch = facts.topic_branch.or_else(|| topical.cloned());
        for title in &conversation.titles {
            match title {
                Title::User(title) => entitle(&mut facts, TitleKind::User, title),
                Title::Host(title) => entitle(&mut facts, TitleKind::Host, title),
            }
        }
        facts.wing_chosen |= self.batch.placement.wing.is_some();
        facts.room_chosen |= self.batch.placement.room.is_some();
        facts
    }

    fn title_by_drawer(&mut self, drawer: DrawerId, title: &str) -> Result<()> {
        let writer = self.writer;
        let Some(Known { thread: Some(thread), wing, .. }) = writer.known(drawer.0)? else {
            return if writer.is_forgotten(drawer.0)? {
                Ok(())
            } else {
                writer.keep_title_for(drawer, title)
            };
        };
        let mut thread = writer.thread_at(thread)?;
        let mut facts = thread.facts.clone();
        entitle(&mut facts, TitleKind::Host, title);
        writer.update_thread(&mut thread, facts)?;
        let project = thread.facts.folder.as_deref().map(|folder| Project::at(folder, None, false));
        room::settle(writer, &mut thread, wing, &Placement::default(), project.as_ref())
    }

    fn entry(&mut self, entry: &Entry, keys: &Keys, destination: &Destination) -> Result<DrawerNo> {
        let writer = self.writer;
        self.filed.redacted += u64::from(entry.is_redacted);
        let Some(known) = recognise(writer, keys, Some(destination.wing))? else {
            let drawer = self.insert(entry, keys.id, destination)?;
            keys.all().skip(1).try_for_each(|key| writer.add_alias(key, drawer).map(drop))?;
            self.filed.added += 1;
            return Ok(drawer);
        };

        if writer.is_revision(&known, &entry.text, entry.fidelity)? {
            writer.revise(&known, &entry.text, entry.fidelity, false)?;
            self.filed.revised += 1;
            if entry.is_redacted {
                self.filed.warnings.push(format!("drawer {} was filed before part of it was marked private, and its earlier text is still kept", known.id.short()));
            }
        } else if self.mends && writer.restore_text(&known, &entry.text)? {
            self.filed.revised += 1;
        } else {
            self.filed.unchanged += 1;
        }
        // A fork gives its last record the time of forking.
        if matches!(entry.identity, Identity::Hosted { .. }) && entry.said_at < known.said_at {
            writer.set_said_at(&known, entry.said_at)?;
        }
        for key in keys.all().filter(|key| *key != known.id.0) {
            if writer.add_alias(key, known.no)? {
                writer.touch_drawer(known.id)?;
            }
        }
        Ok(known.no)
    }

    fn insert(&self, entry: &Entry, id: DrawerId, destination: &Destination) -> Result<DrawerNo> {
        let writer = self.writer;
        let call = entry.reply_to.map(|call| writer.known(call.0)).transpose()?.flatten();
        let call = call.map(|call| writer.stored(call.no)).transpose()?.flatten();
        let paths: Vec<String> = match (&call, destination.project) {
            (Some(call), _) => call.card.paths.clone(),
            (None, Some(project)) => {
                entry.paths.iter().map(|path| project.relative(path)).collect()
            }
            (None, None) => entry.paths.clone(),
        };
        let quoted = call
            .filter(|_| entry.voice == Voice::User || entry.is_error)
            .map(|call| brief(&readable(&call.masked()), REGARDING_CHARS));
        let is_echo = echo::judge(writer, entry)?;
        writer.insert_drawer(&NewDrawer {
            id,
            text: &entry.text,
            room: destination.room,
            hall: match (entry.voice, entry.reply_to) {
                _ if is_echo => None,
                _ if entry.hall.is_some() => entry.hall,
                (Voice::User, Some(_)) => Some(hall::classify_reply(&entry.text)),
                (voice, _) => hall::classify(voice, &entry.text),
            },
            room_chosen: false,
            voice: entry.voice,
            register: match entry.voice.register() {
                _ if is_echo => Register::Traffic,
                _ if entry.is_prose => Register::Prose,
                register => register,
            },
            author: entry.author.as_deref(),
            host: Some(destination.host),
            said_at: entry.said_at,
            source: Some(self.source),
            thread: Some(destination.thread.no),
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

/// Drops the stand-ins for prompts that a transcript has given, and returns how many they were.
pub(super) fn drop_covered(store: &Store, batch: &mut Batch) -> Result<u64> {
    let mut covered = 0;
    for conversation in &mut batch.conversations {
        let Some(original) = conversation.stands_in_for else { continue };
        let is_filed = store.thread(original)?.is_some_and(|thread| thread.room.is_some());
        for entry in std::mem::take(&mut conversation.entries) {
            if entry.voice != Voice::Summary
                && (is_filed || store.has_prompt_near(&entry.text, entry.said_at, &batch.source)?)
            {
                covered += 1;
            } else {
                conversation.entries.push(entry);
            }
        }
    }
    batch
        .conversations
        .retain(|thread| thread.stands_in_for.is_none() || !thread.entries.is_empty());
    Ok(covered)
}

/// The drawer that an entry already is. The same words in the same millisecond are a replay
/// only within one wing; in another project they are a coincidence, or a script.
pub(super) fn recognise(store: &Store, keys: &Keys, wing: Option<WingNo>) -> Result<Option<Known>> {
    for key in keys.ids() {
        if let Some(known) = store.known(key)? {
            return Ok(Some(known));
        }
    }
    let replayed = keys.replay.map(|key| store.known(key)).transpose()?.flatten();
    Ok(replayed.filter(|known| wing.is_none_or(|wing| wing == known.wing)))
}

/// The latest title wins, but a host's never replaces the user's.
fn entitle(facts: &mut ThreadFacts, kind: TitleKind, title: &str) {
    let title = brief(&mask(title), 200);
    if !title.is_empty() && facts.title.as_ref().is_none_or(|(held, _)| *held <= kind) {
        facts.title = Some((kind, title));
    }
}
