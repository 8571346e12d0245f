//! How a text lies in the database.

use std::borrow::Cow;

use rusqlite::Row;
use rusqlite::types::FromSqlError;

use crate::vocabulary::words;

/// Below this, zstd saves too little to pay for its set-up.
const COMPRESS_FROM: usize = 1024;

words! {
    pub(super) enum Codec {
        Plain = "plain",
        Zstd = "zstd",
    }
}

pub(super) fn encode(text: &str) -> (Codec, Cow<'_, [u8]>) {
    if text.len() >= COMPRESS_FROM
        && let Ok(packed) = zstd::bulk::compress(text.as_bytes(), 1)
        && packed.len() < text.len()
    {
        return (Codec::Zstd, packed.into());
    }
    (Codec::Plain, text.as_bytes().into())
}

/// The text in a row's `codec` and `body` columns.
pub(super) fn text(row: &Row) -> rusqlite::Result<String> {
    let body = row.get_ref("body")?.as_blob()?;
    let bytes = match row.get("codec")? {
        Codec::Plain => body.to_vec(),
        Codec::Zstd => zstd::decode_all(body).map_err(FromSqlError::other)?,
    };
    Ok(String::from_utf8(bytes).map_err(FromSqlError::other)?)
}
