//! Linking a rule or a choice to the later decision that takes up the same matter.

use std::collections::BTreeSet;

use loci_core::{DecisionKind, DrawerNo, Result, Time, is_stop_word, short_stem, words};
use loci_store::{NoteKind, Writer, cards, decisions, recent};

/// Only so many of a wing's latest are compared.
const MOST: usize = 1000;
/// A longer text has any words.
const LONGEST_AMENDMENT: usize = 400;
const HEAD_BYTES: usize = 4000;

/// The words with which any rule is given or changed.
const PHRASING: &str = "actually ahead allowed always anymore change changed ever fine forward go going good instead keep let lets like \
    longer make mind must need never now ok okay option please prefer rather really remember rule sure switch thing think use \
    used using want yeah yes";

/// The stems of the words that say what a text is about.
pub(crate) fn telling_stems(text: &str) -> BTreeSet<String> {
    let is_telling = |word: &String| {
        word.len() > 1 && !is_stop_word(word) && !PHRASING.split(' ').any(|it| it == word)
    };
    words(&text[..text.floor_char_boundary(HEAD_BYTES)])
        .filter(is_telling)
        .map(|word| short_stem(&word))
        .collect()
}

pub(super) fn link(writer: &Writer, wing: loci_core::WingNo) -> Result<()> {
    let kinds = [DecisionKind::Rule, DecisionKind::Choice, DecisionKind::Correction];
    let decided = decisions::latest(writer, &[wing], &kinds, MOST)?;
    let later: Vec<_> = decided.iter().map(|it| (it, telling_stems(&it.quote))).collect();
    let mut earlier: Vec<(DrawerNo, Time, DecisionKind, BTreeSet<String>)> =
        later.iter().map(|(it, stems)| (it.drawer, it.said_at, it.kind, stems.clone())).collect();
    for no in recent::kept(writer, NoteKind::Rules, &[wing], MOST)? {
        let note = cards::meta(writer, no)?.zip(cards::indexable(writer, no)?);
        earlier.extend(note.map(|(meta, note)| {
            (no, meta.said_at, DecisionKind::Rule, telling_stems(note.text()))
        }));
    }
    decisions::reinstate(writer, &earlier.iter().map(|(no, ..)| *no).collect::<Vec<_>>())?;
    for (no, said_at, kind, stems) in earlier {
        // The newest comes first, and has the last word.
        let amendment =
            later.iter().take_while(|(it, _)| it.said_at > said_at).find(|(it, others)| {
                let shared = stems.intersection(others).count();
                // A rule is amended by a decision that has half of its words, and anything else by one that has most.
                let is_enough = match kind {
                    DecisionKind::Rule => {
                        2 * shared >= stems.len().min(others.len())
                            && (shared > 1
                                || (shared == stems.len() && it.kind != DecisionKind::Correction))
                    }
                    _ => shared > 1 && 3 * shared >= 2 * stems.len(),
                };
                shared > 0 && is_enough && it.quote.len() < LONGEST_AMENDMENT
            });
        amendment.map(|(it, _)| decisions::overrule(writer, &[no], it.drawer)).transpose()?;
    }
    Ok(())
}
