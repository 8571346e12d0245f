//! What hooks ask on behalf of a conversation that is under way.

use super::Palace;
use crate::error::Result;
use crate::filing::{PERSONAL, WingRef, find_wing, relative_path};
use crate::filter::Filter;
use crate::id::{DrawerNo, ThreadId};
use crate::search::{self, Attention, Candidates, Change, Hit, Mode};
use crate::vocabulary::EDITORS;
use crate::wake::{count_words, is_real};

/// Enough for a note that was added a moment ago. The worker embeds the rest.
const SLICE_BYTES: usize = 1000;

impl Palace {
    /// At most three drawers that clearly bear on a prompt, from the conversation's wing and the
    /// personal one, and none that the agent has before it. For most prompts there are none.
    pub fn hints(&self, prompt: &str, attention: &Attention) -> Result<Vec<Hit>> {
        if !is_real(prompt) || count_words(prompt) < 2 {
            return Ok(Vec::new());
        }
        let wings = self.wing_of(&attention.folder)?.into_iter().chain([PERSONAL.to_owned()]);
        let mut selection =
            self.store.select(&Filter { wings: wings.collect(), ..Filter::default() })?;
        selection.only_prose();
        if !self.store.any_selected(&selection)? {
            return Ok(Vec::new());
        }
        let candidates = || {
            let excluded = [self.in_context(attention)?, self.store.expired()?].concat();
            Ok(Candidates::all_but(&excluded).among(self.store.selected(&selection)?))
        };
        let given = self.store.drawers(self.given(attention)?)?;
        let answer = self.on_legs(
            prompt,
            None,
            Mode::Hybrid,
            SLICE_BYTES,
            candidates,
            |candidates, legs| search::hints(&self.store, prompt, candidates, &given, legs),
        )?;
        Ok(answer.hits)
    }

    /// The last edit that an agent made to a file, unless this conversation knows of it.
    pub fn last_change(&self, file: &str, attention: &Attention) -> Result<Option<Change>> {
        let store = &self.store;
        let _moment = store.snapshot()?;
        let wing = find_wing(store, &WingRef::Of(attention.folder.clone()))?;
        let path = relative_path(&attention.folder, file);
        let Some(call) =
            wing.map(|wing| store.last_call_on(wing, &path, EDITORS)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        if self.in_context(attention)?.contains(&call) || self.given(attention)?.contains(&call) {
            return Ok(None);
        }
        let prompts = store.drawers(store.prompts_before(call)?.into_iter().take(8))?;
        let request = prompts.into_iter().find(|prompt| is_real(&prompt.text));
        Ok(Some(Change { path, call: store.drawer_at(call)?, request }))
    }

    /// How many drawers a thread has had, which is where its next one will stand.
    pub fn thread_length(&self, thread: ThreadId) -> Result<u64> {
        self.store.thread_length(thread)
    }

    /// How many messages a person has typed in a thread.
    pub fn count_prompts(&self, thread: ThreadId) -> Result<u64> {
        self.store.count_prompts(thread)
    }

    fn in_context(&self, attention: &Attention) -> Result<Vec<DrawerNo>> {
        self.store.in_context(attention.thread, attention.from)
    }

    fn given(&self, attention: &Attention) -> Result<Vec<DrawerNo>> {
        let known = attention.given.iter().filter_map(|id| self.store.known(id.0).transpose());
        known.map(|known| Ok(known?.no)).collect()
    }
}
