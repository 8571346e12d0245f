//! Where does it go? From what a source says to drawers in wings, rooms and halls.
//!
//! No model is involved, so filing is quick and comes out the same whether a conversation
//! arrives whole or a turn at a time.

mod adopt;
mod amend;
mod batch;
mod bulk;
mod copies;
mod disown;
mod document;
mod drawers;
mod echo;
mod entry;
mod hall;
mod intake;
mod marked_private;
mod names;
mod note;
mod project;
mod rehearsal;
mod room;
mod sift;
mod topic;
mod unfile;
mod wing;

pub(crate) use self::intake::mend;
pub(crate) use self::project::Project;
pub(crate) use self::unfile::{Doomed, forget};
pub use adopt::Foreign;
pub(crate) use adopt::adopt;
pub use amend::Amendment;
pub(crate) use amend::{amend, confidence, move_thread};
pub use batch::{Batch, Bookmark, Conversation, Filed, Placement, Title};
pub use bulk::Bulk;
pub(crate) use document::HOST as DOCUMENT_HOST;
pub use entry::{Entry, Fidelity, Identity, Recollection};
pub(crate) use hall::{asked_about, narrates};
pub(crate) use intake::file;
pub(crate) use marked_private::shorten;
pub use names::label;
pub(crate) use names::{checked, gist, short_stem};
pub(crate) use note::add;
pub use note::{Added, Note};
pub(crate) use project::{branch_at, relative_path};
pub use rehearsal::Rehearsal;
pub(crate) use room::{ATTIC, GENERAL, is_topic};
pub(crate) use topic::is_filler;
pub use wing::{PERSONAL, WingRef};
pub(crate) use wing::{find as find_wing, find_or_make as find_or_make_wing};
