//! Any bytes as a transcript, an export or a text: every reader, as `mine --dry-run` runs them.
#![no_main]

#[allow(dead_code, unused_imports, reason = "the importers of databases come along")]
#[path = "../src/sources/mod.rs"]
mod sources;

use loci_palace::{Calendar, Exclusions, Palace, Placement, Time, mask};
use sources::{Documents, Miner, Sink, discover};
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
        let file = scratch.path().join(if text.starts_with(['{', '[', 'P', '(']) {
            "a.json"
        } else {
            "a.md"
        });
        std::fs::write(&file, bytes).expect("there is room");
        let calendar = Calendar::utc(Time::from_millis(0));
        let mut miner = Miner::new(
            Sink::Rehearsal(palace.rehearse()),
            &calendar,
            Placement::default(),
            Exclusions::default(),
        );
        for source in discover(&[file], Documents::Unignored).0 {
            miner.mine(&source, &mut |_| {}).expect("a fault in a file is none in the palace");
        }
    });
});
