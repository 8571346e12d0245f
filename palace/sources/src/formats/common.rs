//! What several formats need.

mod blocks;
pub(super) mod branches;
mod calls;
mod context;
mod entries;
pub(super) mod front_matter;
mod recent;

pub(super) use self::blocks::{Block, blocks};
pub(super) use self::branches::Node;
pub(super) use self::calls::Calls;
pub(crate) use self::context::FileContext;
pub(crate) use self::entries::hosted;
pub(super) use self::entries::{
    answered, hosted_id, short_hash, typed_command, unhosted, without_text,
};
pub(super) use self::recent::Recent;

/// Whether a kind of record is one of these words.
pub(super) fn is_among(words: &str, kind: &str) -> bool {
    words.split_whitespace().any(|word| word == kind)
}
