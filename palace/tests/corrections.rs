//! A correction of what was misread reaches every palace and batch, in whatever order they sync.

#![expect(clippy::unwrap_used, reason = "it is a test")]

use std::fs;
use std::path::Path;

use loci_core::{
    Batch, Conversation, DrawerId, Entry, Fidelity, Filter, Identity, Register, Result, ThreadId,
    Time, Voice,
};
use loci_palace::{Palace, SyncRequest, SyncWith, Verdict};
use loci_store::corrections::{correct_voice, erase_earlier_texts, withdraw};
use loci_store::{Folder, LedgerState, LockWait, Store, Writer, drawers, open_store, tombstones};
use loci_sync::{FolderTransport, Sealing, Transport};
use tempfile::TempDir;

const SAID: &str = "The pilot is a walrus.";

struct Member {
    palace: Palace,
    store: Store,
    folder: TempDir,
}

fn id() -> DrawerId {
    DrawerId::hosted("test", "record", 0)
}

impl Member {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let palace = Palace::create(folder.path()).unwrap();
        let store =
            open_store(&Folder::new(folder.path()).unwrap(), LockWait::Long, |_| Vec::new())
                .unwrap();
        Self { palace, store, folder }
    }

    fn file(&self, text: &str) {
        let mut talk = Conversation::new(ThreadId::new("test", &["talk"]), "test", "talk");
        let identity = Identity::Hosted { id: id(), copy: None, slot: "0".to_owned() };
        talk.entries.push(Entry::new(identity, Voice::ToolResult, text, Time::from_millis(1)));
        let mut batch = Batch { conversations: vec![talk], ..Batch::default() };
        batch.placement.wing = Some("ferry".to_owned());
        self.palace.sources().file(batch).unwrap();
    }

    fn correct(&self, change: impl FnOnce(&Writer, &drawers::Known) -> Result<()>) {
        self.store
            .change(|writer| change(writer, &drawers::lookup(writer, id().0)?.unwrap()))
            .unwrap();
    }

    fn sync(&self, hub: &TempDir) {
        let phrase = format!("{}vote", "zoo ".repeat(23)).parse().ok();
        let syncing = SyncRequest {
            all_wings: true,
            new_phrase: phrase.clone(),
            phrase,
            with: SyncWith::One(hub.path().to_str().unwrap().into()),
            ..SyncRequest::default()
        };
        self.palace.sync(&syncing, &mut |_| {}).unwrap();
    }

    fn finds_walrus_in(&self, hub: &TempDir) -> bool {
        let palace = Folder::new(self.folder.path()).unwrap();
        let sealing = Sealing {
            palace,
            phrase: None,
            new_phrase: None,
            is_by_hand: true,
            takes_plain: false,
            now: self.store.now(),
        };
        let mut folder =
            FolderTransport::open(&hub.path().canonicalize().unwrap(), true, sealing).unwrap();
        folder.handshake(&mut LedgerState::new()).unwrap();
        folder.lingering().iter().any(|name| {
            format!("{:?}", folder.fetch(name).unwrap().unwrap().unwrap()).contains("walrus")
        })
    }

    /// Each drawer's voice and texts.
    fn holds(&self) -> Vec<String> {
        let checks = self.palace.doctor().examine().unwrap();
        assert!(checks.iter().all(|check| check.verdict != Verdict::Failed), "{checks:?}");
        let drawers = self.palace.drawers().list(&Filter::default(), None).unwrap().items;
        let texts = drawers.iter().flat_map(|drawer| {
            let earlier = drawer.revisions.iter().map(|revision| &revision.text);
            earlier.chain([&drawer.text]).map(|text| format!("{}: {text}", drawer.card.voice))
        });
        texts.collect()
    }
}

/// Whether any file in it has the word.
fn has_walrus(path: &Path) -> bool {
    let Ok(bytes) = fs::read(path) else {
        return fs::read_dir(path).unwrap().any(|entry| has_walrus(&entry.unwrap().path()));
    };
    String::from_utf8_lossy(&bytes).contains("walrus")
}

/// Three palaces have filed the same message, the third after the first has corrected it.
fn in_any_order(correction: impl Fn(&Writer, &drawers::Known) -> Result<()>, wanted: &[&str]) {
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let (hub, members) = (tempfile::tempdir().unwrap(), [(); 4].map(|()| Member::new()));
        for member in &members[..2] {
            member.file(SAID);
            member.sync(&hub);
        }
        members[0].correct(&correction);
        members[2].file(SAID);
        order.iter().chain(&order).chain(&[3]).for_each(|at| members[*at].sync(&hub));
        let is_kept = wanted.iter().any(|text| text.contains("walrus"));
        for member in &members {
            assert_eq!(member.holds(), wanted, "{order:?}");
            assert_eq!(has_walrus(member.folder.path()), is_kept, "{order:?}");
        }
        assert_eq!(members[0].finds_walrus_in(&hub), is_kept, "{order:?}");
    }
}

#[test]
fn a_corrected_voice_wins_everywhere() {
    in_any_order(
        |writer, known| correct_voice(writer, known.no, Voice::User, Register::Human, None),
        &["user: The pilot is a walrus."],
    );
}

#[test]
fn erased_texts_leave_every_palace_and_batch() {
    let erase = |writer: &Writer, known: &drawers::Known| {
        drawers::revise(writer, known, "The pilot is .", Fidelity::Whole, false)?;
        erase_earlier_texts(writer, known.no)
    };
    in_any_order(erase, &["tool_result: The pilot is ."]);
}

#[test]
fn a_withdrawn_drawer_leaves_every_palace_and_batch() {
    in_any_order(|writer, known| withdraw(writer, &[known.no]), &[]);
}

#[test]
fn a_withdrawn_drawer_may_be_filed_and_shared_again() {
    let (hub, [desk, laptop]) = (tempfile::tempdir().unwrap(), [(); 2].map(|()| Member::new()));
    desk.file(SAID);
    for (text, syncs_between) in [("one", true), ("two", false), ("three", true)] {
        [&desk, &laptop].iter().for_each(|member| member.sync(&hub));
        desk.correct(|writer, known| withdraw(writer, &[known.no]));
        assert!(
            tombstones::is_withdrawn(&desk.store, id()).unwrap()
                && !tombstones::is_forgotten(&desk.store, id().0).unwrap()
        );
        if syncs_between {
            [&desk, &laptop].iter().for_each(|member| member.sync(&hub));
            assert!(
                laptop.holds().is_empty() && tombstones::is_withdrawn(&laptop.store, id()).unwrap()
            );
        }
        desk.file(text);
        for member in [&desk, &laptop] {
            member.sync(&hub);
            assert_eq!(member.holds(), [format!("tool_result: {text}")]);
            assert!(!tombstones::is_withdrawn(&member.store, id()).unwrap());
        }
    }
    assert!(!has_walrus(hub.path()));
}
