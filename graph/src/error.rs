//! Why a statement was refused. Each message ends with the next step.

use crate::{Time, Triple};

/// Why the graph could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum GraphError {
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error("there is no fact \"{triple}\"; {}", suggest(near))]
    NoSuchFact { triple: Box<Triple>, near: Vec<Triple> },
    #[error(
        "it would end at {end}, which is not after its start at {start}; give a later end or an earlier start"
    )]
    EndBeforeStart { start: Time, end: Time },
    #[error(
        "\"{triple}\" had already ended at {ended_at}; to move its end later, add it again from then"
    )]
    AlreadyEnded { triple: Box<Triple>, ended_at: Time },
    #[error(
        "\"{triple}\" starts at {start}, and ending it then would erase it; give a later time, or retract it if it never held"
    )]
    EndAtStart { triple: Box<Triple>, start: Time },
    #[error(
        "that would end an earlier window of \"{triple}\", and leave the one from {start}; give a time after that, or to correct the earlier one, retract it at that time and add it again"
    )]
    EarlierWindow { triple: Box<Triple>, start: Time },
    #[error("that fact has changed or gone since it was shown; look at it again")]
    Changed,
    #[error("{0:?} is not an alias, so there is nothing to undo")]
    NoSuchAlias(String),
    #[error("{0}")]
    Invalid(String),
}

fn suggest(near: &[Triple]) -> String {
    match near {
        [] => "add it first, or check the spelling".to_owned(),
        _ => format!(
            "did you mean {}?",
            near.iter().map(|triple| format!("\"{triple}\"")).collect::<Vec<_>>().join(" or ")
        ),
    }
}

pub(crate) type Result<T> = std::result::Result<T, GraphError>;
