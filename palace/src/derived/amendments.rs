//! Linking a rule or a choice to the later decision that changes it. To say the same again, or something
//! else of the same matter, changes nothing.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use loci_core::{DecisionKind, DrawerNo, Result, Time, WingNo, telling_stems, words};
use loci_store::{NoteKind, Writer, cards, decisions, recent, tellers};
use regex::Regex;

/// Only so many of a wing's latest are compared.
const MOST: usize = 1000;

/// A longer text has any words.
const LONGEST_AMENDMENT: usize = 400;

static REVERSAL: LazyLock<Regex> = LazyLock::new(|| {
    let cues = "actually|after all|any ?more|no longer|instead|changed? (?:of |my |our )?(?:mind|plan)|second thoughts?|except|exception|unless|\
        may|allowed|(?:fine|ok|okay) (?:to|for|now|if)|can now|now can|scratch|forget|amend\\w*|updated?:|revert|switch\\w*|relax\\w*|(?:drop|ignore|lift) (?:the|that|my) ";
    Regex::new(&format!(r"(?i)\b(?:{cues})")).expect("it is valid")
});

static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:never|not|avoid|stop)\b|\b(?:do|must|should|ca)n['’]?t\b")
        .expect("it is valid")
});

struct Statement {
    drawer: DrawerNo,
    said_at: Time,
    kind: DecisionKind,
    stems: BTreeSet<String>,
    numbers: BTreeSet<String>,
    is_negative: bool,
    takes_back: bool,
    may_amend: bool,
}

impl Statement {
    fn new(drawer: DrawerNo, said_at: Time, kind: DecisionKind, text: &str) -> Self {
        Self {
            drawer,
            said_at,
            kind,
            stems: telling_stems(text),
            numbers: words(text).filter(|word| word.starts_with(char::is_numeric)).collect(),
            is_negative: NEGATION.is_match(text),
            takes_back: REVERSAL.is_match(text),
            may_amend: text.len() < LONGEST_AMENDMENT,
        }
    }

    /// `shared` is how many stems they have in common.
    fn amends(&self, earlier: &Self, shared: usize) -> bool {
        let size = earlier.stems.len();
        let is_same_matter = match earlier.kind {
            DecisionKind::Rule => {
                2 * shared >= size.min(self.stems.len())
                    && (shared > 1 || (shared == size && self.kind != DecisionKind::Correction))
            }
            _ => shared > 1 && 3 * shared >= 2 * size,
        };
        if !self.may_amend || shared == 0 || !is_same_matter {
            return false;
        }
        let is_renumbered = !self.numbers.is_empty()
            && !earlier.numbers.is_empty()
            && self.numbers != earlier.numbers;
        let is_opposite = self.kind == DecisionKind::Rule
            && self.is_negative != earlier.is_negative
            && 4 * shared >= 3 * size;
        let is_repeated = self.stems == earlier.stems
            && self.is_negative == earlier.is_negative
            && self.takes_back == earlier.takes_back;
        !is_repeated && (self.takes_back || is_renumbered || is_opposite)
    }
}

pub(super) fn link(writer: &Writer, wing: WingNo) -> Result<()> {
    let kinds = [DecisionKind::Rule, DecisionKind::Choice, DecisionKind::Correction];
    let said: Vec<Statement> = decisions::latest(writer, &[wing], &kinds, MOST)?
        .iter()
        .map(|it| Statement::new(it.drawer, it.said_at, it.kind, &it.quote))
        .collect();
    let mut noted = Vec::new();
    for no in recent::kept(writer, NoteKind::Rules, &[wing], MOST)? {
        let note = cards::meta(writer, no)?.zip(cards::indexable(writer, no)?);
        noted.extend(
            note.map(|(meta, note)| {
                Statement::new(no, meta.said_at, DecisionKind::Rule, note.text())
            }),
        );
    }
    decisions::reinstate(
        writer,
        &said.iter().chain(&noted).map(|it| it.drawer).collect::<Vec<_>>(),
    )?;
    let mut users: HashMap<&str, Vec<usize>> = HashMap::new();
    for (nth, statement) in said.iter().enumerate() {
        statement.stems.iter().for_each(|stem| users.entry(stem).or_default().push(nth));
    }
    for earlier in said.iter().chain(&noted) {
        let mut shared = vec![0; said.len()];
        earlier
            .stems
            .iter()
            .filter_map(|stem| users.get(&**stem))
            .flatten()
            .for_each(|nth| shared[*nth] += 1);
        // The newest comes first, and has the last word.
        let mut later = said.iter().zip(shared).take_while(|(it, _)| it.said_at > earlier.said_at);
        // Nobody's word changes another's.
        let teller = |it: &Statement| tellers::teammate_of(writer, it.drawer).ok();
        if let Some((amendment, _)) =
            later.find(|(it, shared)| it.amends(earlier, *shared) && teller(it) == teller(earlier))
        {
            decisions::overrule(writer, &[earlier.drawer], amendment.drawer)?;
        }
    }
    Ok(())
}
