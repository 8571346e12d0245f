//! One search of one corpus: gather a pool, rank it, read the best and put them in their final order.

mod finalists;

use loci_core::{Drawer, DrawerNo, Result, View, count_words, fold};
use loci_models::Reranker;

use self::finalists::Reading;
use crate::latest;
use crate::merge::at_most_of_a_thread;
use crate::question::{Bias, Question};
use crate::rank::{Candidate, Ranked, rank};
use crate::request::Hit;
use crate::rerank;
use crate::revisits::{Direction, Revisit};
use crate::source::{CandidateSource, Evidence, Nominated};

/// With a hit for each thread, the cross-encoder still chooses among this many of each.
const FINALISTS_OF_A_THREAD: usize = 2;

/// Fewer words than this stand side by side by chance.
const PHRASE: usize = 3;
const MOST_READ: usize = 40;

/// A whole body of drawers that can be searched: this palace, or a server.
pub trait Corpus: CandidateSource {
    /// The first pool has this many from each source, and at least twice the limit.
    const POOL: usize;

    /// What the search's own filter keeps.
    fn filter(&self) -> &Self::Filter;

    /// The same within one part; none if that leaves nothing.
    fn narrowed(&self, bias: &Bias) -> Result<Option<Self::Filter>>;

    fn candidates(&self, drawers: &[DrawerNo]) -> Result<Vec<Candidate>>;

    /// It is told which drawers will be read, in case each costs a journey.
    fn prefetch(&self, _drawers: &[DrawerNo]) -> Result<()> {
        Ok(())
    }

    fn drawer(&self, no: DrawerNo) -> Result<Option<Drawer>>;

    /// What the user later said in the place of this, if that is known and the filter keeps it.
    fn amendment(&self, _of: DrawerNo) -> Result<Option<DrawerNo>> {
        Ok(None)
    }

    /// The exchange in another conversation that is on this one's matter, if that can be told.
    fn revisit(&self, _of: DrawerNo, _: Direction) -> Result<Option<Revisit>> {
        Ok(None)
    }

    /// The last reply in the turn that a prompt began, if the filter keeps it.
    fn reply(&self, prompt: DrawerNo) -> Result<Option<DrawerNo>>;
}

pub fn find_hits(
    corpus: &impl Corpus,
    question: &Question,
    reranker: Option<&Reranker>,
) -> Result<Vec<Hit>> {
    let Question { search, text, query, .. } = question;
    let (ranked, evidence) = rank_enough(corpus, question)?;
    // No fewer are read for a low limit, so that a shorter list is the head of a longer one.
    let (of_a_thread, fewest) = match reranker {
        Some(_) => (FINALISTS_OF_A_THREAD, rerank::FINALISTS),
        None => (1, latest::COMPARED),
    };
    let count = search.limit.saturating_mul(of_a_thread).max(fewest);
    let mut is_among_first = at_most_of_a_thread(of_a_thread);
    let likely = ranked.iter().filter(|ranked| !search.by_thread || is_among_first(ranked.thread));
    // Twice as many as are read, since some will prove to repeat others.
    corpus.prefetch(&Vec::from_iter(likely.take(count.saturating_mul(2)).map(|it| it.no)))?;

    let of_a_thread = if search.by_thread { of_a_thread } else { usize::MAX };
    let mut reading = Reading::new(corpus, question, &evidence);
    let mut finalists = reading.best(ranked.clone(), count, of_a_thread)?;
    if let Some(reranker) = reranker {
        rerank::rerank(reranker, text, &mut finalists)?;
    }
    reading.follow_up(&mut finalists, &ranked)?;
    let mut hits: Vec<Hit> = finalists.into_iter().map(|finalist| finalist.hit).collect();
    let mut is_first = at_most_of_a_thread(1);
    hits.retain(|hit| !search.by_thread || is_first(hit.card.thread));
    if question.wants_the_latest() {
        latest::prefer_latest(&mut hits, query);
    }
    // Before the limit, which must not change the verdict.
    let is_close = hits.iter().take(latest::COMPARED).any(|hit| hit.is_close);
    hits.iter_mut().for_each(|hit| hit.is_close = is_close);
    hits.truncate(search.limit);
    let fair = hits.first().map_or(0.0, |best| best.score / 2.0);
    hits.sort_by_key(|hit| search.home.as_ref() != Some(&hit.card.wing) || hit.score < fair);
    Ok(hits)
}

/// The index knows no order of words, so those that hold all of the query's are read.
fn mark_quotations(
    corpus: &impl Corpus,
    question: &Question,
    evidence: &Evidence,
    pool: &mut [Candidate],
) -> Result<()> {
    let Some(matches) = evidence.matches.as_ref().filter(|_| count_words(question.text) >= PHRASE)
    else {
        return Ok(());
    };
    let plain = |text: &str| fold(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let phrase = plain(question.text.trim_matches(|c: char| !c.is_alphanumeric()));
    let has_all = |it: &&mut Candidate| {
        matches.get(&it.no).is_some_and(|found| found.counts.iter().all(|count| *count > 0.0))
    };
    // The latest first.
    let read = Vec::from_iter(pool.iter_mut().rev().filter(has_all).take(MOST_READ));
    corpus.prefetch(&Vec::from_iter(read.iter().map(|it| it.no)))?;
    let mut holders = Vec::new();
    for candidate in read {
        let Some(Drawer { card, text, .. }) = corpus.drawer(candidate.no)? else { continue };
        let view = View::new(card.voice, card.tool.as_deref(), &text);
        holders.extend(plain(view.text()).contains(&phrase).then_some(candidate));
    }
    let count = holders.len();
    holders.into_iter().for_each(|holder| holder.quoted_among = Some(count));
    Ok(())
}

/// Ranks a pool that is large enough to fill the limit, though one long thread may crowd it.
fn rank_enough<C: Corpus>(corpus: &C, question: &Question) -> Result<(Vec<Ranked>, Evidence)> {
    let Question { search, query, .. } = question;
    let mut size = C::POOL.max(search.limit.saturating_mul(2));
    loop {
        let Nominated { mut drawers, has_more } = corpus.nominate(query, corpus.filter(), size)?;
        let mut pool = corpus.candidates(&drawers)?;
        for bias in question.biases().filter(|_| has_more) {
            if pool.iter().filter(|it| it.lies_in(&bias)).count() < search.limit
                && let Some(part) = corpus.narrowed(&bias)?
            {
                let mut more = corpus.nominate(query, &part, search.limit)?.drawers;
                more.retain(|no| !drawers.contains(no));
                pool.extend(corpus.candidates(&more)?);
                drawers.extend(more);
            }
        }
        let evidence = corpus.evidence(query, &drawers)?;
        mark_quotations(corpus, question, &evidence, &mut pool)?;
        let (ranked, mut is_new) = (rank(question, &evidence, pool), at_most_of_a_thread(1));
        let found = ranked.iter().filter(|it| !search.by_thread || is_new(it.thread)).count();
        tracing::debug!(asked = size, pool = ranked.len(), found, has_more, "ranked");
        if !has_more || found >= search.limit {
            return Ok((ranked, evidence));
        }
        size *= 4;
    }
}
