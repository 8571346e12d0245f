//! The objects of a JSON array, one at a time, so that a file of any size needs only the memory of
//! its largest. A lone object and JSON Lines read the same way.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use loci_core::decode;

use super::{LARGEST_DOCUMENT, mend_surrogates};

pub struct Items<R> {
    file: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    /// Whether the array has begun and not ended.
    is_open: bool,
    is_array: bool,
}

impl<R: Read> Items<R> {
    pub fn new(file: R) -> Self {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        Self { file: BufReader::with_capacity(64 << 10, decoded), is_open: false, is_array: false }
    }

    /// Whether an array has been met.
    pub(crate) fn is_array(&self) -> bool {
        self.is_array
    }

    /// The next object's text. Only its brackets have been checked.
    pub fn next_item(&mut self) -> io::Result<Option<String>> {
        let (mut item, mut nesting) = (Vec::new(), Nesting::default());
        loop {
            let bytes = self.file.fill_buf()?;
            let Some(first) = bytes.first() else {
                return match item.is_empty() && !self.is_open {
                    true => Ok(None),
                    false => Err(io::Error::other("it is cut short")),
                };
            };
            if item.is_empty() && *first != b'{' {
                match first {
                    b'[' | b']' => (self.is_open, self.is_array) = (*first == b'[', true),
                    b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
                    _ => return Err(io::Error::other("it is not a JSON array of objects")),
                }
                self.file.consume(1);
                continue;
            }
            let end = bytes.iter().position(|byte| nesting.ends_at(*byte));
            let taken = end.map_or(bytes.len(), |end| end + 1);
            item.extend_from_slice(&bytes[..taken]);
            self.file.consume(taken);
            if item.len() as u64 > LARGEST_DOCUMENT {
                return Err(io::Error::other(format!(
                    "an item is over {} MB",
                    LARGEST_DOCUMENT >> 20
                )));
            }
            if end.is_some() {
                let text = decode(&item).map_err(io::Error::other)?;
                return Ok(Some(mend_surrogates(&text).into_owned()));
            }
        }
    }
}

#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    fn ends_at(&mut self, byte: u8) -> bool {
        match (self.in_string, byte) {
            _ if self.is_escaped => self.is_escaped = false,
            (true, b'\\') => self.is_escaped = true,
            (_, b'"') => self.in_string = !self.in_string,
            (false, b'{') => self.depth += 1,
            (false, b'}') => self.depth -= 1,
            _ => {}
        }
        self.depth == 0
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Seek, Write};

    use super::*;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes.as_ref()).and_then(|()| file.rewind()).unwrap();
        let mut items = Items::new(file);
        std::iter::from_fn(|| items.next_item().transpose())
            .collect::<io::Result<_>>()
            .map_err(|error| error.to_string())
    }

    #[test]
    fn braces_in_strings_and_any_layout_or_encoding_give_the_same_items() {
        let items = [r#"{"a": "}\"{\\", "b": [{}]}"#, r#"{"c": "café"}"#];
        let array = format!("[\r\n {} ]\n", items.join(","));
        let utf16: Vec<u8> =
            format!("\u{feff}{array}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin: Vec<u8> = array.chars().map(|c| c as u8).collect();
        assert!(read(latin).unwrap_err().starts_with("it is not UTF-8"));
        for bytes in
            [format!("\u{feff}{array}").into(), items.join("\n").into(), array.into(), utf16]
        {
            assert_eq!(read(bytes).unwrap(), items);
        }
    }

    #[test]
    fn a_file_that_is_cut_short_or_of_another_kind_is_refused() {
        for cut in ["[{\"a\": 1", "[{\"a\": 1},"] {
            assert_eq!(read(cut).unwrap_err(), "it is cut short");
        }
        assert_eq!(read("[1]").unwrap_err(), "it is not a JSON array of objects");
    }
}
