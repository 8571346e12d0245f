//! Any bytes as a transcript, an export or a text: every reader, as `mine --dry-run` runs them.
#![no_main]

use loci_palace::{MineRequest, Palace, mask};
use tempfile::TempDir;

thread_local! {
    static SCRATCH: (Palace, TempDir) = {
        let scratch = tempfile::tempdir().expect("there is a temporary folder");
        (Palace::open(&scratch.path().join("none")).expect("it is in memory"), scratch)
    };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    assert_eq!(mask(&text).len(), text.len());
    SCRATCH.with(|(palace, scratch)| {
        let name = if text.starts_with(['{', '[', 'P', '(']) { "a.json" } else { "a.md" };
        let file = scratch.path().join(name);
        std::fs::write(&file, bytes).expect("there is room");
        let request = MineRequest { paths: vec![file], dry_run: true, ..MineRequest::default() };
        let outcome = palace.sources().mine(&request, &mut |_| {});
        outcome.expect("a fault in a file is none in the palace");
    });
});
