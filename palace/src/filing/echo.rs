//! Telling a turn that only repeats a memory.
//!
//! Such a turn is filed like any other, but ranks as tool traffic does. Otherwise each recall of a
//! memory would leave a question and an answer that are newer than the memory and as good a match.

use std::collections::HashSet;
use std::sync::LazyLock;

use loci_core::{
    Calendar, Drawer, Entry, Error, Grain, Recollection, Result, fold, is_stop_word, readable,
    stem, terms,
};
use loci_store::{Store, Writer, cards, drawers};

/// A longer reply or prompt has something of its own to say.
const LONGEST_REPLY: usize = 1500;
const LONGEST_PROMPT: usize = 240;

/// A hit or a hint shows a passage, and a memory is compared by this much of its beginning.
const HEAD_BYTES: usize = 4000;

/// Any of these that the memory lacks may overturn it. The `t` is that of "don't".
static CHANGES: LazyLock<Words> = LazyLock::new(|| {
    let words = "abandon anymore change correct deprecate drop incorrect instead longer migrate move never \
                 no not obsolete outdated remove rename replace revert stale stop switch t wrong";
    words.split(' ').map(|word| stem(word).into_owned()).collect()
});

type Words = HashSet<String>;

/// Whether a reply is an echo. If so, the prompt that only asked for it steps back too.
pub(super) fn judge(writer: &Writer, reply: &Entry) -> Result<bool> {
    let Some(Recollection { prompt, cited }) = &reply.recollection else { return Ok(false) };
    if reply.text.len() > LONGEST_REPLY {
        return Ok(false);
    }
    let mut said = words(&reply.text);
    said.retain(|word| !cited.contains(word));
    for id in cited.iter().rev() {
        let Some(memory) = find(writer, id)? else { continue };
        let recalled = words_of(&memory);
        let shared = said.intersection(&recalled).count();
        let is_alike = 2 * shared >= said.len().min(recalled.len()) && 4 * shared >= said.len();
        if shared < 2
            || !(is_alike || reply.text.contains(id))
            || departs(&said, &recalled, &memory)
        {
            continue;
        }
        let Some(prompt) =
            prompt.map(|prompt| find(writer, &prompt.to_string())).transpose()?.flatten()
        else {
            return Ok(true);
        };
        let asked = words(&prompt.text);
        let only_asks = prompt.text.trim_end().ends_with(['?', '？'])
            || 2 * asked.intersection(&recalled).count() >= asked.len();
        if only_asks
            && prompt.text.len() <= LONGEST_PROMPT
            && prompt.card.hall.is_none()
            && !departs(&asked, &recalled, &memory)
        {
            drawers::mark_as_echo(writer, prompt.card.id)?;
        }
        return Ok(true);
    }
    Ok(false)
}

fn find(store: &Store, id: &str) -> Result<Option<Drawer>> {
    match cards::find(store, id) {
        Err(Error::NoSuchDrawer(_) | Error::AmbiguousId { .. }) => Ok(None),
        found => cards::get(store, found?),
    }
}

/// Whether a text brings a word of change, or a number other than the memory's own date.
fn departs(said: &Words, recalled: &Words, memory: &Drawer) -> bool {
    let day = Calendar::utc(memory.card.said_at).day(memory.card.said_at);
    let is_of_date =
        |word: &str| day == word || day.split('-').any(|part| part.trim_start_matches('0') == word);
    let mut new = said.difference(recalled);
    new.any(|word| CHANGES.contains(word) || (word.contains(char::is_numeric) && !is_of_date(word)))
}

fn words_of(memory: &Drawer) -> Words {
    let text = readable(memory);
    words(&text[..text.floor_char_boundary(HEAD_BYTES)])
}

fn words(text: &str) -> Words {
    let mut words = Words::new();
    terms(text, |term, range, grain| {
        if grain == Grain::Whole && (CHANGES.contains(term) || !is_stop_word(&fold(&text[range]))) {
            words.insert(term.to_owned());
        }
    });
    words
}
