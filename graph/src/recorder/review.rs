//! A person's verdict on one fact that they have been shown.

use crate::error::{GraphError, Result};
use crate::{Assertion, Fact, FactId, Graph, Recorder, Start, Time, Triple};

#[derive(Debug, Clone)]
pub enum Review {
    /// A derived fact is right, and from now on counts as stated.
    Confirm,
    /// It had this object all along.
    Correct(String),
    /// It stopped being so.
    End(Time),
    /// It was never so.
    Retract,
}

impl Recorder<'_> {
    /// Touches no other window of the triple. Returns the fact as it is now, or if retracted, as it was.
    pub fn review(&self, id: &FactId, review: &Review) -> Result<Fact> {
        // Unmasked, since two secrets may look alike.
        let fact = Graph::new(self.db).fact_by_id(id)?;
        let last = fact.valid_to.map(|end| Time::from_millis(end.millis() - 1));
        let (triple, within) = (&fact.triple, fact.valid_from.or(last).unwrap_or(self.now));
        self.adopt(triple, Some(within))?;
        let window = self.window_at(triple, within)?;
        match review {
            Review::Confirm => self.graph().fact(&window),
            Review::End(at) => match (fact.valid_from, fact.valid_to) {
                (Some(start), _) if *at <= start => Err(GraphError::Invalid(format!(
                    "it began at {start}; give a later end, or retract it if it was never so"
                ))),
                (_, Some(end)) if *at > end => Err(GraphError::Invalid(format!(
                    "it had already ended at {end}; give an earlier end"
                ))),
                _ => {
                    self.close(std::slice::from_ref(&window), Some(*at), None)?;
                    self.fact_with(window.first().no, triple)
                }
            },
            Review::Retract => {
                let shown = self.graph().fact(&window)?;
                self.close(&[window], None, None).map(|()| shown)
            }
            Review::Correct(object) => {
                let right = Triple { object: object.clone(), ..triple.clone() };
                if self.graph().names.find(object)? == Some(window.first().object) {
                    return Err(GraphError::Invalid(
                        "that is what it says already; give another value".to_owned(),
                    ));
                }
                let scope = self.scope_of(window.first().no)?;
                self.close(&[window], None, None)?;
                let from = fact.valid_from.map_or(Start::Unknown, Start::At);
                Ok(self
                    .assert(&Assertion { from, to: fact.valid_to, scope, ..Assertion::new(right) })?
                    .fact)
            }
        }
    }
}
