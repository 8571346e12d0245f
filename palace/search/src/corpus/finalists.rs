//! Reading the best-ranked drawers. Their texts show what no signal could see: that one only repeats
//! another, only announces a step, only asks what its reply answers, or has been amended.

use std::collections::{BinaryHeap, HashMap, HashSet};

use loci_core::{Drawer, DrawerNo, Register, Result, ThreadNo, Voice, fold, is_real};

use super::Corpus;
use crate::excerpt;
use crate::question::Question;
use crate::rank::Ranked;
use crate::request::{Hit, Role, SignalScore};
use crate::rerank::Finalist;
use crate::revisits::{Direction, is_apart};
use crate::sentence::{
    asks, asks_for_the_original, mostly_announces, narrates, only_announces, only_asks,
};
use crate::source::Evidence;

/// What is left of the score of a hit that is held back.
const HELD_BACK: f32 = 0.5;

/// No rule has been amended more often than this.
const MOST_AMENDMENTS: usize = 16;

/// How many of the first hits are looked for in later conversations.
const FOLLOWED_UP: usize = 3;

pub(super) struct Reading<'a, C> {
    corpus: &'a C,
    question: &'a Question<'a>,
    evidence: &'a Evidence,
    read: HashSet<DrawerNo>,
    excerpts: HashSet<String>,
}

/// What a ranked drawer turned out to be.
struct Read {
    hit: Hit,
    /// The answer or amendment that takes its place.
    leader: Option<Hit>,
    /// Why it is held back.
    flaw: Option<&'static str>,
}

impl<'a, C: Corpus> Reading<'a, C> {
    pub(super) fn new(corpus: &'a C, question: &'a Question, evidence: &'a Evidence) -> Self {
        Self { corpus, question, evidence, read: HashSet::new(), excerpts: HashSet::new() }
    }

    pub(super) fn best(
        &mut self,
        ranked: Vec<Ranked>,
        limit: usize,
        of_a_thread: usize,
    ) -> Result<Vec<Finalist>> {
        let (mut waiting, mut finalists) = (BinaryHeap::from(ranked), Vec::new());
        let mut held: HashMap<DrawerNo, Hit> = HashMap::new();
        let mut taken: HashMap<Option<ThreadNo>, usize> = HashMap::new();
        while finalists.len() < limit
            && let Some(next) = waiting.pop()
        {
            let (taken, weight) = (taken.entry(next.thread).or_default(), next.weight);
            if next.thread.is_some() && *taken >= of_a_thread {
                continue;
            }
            let before = finalists.len();
            if let Some(hit) = held.remove(&next.no) {
                finalists.push(Finalist { hit, weight: weight * HELD_BACK });
            } else if let Some(Read { mut hit, leader, flaw }) = self.read(&next)? {
                finalists.extend(leader.map(|hit| Finalist { hit, weight }));
                match flaw.filter(|_| next.score > 0.0) {
                    Some(flaw) => {
                        hit.adjust(flaw, HELD_BACK - 1.0, hit.score);
                        waiting.push(next.scaled(HELD_BACK));
                        held.insert(next.no, hit);
                    }
                    None => finalists.push(Finalist { hit, weight }),
                }
            }
            *taken += usize::from(finalists.len() > before);
        }
        Ok(finalists)
    }

    /// Marks the first hits that a later conversation took up again. What changed the best one leads,
    /// or what that changed, if the query asks how it was.
    pub(super) fn follow_up(&self, finalists: &mut Vec<Finalist>, ranked: &[Ranked]) -> Result<()> {
        let revisit = |Hit { card, is_close, .. }: &Hit, direction| {
            let own = ranked.iter().find(|it| it.id() == card.id);
            let Some(own) = own.filter(|_| *is_close && card.corrected_by.is_none()) else {
                return Ok(None);
            };
            self.corpus.revisit(own.no, direction).map(|other| other.zip(Some(own)))
        };
        // Of the others, only later words that are themselves the best hit are sure enough.
        for at in 1..finalists.len().min(FOLLOWED_UP) {
            let (best, own) = (&finalists[0].hit.card, &finalists[at].hit);
            if best.said_at > own.card.said_at && is_apart(best, &own.card) {
                let later = revisit(own, Direction::Later)?
                    .filter(|(it, _)| !is_apart(&it.drawer.card, best));
                finalists[at].hit.card.revisited_by = later.map(|(it, _)| it.mark);
            }
        }
        if self.question.is_by_words
            && asks_for_the_original(self.question.text)
            && let Some(best) = finalists.first()
            && let Some((earlier, own)) = revisit(&best.hit, Direction::Earlier)?
            && earlier.is_change
            && !own.is_quoted
        {
            self.lead(finalists, "original", earlier.no, earlier.drawer, own);
            finalists[0].hit.card.revisited_by = Some(earlier.mark);
            return Ok(());
        }
        for _ in 0..MOST_AMENDMENTS {
            let Some(Finalist { hit, .. }) = finalists.first_mut() else { break };
            let Some((later, own)) = revisit(hit, Direction::Later)? else { break };
            hit.card.revisited_by = Some(later.mark);
            if !later.is_change || own.is_quoted || !self.question.wants_the_latest() {
                break;
            }
            self.lead(finalists, "amendment", later.no, later.drawer, own);
        }
        Ok(())
    }

