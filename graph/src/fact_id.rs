//! A name for one window of one triple, for acting on just the fact that was shown.

use std::fmt;
use std::str::FromStr;

use crate::Time;
use crate::error::GraphError;
use crate::names::Entity;
use crate::windows::Window;

/// It means something in one graph only, and no longer does once the fact has another start. It has
/// nothing of the object's text, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FactId {
    pub(crate) subject: Entity,
    object: Entity,
    from: Option<Time>,
    /// An entity's number may be given out again.
    recorded_at: Time,
    predicate: String,
}

impl FactId {
    pub(crate) fn of(window: &Window) -> Self {
        let first = window.first();
        Self {
            subject: first.subject,
            object: first.object,
            from: window.from.time(),
            recorded_at: first.recorded_at,
            predicate: first.predicate.clone(),
        }
    }
}

impl fmt::Display for FactId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, object, from, recorded_at, predicate } = self;
        let from = from.map(|from| from.millis().to_string()).unwrap_or_default();
        write!(f, "{}.{}.{from}.{}.{predicate}", subject.0, object.0, recorded_at.millis())
    }
}

impl FromStr for FactId {
    type Err = GraphError;

    fn from_str(text: &str) -> Result<Self, GraphError> {
        let read = || {
            let mut parts = text.splitn(5, '.');
            let [subject, object, from, recorded_at] = [(); 4].map(|()| parts.next()?.parse().ok());
            Some(Self {
                subject: Entity(subject?),
                object: Entity(object?),
                from: from.map(Time::from_millis),
                recorded_at: Time::from_millis(recorded_at?),
                predicate: parts.next()?.to_owned(),
            })
        };
        read().ok_or(GraphError::Changed)
    }
}
