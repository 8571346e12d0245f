//! What differs between two palaces? One memory on many machines.
//!
//! The journal says what has changed. The present state of each such thing travels as a record, in
//! sealed batches that a [`Transport`] keeps: a folder, or PostgreSQL. Records merge field by field, to
//! the same result in any order, so nothing but the ledger has to be agreed on. It knows nothing of
//! transcripts, indexes or ranking.
//!
//! | Word | Meaning |
//! |---|---|
//! | Batch | The records that travel together |
//! | Shelf | The name under which a wing was first shared. Access goes by it |
//! | Envelope | The shelf that a batch is for, and the wings on it |
//! | Lane | A numbered run of batches: one palace's in a folder, one shelf's on a server |
//! | Ledger | What a palace remembers of one remote |
//! | Echo | The origin under which a remote's changes are journalled, so that they are not sent back |
//! | Keyring | The keys of a folder's batches, and its members, for each of whom it is encrypted |
//! | Tainted, censor | Said of a batch that holds something forgotten; to take that out |

mod address;
mod exchange;
mod folder;
mod keys;
mod postgres;
mod report;
mod transport;

pub use self::address::Address;
pub use self::exchange::{Exchange, SyncOptions, count_unsent, preview};
pub use self::folder::{FolderTransport, Members, Roster, Sealing};
pub use self::keys::{KeptPhrase, Keys, Phrase};
pub use self::postgres::{
    PostgresTransport, QueryVector, Reader, Server, ServerFilter, ServerHit, ServerWing, Session,
    Timeouts, WeightedTerms,
};
pub use self::report::{Grant, Leaving, Parcel, Synced, Traffic};
pub use self::transport::Transport;
