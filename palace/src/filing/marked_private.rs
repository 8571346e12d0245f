//! Text that was filed, and has since been marked `<private>` in its source.

use std::collections::HashSet;
use std::path::Path;

use loci_core::{
    DrawerId, DrawerNo, Entry, Fidelity, Keys, Result, SourceNo, ThreadNo, unicode_sentences,
};
use loci_store::{Known, Writer, cards, corrections, drawers, refile, statements, threads};
use unicode_segmentation::UnicodeSegmentation;

use super::deletion::{self, DeletionPlan};

const TELLING_BYTES: usize = 8;

/// The sentences of a conversation's private spans.
pub(super) struct Spans(Vec<String>);

impl Spans {
    pub(super) fn of(spans: &[String]) -> Self {
        let all = spans.iter().flat_map(|span| unicode_sentences(span)).map(str::trim);
        let distinct: HashSet<&str> = all.filter(|it| it.contains(char::is_alphanumeric)).collect();
        let mut sentences: Vec<String> = distinct.into_iter().map(str::to_owned).collect();
        // A short one may be part of a longer.
        sentences.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        Self(sentences)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|sentence| places(text, sentence).next().is_some())
    }

    /// With the earlier wordings of the sentences that hold them: a figure that was corrected and
    /// then marked was no less private before.
    fn with_drafts<'a>(
        &self,
        versions: impl Iterator<Item = &'a str>,
        current: &[(DrawerNo, &str)],
    ) -> Self {
        let stands = |sentence: &&str| current.iter().any(|(_, text)| text.contains(sentence));
        let gone = versions.flat_map(unicode_sentences).map(str::trim).filter(|it| !stands(it));
        let (marked, others): (Vec<_>, Vec<_>) = gone.partition(|it| self.are_in(it));
        let is_draft = |other: &&str| {
            let words: HashSet<_> = other.unicode_words().collect();
            marked.iter().any(|marked| {
                let its: HashSet<_> = marked.unicode_words().collect();
                3 * its.intersection(&words).count() >= 2 * its.len().max(words.len())
            })
        };
        let drafts = others.into_iter().filter(is_draft).map(str::to_owned);
        Self::of(&drafts.chain(self.0.clone()).collect::<Vec<_>>())
    }

    fn cut(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for sentence in &self.0 {
            for at in places(&text, sentence).collect::<Vec<_>>().into_iter().rev() {
                text.replace_range(at..at + sentence.len(), "");
            }
        }
        text
    }
}

/// Where a text has a span. A short one counts only as whole words, or it would be in every text.
fn places(text: &str, span: &str) -> impl Iterator<Item = usize> {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    text.match_indices(span).map(|(at, _)| at).filter(move |at| {
        span.len() >= TELLING_BYTES
            || !(text[..*at].ends_with(is_letter) || text[at + span.len()..].starts_with(is_letter))
    })
}

/// For the messages that lost a span in this reading, and kept their ids. Returns how many drawers changed.
pub(super) fn in_messages(
    writer: &Writer,
    entries: &[(Entry, Keys)],
    spans: &Spans,
) -> Result<u64> {
    let mut changed = 0;
    for (entry, keys) in entries.iter().filter(|(entry, _)| entry.is_redacted) {
        if let Some(known) = drawers::lookup(writer, keys.id.0)? {
            changed += u64::from(in_message(writer, &known, entry, spans)?);
        }
    }
    Ok(changed)
}

fn in_message(writer: &Writer, known: &Known, entry: &Entry, spans: &Spans) -> Result<bool> {
    let Some(drawer) = cards::stored(writer, known.no)? else { return Ok(false) };
    let is_public = |text: &str| text == entry.text || !spans.are_in(text);
    if is_public(&drawer.text) && drawer.revisions.iter().all(|earlier| is_public(&earlier.text)) {
        return Ok(false);
    }
    let text = if refile::is_edited(writer, known.id)? {
        spans.cut(&drawer.text)
    } else {
        entry.text.clone()
    };
    // As a person's edit, so that no unmarked copy of the transcript puts it back.
    replace(writer, known, &text, spans, true).map(|()| true)
}

