//! Reports from long tasks.

/// How far a long task has come.
#[derive(Debug, Clone, Copy)]
pub enum Progress {
    /// Drawers of an earlier release that have been gone over.
    Upgrading {
        done: u64,
        total: u64,
    },
    /// Bytes of the files to be filed.
    Filing {
        done: u64,
        total: u64,
    },
    /// Bytes of the known sources that are read again.
    Rereading {
        done: u64,
        total: u64,
    },
    /// Commits that have been filed. How many there are is not known.
    Commits {
        done: u64,
    },
    /// Journal entries read into the keyword index.
    Keywords {
        done: u64,
        total: u64,
    },
    /// Conversations from which facts have been derived.
    Deriving {
        done: u64,
        total: u64,
    },
    /// Bytes of the model.
    Download {
        done: u64,
        total: u64,
    },
    Embedding {
        done: u64,
        total: u64,
    },
    /// Requests that an LLM has answered.
    Dreaming {
        done: u64,
        total: u64,
    },
    /// Batches taken from a remote.
    Receiving {
        done: u64,
        total: u64,
    },
    /// Changes sent to it.
    Sending {
        done: u64,
        total: u64,
    },
}
