//! This palace as a corpus.

use loci_core::{Drawer, DrawerNo, Filter, Result};
use loci_store::{DrawerSet, Selection, Store, cards, decisions, select, threads, turns};

use crate::allowed::Allowed;
use crate::corpus::Corpus;
use crate::query::Query;
use crate::question::{Bias, Question};
use crate::rank::Candidate;
use crate::revisits::{Direction, Revisit, Revisits};
use crate::source::{CandidateSource, Evidence, Nominated, Retrievers};

pub struct Local<'a> {
    pub store: &'a Store,
    pub retrievers: &'a Retrievers<'a>,
    pub allowed: &'a Allowed,
    pub question: &'a Question<'a>,
}

impl Local<'_> {
    fn select(&self, bias: &Bias) -> Result<Selection> {
        let all = Filter::default();
        let filter = match bias {
            Bias::Home(wing) => Filter { wings: vec![(*wing).to_owned()], ..all },
            Bias::Told(time) => Filter { since: Some(time.start), before: Some(time.end), ..all },
        };
        select::resolve(self.store, &filter)
    }
}

impl CandidateSource for Local<'_> {
    type Filter = Allowed;

    fn nominate(&self, query: &Query, allowed: &Allowed, count: usize) -> Result<Nominated> {
        self.retrievers.nominate(query, allowed, count)
    }

    fn evidence(&self, query: &Query, drawers: &[DrawerNo]) -> Result<Evidence> {
        self.retrievers.evidence(query, drawers)
    }
}

impl Corpus for Local<'_> {
    const POOL: usize = 100;

    fn filter(&self) -> &Allowed {
        self.allowed
    }

    fn narrowed(&self, bias: &Bias) -> Result<Option<Allowed>> {
        let part = self.allowed.among(select::drawer_set(self.store, &self.select(bias)?)?);
        Ok(part.few(0).is_none().then_some(part))
    }

    fn candidates(&self, drawers: &[DrawerNo]) -> Result<Vec<Candidate>> {
        let at_home = match &self.question.search.home {
            Some(home) => select::among(self.store, &self.select(&Bias::Home(home))?, drawers)?,
            None => DrawerSet::default(),
        };
        let mut candidates = Vec::new();
        for &no in drawers {
            // `palace.db` has the last word on what exists.
            let Some(meta) = cards::meta(self.store, no)? else { continue };
            let position = meta.thread.map(|thread| threads::position(self.store, thread, no));
            let place = meta.thread.zip(position.transpose()?.flatten());
            candidates.push(Candidate::new(no, meta, place, at_home.contains(no)));
        }
        Ok(candidates)
    }

    fn drawer(&self, no: DrawerNo) -> Result<Option<Drawer>> {
        cards::get(self.store, no)
    }

    fn amendment(&self, of: DrawerNo) -> Result<Option<DrawerNo>> {
        let later = decisions::overruling(self.store, of)?.map(|decided| decided.drawer);
        Ok(later.filter(|no| self.allowed.contains(*no)))
    }

    fn revisit(&self, of: DrawerNo, direction: Direction) -> Result<Option<Revisit>> {
        let revisits =
            Revisits::new(self.store, &self.question.query, self.allowed, self.retrievers);
        revisits.map_or(Ok(None), |revisits| revisits.of(of, direction))
    }

    fn reply(&self, prompt: DrawerNo) -> Result<Option<DrawerNo>> {
        Ok(turns::reply_after(self.store, prompt)?.filter(|no| self.allowed.contains(*no)))
    }
}
