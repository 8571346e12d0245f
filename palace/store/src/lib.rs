//! What is kept? `palace.db`, which holds everything that cannot be computed again, and all SQL on it.
//!
//! Each module is a table or a family of queries. A function that takes a [`Store`] only reads; one
//! that takes a [`Writer`] is part of a transaction, and journals what it changes.
//!
//! It decides nothing: where a drawer belongs, how it ranks and whom to send it to are for the crates above.

pub mod backups;
pub mod bookmarks;
pub mod card_fields;
pub mod cards;
mod codec;
pub mod corrections;
mod db;
pub mod decisions;
pub mod declarations;
pub mod deletions;
pub mod derived;
mod drawer_set;
pub mod drawers;
mod export;
pub mod findings;
pub mod fingerprints;
pub mod folder;
pub mod journal;
pub mod ledger;
mod open;
pub mod overview;
pub mod proposals;
pub mod purges;
pub mod recent;
pub mod refile;
pub mod regular;
pub mod removal;
pub mod renaming;
mod replication;
pub mod rooms;
mod salvage;
pub mod seam_search;
mod seams;
pub mod select;
mod selection;
pub mod sightings;
mod sql;
pub mod sqlite;
pub mod statements;
pub mod tellers;
pub mod threads;
pub mod tidying;
pub mod tombstones;
pub mod tunnels;
pub mod turns;
pub mod undo;
pub mod verify;
mod watermark;
pub mod wings;

pub use self::card_fields::Setting;
pub use self::cards::{DrawerMeta, Indexable};
pub use self::db::{LockWait, Store, Writer, wait_for_turn};
pub use self::deletions::Deletions;
pub use self::drawer_set::DrawerSet;
pub use self::drawers::{Known, NewDrawer};
pub use self::export::{
    Contents, ExportLine, Importer, LineCheck, Part, Taken, count_lines, emit_all, is_known_type,
};
pub use self::fingerprints::ForgottenNames;
pub use self::folder::{Folder, IfBusy, Task, create_private_dir, open_private, sync_dir};
pub use self::ledger::{Cursors, Ledger, LedgerState, Tainted};
pub use self::open::open_store;
pub use self::purges::empty_log;
pub use self::recent::{NoteKind, Stretch};
pub use self::renaming::Named;
pub use self::replication::{
    Audience, ChangeEntry, Changed, MergeOptions, alias_records, burials, cardinality_records,
    censor, censor_drawer, changes, confine_found, confine_old, drawer_record, fact_record,
    families_in, family, has_removed, is_outdated_by, may_tell, merge, newly_shared, room_record,
    settle, tell, thread_record, tunnel_record, whereabouts, with_only,
};
pub use self::salvage::{SALVAGED, Salvaged, copy_readable};
pub use self::selection::Selection;
pub use self::sql::Queries;
pub use self::threads::{ThreadFacts, ThreadRow};
pub use self::tidying::Writing;
pub use self::tombstones::{Loss, key_of_triple};
pub use self::tunnels::{Network, RoomRow};
pub use self::undo::{LastTidying, Undone};
pub use self::watermark::Watermark;
pub use self::wings::{FolderKind, Locator};