    /// Puts a drawer before the best of the finalists, of which there is one.
    fn lead(
        &self,
        finalists: &mut Vec<Finalist>,
        why: &'static str,
        no: DrawerNo,
        drawer: Drawer,
        best: &Ranked,
    ) {
        let hit =
            Hit { is_close: true, ..self.leader(why, no, drawer, best, finalists[0].hit.score) };
        let weight = finalists[0].weight;
        finalists.retain(|it| it.hit.card.id != hit.card.id);
        finalists.insert(0, Finalist { hit, weight });
    }

    /// None if it is no hit, or has been given already.
    fn read(&mut self, ranked: &Ranked) -> Result<Option<Read>> {
        let is_new = self.read.insert(ranked.no);
        let drawer = self.corpus.drawer(ranked.no)?.filter(|it| is_new && !self.is_idle(it));
        let Some(drawer) = drawer else { return Ok(None) };
        let (voice, answer) = (drawer.card.voice, self.answer(ranked.no, &drawer)?);
        let weakness = self.weakness(&drawer);
        let mut hit = self.hit(ranked.no, drawer, ranked);
        if self.question.search.explain {
            hit.signals = ranked.explained(self.question);
        }
        let is_repeat = !self.excerpts.insert(hit.excerpt.clone())
            && matches!(voice, Voice::ToolCall | Voice::ToolResult);
        let (flaw, leader) = match answer {
            Some(answer) => (Some("answered"), Some(("answer", answer))),
            None => (
                is_repeat.then_some("repeat").or(weakness),
                self.amendment(ranked.no, voice)?.map(|it| ("amendment", it)),
            ),
        };
        let leader = leader.filter(|(_, (no, _))| self.read.insert(*no));
        let leader =
            leader.map(|(why, (no, drawer))| self.leader(why, no, drawer, ranked, ranked.score));
        Ok(Some(Read { hit, leader, flaw }))
    }

    /// A drawer that takes another's place, and its score.
    fn leader(
        &self,
        name: &'static str,
        no: DrawerNo,
        drawer: Drawer,
        of: &Ranked,
        score: f32,
    ) -> Hit {
        let inherited = SignalScore { name, role: Role::Bonus, weight: 1.0, value: score };
        let signals = self.question.search.explain.then_some(inherited).into_iter().collect();
        Hit { signals, score, ..self.hit(no, drawer, of) }
    }

    fn hit(&self, no: DrawerNo, drawer: Drawer, ranked: &Ranked) -> Hit {
        let likeness = self.evidence.likenesses.as_ref().and_then(|all| all.get(&no));
        let hit = excerpt::hit(drawer, ranked.score, &self.question.query, likeness);
        Hit { is_close: ranked.is_close, ..hit }
    }

    /// If the query asks, and this prompt only asked too, the reply that ended its turn.
    fn answer(&self, no: DrawerNo, prompt: &Drawer) -> Result<Option<(DrawerNo, Drawer)>> {
        let is_wanted = self.question.is_by_words
            && asks(self.question.text)
            && prompt.card.voice == Voice::User
            && only_asks(&prompt.text);
        let Some(no) = is_wanted.then(|| self.corpus.reply(no)).transpose()?.flatten() else {
            return Ok(None);
        };
        let answers =
            |it: &Drawer| is_real(&it.text) && !it.card.is_error && !only_announces(&it.text);
        Ok(self.corpus.drawer(no)?.filter(answers).map(|mut reply| {
            reply.card.regarding = Some(prompt.text.clone());
            (no, reply)
        }))
    }

    /// The last word on a person's rule. What an agent proposed has its correction on its card, and
    /// keeps its place.
    fn amendment(&self, mut no: DrawerNo, voice: Voice) -> Result<Option<(DrawerNo, Drawer)>> {
        if voice.register() != Register::Human || !self.question.wants_the_latest() {
            return Ok(None);
        }
        let original = no;
        for _ in 0..MOST_AMENDMENTS {
            let Some(later) = self.corpus.amendment(no)? else { break };
            no = later;
        }
        let latest = (no != original).then(|| self.corpus.drawer(no)).transpose()?.flatten();
        Ok(latest.map(|drawer| (no, drawer)))
    }

    /// It says little but what an agent will do next, or asks what the query asks and got no answer.
    fn weakness(&self, Drawer { card, text, .. }: &Drawer) -> Option<&'static str> {
        let asked = Some(self.question.text).filter(|_| self.question.is_by_words)?;
        match card.voice {
            Voice::Assistant => (mostly_announces(text) && !narrates(asked)).then_some("aside"),
            Voice::User | Voice::Note => (asks(asked) && only_asks(text)).then_some("question"),
            _ => None,
        }
    }

    /// Blank, or "Let me check". That is still found by a name in it, or by a query that begins alike.
    fn is_idle(&self, Drawer { card, text, .. }: &Drawer) -> bool {
        let Question { query, is_by_words, text: asked, .. } = self.question;
        let is_sought =
            || narrates(asked) || query.identifiers().any(|it| fold(text).contains(&it.text));
        let is_blank = text.trim().is_empty() && card.regarding.is_none();
        is_blank
            || (*is_by_words
                && card.voice == Voice::Assistant
                && only_announces(text)
                && !is_sought())
    }
}
