//! What hooks ask on behalf of a conversation that is under way.

mod fixes;
mod rules;

use std::cell::OnceCell;
use std::path::PathBuf;

use loci_core::{
    Drawer, DrawerId, DrawerNo, EDITORS, Filter, PERSONAL, Result, ThreadId, count_words, is_real,
};
use loci_search::{Allowed, Hit, Mode, Occasion, Retrievers, choose_hints, weigh_hints};
use loci_store::{cards, drawers, select, turns, wings};

pub use self::fixes::KnownFix;
use crate::context::part;
use crate::contradictions::Contradictions;
use crate::filing::{WingRef, find_wing};
use crate::project::relative_path;
use crate::search::with_retrievers;

/// Enough for a note that was added a moment ago. The worker embeds the rest.
const SLICE_BYTES: usize = 1000;

/// A conversation, and what its agent already has before it.
#[derive(Debug, Clone)]
pub struct HintRequest {
    /// The folder that it works in.
    pub folder: PathBuf,
    pub wing: WingRef,
    pub thread: ThreadId,
    /// The thread's length when it was last compacted. What came before has left the context.
    pub from: u64,
    /// The drawers that it has been shown.
    pub given: Vec<DrawerId>,
    pub occasion: Occasion,
}

impl HintRequest {
    /// A conversation that has all of its turns in context, and nothing else.
    pub fn new(folder: PathBuf, thread: ThreadId) -> Self {
        let (wing, occasion) = (WingRef::Of(folder.clone()), Occasion::default());
        Self { folder, wing, thread, from: 0, given: Vec::new(), occasion }
    }
}

/// An edit to a file.
#[derive(Debug, Clone)]
pub struct FileEdit {
    /// The file, as its repository spells it.
    pub path: String,
    /// The tool call that made it.
    pub call: Drawer,
    /// What the agent had been asked.
    pub request: Option<Drawer>,
}

part! {
    /// What memory offers a conversation unasked.
    Hints
}

impl Hints<'_> {
    /// At most three drawers that clearly bear on a prompt, from the conversation's wing and the
    /// personal one, and none that the agent has before it. For most prompts there are none.
    pub fn for_prompt(&self, prompt: &str, request: &HintRequest) -> Result<Vec<Hit>> {
        self.choose(self.weighed(prompt, request)?, request)
    }

    /// [`Self::rules_for`] and [`Self::for_prompt`]. The rules are sought while the model loads.
    pub fn rules_and_hints(&self, prompt: &str, request: &HintRequest) -> Result<[Vec<Hit>; 2]> {
        let rules = OnceCell::new();
        let seek = || self.rules_for(prompt, request);
        let weighed = self.weigh(prompt, request, || _ = rules.get_or_init(seek))?;
        Ok([rules.into_inner().unwrap_or_else(seek)?, self.choose(weighed, request)?])
    }

    fn choose(&self, weighed: Vec<Hit>, request: &HintRequest) -> Result<Vec<Hit>> {
        let given = cards::get_all(&self.store, self.given(request)?)?;
        let mut hits = choose_hints(weighed, &given);
        let mut contradictions = Contradictions::new(&self.store);
        hits.iter_mut().try_for_each(|hit| contradictions.mark(&mut hit.card, &hit.excerpt))?;
        Ok(hits)
    }

    /// All that those are chosen from, each with its chance of being useful as its score.
    pub fn weighed(&self, prompt: &str, request: &HintRequest) -> Result<Vec<Hit>> {
        self.weigh(prompt, request, || {})
    }

    fn weigh(
        &self,
        prompt: &str,
        request: &HintRequest,
        meanwhile: impl FnOnce(),
    ) -> Result<Vec<Hit>> {
        if !is_real(prompt) || count_words(prompt) < 2 {
            return Ok(Vec::new());
        }
        let wing = find_wing(&self.store, &request.wing)?.map(|it| wings::name(&self.store, it));
        let wings = wing.transpose()?.into_iter().chain([PERSONAL.to_owned()]);
        let mut selection =
            select::resolve(&self.store, &Filter { wings: wings.collect(), ..Filter::default() })?;
        selection.only_prose();
        if !select::any(&self.store, &selection)? {
            return Ok(Vec::new());
        }
        let candidates = || {
            meanwhile();
            let excluded = [self.in_context(request)?, select::expired(&self.store)?].concat();
            Ok(Allowed::all_but(&excluded)
                .among(select::lasting_drawer_set(&self.store, &selection)?))
        };
        let weigh = |candidates: &Allowed, retrievers: &Retrievers| {
            weigh_hints(&self.store, prompt, request.occasion, candidates, retrievers)
        };
        Ok(with_retrievers(self, prompt, None, Mode::Hybrid, SLICE_BYTES, candidates, weigh)?.found)
    }

    /// The last edit that an agent made to a file, unless this conversation knows of it.
    pub fn last_change(&self, file: &str, request: &HintRequest) -> Result<Option<FileEdit>> {
        let store = &self.store;
        let _moment = store.snapshot()?;
        let wing = find_wing(store, &request.wing)?;
        let path = relative_path(&request.folder, file);
        let Some(call) = wing
            .map(|wing| turns::last_call_on(store, wing, &path, EDITORS))
            .transpose()?
            .flatten()
        else {
            return Ok(None);
        };
        if self.in_context(request)?.contains(&call) || self.given(request)?.contains(&call) {
            return Ok(None);
        }
        let prompts =
            cards::get_all(store, turns::prompts_before(store, call)?.into_iter().take(8))?;
        let request = prompts.into_iter().find(|prompt| is_real(&prompt.text));
        Ok(Some(FileEdit { path, call: cards::require(store, call)?, request }))
    }

    fn in_context(&self, request: &HintRequest) -> Result<Vec<DrawerNo>> {
        turns::in_context(&self.store, request.thread, request.from)
    }

    fn given(&self, request: &HintRequest) -> Result<Vec<DrawerNo>> {
        let known =
            request.given.iter().filter_map(|id| drawers::lookup(&self.store, id.0).transpose());
        known.map(|known| Ok(known?.no)).collect()
    }
}
