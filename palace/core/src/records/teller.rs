//! Whose words a record holds, and whether that is this palace's user.

use serde::{Deserialize, Serialize};

use crate::id::{self, RecordId};
use crate::secrets::masked;
use crate::text::brief;

const LONGEST_NAME: usize = 60;

/// The person in whose palace something was first filed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Teller {
    pub name: String,
    /// The same in all of one person's palaces. None if nothing says who they are.
    pub mark: Option<RecordId>,
    /// False if the palace that sent it had it from someone else.
    pub is_sender: bool,
}

impl Teller {
    /// For whoever sent something with a release that gave no names.
    pub const UNKNOWN: &str = "a teammate";

    /// The user, who is told from others by `identity`.
    pub fn user(name: &str, identity: Option<&str>) -> Self {
        let mark = identity
            .map(|it| RecordId(id::derive("teller", &[it.trim().to_lowercase().as_bytes()])));
        Self { name: name.to_owned(), mark, is_sender: true }
    }

    /// Whether a fact's subject is whoever stated it, and so another in every palace.
    pub fn is_meant_by(subject: &str) -> bool {
        ["user", "the user", "i", "me", "myself"]
            .iter()
            .any(|word| subject.trim().eq_ignore_ascii_case(word))
    }

    pub fn teammate(name: &str, mark: Option<RecordId>) -> Self {
        Self { name: brief(&masked(name.to_owned()), LONGEST_NAME), mark, is_sender: false }
    }
}

/// The user, as one remote knows them.
#[derive(Debug, Clone)]
pub struct Standpoint {
    pub user: Teller,
    /// Only the user's own palaces write there.
    pub is_own: bool,
}

impl Standpoint {
    /// None if what came from there with this teller is the user's. In doubt it is not.
    pub fn teammate(&self, teller: Option<&Teller>) -> Option<Teller> {
        let Some(Teller { name, mark, is_sender }) = teller else {
            return (!self.is_own).then(|| Teller::teammate(Teller::UNKNOWN, None));
        };
        let is_user = (self.is_own && *is_sender) || (mark.is_some() && *mark == self.user.mark);
        (!is_user).then(|| Teller::teammate(name, *mark))
    }
}
