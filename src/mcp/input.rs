use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

use crate::sources::json::mend_surrogates;

/// Well within what the parser follows.
const DEEPEST: usize = 64;

/// Standard input, with U+FFFD for what is not Unicode. A request that holds half an emoji would
/// otherwise fail to parse, and never be answered.
pub(super) fn mended() -> impl AsyncRead + Send + Unpin {
    let (reader, mut writer) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = format!("{}\n", shallow(&mend_surrogates(&String::from_utf8_lossy(&line))));
            if writer.write_all(line.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    reader
}

/// With `null` for whatever is nested too deep to parse, so that the tool can refuse its argument.
fn shallow(json: &str) -> String {
    let (mut kept, mut depth) = (String::with_capacity(json.len()), 0_usize);
    let (mut is_in_string, mut is_escaped) = (false, false);
    for c in json.chars() {
        if !is_in_string && matches!(c, '[' | '{') {
            depth += 1;
            if depth == DEEPEST + 1 {
                kept.push_str("null");
            }
        }
        if depth <= DEEPEST {
            kept.push(c);
        }
        if !is_in_string && matches!(c, ']' | '}') {
            depth = depth.saturating_sub(1);
        }
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    kept
}
