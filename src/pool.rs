//! Open palaces for a server's requests. Each keeps its model and indexes between them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use loci_palace::Palace;

use crate::location::Location;

/// More are opened when more requests come at once, and closed after.
const MOST_IDLE: usize = 3;

/// Whether a request may have to make the palace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfMissing {
    ReadAsEmpty,
    Create,
}

pub(crate) struct Pool {
    pub(crate) location: Location,
    idle: Mutex<Vec<Palace>>,
}

impl Pool {
    pub(crate) fn new(location: Location) -> Self {
        Self { location, idle: Mutex::default() }
    }

    pub(crate) fn with<T>(
        &self,
        if_missing: IfMissing,
        work: impl FnOnce(&Palace) -> Result<T>,
    ) -> Result<T> {
        // Taken out for the work, so that a panic leaves none in an unknown state.
        let idle = self.idle().pop();
        let mut palace = idle.map_or_else(|| self.location.open(), Ok)?;
        palace.refresh()?;
        if if_missing == IfMissing::Create && !palace.exists() {
            self.location.create()?;
            palace.refresh()?;
        }
        let outcome = work(&palace);
        let mut idle = self.idle();
        if idle.len() < MOST_IDLE {
            idle.push(palace);
        }
        outcome
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Palace>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
