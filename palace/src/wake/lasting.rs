//! What outlasts a conversation, and nobody had to note down: rules, commands, decisions and what was put off.

use loci_core::{
    DAY_MILLIS, DecisionKind, Drawer, DrawerNo, Fact, Relation, Result, WingNo, brief,
    telling_stems,
};
use loci_store::decisions::{self, Decided};
use loci_store::{NoteKind, cards, recent, tellers};

use super::page::{Line, within};
use super::{Author, most_lines};
use crate::turns::matter_of;

/// A rule that is repeated at every start must be beyond much doubt.
const SURE_OF_A_RULE: f32 = 0.65;
const SURE_OF_THE_REST: f32 = 0.6;

/// So many, that a large team's do not crowd out the user's.
const RULES_TRIED: usize = 1000;
const MOST_RULES: usize = 20;
const MOST_DECISIONS: usize = 5;
const MOST_DEFERRED: usize = 4;

/// Nothing says when such work is done, so it lapses this long before the wing's latest decision.
const DEFERRED_FOR: i64 = 30 * DAY_MILLIS;

pub(super) struct Lasting<'a> {
    pub(super) author: &'a Author<'a>,
    pub(super) wings: &'a [WingNo],
    pub(super) budget: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Whose {
    User,
    Teammates,
}

impl Lasting<'_> {
    /// Those that were noted, and then those that were only said.
    pub(super) fn rules(&self, whose: Whose) -> Result<Vec<Line>> {
        let (store, most) = (self.author.store, most_lines(self.budget));
        if whose == Whose::Teammates && !tellers::has_teammates(store)? {
            return Ok(Vec::new());
        }
        let is_theirs = |no: DrawerNo| {
            tellers::teammate_of(store, no)
                .is_ok_and(|teammate| teammate.is_some() == (whose == Whose::Teammates))
        };
        let noted = recent::kept(store, NoteKind::Rules, self.wings, RULES_TRIED.max(most))?;
        let noted =
            cards::get_all(store, noted.into_iter().filter(|no| is_theirs(*no)).take(most))?;
        let said = decisions::each_latest(store, self.wings, &[DecisionKind::Rule], RULES_TRIED)?;
        let said = said.filter(|it| it.as_ref().map_or(true, |it| is_theirs(it.drawer)));
        let said =
            within(self.budget / 4, self.lines(self.best(said, SURE_OF_A_RULE, MOST_RULES)?)?);
        Ok(noted
            .iter()
            .map(|drawer| self.author.quote("-", drawer, 400, 4000))
            .chain(said)
            .collect())
    }

    /// Likewise.
    pub(super) fn decisions(&self) -> Result<Vec<Line>> {
        let (store, kinds) = (self.author.store, [DecisionKind::Choice, DecisionKind::Correction]);
        let noted = recent::kept(store, NoteKind::Decisions, self.wings, MOST_DECISIONS)?;
        let line =
            |note: &Drawer| self.author.quote(&lead(note.card.regarding.clone()), note, 200, 300);
        let mut lines = Vec::from_iter(cards::get_all(store, noted)?.iter().map(line));
        lines.extend(self.lines(self.latest(&kinds, SURE_OF_THE_REST, MOST_DECISIONS)?)?);
        Ok(within(self.budget / 5, lines))
    }

    pub(super) fn deferred(&self) -> Result<Vec<Line>> {
        let kinds = [
            DecisionKind::Rule,
            DecisionKind::Choice,
            DecisionKind::Correction,
            DecisionKind::Deferral,
        ];
        let newest = decisions::latest(self.author.store, self.wings, &kinds, 1)?
            .pop()
            .map_or(0, |it| it.said_at.millis());
        let mut deferred =
            self.latest(&[DecisionKind::Deferral], SURE_OF_THE_REST, MOST_DEFERRED)?;
        deferred.retain(|it| it.said_at.millis() > newest - DEFERRED_FOR);
        self.lines(deferred)
    }

    /// The derived facts that hold now, a line for each kind.
    pub(super) fn commands(&self, wing: Option<&str>) -> Result<Vec<Line>> {
        let (store, mut lines) = (self.author.store, Vec::new());
        let Some(wing) = wing else { return Ok(lines) };
        for (lead, relation) in [
            ("Build", Relation::BuildsWith),
            ("Test", Relation::TestsWith),
            ("Lint", Relation::LintsWith),
            ("Run", Relation::RunsWith),
            ("Packages", Relation::PackageManager),
        ] {
            let facts = store.graph(None).derived().about(wing, relation.as_str())?;
            let held = facts.iter().rev().filter(|fact| fact.holds_at(store.now())).take(3);
            let cited: Vec<String> = held.map(|fact| self.cite(fact)).collect();
            lines.extend(
                (!cited.is_empty()).then(|| Line::plain(format!("- {lead}: {}", cited.join("; ")))),
            );
        }
        Ok(lines)
    }

    fn cite(&self, fact: &Fact) -> String {
        let since = fact.valid_from.map(|time| self.author.calendar.day(time)).unwrap_or_default();
        let id = fact.evidence.first().map(|id| format!("{id:.10}")).unwrap_or_default();
        format!("“{}” [{id}] since {since}", brief(&fact.triple.object, 120))
    }

    fn latest(&self, kinds: &[DecisionKind], least: f32, most: usize) -> Result<Vec<Decided>> {
        self.best(
            decisions::each_latest(self.author.store, self.wings, kinds, 5 * most)?,
            least,
            most,
        )
    }

    /// An amendment is told with what it amends, and so not again.
    fn best(
        &self,
        all: impl Iterator<Item = Result<Decided>>,
        least: f32,
        most: usize,
    ) -> Result<Vec<Decided>> {
        let store = self.author.store;
        let has_matter =
            |it: &Decided| it.answers.is_some() || !telling_stems(&it.quote).is_empty();
        let all =
            all.filter(|it| it.as_ref().map_or(true, |it| it.sureness >= least && has_matter(it)));
        let mut all = all.take(most).collect::<Result<Vec<_>>>()?;
        let amendments =
            all.iter().filter_map(|it| decisions::overruling(store, it.drawer).transpose());
        let amendments = amendments.map(|it| Ok(it?.drawer)).collect::<Result<Vec<_>>>()?;
        all.retain(|it| !amendments.contains(&it.drawer));
        Ok(all)
    }

    fn lines(&self, decided: Vec<Decided>) -> Result<Vec<Line>> {
        let (store, mut lines) = (self.author.store, Vec::new());
        for Decided { drawer, kind, quote, answers, .. } in decided {
            let drawer = cards::require(store, drawer)?;
            let matter =
                matter_of(store, &drawer, &quote, answers.filter(|_| kind != DecisionKind::Rule))?;
            lines.push(self.author.quote_part(&lead(matter), &drawer, &quote, (200, 300)));
        }
        Ok(lines)
    }
}

fn lead(matter: Option<String>) -> String {
    matter.map_or("-".to_owned(), |it| format!("- To “{}”", brief(&it, 110)))
}
