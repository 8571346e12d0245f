//! Telling a turn that only repeats memories.
//!
//! Such a turn is filed like any other, but ranks as tool traffic does. Otherwise each recall of a
//! memory would leave a question and an answer that are newer than the memory and as good a match.

use std::collections::HashSet;

use loci_graph::Calendar;

use super::batch::{Entry, Recollection};
use crate::error::{Error, Result};
use crate::id::DrawerNo;
use crate::store::{Store, Writer};
use crate::text::{Grain, fold, is_stop_word, readable, terms};

/// A longer reply or prompt has something of its own to say.
const LONGEST_REPLY: usize = 1500;
const LONGEST_PROMPT: usize = 240;

/// Whether a reply is an echo. If so, the prompt that only asked for it steps back too.
pub(super) fn judge(writer: &Writer, reply: &Entry) -> Result<bool> {
    let Some(Recollection { prompt, cited }) = &reply.recollection else { return Ok(false) };
    if reply.text.len() > LONGEST_REPLY {
        return Ok(false);
    }
    let mut recalled: HashSet<String> = cited.iter().cloned().collect();
    for id in cited {
        if let Some(drawer) = find(writer, id)?.map(|no| writer.drawer_at(no)).transpose()? {
            // The date of a memory is recalled with it.
            let day = Calendar::utc(writer.now()).day(drawer.card.said_at);
            recalled.extend(day.split('-').map(|part| part.trim_start_matches('0').to_owned()));
            recalled.extend(words(&readable(&drawer)).into_iter().chain([day]));
        }
    }
    let said = words(&reply.text);
    if !repeats(&said, &recalled) {
        return Ok(false);
    }
    if let Some(known) = prompt.map(|prompt| writer.known(prompt.0)).transpose()?.flatten() {
        let prompt = writer.drawer_at(known.no)?;
        let asks = prompt.text.trim_end().ends_with(['?', '？'])
            || repeats(&words(&prompt.text), &recalled);
        if asks && prompt.text.len() <= LONGEST_PROMPT && prompt.card.hall.is_none() {
            writer.mark_as_echo(known.id)?;
        }
    }
    Ok(true)
}

fn find(store: &Store, id: &str) -> Result<Option<DrawerNo>> {
    match store.find_drawer(id) {
        Err(Error::NoSuchDrawer(_) | Error::AmbiguousId { .. }) => Ok(None),
        found => found.map(Some),
    }
}

/// At least half of the words were recalled, and so was every number.
fn repeats(said: &HashSet<String>, recalled: &HashSet<String>) -> bool {
    let new: Vec<&String> = said.difference(recalled).collect();
    new.len() * 2 <= said.len()
        && new.len() < said.len()
        && !new.iter().any(|word| word.contains(char::is_numeric))
}

fn words(text: &str) -> HashSet<String> {
    let mut words = HashSet::new();
    terms(text, |term, range, grain| {
        if grain == Grain::Whole && !is_stop_word(&fold(&text[range])) {
            words.insert(term.to_owned());
        }
    });
    words
}
