//! BM25 over the index on disk and the journal's tail in memory, as if they were one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::sync::Arc;

use tantivy::query::{
    Bm25StatisticsProvider, Bm25Weight, BooleanQuery, BoostQuery, EnableScoring, Query, TermQuery,
    Weight,
};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocSet, Index, IndexWriter, ReloadPolicy, Searcher, SegmentReader, Term};

use super::{NO, TEXT, WRITER_MEMORY, document, schema, tokenizer};
use crate::error::{Blame, Error, Result};
use crate::id::DrawerNo;
use crate::search::{Candidates, Scored};
use crate::store::Store;

/// An index as it was at one moment, with each segment's drawers in the order of its documents.
#[derive(Clone)]
pub(super) struct Snapshot {
    searcher: Searcher,
    drawers: Arc<[Vec<u32>]>,
}

impl Snapshot {
    pub(super) fn of(index: &Index) -> Result<Self> {
        let searcher = searcher(index)?;
        let drawers = searcher.segment_readers().iter().map(|segment| {
            let nos = segment.fast_fields().u64("no")?.first_or_default_col(0);
            (0..segment.max_doc()).map(|doc| nos.get_val(doc).try_into().in_index()).collect()
        });
        Ok(Self { drawers: drawers.collect::<Result<_>>()?, searcher })
    }
}

pub(super) fn searcher(index: &Index) -> Result<Searcher> {
    let reader: tantivy::IndexReader =
        index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
    Ok(reader.searcher())
}

pub(crate) struct KeywordReader {
    disk: Option<Snapshot>,
    tail: Option<Snapshot>,
    /// What the disk says about these is out of date.
    in_tail: HashSet<DrawerNo>,
}

