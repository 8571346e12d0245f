//! Bytes as text.

use std::borrow::Cow;

/// Bytes that are in another encoding, or damaged.
#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("it is not UTF-8; save it as UTF-8, or convert it with `iconv -f ITS-ENCODING -t UTF-8`")]
pub struct NotUnicode;

/// Reads bytes as UTF-8, or as what their byte-order mark says.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotUnicode> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(NotUnicode),
    }
}
