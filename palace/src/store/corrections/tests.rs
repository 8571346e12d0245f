use std::fs;
use std::path::Path;

use loci_graph::Time;
use tempfile::TempDir;

use crate::filing::{Batch, Conversation, Entry, Fidelity, Identity};
use crate::folder::Folder;
use crate::id::{DrawerId, ThreadId};
use crate::store::{Known, Patience, Store, Writer};
use crate::sync::Parcel;
use crate::vocabulary::{Register, Voice};
use crate::{Filter, Palace, Syncing, Verdict};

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
        let store = Store::open(&Folder::new(folder.path()).unwrap(), Patience::Long).unwrap();
        Self { palace, store, folder }
    }

    fn file(&self, text: &str) {
        let mut talk = Conversation::new(ThreadId::new("test", &["talk"]), "test", "talk");
        let identity = Identity::Hosted { id: id(), copy: None, slot: "0".to_owned() };
        talk.entries.push(Entry::new(identity, Voice::ToolResult, text, Time::from_millis(1)));
        let mut batch = Batch { conversations: vec![talk], ..Batch::default() };
        batch.placement.wing = Some("ferry".to_owned());
        self.palace.file(batch).unwrap();
    }

    fn correct(&self, change: impl FnOnce(&Writer, &Known) -> crate::Result<()>) {
        self.store.change(|writer| change(writer, &writer.known(id().0)?.unwrap())).unwrap();
    }

    fn sync(&self, hub: &TempDir) {
        let syncing = Syncing { all_wings: true, ..Syncing::new(hub.path().to_str().unwrap()) };
        self.palace.sync(&syncing, &mut |_| {}).unwrap();
    }

    /// Each drawer's voice and texts.
    fn holds(&self) -> Vec<String> {
        let checks = self.palace.examine().unwrap();
        assert!(checks.iter().all(|check| check.verdict != Verdict::Failed), "{checks:?}");
        let drawers = self.palace.list(&Filter::default(), None).unwrap().items;
        let texts = drawers.iter().flat_map(|drawer| {
            let earlier = drawer.revisions.iter().map(|revision| &revision.text);
            earlier.chain([&drawer.text]).map(|text| format!("{}: {text}", drawer.card.voice))
        });
        texts.collect()
    }
}

/// Whether any file in it has the word, as it is or as a batch.
fn has_walrus(path: &Path) -> bool {
    let Ok(bytes) = fs::read(path) else {
        return fs::read_dir(path).unwrap().any(|entry| has_walrus(&entry.unwrap().path()));
    };
    format!("{:?} {}", Parcel::open(&bytes), String::from_utf8_lossy(&bytes)).contains("walrus")
}

/// Three palaces have filed the same message, the third after the first has corrected it.
fn in_any_order(correction: impl Fn(&Writer, &Known) -> crate::Result<()>, wanted: &[&str]) {
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let (hub, team) = (tempfile::tempdir().unwrap(), [(); 4].map(|()| Member::new()));
        for member in &team[..2] {
            member.file(SAID);
            member.sync(&hub);
        }
        team[0].correct(&correction);
        team[2].file(SAID);
        order.iter().chain(&order).chain(&[3]).for_each(|at| team[*at].sync(&hub));
        let is_kept = wanted.iter().any(|text| text.contains("walrus"));
        for member in &team {
            assert_eq!(member.holds(), wanted, "{order:?}");
            assert_eq!(has_walrus(member.folder.path()), is_kept, "{order:?}");
        }
        assert_eq!(has_walrus(hub.path()), is_kept, "{order:?}");
    }
}

#[test]
fn a_corrected_voice_wins_everywhere() {
    in_any_order(
        |writer, known| writer.correct_voice(known.no, Voice::User, Register::Human, None),
        &["user: The pilot is a walrus."],
    );
}

#[test]
fn erased_texts_leave_every_palace_and_batch() {
    let erase = |writer: &Writer, known: &Known| {
        writer.revise(known, "The pilot is .", Fidelity::Whole, false)?;
        writer.erase_earlier_texts(known.no)
    };
    in_any_order(erase, &["tool_result: The pilot is ."]);
}

#[test]
fn a_withdrawn_drawer_leaves_every_palace_and_batch() {
    in_any_order(|writer, known| writer.withdraw(&[known.no]), &[]);
}

#[test]
fn a_withdrawn_drawer_may_be_filed_and_shared_again() {
    let (hub, [desk, laptop]) = (tempfile::tempdir().unwrap(), [(); 2].map(|()| Member::new()));
    desk.file(SAID);
    for (text, syncs_between) in [("one", true), ("two", false), ("three", true)] {
        [&desk, &laptop].iter().for_each(|member| member.sync(&hub));
        desk.correct(|writer, known| writer.withdraw(&[known.no]));
        assert!(
            desk.store.is_withdrawn(id()).unwrap() && !desk.store.is_forgotten(id().0).unwrap()
        );
        if syncs_between {
            [&desk, &laptop].iter().for_each(|member| member.sync(&hub));
            assert!(laptop.holds().is_empty() && laptop.store.is_withdrawn(id()).unwrap());
        }
        desk.file(text);
        for member in [&desk, &laptop] {
            member.sync(&hub);
            assert_eq!(member.holds(), [format!("tool_result: {text}")]);
            assert!(!member.store.is_withdrawn(id()).unwrap());
        }
    }
    assert!(!has_walrus(hub.path()));
}
