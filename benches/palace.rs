//! Filing, searching and waking up, in process, in a palace of 10,000 drawers.

#![expect(clippy::unwrap_used, reason = "a benchmark that cannot be set up should stop")]

use criterion::Criterion;
use loci_palace::{
    Batch, Conversation, DrawerId, Entry, Identity, IndexRequest, Mode, Palace, Search, ThreadId,
    Time, Voice, WakeUp,
};

const THREAD: usize = 20;

/// A conversation of lines from the manual, in one of ten projects.
fn batch(number: usize) -> Batch {
    let manual = concat!(include_str!("../ARCHITECTURE.md"), include_str!("../README.md"));
    let lines: Vec<&str> = manual.lines().filter(|line| line.len() > 40).collect();
    let key = number.to_string();
    let mut conversation = Conversation::new(ThreadId::new("bench", &[&key]), "bench", &key);
    conversation.folder = Some(format!("/work/wing{}", number % 10));
    conversation.entries.extend((0..THREAD).map(|at| {
        let serial = number * THREAD + at;
        let identity = Identity::Hosted {
            id: DrawerId::hosted("bench", &key, at),
            copy: None,
            slot: String::new(),
        };
        let voice = if at % 2 == 0 { Voice::User } else { Voice::Assistant };
        let text = format!("{} {serial}", lines[serial * 7 % lines.len()]);
        Entry::new(identity, voice, text, Time::from_millis(1000 * serial as i64))
    }));

    Batch { source: key, conversations: vec![conversation], ..Batch::default() }
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let palace = Palace::create(scratch.path()).unwrap();
    let mut batches = (0..).map(batch);
    batches
        .by_ref()
        .take(10_000 / THREAD)
        .for_each(|batch| drop(palace.sources().file(batch).unwrap()));
    assert_eq!(
        palace.indexes().update(IndexRequest::default(), &mut |_| {}).unwrap().pending_vectors,
        0
    );

    let mut criterion = Criterion::default().configure_from_args();
    for mode in [Mode::Keyword, Mode::Vector, Mode::Hybrid] {
        let mut search = Search::new("what happens when an index is damaged");
        search.mode = mode;
        criterion.bench_function(&format!("search by {mode}"), |b| {
            b.iter(|| palace.search(&search).unwrap())
        });
    }
    criterion
        .bench_function("wake-up", |b| b.iter(|| palace.wake_up(&WakeUp::new("wing3")).unwrap()));
    criterion.bench_function("file a conversation", |b| {
        b.iter_batched(
            || batches.next().unwrap(),
            |batch| palace.sources().file(batch).unwrap(),
            criterion::BatchSize::SmallInput,
        )
    });
    criterion.final_summary();
}
