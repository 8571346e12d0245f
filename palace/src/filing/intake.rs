//! Filing a batch: which thread each conversation is, what is learnt about it, and where it lies.

use loci_core::{
    Batch, Conversation, DrawerId, Entry, Error, Filed, Identity, Keys, Placement, Result,
    ThreadId, Title, TitleKind, Voice, brief, checked_name, mask, names,
};
use loci_store::{
    Known, ThreadFacts, ThreadRow, Writer, bookmarks, drawers, fingerprints, threads, tombstones,
};

use super::entries::{Destination, Reading};
use super::marked_private::{self, Spans};
use super::sift::{Sieve, Sifted};
use super::{copies, deletion, disown, document, room, wing};
use crate::project::Project;

/// Fails with [`Error::Overtaken`] before it has written anything.
pub(crate) fn file(writer: &Writer, batch: Batch) -> Result<Filed> {
    take_in(writer, batch, false)
}

/// Like [`file()`], and also writes again any text that has changed on disk.
pub(crate) fn mend(writer: &Writer, batch: Batch) -> Result<Filed> {
    take_in(writer, batch, true)
}

fn take_in(writer: &Writer, mut batch: Batch, mends: bool) -> Result<Filed> {
    for name in [&mut batch.placement.wing, &mut batch.placement.room].into_iter().flatten() {
        *name = checked_name(name)?;
    }
    let private = batch.redact();

    let held = bookmarks::bookmark(writer, &batch.source)?;
    if batch.from.as_ref().is_some_and(|from| !held.as_ref().is_some_and(|held| held.is_at(from))) {
        return Err(Error::Overtaken);
    }
    let source = bookmarks::save_bookmark(writer, &batch.source, &batch.to)?;
    let (is_from_start, is_upgrade) = (batch.from.is_none(), batch.is_upgrade);
    if is_from_start {
        bookmarks::clear_repeats(writer, source)?;
    }
    // The spool keeps no private span, so those must be read again to be looked for.
    if is_from_start
        && held.is_some()
        && batch.conversations.iter().any(|it| it.has_spans && it.spans.is_empty())
    {
        bookmarks::reread(writer, source, None)?;
    }
    let unchanged = copies::drop_covered(writer, &mut batch)?;
    let conversations = std::mem::take(&mut batch.conversations);
    let mut intake = Intake {
        writer,
        reading: Reading { source, is_from_start, is_upgrade, mends },
        batch: &batch,
        sieve: Sieve::new(writer, is_from_start, is_upgrade)?,
        filed: Filed { private, unchanged, ..Filed::default() },
    };
    for (drawer, title) in &batch.titles {
        intake.title_by_drawer(*drawer, title)?;
    }
    conversations.into_iter().try_for_each(|conversation| intake.conversation(conversation))?;
    Ok(intake.filed)
}

struct Intake<'a> {
    writer: &'a Writer<'a>,
    reading: Reading,
    batch: &'a Batch,
    sieve: Sieve<'a>,
    filed: Filed,
}

