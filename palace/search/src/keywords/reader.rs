//! BM25 over the index on disk and the journal's tail in memory, as if they were one.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use loci_core::{DrawerNo, Error, IndexFault, Result};
use loci_store::Store;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::Postings;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet, Index, IndexWriter, ReloadPolicy, Searcher, SegmentReader, Term};

use super::{TEXT, WRITER_MEMORY, document, schema, tokenizer};
use crate::allowed::{Allowed, Scored};
use crate::bm25::{Match, Rarities, bm25, damping};

/// Scores are looked through in runs of this many, most of which hold nothing good enough.
const RUN: usize = 32;
/// Up to this many candidates, looking up the score of each is quicker than that.
const FEW_CANDIDATES: usize = 16_384;

/// An index as it was at one moment. Its documents are numbered through all segments.
#[derive(Clone)]
pub(super) struct Snapshot {
    searcher: Searcher,
    /// Each document's drawer.
    drawers: Arc<Vec<u32>>,
    /// Each drawer's document, or [`DocId::MAX`].
    docs: Arc<Vec<DocId>>,
}

impl Snapshot {
    pub(super) fn of(index: &Index) -> Result<Self> {
        let searcher = searcher(index)?;
        let (mut drawers, mut docs) = (Vec::new(), Vec::new());
        for segment in searcher.segment_readers() {
            let nos = segment.fast_fields().u64("no").in_index()?.first_or_default_col(0);
            let (first, last) =
                (drawers.len() as DocId, u32::try_from(nos.max_value()).in_index()?);
            drawers.extend((0..segment.max_doc()).map(|doc| nos.get_val(doc) as u32));
            docs.resize(docs.len().max(last as usize + 1), DocId::MAX);
            for doc in (0..segment.max_doc()).filter(|doc| !segment.is_deleted(*doc)) {
                *docs.get_mut(drawers[(first + doc) as usize] as usize).ok_or_else(damaged)? =
                    first + doc;
            }
        }
        Ok(Self { searcher, drawers: drawers.into(), docs: docs.into() })
    }

    /// The drawer of each document that has not been deleted.
    pub(super) fn alive(&self) -> Vec<DrawerNo> {
        let docs = self
            .segments()
            .flat_map(|(segment, docs)| segment.doc_ids_alive().map(move |doc| docs.start + doc));
        docs.map(|doc| DrawerNo(self.drawers[doc as usize].into())).collect()
    }

    /// Each with the numbers of its documents.
    fn segments(&self) -> impl Iterator<Item = (&SegmentReader, Range<DocId>)> {
        self.searcher.segment_readers().iter().scan(0, |end, segment| {
            Some((segment, std::mem::replace(end, *end + segment.max_doc())..*end))
        })
    }
}

fn damaged() -> Error {
    Error::Index("a list of documents is damaged".to_owned())
}

/// No document is of a later drawer than this.
pub(super) fn highest_drawer(index: &Index) -> Result<DrawerNo> {
    searcher(index)?.segment_readers().iter().try_fold(DrawerNo(0), |highest, segment| {
        Ok(highest.max(DrawerNo(segment.fast_fields().u64("no").in_index()?.max_value())))
    })
}

fn searcher(index: &Index) -> Result<Searcher> {
    let reader: tantivy::IndexReader =
        index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into().in_index()?;
    Ok(reader.searcher())
}

