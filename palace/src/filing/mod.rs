//! Where does it go? From what a source says to drawers in wings, rooms and halls.
//!
//! No model is involved, so filing is quick and comes out the same whether a conversation
//! arrives whole or a turn at a time.

mod adopt;
mod amendment;
mod bulk;
mod copies;
mod deletion;
mod disown;
mod document;
mod dry_run;
mod echo;
mod entries;
mod intake;
mod marked_private;
mod note;
mod remote_deletions;
mod room;
mod sift;
mod topic;
mod wing;

pub(crate) use self::adopt::{ForeignDrawer, adopt};
pub use self::amendment::Amendment;
pub(crate) use self::amendment::{amend, move_thread, refuse_stars};
pub(crate) use self::bulk::Bulk;
pub(crate) use self::deletion::{DeletionPlan, forget};
pub(crate) use self::dry_run::DryRun;
pub(crate) use self::intake::{file, mend};
pub use self::note::Added;
pub use self::note::Note;
pub(crate) use self::note::{add, keep as keep_note};
pub(crate) use self::remote_deletions::{apply_deletions, apply_tombstones};
pub use self::wing::WingRef;
pub(crate) use self::wing::{find_or_make_wing, find_wing};
