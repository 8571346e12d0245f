//! The lines of a file in UTF-8 or UTF-16, with the byte offsets that let reading resume.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use loci_core::LONGEST_TEXT;

const FINGERPRINT_HEAD: u64 = 4 << 10;
const FINGERPRINT_TAIL: u64 = 64 << 10;

pub struct Lines<R> {
    file: BufReader<R>,
    encoding: &'static Encoding,
    /// The most bytes of a line that are kept.
    longest: usize,
}

#[derive(Clone)]
pub struct Line {
    pub text: String,
    /// How many bytes of the file it took.
    pub(super) bytes: u64,
    /// False for a last line that its writer may not have finished.
    pub(super) is_ended: bool,
    /// If not, its text has U+FFFD where it was damaged.
    pub(super) is_valid: bool,
    /// Its text is then empty.
    pub is_too_long: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(file: R) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(64 << 10, file);
        let encoding = Encoding::for_bom(file.fill_buf()?).map_or(UTF_8, |(encoding, _)| encoding);
        Ok(Self { file, encoding, longest: LONGEST_TEXT })
    }

    pub fn up_to(self, longest: usize) -> Self {
        Self { longest, ..self }
    }

    /// The next few kilobytes, which stay unread.
    pub(super) fn head(&mut self) -> io::Result<&[u8]> {
        self.file.fill_buf()
    }

    pub(super) fn opens_as_json(&mut self) -> io::Result<bool> {
        Ok(self
            .encoding
            .decode(self.file.fill_buf()?)
            .0
            .trim_start_matches(is_padding)
            .starts_with(['{', '[']))
    }

    /// Whether a record could start anywhere in the first few kilobytes. Asked before reading a
    /// line, since a binary file may be one line of gigabytes.
    pub fn may_hold_json(&mut self) -> io::Result<bool> {
        let head = self.encoding.decode(self.file.fill_buf()?).0;
        Ok(head.trim().is_empty()
            || head.lines().any(|line| line.trim_start_matches(is_padding).starts_with('{')))
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line>> {
        let (mut raw, mut dropped) = (Vec::new(), 0);
        let is_ended = loop {
            // The length stays odd or even, for UTF-16's sake.
            if raw.len() > self.longest {
                dropped += raw.drain(..(raw.len() - 2) & !1).len();
            }
            if self.file.by_ref().take(1 << 20).read_until(b'\n', &mut raw)? == 0 {
                break false;
            }
            if raw.last() != Some(&b'\n') {
                continue;
            }
            if self.encoding == UTF_8 {
                break true;
            }
            // In UTF-16 that byte is also half of many other characters.
            if raw.len() % 2 == 1 && self.encoding == UTF_16LE {
                self.file.by_ref().take(1).read_to_end(&mut raw)?;
            }
            let newline = if self.encoding == UTF_16LE { b"\n\0" } else { b"\0\n" };
            if raw.len() % 2 == 0 && raw.ends_with(newline) {
                break true;
            }
        };
        if raw.is_empty() {
            return Ok(None);
        }
        let bytes = (dropped + raw.len()) as u64;
        if bytes > self.longest as u64 {
            return Ok(Some(Line {
                text: String::new(),
                bytes,
                is_ended,
                is_valid: true,
                is_too_long: true,
            }));
        }
        let (text, had_errors) = self.encoding.decode_without_bom_handling(&raw);
        let text = text.trim_matches(is_padding).to_owned();
        Ok(Some(Line { text, bytes, is_ended, is_valid: !had_errors, is_too_long: false }))
    }
}

impl Lines<File> {
    pub(super) fn seek(&mut self, offset: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset)).map(drop)
    }

    /// A hash of the file's head and of what lies just before `offset`, where reading goes on.
    pub(super) fn fingerprint(&mut self, offset: u64) -> io::Result<String> {
        let mut hasher = blake3::Hasher::new();
        for (start, end) in
            [(0, offset.min(FINGERPRINT_HEAD)), (offset.saturating_sub(FINGERPRINT_TAIL), offset)]
        {
            self.seek(start)?;
            io::copy(&mut self.file.by_ref().take(end - start), &mut hasher)?;
        }
        self.seek(offset)?;
        Ok(hasher.finalize().to_hex()[..32].to_owned())
    }
}

/// Besides spaces: a byte-order mark, the zeros that a crash can leave, and DOS's end of file.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\0' | '\x1a')
}
