//! From assertions to validity windows. The result does not depend on their order.

use crate::Time;
use crate::names::Entity;

/// A time, or no bound at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edge {
    Always,
    At(Time),
    Never,
}

impl Edge {
    pub(crate) fn time(self) -> Option<Time> {
        match self {
            Self::At(time) => Some(time),
            Self::Always | Self::Never => None,
        }
    }
}

/// An assertion that has not been retracted, with its aliases resolved and its ends applied.
#[derive(Debug, Clone)]
pub(crate) struct Claim {
    pub(crate) no: i64,
    pub(crate) subject: Entity,
    pub(crate) predicate: String,
    pub(crate) object: Entity,
    pub(crate) from: Edge,
    pub(crate) to: Edge,
    /// The object that it was superseded by at `to`.
    pub(crate) successor: Option<Entity>,
    /// Where a value that has since been retracted had ended it.
    pub(crate) reopened_at: Option<Time>,
    /// (clock, origin)
    pub(crate) order: (i64, i64),
    pub(crate) recorded_at: Time,
    pub(crate) confidence: Option<f64>,
    pub(crate) has_evidence: bool,
    /// The derivation of the same triple from the same start.
    pub(crate) confirms: Option<i64>,
}

impl Claim {
    /// One that stands for a derivation has that row's number, negated.
    pub(crate) fn derivation(&self) -> Option<i64> {
        (self.no < 0).then_some(-self.no)
    }

    fn is_empty(&self) -> bool {
        self.to <= self.from
    }
}

/// `[from, to)`, which is empty for a claim that never held.
#[derive(Debug, Clone)]
pub(crate) struct Window {
    pub(crate) from: Edge,
    pub(crate) to: Edge,
    pub(crate) replaced_by: Option<Entity>,
    /// At least one, all of the same triple.
    pub(crate) claims: Vec<Claim>,
}

impl Window {
    pub(crate) fn first(&self) -> &Claim {
        &self.claims[0]
    }

    pub(crate) fn contains(&self, time: Time) -> bool {
        (self.from..self.to).contains(&Edge::At(time))
    }
}

/// The windows of claims that share a subject and predicate, in order of their starts.
pub(crate) fn windows(mut claims: Vec<Claim>, is_single: bool) -> Vec<Window> {
    claims.sort_by_key(|claim| (claim.from, claim.order));
    end_reopened_at_return(&mut claims);
    if is_single {
        end_at_next_value(&mut claims);
    }
    // Within an object, the empty come last, to join a window that is by then complete.
    claims.sort_by_key(|claim| (claim.object, claim.is_empty()));

    let mut windows: Vec<Window> = Vec::new();
    for claim in claims {
        let touches = if claim.is_empty() { claim.to } else { claim.from };
        let mut alike =
            windows.iter_mut().rev().take_while(|window| window.first().object == claim.object);
        match alike.find(|window| (window.from..=window.to).contains(&touches)) {
            Some(window) => {
                if claim.to > window.to || (claim.to == window.to && window.replaced_by.is_none()) {
                    (window.to, window.replaced_by) = (claim.to, claim.successor);
                }
                window.claims.push(claim);
            }
            None => windows.push(Window {
                from: claim.from.min(claim.to),
                to: claim.to,
                replaced_by: claim.successor,
                claims: vec![claim],
            }),
        }
    }
    windows.sort_by_key(|window| (window.from, window.first().order));
    windows
}

/// A claim that was reopened lasts until its triple was asserted again, so that it does not outlive
/// the end of that one. `claims` are in order.
fn end_reopened_at_return(claims: &mut [Claim]) {
    for at in 0..claims.len() {
        let Claim { object, from, to, reopened_at: Some(reopened), .. } = claims[at] else {
            continue;
        };
        let again = claims[at..].iter().find(|later| {
            later.object == object && later.from > from && later.from >= Edge::At(reopened)
        });
        if let Some(start) = again.map(|again| again.from).filter(|start| *start < to) {
            (claims[at].to, claims[at].successor) = (start, None);
        }
    }
}

/// Ends each claim where the next with another object starts. `claims` are in order.
fn end_at_next_value(claims: &mut [Claim]) {
    // The claim after this one, and the first after that with another object: (start, object).
    let mut next: Option<(Edge, Entity)> = None;
    let mut other = None;
    for claim in claims.iter_mut().rev().filter(|claim| !claim.is_empty()) {
        if next.is_some_and(|(_, object)| object != claim.object) {
            other = next;
        }
        if let Some((start, object)) = other.filter(|(start, _)| *start <= claim.to) {
            (claim.to, claim.successor) = (start, Some(object));
        }
        next = Some((claim.from, claim.object));
    }
}
