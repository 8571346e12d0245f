//! Showing, listing and changing drawers and threads. Nothing here ranks.

mod any_id;
mod remote;

use loci_core::{
    Calendar, Day, Drawer, DrawerNo, Error, Filter, Listing, Placement, Result, Thread, ThreadId,
    Time, Todo,
};
use loci_store::{card_fields, cards, derived, journal, overview, select, threads, turns};

pub use self::any_id::{IdKind, IdTarget, Opened};
pub use self::remote::Timeline;
use crate::context::part;
use crate::contradictions::Contradictions;
use crate::filing::{self, Amendment};

/// A [`Listing`] that may be too long to hold.
pub struct Stream<I> {
    pub items: I,
    pub total: u64,
    pub warnings: loci_core::Warnings,
}

part! {
    /// Reading drawers, and a person's changes to them.
    Drawers
}

impl Drawers<'_> {
    /// A number that changes with every write, and costs next to nothing.
    pub fn pulse(&self) -> Result<u64> {
        journal::head(&self.store)
    }

    /// Whether facts, decisions and rooms have yet to follow the latest writes.
    pub fn is_settling(&self) -> Result<bool> {
        Ok(derived::backlog(&self.store, loci_extract::VERSION)? > 0)
    }

    /// The days on which the drawers that a filter keeps were said, in order.
    pub fn activity(&self, filter: &Filter, calendar: &Calendar) -> Result<Vec<Day>> {
        let _moment = self.store.snapshot()?;
        let mut days: Vec<Day> = Vec::new();
        for (start, drawers) in
            overview::count_by_quarter_hour(&self.store, &select::resolve(&self.store, filter)?)?
        {
            let day = calendar.day(Time::from_millis(start));
            match days.last_mut().filter(|last| last.day == day) {
                Some(last) => last.drawers += drawers,
                None => days.push(Day { day, drawers }),
            }
        }
        Ok(days)
    }

    /// How many drawers of a thread come before this one; none if the thread does not hold it.
    pub fn place_in_thread(&self, thread: &str, drawer: &str) -> Result<Option<usize>> {
        let _moment = self.store.snapshot()?;
        let Some(thread) = threads::find(&self.store, thread)? else { return Ok(None) };
        threads::count_before(&self.store, thread, cards::find(&self.store, drawer)?)
    }

    /// How many drawers a thread has had, which is where its next one will stand.
    pub fn thread_length(&self, thread: ThreadId) -> Result<u64> {
        threads::length(&self.store, thread)
    }

    /// How many messages a person has typed in a thread.
    pub fn count_prompts(&self, thread: ThreadId) -> Result<u64> {
        turns::count_prompts(&self.store, thread)
    }

    /// The whole drawers that these ids, or unique prefixes of them, name.
    pub fn show(&self, ids: &[impl AsRef<str>]) -> Result<Vec<Drawer>> {
        let _moment = self.store.snapshot()?;
        let nos = ids
            .iter()
            .map(|id| cards::find(&self.store, id.as_ref()))
            .collect::<Result<Vec<_>>>()?;
        cards::get_all(&self.store, nos)
    }

    fn timeline_here(&self, id: &str, around: u32) -> Result<Vec<Drawer>> {
        let _moment = self.store.snapshot()?;
        match cards::find(&self.store, id) {
            Err(Error::NoSuchDrawer(_)) if threads::find(&self.store, id)?.is_some() => {
                let selection = select::resolve(
                    &self.store,
                    &Filter { thread: Some(id.to_owned()), ..Filter::default() },
                )?;
                cards::get_all(
                    &self.store,
                    select::listed(&self.store, &selection, Some(2 * around as usize + 1))?,
                )
            }
            centre => cards::get_all(&self.store, cards::around(&self.store, centre?, around)?),
        }
    }

    /// The drawers that a filter keeps: newest first, or those of one thread in its order.
    pub fn list(&self, filter: &Filter, limit: Option<usize>) -> Result<Listing<Drawer>> {
        self.list_from(filter, 0, limit)
    }

    /// Like [`Self::list`], after passing over the first few.
    pub fn list_from(
        &self,
        filter: &Filter,
        skip: usize,
        limit: Option<usize>,
    ) -> Result<Listing<Drawer>> {
        let _moment = self.store.snapshot()?;
        let Listing { items, total, warnings } = self.listed(filter, skip, limit)?;
        let mut contradictions = Contradictions::new(&self.store);
        let items =
            items.into_iter().filter_map(|no| self.marked(no, &mut contradictions).transpose());
        Ok(Listing { items: items.collect::<Result<_>>()?, total, warnings })
    }

    /// The same, read one at a time. No transaction stays open between two, since a pager may leave it
    /// waiting for hours, and what is forgotten meanwhile must leave the disk.
    pub fn stream(
        &self,
        filter: &Filter,
        limit: Option<usize>,
    ) -> Result<Stream<impl Iterator<Item = Result<Drawer>>>> {
        let _moment = self.store.snapshot()?;
        let Listing { items, total, warnings } = self.listed(filter, 0, limit)?;
        let mut contradictions = Contradictions::new(&self.store);
        let mut read = move |no| {
            self.store.snapshot().and_then(|_moment| self.marked(no, &mut contradictions))
        };
        Ok(Stream {
            items: items.into_iter().filter_map(move |no| read(no).transpose()),
            total,
            warnings,
        })
    }

    fn listed(
        &self,
        filter: &Filter,
        skip: usize,
        limit: Option<usize>,
    ) -> Result<Listing<DrawerNo>> {
        let selection = select::resolve(&self.store, filter)?;
        let nos =
            select::listed(&self.store, &selection, limit.map(|limit| limit.saturating_add(skip)))?;
        let (items, total) =
            (nos.into_iter().skip(skip).collect(), select::count(&self.store, &selection)?);
        Ok(Listing { items, total, warnings: selection.warnings })
    }

    fn marked(&self, no: DrawerNo, contradictions: &mut Contradictions) -> Result<Option<Drawer>> {
        let Some(mut drawer) = cards::get(&self.store, no)? else { return Ok(None) };
        contradictions.mark(&mut drawer.card, &drawer.text).map(|()| Some(drawer))
    }

    /// Like [`Self::list`], with only the newest of each thread.
    pub fn list_by_thread(&self, filter: &Filter, limit: usize) -> Result<Listing<Drawer>> {
        let _moment = self.store.snapshot()?;
        let selection = select::resolve(&self.store, filter)?;
        let nos = select::listed_by_thread(&self.store, &selection)?;
        let (total, items) =
            (nos.len() as u64, cards::get_all(&self.store, nos.into_iter().take(limit))?);
        Ok(Listing { items, total, warnings: selection.warnings })
    }

    /// The open todos of a wing or of all, oldest first; or `all` of them, done and expired ones too.
    pub fn todos(&self, wing: Option<String>, all: bool) -> Result<Listing<Drawer>> {
        let todos = if all { vec![Todo::Open, Todo::Done] } else { vec![Todo::Open] };
        let mut listing = self.list(
            &Filter { todos, wings: wing.into_iter().collect(), ..Filter::default() },
            None,
        )?;
        listing.items.retain(|todo| all || !todo.card.is_expired);
        listing.items.reverse();
        Ok(listing)
    }

    /// The threads that hold a drawer that the filter keeps, the most recently active first.
    pub fn threads(&self, filter: &Filter, limit: Option<usize>) -> Result<Listing<Thread>> {
        let _moment = self.store.snapshot()?;
        let selection = select::resolve(&self.store, filter)?;
        let (items, total) = overview::list_threads(&self.store, &selection, limit)?;
        Ok(Listing { items, total, warnings: selection.warnings })
    }

    /// Every drawer there is now, in the order of filing, read one at a time.
    pub fn all(&self) -> Result<impl Iterator<Item = Result<Drawer>>> {
        Ok(cards::all(&self.store)?
            .into_iter()
            .filter_map(|no| cards::get(&self.store, no).transpose()))
    }

    /// Edits, moves, pins or otherwise changes the drawers that these ids name: all, or none.
    pub fn amend(&self, ids: &[impl AsRef<str>], amendment: &Amendment) -> Result<Vec<Drawer>> {
        self.store.change(|writer| {
            ids.iter()
                .map(|id| filing::amend(writer, cards::find(writer, id.as_ref())?, amendment))
                .collect()
        })
    }

    /// Takes sections out of search because their document is gone, and keeps them as history. They
    /// return if it is filed again.
    pub fn retire(&self, ids: &[impl AsRef<str>]) -> Result<()> {
        self.store.change(|writer| {
            for id in ids {
                let no = cards::find(writer, id.as_ref())?;
                if let Some(thread) = cards::meta(writer, no)?.and_then(|drawer| drawer.thread) {
                    threads::set_abandoned(writer, thread, no, true)?;
                }
                card_fields::retire(writer, no, true)?;
            }
            Ok(())
        })
    }

    /// Moves a thread and its subagents for good. Gives none if `id` names no thread.
    pub fn move_thread(&self, id: &str, to: &Placement) -> Result<Option<Thread>> {
        self.store.change(|writer| {
            let Some(thread) = threads::find(writer, id)? else { return Ok(None) };
            filing::move_thread(writer, thread, to)?;
            overview::summarise(writer, thread).map(Some)
        })
    }
}
