//! Which changes go to which shelf.

use std::collections::{BTreeMap, HashSet};

use loci_core::{Envelope, Kind, Kinds, PERSONAL, Remote, Result, Scope, WingId};
use loci_store::{
    ChangeEntry, Changed, Ledger, LedgerState, Store, cards, changes, decisions, families_in,
    journal, ledger, whereabouts,
};

/// The shelf of each wing that may be sent. `None` stands for what belongs to no wing.
pub(super) type Shelves = BTreeMap<Option<WingId>, String>;

/// A wing keeps the shelf that it has been sent to, so that a new name costs nobody their access.
pub(super) fn shelve(store: &Store, scope: &Scope, state: &mut LedgerState) -> Result<Shelves> {
    let mut shelves = Shelves::new();
    for (label, family) in families_in(store, scope)? {
        let used = |wing: &WingId| state.wings.get(wing).filter(|sent| sent.seq > 0)?.shelf.clone();
        let usual = family.iter().find_map(used).unwrap_or(label);
        for wing in &family {
            shelves
                .entry(Some(*wing))
                .or_insert_with(|| used(wing).unwrap_or_else(|| usual.clone()));
        }
    }
    shelves.extend((*scope == Scope::All).then(|| (None, PERSONAL.to_owned())));
    for (wing, shelf) in &shelves {
        state.sent(*wing).shelf = Some(shelf.clone());
    }
    Ok(shelves)
}

/// What is to be sent, each thing once, in the order of its first change.
#[derive(Debug, Default)]
pub(super) struct PushPlan {
    /// By the shelf, and the other shelf if it joins two.
    pub(super) loads: BTreeMap<(String, Option<String>), Vec<ChangeEntry>>,
    planned: HashSet<(String, Changed)>,
    kinds: Kinds,
}

/// Whether a remote that takes these kinds takes this. Without messages, a thread goes only with a drawer.
pub(super) fn is_taken(store: &Store, kinds: &Kinds, subject: &Changed) -> Result<bool> {
    Ok(match subject {
        _ if kinds.is_all() => true,
        Changed::Drawer(no) | Changed::Vectors(no) => {
            cards::meta(store, *no)?.is_some_and(|it| kinds.has(it.voice.into()))
                || (kinds.has(Kind::Decisions) && decisions::on_card(store, *no)?.is_some())
        }
        Changed::Thread(_) => kinds.has(Kind::Messages),
        Changed::Fact(_) | Changed::Name(_) | Changed::Predicate(_) => kinds.has(Kind::Facts),
        Changed::Wing(_) | Changed::Room(_) | Changed::Tunnel(_) | Changed::Tombstone(_) => true,
    })
}

impl PushPlan {
    pub(super) fn of(
        store: &Store,
        shelves: &Shelves,
        Ledger { no, state }: &mut Ledger,
        is_own: bool,
    ) -> Result<Self> {
        let mut plan = Self { kinds: state.kinds.clone(), ..Self::default() };
        let Some(after) = shelves.keys().map(|wing| state.sent(*wing).seq).min() else {
            return Ok(plan);
        };
        for item in changes(store, after, state.echo)? {
            let mut ends = std::iter::once(item.wing).chain(item.other_wing.map(Some));
            // One that is no drawer's may be a hash of a forgotten fact, which could be guessed.
            let is_telling = matches!(item.subject, Changed::Tombstone(_)) && item.wing.is_none();
            if ends.clone().all(|wing| shelves.contains_key(&wing))
                && ends.any(|wing| item.seq > state.sent(wing).seq)
                && (is_own || !is_telling)
            {
                plan.add(store, item, shelves)?;
            }
        }
        // A message may be found to be a decision after the journal has gone past it.
        if plan.kinds.has(Kind::Decisions) && !plan.kinds.has(Kind::Messages) {
            let seq = journal::head(store)? + 1;
            for drawer in decisions::drawers(store)? {
                if let Some((id, wing, _)) = whereabouts(store, drawer)?
                    && !ledger::is_carried(store, *no, id.0)?
                {
                    plan.add(
                        store,
                        ChangeEntry {
                            seq,
                            subject: Changed::Drawer(drawer),
                            wing: Some(wing),
                            other_wing: None,
                        },
                        shelves,
                    )?;
                }
            }
        }
        Ok(plan)
    }

    pub(super) fn add(
        &mut self,
        store: &Store,
        item: ChangeEntry,
        shelves: &Shelves,
    ) -> Result<()> {
        let Some(shelf) = shelves.get(&item.wing) else { return Ok(()) };
        let other = item
            .other_wing
            .and_then(|wing| shelves.get(&Some(wing)))
            .filter(|other| *other != shelf);
        if is_taken(store, &self.kinds, &item.subject)?
            && self.planned.insert((shelf.clone(), item.subject.clone()))
        {
            self.loads.entry((shelf.clone(), other.cloned())).or_default().push(item);
        }
        Ok(())
    }
}

/// For these shelves, with every wing that lies on them.
pub(super) fn envelope(shelves: &Shelves, shelf: String, other_shelf: Option<String>) -> Envelope {
    let is_on = |own: &String| *own == shelf || Some(own) == other_shelf.as_ref();
    let wings =
        shelves.iter().filter(|(_, own)| is_on(own)).filter_map(|(wing, _)| *wing).collect();
    Envelope { shelf, other_shelf, wings }
}

/// How many changes a sync would send now.
pub fn count_unsent(store: &Store, ledger: Option<&Ledger>, remote: &Remote) -> Result<u64> {
    let mut copy = ledger.cloned().unwrap_or_else(Ledger::unsaved);
    if !std::mem::replace(&mut copy.state.kinds, remote.kinds.clone()).includes(&remote.kinds) {
        copy.state.resend();
    }
    let plan =
        PushPlan::of(store, &shelve(store, &remote.scope(), &mut copy.state)?, &mut copy, false)?;
    // A person does not count the wing and the thread that a new drawer brings along.
    let things: HashSet<_> = plan.planned.into_iter().map(|(_, subject)| subject).collect();
    let told =
        things.iter().filter(|subject| !matches!(subject, Changed::Wing(_) | Changed::Thread(_)));
    let taints = ledger.map_or(Ok(0), |ledger| ledger::count_taints(store, ledger))?;
    Ok((told.count() as u64).max(u64::from(!things.is_empty() || taints > 0)))
}
