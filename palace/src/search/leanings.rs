//! What a search prefers without insisting on it: a hall, a wing and a time.

use std::ops::Range;

use loci_graph::{Calendar, Time};

use super::Search;
use crate::error::Result;
use crate::filing::asked_about;
use crate::filter::Filter;
use crate::store::{Selection, Store};
use crate::vocabulary::Hall;

const DAY: i64 = 86_400_000;
/// Things are often told some days after they happened, and seldom before.
const TOLD_WITHIN: i64 = 5 * DAY;

#[derive(Default)]
pub(super) struct Leanings {
    /// The hall that the query asks about, and its drawers.
    pub(super) asked_about: Option<Hall>,
    pub(super) hall: Option<Selection>,
    /// The wing that the searcher is working in.
    pub(super) home: Option<Selection>,
    /// The time that the query mentions.
    pub(super) period: Option<Period>,
}

pub(super) struct Period {
    days: Range<Time>,
    /// When its drawers were said.
    pub(super) told: Range<Time>,
    is_over: bool,
    drawers: Selection,
}

impl Leanings {
    /// A search by meaning alone takes no leanings from its words.
    pub(super) fn of(store: &Store, search: &Search, text: &str, by_words: bool) -> Result<Self> {
        let mut leanings = Self::default();
        if let Some(home) = &search.home {
            leanings.home =
                Some(store.select(&Filter { wings: vec![home.clone()], ..Filter::default() })?);
        }
        if let Some(hall) = asked_about(text).filter(|_| by_words && search.filter.halls.is_empty())
        {
            leanings.asked_about = Some(hall);
            leanings.hall = Some(store.select(&Filter { halls: vec![hall], ..Filter::default() })?);
        }
        let calendar = search.calendar.clone().unwrap_or_else(|| Calendar::local(store.now()));
        if let Some(days) = calendar.period_in(text).filter(|_| by_words) {
            let told = days.start..Time::from_millis(days.end.millis() + DAY);
            let (since, before) = (Some(told.start), Some(told.end));
            leanings.period = Some(Period {
                is_over: days.end <= calendar.now(),
                days,
                told,
                drawers: store.select(&Filter { since, before, ..Filter::default() })?,
            });
        }
        Ok(leanings)
    }

    pub(super) fn is_to_the_past(&self) -> bool {
        self.period.as_ref().is_some_and(|period| period.is_over)
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Selection> {
        self.hall.iter().chain(&self.home).chain(self.period.as_ref().map(|period| &period.drawers))
    }
}

impl Period {
    /// 1 within it, and fading on either side: the more slowly, the vaguer it is.
    pub(super) fn nearness(&self, time: Time) -> f32 {
        let [start, end, time] = [self.days.start, self.days.end, time].map(Time::millis);
        let slack = DAY.max((end - start) / 8);
        let (early, late) = (
            (start - time) as f32 / slack as f32,
            (time - end) as f32 / (slack + TOLD_WITHIN) as f32,
        );
        (-early.max(late).max(0.0)).exp()
    }
}
