//! What several formats need.

mod blocks;
pub(super) mod branches;
mod calls;
mod context;
mod entries;
pub(super) mod front_matter;
mod recent;
mod session;

pub(super) use self::blocks::{Block, blocks};
pub(super) use self::branches::Node;
pub(super) use self::calls::Calls;
pub(crate) use self::context::FileContext;
pub(crate) use self::entries::hosted;
pub(super) use self::entries::{
    answered, hosted_id, short_hash, typed_command, unhosted, without_text,
};
pub(super) use self::recent::Recent;
pub(super) use self::session::{Message, Session};

/// Whether a kind of record is one of these words.
pub(super) fn is_among(words: &str, kind: &str) -> bool {
    words.split_whitespace().any(|word| word == kind)
}

/// The path that an editor's `file:` or remote address names. A plain path stays as it is.
pub(super) fn path_of_address(address: &str) -> String {
    let Some((_, rest)) = address.split_once("://") else { return address.to_owned() };
    let path = &rest[rest.find('/').unwrap_or(rest.len())..];
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    // A drive has a slash before it.
    path.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(&path).to_owned()
}
