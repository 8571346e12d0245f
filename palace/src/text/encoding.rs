use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// Reads bytes as text: by their byte-order mark, else as UTF-8, else as Windows-1252 if they
/// look like it. Anything else that is invalid becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling(&bytes[mark..]).0;
    }
    match UTF_8.decode_without_bom_handling(bytes) {
        (_, true) if is_legacy(bytes) => WINDOWS_1252.decode_without_bom_handling(bytes).0,
        (text, _) => text,
    }
}

/// Damaged UTF-8 gives itself away: it has whole or cut-off multi-byte characters, or bytes
/// that Western text does not use.
fn is_legacy(bytes: &[u8]) -> bool {
    bytes.utf8_chunks().all(|chunk| {
        chunk.valid().is_ascii() && matches!(chunk.invalid(), [] | [0x80 | 0x82..=0x8c | 0x8e | 0x91..=0x9c | 0x9e..=0xfd])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_other_encodings_from_damage() {
        assert_eq!(decode(b"\xef\xbb\xbfcaf\xc3\xa9"), "café");
        assert_eq!(decode(b"\xff\xfec\0a\0f\0\xe9\0"), "café");
        assert_eq!(decode(b"\x93caf\xe9 noir\x94"), "“café noir”");
        assert_eq!(decode(b"caf\xc3\xa9 \xe9"), "café \u{fffd}");
        assert_eq!(decode(b"cut \xf0\x9f\x98"), "cut \u{fffd}");
        assert_eq!(decode(b"bad \xff"), "bad \u{fffd}");
    }
}
