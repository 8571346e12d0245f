//! Moving a project's conversations into the rooms of its lasting topics. What a person has named,
//! moved, joined or written a note in is left alone.

use std::collections::HashMap;

use loci_core::{Finding, Relation, Result, ThreadNo, WingNo};
use loci_extract::Conversation;
use loci_store::{ThreadRow, Writer, derived, findings, fingerprints, rooms, threads, wings};

use crate::project::Project;

pub(super) fn arrange(writer: &Writer, wing: WingNo) -> Result<()> {
    let mut words: HashMap<ThreadNo, Vec<Finding>> = HashMap::new();
    let forgotten = fingerprints::forgotten_names(writer)?;
    for (thread, word) in findings::of_wing(writer, wing, &[Relation::About])? {
        if forgotten.as_ref().is_none_or(|names| !names.cover(&word.object)) {
            words.entry(thread).or_default().push(word);
        }
    }
    if words.is_empty() {
        return Ok(());
    }
    let (kept, mut configured) = (rooms::kept_by_a_person(writer, wing)?, HashMap::new());
    let mut open: Vec<(ThreadRow, Conversation)> = Vec::new();
    for thread in threads::open_to_a_room(writer, wing)? {
        let Some((room, folder)) = thread.room.zip(thread.facts.folder.clone()) else { continue };
        let names_a_room = |folder: &String| Project::at(folder, None, false).config.room.is_some();
        if !kept.contains(&room) && !*configured.entry(folder).or_insert_with_key(names_a_room) {
            let (words, gist) =
                (words.remove(&thread.no).unwrap_or_default(), derived::gist(writer, thread.no)?);
            open.push((thread, Conversation { room: rooms::name(writer, room)?, words, gist }));
        }
    }
    let (threads, conversations): (Vec<_>, Vec<_>) = open.into_iter().unzip();
    let names = loci_extract::arrange(&wings::name(writer, wing)?, &conversations);
    for ((mut thread, conversation), name) in threads.into_iter().zip(conversations).zip(names) {
        if name == conversation.room {
            continue;
        }
        let (from, room) = (thread.room, rooms::find_or_create(writer, wing, &name)?);
        threads::move_to(writer, &mut thread, room)?;
        for mut subagent in threads::subagents(writer, thread.id)? {
            if subagent.room == from && !subagent.facts.room_chosen {
                threads::move_to(writer, &mut subagent, room)?;
            }
        }
        // A name of one word is left free, since it may become a topic.
        if let Some(from) = from.filter(|from| *from != room && conversation.room.contains('-'))
            && !rooms::is_occupied(writer, from)?
        {
            rooms::redirect(writer, from, room)?;
        }
    }
    Ok(())
}
