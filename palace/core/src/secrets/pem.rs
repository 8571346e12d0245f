//! Private keys: lines of base64 next to a marker. Either end may be cut off, and each line may be
//! numbered, quoted or escaped.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// The most bytes between two lines of a key, from its opening to its first line, and from its last
/// long line to its closing.
const BETWEEN: usize = 28;
const HEADERS: usize = 200;
const LAST_LINE: usize = 112;

static LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+/=]{20,}"));

static PIECE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\\u[0-9a-fA-F]{4}|\\.|([A-Za-z0-9+/=]+)"));

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"-----(BEGIN|END) [A-Z0-9 ]+-----|Private-Lines:"));

fn pattern(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("it is valid")
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    if !text.contains("PRIVATE KEY") && !text.contains("Private-Lines:") {
        return Vec::new();
    }
    let bytes = text.as_bytes();
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for line in LINE.find_iter(bytes) {
        match blocks.last_mut() {
            Some(block) if line.start() - block.end <= BETWEEN => block.end = line.end(),
            _ => blocks.push(line.range()),
        }
    }
    let key = |block: Range<usize>| {
        let before = &bytes[block.start.saturating_sub(HEADERS)..block.start];
        let opening = MARKER
            .find_iter(before)
            .last()
            .map(|marker| String::from_utf8_lossy(marker.as_bytes()));
        let is_opened = opening.is_some_and(|marker| {
            !marker.contains("END") && marker.to_uppercase().contains("PRIVATE")
        });
        let after = &text[block.end..text.floor_char_boundary(block.end + LAST_LINE)];
        let closing = after.split_once("-----END ").filter(|(_, kind)| {
            kind.split('-').next().is_some_and(|kind| kind.contains("PRIVATE KEY"))
        });
        (is_opened || closing.is_some())
            .then(|| block.start..block.end + closing.map_or(0, |(last, _)| last.len()))
    };
    // Only its own characters, so that the JSON or code around them stays whole.
    let pieces = |key: Range<usize>| {
        let start =
            key.start - text[..key.start].bytes().rev().take_while(|byte| *byte == b'\\').count();
        let found = PIECE.captures_iter(&bytes[start..key.end]).filter_map(|found| found.get(1));
        found.map(move |piece| start + piece.start()..start + piece.end())
    };
    blocks.into_iter().filter_map(key).flat_map(pieces).collect()
}

#[cfg(test)]
mod tests {
    use crate::secrets::mask;

    #[test]
    fn a_key_is_masked_whole_or_in_part_and_a_certificate_is_not() {
        let body = format!("{}\n", "Zz9+".repeat(16)).repeat(3) + "Zz9+Zz==\n";
        let [opening, closing] =
            ["BEGIN", "END"].map(|end| format!("-----{end} RSA PRIVATE KEY-----\n"));
        let key = format!("{opening}Proc-Type: 4,ENCRYPTED\n\n{body}{closing}");
        let numbered: String =
            key.lines().zip(1..).map(|(line, number)| format!("{number:6}→{line}\n")).collect();
        let quoted: String = key.lines().map(|line| format!("  \"{line}\\n\" +\n")).collect();
        let cut = format!("{opening}{}", &body[..130]);
        for text in [
            numbered,
            quoted,
            cut,
            serde_json::json!([key]).to_string(),
            format!("{body}{closing}"),
            key.replace('\n', " "),
        ] {
            assert!(!mask(&text).contains("Zz"), "{}", mask(&text));
        }
        let certificate = format!("-----BEGIN CERTIFICATE-----\n{body}-----END CERTIFICATE-----\n");
        assert!(mask(&format!("{key}{certificate}")).ends_with(&format!("{closing}{certificate}")));
    }
}
