use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

use crate::sources::json::mend_surrogates;

/// Standard input, with U+FFFD for what is not Unicode. A request that holds half an emoji would
/// otherwise fail to parse, and never be answered.
pub(super) fn mended() -> impl AsyncRead + Send + Unpin {
    let (reader, mut writer) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = format!("{}\n", mend_surrogates(&loci_palace::decode(&line)));
            if writer.write_all(line.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    reader
}
