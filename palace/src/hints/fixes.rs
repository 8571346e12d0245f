//! Offering the fix for an error that has been met before.

use loci_core::{Drawer, Finding, Relation, Result, Time};
use loci_extract::{error_lines, signature};
use loci_store::{cards, findings};

use super::{HintRequest, Hints};
use crate::derived::unretracted;
use crate::filing::find_wing;

#[derive(Debug, Clone)]
pub struct KnownFix {
    /// The line by which it was known.
    pub error: String,
    /// What was done, in a few words.
    pub cure: String,
    pub at: Time,
    /// The result that had the error.
    pub failure: Drawer,
    /// The last call before the command passed.
    pub change: Drawer,
}

impl Hints<'_> {
    /// The latest fix in this project for an error in a command's output, unless the conversation knows of it.
    pub fn fix_for(&self, output: &str, request: &HintRequest) -> Result<Option<KnownFix>> {
        let (store, errors) = (&self.store, error_lines(&loci_core::masked(output.to_owned())));
        let _moment = store.snapshot()?;
        let Some(wing) = find_wing(store, &request.wing)? else {
            return Ok(None);
        };
        for error in errors {
            let fixes =
                findings::with_key(store, Some(wing), Relation::FixedBy, &signature(&error))?;
            let Some((_, fix)) = unretracted(store, fixes)?.pop() else {
                continue;
            };
            let Finding { object: cure, at, evidence, .. } = fix;
            if let [failure, .., change, _] = evidence[..]
                && !self.in_context(request)?.contains(&failure)
            {
                let (failure, change) =
                    (cards::require(store, failure)?, cards::require(store, change)?);
                return Ok(Some(KnownFix { error, cure, at, failure, change }));
            }
        }
        Ok(None)
    }
}
