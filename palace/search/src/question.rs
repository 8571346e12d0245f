//! What a search asks, and what it prefers without insisting on it: a wing and a time.

use std::ops::Range;

use loci_core::{Calendar, Result, Time};
use loci_models::Legibility;

use crate::bm25::Rarities;
use crate::query::Query;
use crate::request::Search;
use crate::sentence::{asks_for_a_command, looks_back};

/// A model that reads no more of a query than this makes nothing of it, and from the second on it is believed.
pub(crate) const ILLEGIBLE: f32 = 0.3;
pub(crate) const LEGIBLE: f32 = 0.6;

/// "What did we do last week" has no more terms than this.
const ONLY_A_TIME: usize = 2;

const DAY: i64 = 86_400_000;
/// Things are often told some days after they happened, and seldom before.
const TOLD_WITHIN: i64 = 5 * DAY;

/// One reading of a search's query, with all that ranking takes from it.
pub struct Question<'a> {
    pub search: &'a Search,
    pub text: &'a str,
    pub query: Query,
    /// False in a search by meaning alone.
    pub(crate) is_by_words: bool,
    /// By the palace's clock, which `--now` can stop.
    pub(crate) now: Time,
    /// The time that it mentions.
    pub(crate) period: Option<Period>,
    pub(crate) wants_a_command: bool,
    /// How well the model reads it.
    pub legibility: Legibility,
}

/// A part of the palace that a search prefers. Its best must be ranked, though the rest outscore them.
pub enum Bias<'a> {
    Home(&'a str),
    Told(Range<Time>),
}

impl<'a> Question<'a> {
    /// Without `rarities` the search is by meaning alone, and takes no biases from its words.
    pub fn new(
        search: &'a Search,
        text: &'a str,
        rarities: Option<&dyn Rarities>,
        legibility: Legibility,
        now: Time,
    ) -> Result<Self> {
        let by_words = rarities.is_some();
        let calendar = search.calendar.clone().unwrap_or_else(|| Calendar::local(now));
        let period = calendar.period_in(text).filter(|_| by_words).map(|days| Period {
            told: days.start..Time::from_millis(days.end.millis() + DAY),
            days,
        });
        let (mut query, wants_a_command) = (Query::new(text, rarities)?, asks_for_a_command(text));
        if wants_a_command && query.terms.len() > 1 {
            // No command calls itself one.
            query.terms.retain(|term| term.text != "command");
        }
        Ok(Self {
            search,
            text,
            query,
            wants_a_command,
            is_by_words: by_words,
            now: calendar.now(),
            period,
            // Asked for meaning alone, there is nothing else to go by.
            legibility: if by_words { legibility } else { Legibility::default() },
        })
    }

    /// To a model, all texts in a script that it cannot read are alike. A little trust is left, to
    /// order what no word finds.
    pub(crate) fn trust(&self) -> f32 {
        ((self.legibility.script - ILLEGIBLE) / (LEGIBLE - ILLEGIBLE)).clamp(0.05, 1.0)
    }

    /// Not if it asks about the past, or for a reason, which does not go out of date as a value does.
    pub(crate) fn wants_the_latest(&self) -> bool {
        let is_over = self.period.as_ref().is_some_and(|period| period.days.end <= self.now);
        self.is_by_words && !is_over && !looks_back(self.text)
    }

    /// Then anything from that time answers it.
    pub(crate) fn is_only_a_time(&self) -> bool {
        self.period.is_some() && self.query.terms.len() <= ONLY_A_TIME
    }

    pub(crate) fn biases(&self) -> impl Iterator<Item = Bias<'_>> {
        let told = self.period.as_ref().map(|period| Bias::Told(period.told.clone()));
        [self.search.home.as_deref().map(Bias::Home), told].into_iter().flatten()
    }
}

pub(crate) struct Period {
    days: Range<Time>,
    /// When its drawers were said.
    pub(super) told: Range<Time>,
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
