//! Where does it go? From what a source says to drawers in wings, rooms and halls.
//!
//! No model is involved, so filing is quick and comes out the same whether a conversation
//! arrives whole or a turn at a time.

mod batch;
mod hall;
mod intake;
mod names;
mod note;
mod project;
mod rehearsal;
mod room;
mod topic;
mod wing;

pub use batch::{
    Batch, Bookmark, Conversation, Entry, Fidelity, Filed, Identity, Placement, Title,
};
pub(crate) use hall::asked_about;
pub(crate) use intake::file;
pub(crate) use names::{gist, label};
pub(crate) use note::add;
pub use note::{Added, Note};
pub use rehearsal::Rehearsal;