impl KeywordReader {
    pub(super) fn new(
        store: &Store,
        disk: Option<Snapshot>,
        mut tail: Vec<DrawerNo>,
    ) -> Result<Self> {
        tail.sort();
        tail.dedup();
        let mut reader = Self { disk, tail: None, in_tail: tail.iter().copied().collect() };
        if !tail.is_empty() {
            let index = Index::create_in_ram(schema());
            tokenizer::register(&index);
            let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY / 4)?;
            for no in tail {
                if let Some((document, _)) = document(store, no)? {
                    writer.add_document(document)?;
                }
            }
            writer.commit()?;
            reader.tail = Some(Snapshot::of(&index)?);
        }
        Ok(reader)
    }

    /// BM25's measure of how rare a term is, and the same for a term in just one drawer.
    pub(crate) fn rarity(&self, term: &str) -> Result<(f32, f32)> {
        let all = self.total_num_docs()? as f32;
        let idf = |holders: f32| (1.0 + ((all - holders).max(0.0) + 0.5) / (holders + 0.5)).ln();
        Ok((idf(self.doc_freq(&Term::from_field_text(TEXT, term))?.max(1) as f32), idf(1.0)))
    }

    /// The candidates that score best on these boosted terms, once their voices are weighed.
    pub(crate) fn best(
        &self,
        terms: &[(&str, f32)],
        candidates: &Candidates,
        count: usize,
    ) -> Result<Vec<DrawerNo>> {
        let mut weighted = Vec::new();
        for (term, boost) in terms {
            let term = Term::from_field_text(TEXT, term);
            weighted.push((
                Bm25Weight::for_terms(self, std::slice::from_ref(&term))?.boost_by(*boost),
                term,
            ));
        }
        let (mut best, mut scores) = (BinaryHeap::<Reverse<Scored>>::new(), Vec::new());
        for (snapshot, is_disk) in [(&self.tail, false), (&self.disk, true)] {
            let Some(Snapshot { searcher, drawers }) = snapshot else { continue };
            for (segment, drawers) in searcher.segment_readers().iter().zip(drawers.iter()) {
                score_all(segment, &weighted, &mut scores)?;
                let weights = segment.fast_fields().f64("weight")?.first_or_default_col(0.0);
                let full = |best: &BinaryHeap<Reverse<Scored>>| {
                    best.peek().filter(|_| best.len() >= count).map_or(0.0, |worst| worst.0.score)
                };
                let mut threshold = full(&best);
                for ((score, no), doc) in scores.iter().zip(drawers).zip(0..) {
                    let no = DrawerNo((*no).into());
                    // No weight is above 1, so what scores under the threshold cannot get in. Both are
                    // tested at once, since either alone may be a branch that no CPU can predict.
                    if (*score > threshold) & candidates.contains(no)
                        && !segment.is_deleted(doc)
                        && !(is_disk && self.in_tail.contains(&no))
                    {
                        best.push(Reverse(Scored {
                            no,
                            score: score * weights.get_val(doc) as f32,
                        }));
                        if best.len() > count {
                            best.pop();
                        }
                        threshold = full(&best);
                    }
                }
            }
        }
        Ok(best.into_iter().map(|Reverse(scored)| scored.no).collect())
    }

    /// The BM25 score of each of these drawers that holds any of the terms.
    pub(crate) fn scores(
        &self,
        terms: &[(&str, f32)],
        drawers: &[DrawerNo],
    ) -> Result<HashMap<DrawerNo, f32>> {
        let mut scores = HashMap::new();
        self.each_segment(terms, |segment, query, is_stale| {
            let by_no = segment.inverted_index(NO)?;
            let mut docs = Vec::new();
            for &no in drawers.iter().filter(|no| !is_stale(**no)) {
                let term = Term::from_field_u64(NO, no.0);
                let Some(mut postings) =
                    by_no.read_postings(&term, IndexRecordOption::Basic).in_index()?
                else {
                    continue;
                };
                while postings.doc() != tantivy::TERMINATED {
                    docs.extend(
                        (!segment.is_deleted(postings.doc())).then(|| (postings.doc(), no)),
                    );
                    postings.advance();
                }
            }
            docs.sort();
            let mut scorer = query.scorer(segment, 1.0)?;
            for (doc, no) in docs {
                if scorer.doc() <= doc && scorer.seek(doc) == doc {
                    scores.insert(no, scorer.score());
                }
            }
            Ok(())
        })?;
        Ok(scores)
    }

    fn each_segment(
        &self,
        terms: &[(&str, f32)],
        mut visit: impl FnMut(&SegmentReader, &dyn Weight, &dyn Fn(DrawerNo) -> bool) -> Result<()>,
    ) -> Result<()> {
        let clauses = terms.iter().map(|(term, boost)| {
            let query =
                TermQuery::new(Term::from_field_text(TEXT, term), IndexRecordOption::WithFreqs);
            Box::new(BoostQuery::new(Box::new(query), *boost)) as Box<dyn Query>
        });
        let query = BooleanQuery::union(clauses.collect());
        for (snapshot, is_disk) in [(&self.tail, false), (&self.disk, true)] {
            let Some(Snapshot { searcher, .. }) = snapshot else { continue };
            let query =
                query.weight(EnableScoring::enabled_from_statistics_provider(self, searcher))?;
            for segment in searcher.segment_readers() {
                visit(segment, query.as_ref(), &|no| is_disk && self.in_tail.contains(&no))?;
            }
        }
        Ok(())
    }

    fn sum(&self, count: impl Fn(&Searcher) -> tantivy::Result<u64>) -> tantivy::Result<u64> {
        self.disk.iter().chain(&self.tail).map(|snapshot| count(&snapshot.searcher)).sum()
    }
}

/// Every document's score, a term at a time. Skipping by bounds, as tantivy's own union does, is
/// several times slower for a long question, and under a narrow filter it can skip nothing.
fn score_all(
    segment: &SegmentReader,
    terms: &[(Bm25Weight, Term)],
    scores: &mut Vec<f32>,
) -> Result<()> {
    scores.clear();
    scores.resize(segment.max_doc() as usize, 0.0);
    let (index, lengths) = (segment.inverted_index(TEXT)?, segment.get_fieldnorms_reader(TEXT)?);
    for (weight, term) in terms {
        let Some(mut blocks) =
            index.read_block_postings(term, IndexRecordOption::WithFreqs).in_index()?
        else {
            continue;
        };
        while !blocks.docs().is_empty() {
            for (doc, frequency) in blocks.docs().iter().zip(blocks.freqs()) {
                let score = scores
                    .get_mut(*doc as usize)
                    .ok_or_else(|| Error::Index("a list of documents is damaged".to_owned()))?;
                *score += weight.score(lengths.fieldnorm_id(*doc), *frequency);
            }
            blocks.advance();
        }
    }
    Ok(())
}

impl Bm25StatisticsProvider for KeywordReader {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        self.sum(|searcher| searcher.total_num_tokens(field))
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        self.sum(Searcher::total_num_docs)
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        self.sum(|searcher| searcher.doc_freq(term))
    }
}
