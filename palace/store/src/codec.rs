//! How a text lies in the database.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::Read;

use loci_core::word_enum;
use rusqlite::Row;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{DCtx, ResetDirective};

/// Below this, zstd saves too little to pay for itself.
const COMPRESS_FROM: usize = 1024;

thread_local! {
    // Setting one up costs more than most texts do.
    static PACKER: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(1).ok());
    static UNPACKER: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

word_enum! {
    pub(super) enum Codec {
        Plain = "plain",
        Zstd = "zstd",
    }
}

pub(crate) fn encode(text: &str) -> (Codec, Cow<'_, [u8]>) {
    if text.len() >= COMPRESS_FROM
        && let Some(packed) =
            PACKER.with_borrow_mut(|packer| packer.as_mut()?.compress(text.as_bytes()).ok())
        && packed.len() < text.len()
    {
        return (Codec::Zstd, packed.into());
    }
    (Codec::Plain, text.as_bytes().into())
}

/// The text in a row's `codec` and `body` columns. Of a damaged one it gives what it can, so that one
/// drawer cannot stop an index or an export; its checksum tells.
pub(crate) fn text(row: &Row) -> rusqlite::Result<String> {
    let body = row.get_ref("body")?.as_blob()?;
    let bytes = match row.get("codec")? {
        Codec::Plain => body.to_vec(),
        Codec::Zstd => unpack(body),
    };
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|fault| String::from_utf8_lossy(fault.as_bytes()).into_owned()))
}

fn unpack(body: &[u8]) -> Vec<u8> {
    UNPACKER.with_borrow_mut(|context| {
        // A damaged text may have left it in the middle of a frame. Resetting a session cannot fail.
        let _ = context.reset(ResetDirective::SessionOnly);
        let mut bytes = Vec::with_capacity(4 * body.len());
        if zstd::stream::read::Decoder::with_context(body, context).read_to_end(&mut bytes).is_err()
        {
            bytes.extend("\u{fffd}".as_bytes());
        }
        bytes
    })
}