pub struct KeywordReader {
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
            let mut writer: IndexWriter =
                index.writer_with_num_threads(1, WRITER_MEMORY / 4).in_index()?;
            for no in tail {
                if let Some((document, _)) = document(store, no)? {
                    writer.add_document(document).in_index()?;
                }
            }
            writer.commit().in_index()?;
            reader.tail = Some(Snapshot::of(&index)?);
        }
        Ok(reader)
    }

    pub(crate) fn terms_starting(&self, prefix: &str) -> Result<BTreeSet<String>> {
        let mut terms = BTreeSet::new();
        for (segment, _) in self.snapshots().flat_map(|(snapshot, _)| snapshot.segments()) {
            let index = segment.inverted_index(TEXT).in_index()?;
            let mut stream = index.terms().range().ge(prefix).into_stream().in_index()?;
            while stream.advance() && stream.key().starts_with(prefix.as_bytes()) {
                terms.insert(String::from_utf8_lossy(stream.key()).into_owned());
            }
        }
        Ok(terms)
    }

    /// The drawers that hold a term, which should be a rare one.
    pub(crate) fn holders(&self, term: &str) -> Result<Vec<DrawerNo>> {
        let (term, mut holders) = (Term::from_field_text(TEXT, term), Vec::new());
        for (snapshot, is_disk) in self.snapshots() {
            for (segment, docs) in snapshot.segments() {
                let postings = segment
                    .inverted_index(TEXT)
                    .in_index()?
                    .read_postings(&term, IndexRecordOption::Basic);
                let Some(mut postings) = postings.in_index()? else { continue };
                while postings.doc() != tantivy::TERMINATED {
                    let no =
                        DrawerNo(snapshot.drawers[(docs.start + postings.doc()) as usize].into());
                    let is_stale = segment.is_deleted(postings.doc())
                        || (is_disk && self.in_tail.contains(&no));
                    holders.extend((!is_stale).then_some(no));
                    postings.advance();
                }
            }
        }
        Ok(holders)
    }

    /// The candidates that score best, once their voices are weighed. Each term comes with its worth.
    pub(crate) fn best(
        &self,
        terms: &[(&str, f32)],
        candidates: &Allowed,
        count: usize,
    ) -> Result<Vec<DrawerNo>> {
        if let Some(few) = candidates.few(count) {
            return Ok(self.matches(terms, &few)?.into_keys().collect());
        }
        let (damping, few) = (self.damping()?, candidates.few(FEW_CANDIDATES));
        let (mut best, mut scores) =
            (Best { heap: BinaryHeap::new(), count, threshold: 0.0 }, Vec::new());
        for (snapshot, is_disk) in self.snapshots() {
            let few = few.as_ref().map(|few| self.documents(snapshot, is_disk, few));
            for (segment, docs) in snapshot.segments() {
                score_all(segment, terms, &damping, &mut scores)?;
                let weights =
                    segment.fast_fields().f64("weight").in_index()?.first_or_default_col(0.0);
                // No weight is above 1, so what scores under the threshold cannot get in.
                if let Some(few) = &few {
                    for (doc, no) in within(few, &docs) {
                        if scores[doc as usize] > best.threshold {
                            best.offer(no, scores[doc as usize] * weights.get_val(doc) as f32);
                        }
                    }
                    continue;
                }
                let drawers = &snapshot.drawers[docs.start as usize..docs.end as usize];
                for (run, first) in scores.chunks(RUN).zip((0..).step_by(RUN)) {
                    if !run.iter().fold(false, |any, score| any | (*score > best.threshold)) {
                        continue;
                    }
                    for (score, doc) in run.iter().zip(first..) {
                        let no = DrawerNo(drawers[doc as usize].into());
                        // Both at once, since either alone may be a branch that no CPU can predict.
                        if (*score > best.threshold) & candidates.contains(no)
                            && !segment.is_deleted(doc)
                            && !(is_disk && self.in_tail.contains(&no))
                        {
                            best.offer(no, score * weights.get_val(doc) as f32);
                        }
                    }
                }
            }
        }
        Ok(best.heap.into_iter().map(|Reverse(scored)| scored.no).collect())
    }

    /// The documents that speak for these drawers, in order.
    fn documents(
        &self,
        snapshot: &Snapshot,
        is_disk: bool,
        drawers: &[DrawerNo],
    ) -> Vec<(DocId, DrawerNo)> {
        let current = drawers.iter().filter(|no| !(is_disk && self.in_tail.contains(no)));
        let mut documents: Vec<_> =
            current.filter_map(|no| Some((*snapshot.docs.get(no.0 as usize)?, *no))).collect();
        documents.sort();
        documents
    }

    /// What each of these drawers holds of the terms, if it holds any.
    pub(crate) fn matches(
        &self,
        terms: &[(&str, f32)],
        drawers: &[DrawerNo],
    ) -> Result<HashMap<DrawerNo, Match>> {
        let (mut matches, damping) = (HashMap::new(), self.damping()?);
        for (snapshot, is_disk) in self.snapshots() {
            let wanted = self.documents(snapshot, is_disk, drawers);
            for (segment, docs) in snapshot.segments() {
                let wanted: Vec<_> = within(&wanted, &docs).collect();
                let (index, lengths) = (
                    segment.inverted_index(TEXT).in_index()?,
                    segment.get_fieldnorms_reader(TEXT).in_index()?,
                );
                for (at, (term, _)) in terms.iter().enumerate().filter(|_| !wanted.is_empty()) {
                    let postings = index.read_postings(
                        &Term::from_field_text(TEXT, term),
                        IndexRecordOption::WithFreqs,
                    );
                    let Some(mut postings) = postings.in_index()? else { continue };
                    for &(doc, no) in &wanted {
                        if postings.doc() <= doc && postings.seek(doc) == doc {
                            let found = matches.entry(no).or_insert_with(|| Match {
                                counts: vec![0.0; terms.len()],
                                damping: damping[usize::from(lengths.fieldnorm_id(doc))],
                            });
                            found.counts[at] = postings.term_freq() as f32;
                        }
                    }
                }
            }
        }
        Ok(matches)
    }

    /// Each with whether it is the one on disk.
    fn snapshots(&self) -> impl Iterator<Item = (&Snapshot, bool)> {
        [(&self.tail, false), (&self.disk, true)]
            .into_iter()
            .filter_map(|(snapshot, is_disk)| Some((snapshot.as_ref()?, is_disk)))
    }

    fn count_documents(&self) -> usize {
        self.snapshots().map(|(snapshot, _)| snapshot.drawers.len()).sum()
    }

    /// For each of the lengths that the index tells apart.
    fn damping(&self) -> Result<[f32; 256]> {
        let mut terms = 0;
        for (segment, _) in self.snapshots().flat_map(|(snapshot, _)| snapshot.segments()) {
            terms += segment.inverted_index(TEXT).in_index()?.total_num_tokens();
        }
        let usual = terms.max(1) as f32 / self.count_documents().max(1) as f32;
        Ok(std::array::from_fn(|id| {
            damping(FieldNormReader::id_to_fieldnorm(id as u8) as f32, usual)
        }))
    }
}