/// For a file without ids, where marking a text makes another message of it. `current` are the
/// drawers that the batch gave, with their texts. Returns how many of the others went.
pub(super) fn in_earlier_versions(
    writer: &Writer,
    (source, thread): (SourceNo, ThreadNo),
    current: &[(DrawerNo, &str)],
    spans: &Spans,
) -> Result<u64> {
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    let (drawers, texts): (HashSet<_>, HashSet<_>) =
        current.iter().map(|(drawer, text)| (*drawer, bare(text))).unzip();
    let mut plan = DeletionPlan { is_withdrawal: true, ..DeletionPlan::default() };
    let stored = |nos: Vec<DrawerNo>| -> Result<Vec<_>> {
        let others = nos.into_iter().filter(|no| !drawers.contains(no));
        others.filter_map(|no| cards::stored(writer, no).transpose()).collect()
    };
    let mut versions = stored(refile::drawers_of_versions(writer, source, thread)?)?;
    // A file that is gone, and held what this one holds but for the spans, is this one's former name.
    for (other, its_thread, path) in refile::sources_like(writer, thread)? {
        if other != source && !Path::new(&path).exists() {
            let its = stored(refile::drawers_of_versions(writer, other, its_thread)?)?;
            let is_marked = |text: &str| {
                spans.are_in(text) && {
                    let left = bare(&spans.cut(text));
                    texts.contains(&left)
                        || left.is_empty() && its.iter().any(|it| texts.contains(&bare(&it.text)))
                }
            };
            if its.iter().any(|it| is_marked(&it.text)) {
                versions.extend(its);
            }
        }
    }
    let spans = &spans.with_drafts(versions.iter().map(|it| it.text.as_str()), current);
    for drawer in versions {
        let (card, earlier) = (&drawer.card, drawer.revisions.iter().map(|it| &it.text));
        let first =
            card.thread.map(|it| DrawerId::unhosted(it, card.voice.as_str(), &drawer.text, 0));
        let is_due = earlier.chain([&drawer.text]).any(|text| spans.are_in(text))
            && !refile::has_met(writer, source, first.unwrap_or(card.id))?;
        let Some(known) = drawers::lookup(writer, card.id.0)?.filter(|_| is_due) else { continue };
        match spans.cut(&drawer.text) {
            text if text.trim().is_empty() || texts.contains(&bare(&text)) => {
                plan.drawers.push(known.no)
            }
            text => replace(writer, &known, &text, spans, false)?,
        }
    }
    if !plan.drawers.is_empty() {
        deletion::forget(writer, &plan)?;
    }
    Ok(plan.drawers.len() as u64)
}

/// For messages that have ids, and are now private throughout. Returns how many had been filed.
pub(super) fn whole_messages(writer: &Writer, ids: &[DrawerId]) -> Result<u64> {
    let mut plan = DeletionPlan::default();
    for id in ids {
        plan.drawers.extend(drawers::lookup(writer, id.0)?.map(|known| known.no));
    }
    if !plan.drawers.is_empty() {
        deletion::forget(writer, &plan)?;
    }
    Ok(plan.drawers.len() as u64)
}

/// For another copy of the palace, where the spans are known only as what `text` lacks.
pub(crate) fn shorten(writer: &Writer, known: &Known, text: &str, by_person: bool) -> Result<()> {
    let was = cards::stored(writer, known.no)?.map(|drawer| drawer.text).unwrap_or_default();
    let lost = was.split_whitespace().filter(|word| !text.contains(word)).map(str::to_owned);
    replace(writer, known, text, &Spans::of(&lost.collect::<Vec<_>>()), by_person)
}

/// With the earlier texts go the facts that quote the spans, and the names that were made of them.
fn replace(
    writer: &Writer,
    known: &Known,
    text: &str,
    spans: &Spans,
    by_person: bool,
) -> Result<()> {
    if !known.has_text(text) {
        drawers::revise(writer, known, text, Fidelity::Whole, by_person)?;
    }
    let mut plan =
        DeletionPlan { shortened: vec![(known.no, spans.0.join("\n"))], ..DeletionPlan::default() };
    plan.facts.statements = statements::quoting(writer, known.id, |quote| {
        spans.are_in(quote) || spans.0.iter().any(|span| span.contains(quote))
    })?;
    corrections::erase_earlier_texts(writer, known.no)?;
    for (thread, _) in threads::holders(writer, &[known.no])? {
        for result in refile::results_of(writer, thread, known.id)? {
            plan.cards.extend(drawers::lookup(writer, result.0)?.map(|result| (result.no, None)));
        }
    }
    deletion::forget(writer, &plan)
}