impl Intake<'_> {
    fn conversation(&mut self, mut conversation: Conversation) -> Result<()> {
        let (writer, source) = (self.writer, self.reading.source);
        if conversation.is_document {
            conversation.id = self.document_thread(&conversation)?;
        }
        let repeats = |first| bookmarks::count_repeat(writer, source, first);
        let sifted = self
            .sieve
            .sift(&mut conversation, repeats, || fingerprints::make_secret(writer, None))?;
        let Conversation { id, key, host, parent, .. } = &conversation;
        if conversation.is_disowned {
            self.filed.withdrawn += disown::all(writer, *id)?;
            return Ok(());
        }
        self.filed.forgotten += sifted.forgotten;
        sifted.kept_out.iter().try_for_each(|id| tombstones::keep_out(writer, *id))?;
        sifted
            .remnant
            .iter()
            .try_for_each(|remnant| fingerprints::keep_remnant(writer, *id, remnant))?;
        let spans = Spans::of(&conversation.spans);
        self.filed.withdrawn += marked_private::whole_messages(writer, &conversation.private)?;
        let shortened = marked_private::in_messages(writer, &sifted.entries, &spans)?;

        let mut thread = match threads::get(writer, *id)? {
            Some(thread) => thread,
            None => threads::create(writer, *id, key, host, *parent, Some(source))?,
        };
        let mut facts = thread.facts.clone();
        // A copy of a conversation brings the title that was made from what is now forgotten.
        if thread.room.is_none() && (sifted.forgotten > 0 || sifted.has_lost_a_name) {
            facts.title = Some((TitleKind::Final, String::new()));
        }
        let facts = self.learn(&thread, facts, &conversation)?;
        threads::update(writer, &mut thread, facts)?;
        if thread.room.is_some() || !sifted.entries.is_empty() {
            self.fill(thread, &conversation, &sifted, &spans)?;
        }
        self.filed.revised += shortened;
        self.filed.unchanged = self.filed.unchanged.saturating_sub(shortened);
        Ok(())
    }

    /// Places a thread, and files its entries.
    fn fill(
        &mut self,
        mut thread: ThreadRow,
        conversation: &Conversation,
        Sifted { entries, disowned, .. }: &Sifted,
        spans: &Spans,
    ) -> Result<()> {
        let (writer, reading) = (self.writer, self.reading);
        let project = Project::of(
            conversation,
            thread.facts.folder.as_deref(),
            thread.facts.branch.is_some(),
        );
        self.filed.warnings.extend(project.as_ref().and_then(|project| project.fault.clone()));
        let (placement, project) = (self.placement(conversation, &thread), project.as_ref());
        let wing = wing::of_thread(writer, &thread, &placement, project)?;

        // A new thread is placed by the entries in hand, so that they need not be moved at once.
        let room = match thread.room {
            Some(room) => room,
            None => {
                let entries: Vec<&Entry> = entries.iter().map(|(entry, _)| entry).collect();
                room::first(writer, &mut thread, wing, &placement, project, &entries)?
            }
        };
        let host = &conversation.host;
        let destination =
            Destination { writer, reading, thread: &thread, host, project, wing, room };
        let placed = destination.file(entries, &mut self.filed)?;
        if conversation.is_document {
            self.filed.retired += document::keep_only(writer, thread.no, &placed.drawers)?;
            bookmarks::take_over(writer, thread.no, reading.source)?;
            threads::touch(writer, thread.id)?;
        } else if placed.has_diverged && thread.source != Some(reading.source) {
            self.filed.warnings.push(format!(
                "{}: has the name and opening of another file, so both are one thread though they differ; give chats distinct names or timestamps",
                self.batch.source
            ));
        }
        let has_ids =
            |(entry, _): &(Entry, _)| !matches!(entry.identity, Identity::Unhosted { .. });
        if !spans.is_empty() && conversation.private.is_empty() && !entries.iter().any(has_ids) {
            let texts = entries.iter().map(|(entry, _)| entry.text.as_str());
            let current: Vec<_> = placed.drawers.iter().copied().zip(texts).collect();
            let place = (reading.source, thread.no);
            self.filed.withdrawn +=
                marked_private::in_earlier_versions(writer, place, &current, spans)?;
        }
        self.filed.withdrawn += disown::some(writer, thread.id, disowned)?;
        self.replace_copies(conversation, entries)?;

        // Any of those may have changed it.
        let mut thread = threads::require(writer, thread.no)?;
        let mut facts = thread.facts.clone();
        for title in &placed.titles {
            self.entitle(&thread, &mut facts, TitleKind::Host, title)?;
        }
        threads::update(writer, &mut thread, facts)?;
        match thread.room {
            Some(_) => room::settle(writer, &mut thread, wing, &placement, project),
            None => Ok(()),
        }
    }

    /// Sees to it that a copy which came first gives way to its original.
    fn replace_copies(
        &mut self,
        conversation: &Conversation,
        entries: &[(Entry, Keys)],
    ) -> Result<()> {
        let writer = self.writer;
        let first = entries.iter().map(|(entry, _)| entry).find(|it| it.voice == Voice::User);
        match first.filter(|_| self.reading.is_from_start) {
            Some(first) if first.is_imported => {
                bookmarks::reread(writer, self.reading.source, Some(&first.text))?
            }
            Some(first) => bookmarks::announce_opening(writer, &first.text)?,
            None => {}
        }
        for stand_in in &conversation.stand_ins {
            let replaced = copies::replaced(writer, *stand_in, entries)?;
            self.filed.withdrawn += disown::some(writer, *stand_in, &replaced)?;
        }
        Ok(())
    }

    fn document_thread(&self, document: &Conversation) -> Result<ThreadId> {
        let project = Project::of(document, document.folder.as_deref(), false);
        let wing = project.as_ref().map(|project| wing::of_project(self.writer, project));
        document::thread(self.writer, document, project.as_ref(), wing.transpose()?)
    }

    /// The user's choice, and where there is none, the source's suggestion.
    fn placement(&self, conversation: &Conversation, thread: &ThreadRow) -> Placement {
        let suggested = |name: &Option<String>, is_open: bool| {
            name.as_deref().filter(|_| is_open).and_then(|name| checked_name(name).ok())
        };
        let Placement { wing, room } = self.batch.placement.clone();
        let is_open =
            thread.room.is_none() || (self.reading.is_upgrade && !thread.facts.wing_chosen);
        let is_homeless = is_open && thread.facts.folder.is_none();
        Placement {
            wing: wing.or_else(|| suggested(&conversation.wing, is_homeless)),
            room: room.or_else(|| suggested(&conversation.room, !thread.facts.room_chosen)),
        }
    }

    fn learn(
        &self,
        thread: &ThreadRow,
        mut facts: ThreadFacts,
        conversation: &Conversation,
    ) -> Result<ThreadFacts> {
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
                Title::User(title) => self.entitle(thread, &mut facts, TitleKind::User, title)?,
                Title::Host(title) => self.entitle(thread, &mut facts, TitleKind::Host, title)?,
            }
        }
        facts.wing_chosen |= self.batch.placement.wing.is_some();
        facts.room_chosen |= self.batch.placement.room.is_some();
        Ok(facts)
    }

    fn title_by_drawer(&mut self, drawer: DrawerId, title: &str) -> Result<()> {
        let writer = self.writer;
        let Some(Known { thread: Some(thread), wing, .. }) = drawers::lookup(writer, drawer.0)?
        else {
            return if tombstones::is_forgotten(writer, drawer.0)? {
                Ok(())
            } else {
                threads::keep_title_for(writer, drawer, title)
            };
        };
        let mut thread = threads::require(writer, thread)?;
        let mut facts = thread.facts.clone();
        self.entitle(&thread, &mut facts, TitleKind::Host, title)?;
        threads::update(writer, &mut thread, facts)?;
        let project = thread.facts.folder.as_deref().map(|folder| Project::at(folder, None, false));
        room::settle(writer, &mut thread, wing, &Placement::default(), project.as_ref())
    }

    /// The latest title wins, but a host's never replaces the user's. A host makes its own from the
    /// whole transcript, so once some of that is forgotten, it may have only words that are left.
    fn entitle(
        &self,
        thread: &ThreadRow,
        facts: &mut ThreadFacts,
        kind: TitleKind,
        title: &str,
    ) -> Result<()> {
        let title = brief(&mask(title), 200);
        let is_due =
            |(held, text): &(TitleKind, String)| *held < kind || (*held == kind && *text != title);
        if !title.is_empty()
            && facts.title.as_ref().is_none_or(is_due)
            && (kind == TitleKind::User
                || !tombstones::has_forgotten_in(self.writer, thread.id)?
                || deletion::has_words_of(self.writer, thread.no, &title)?)
        {
            facts.title = Some((kind, title));
        }
        Ok(())
    }
}
