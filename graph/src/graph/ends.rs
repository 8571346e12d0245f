//! Applying to an assertion the ends and retractions that were recorded for it.

use std::cmp::Reverse;

use rusqlite::params;

use crate::error::Result;
use crate::names::Entity;
use crate::windows::{Claim, Edge};
use crate::{Graph, Time};

/// A row of `closures`.
struct Closure {
    /// None for a retraction.
    ends_at: Option<Time>,
    /// The assertion that took over, and its object.
    successor: Option<(i64, Entity)>,
    order: (i64, i64),
}

impl Graph<'_> {
    /// Applies a claim's earliest end; none if it was retracted. A successor that was retracted
    /// ended nothing, and whatever superseded that one supersedes this claim instead.
    pub(crate) fn close(&self, mut claim: Claim) -> Result<Option<Claim>> {
        let mut waiting = self.closures(claim.no)?;
        if is_retracted(&waiting) {
            return Ok(None);
        }
        let (mut standing, mut passed) = (Vec::new(), Vec::new());
        while let Some(closure) = waiting.pop() {
            let onward = closure.successor.map(|(no, _)| self.closures(no)).transpose()?;
            let Some(onward) = onward.filter(|onward| is_retracted(onward)) else {
                standing.push(closure);
                continue;
            };
            claim.reopened_at = claim.reopened_at.into_iter().chain(closure.ends_at).min();
            if !passed.contains(&closure.successor) {
                passed.push(closure.successor);
                let inherited = onward.into_iter().filter(|next| next.successor.is_some());
                waiting.extend(
                    inherited
                        .map(|next| Closure { ends_at: next.ends_at.max(closure.ends_at), ..next }),
                );
            }
        }
        let earliest = standing.into_iter().min_by_key(|it| (it.ends_at, Reverse(it.order)));
        if let Some(Closure { ends_at: Some(end), successor, .. }) = earliest
            && Edge::At(end) <= claim.to
        {
            claim.to = Edge::At(end);
            claim.successor =
                successor.map(|(_, object)| self.names.resolve(object)).transpose()?;
        }
        Ok(Some(claim))
    }

    fn closures(&self, assertion: i64) -> Result<Vec<Closure>> {
        let mut statement = self.db.prepare_cached(
            "SELECT ends_at, successor, (SELECT object FROM assertions WHERE no = successor), clock, origin
             FROM closures WHERE assertion = ? AND recorded_at <= ?",
        )?;
        let rows = statement.query_map(params![assertion, self.known_at], |row| {
            let (ends_at, no, object, clock, origin): (_, Option<i64>, Option<i64>, _, _) =
                row.try_into()?;
            Ok(Closure { ends_at, successor: no.zip(object.map(Entity)), order: (clock, origin) })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

fn is_retracted(closures: &[Closure]) -> bool {
    closures.iter().any(|closure| closure.ends_at.is_none())
}
