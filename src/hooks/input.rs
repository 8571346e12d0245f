//! Reading the host's one JSON object from a pipe that may never close.

use std::io::{ErrorKind, Read};
use std::sync::mpsc;
use std::time::Duration;

use loci_palace::{LONGEST_TEXT, describe_json_error, mend_surrogates, parse_json};
use serde_json::value::RawValue;

use super::wire::Payload;

/// A host writes its input at once, so this much silence means that no more is coming.
const SILENCE: Duration = Duration::from_millis(800);

pub(super) fn read() -> Result<Payload, String> {
    let (sender, chunks) = mpsc::sync_channel(16);
    // It may block for good, and then ends with the process.
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match std::io::stdin().read(&mut buffer) {
                Ok(read @ 1..) if sender.send(buffer[..read].to_vec()).is_ok() => {}
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    });
    let mut bytes = Vec::new();
    while let Ok(chunk) = chunks.recv_timeout(SILENCE) {
        bytes.extend(chunk);
        if bytes.len() > LONGEST_TEXT {
            return Err(format!(
                "its input was over {} MB; the next hook saves the turn",
                LONGEST_TEXT >> 20
            ));
        }
        let may_be_whole = bytes.iter().rfind(|byte| byte.is_ascii_graphic()) == Some(&b'}');
        if may_be_whole && let Ok(payload) = parse(&bytes) {
            return Ok(payload);
        }
    }
    parse(&bytes).map_err(|cause| {
        format!(
            "its input {cause}; a host should send one JSON object, as it does after `loci setup`"
        )
    })
}

fn parse(bytes: &[u8]) -> Result<Payload, String> {
    // Nothing of it is stored, so a damaged byte need not cost the event.
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let text = mend_surrogates(&text);
    match serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>().next() {
        None => Err("was empty".to_owned()),
        Some(Err(error)) => Err(format!("was not valid JSON ({})", describe_json_error(&error))),
        Some(Ok(value)) => parse_json(value)
            .filter(|_| value.get().starts_with('{'))
            .ok_or_else(|| "was not an object with distinct keys".to_owned()),
    }
}