impl Rarities for KeywordReader {
    fn count_holders(&self, term: &str) -> Result<u64> {
        let term = Term::from_field_text(TEXT, term);
        self.snapshots().map(|(snapshot, _)| snapshot.searcher.doc_freq(&term).in_index()).sum()
    }

    fn count_all(&self) -> u64 {
        self.count_documents() as u64
    }
}

/// Those of a snapshot's documents that lie in one segment, as that numbers them.
fn within(
    documents: &[(DocId, DrawerNo)],
    segment: &Range<DocId>,
) -> impl Iterator<Item = (DocId, DrawerNo)> {
    let from = |first| documents.partition_point(|(doc, _)| *doc < first);
    let documents = documents[from(segment.start)..from(segment.end)].iter();
    documents.map(|(doc, no)| (doc - segment.start, *no))
}

/// The `count` best drawers so far.
struct Best {
    heap: BinaryHeap<Reverse<Scored>>,
    count: usize,
    /// What it takes to get in.
    threshold: f32,
}

impl Best {
    fn offer(&mut self, no: DrawerNo, score: f32) {
        self.heap.push(Reverse(Scored { no, score }));
        if self.heap.len() > self.count {
            self.heap.pop();
            self.threshold = self.heap.peek().map_or(0.0, |worst| worst.0.score);
        }
    }
}

/// Every document's score, a term at a time. Skipping by bounds, as tantivy's own union does, is
/// several times slower for a long question, and under a narrow filter it can skip nothing.
fn score_all(
    segment: &SegmentReader,
    terms: &[(&str, f32)],
    damping: &[f32; 256],
    scores: &mut Vec<f32>,
) -> Result<()> {
    scores.clear();
    scores.resize(segment.max_doc() as usize, 0.0);
    let (index, lengths) =
        (segment.inverted_index(TEXT).in_index()?, segment.get_fieldnorms_reader(TEXT).in_index()?);
    for (term, worth) in terms {
        let blocks = index
            .read_block_postings(&Term::from_field_text(TEXT, term), IndexRecordOption::WithFreqs);
        let Some(mut blocks) = blocks.in_index()? else { continue };
        while !blocks.docs().is_empty() {
            for (doc, count) in blocks.docs().iter().zip(blocks.freqs()) {
                let score = scores.get_mut(*doc as usize).ok_or_else(damaged)?;
                *score +=
                    bm25(*worth, *count as f32, damping[usize::from(lengths.fieldnorm_id(*doc))]);
            }
            blocks.advance();
        }
    }
    Ok(())
}
