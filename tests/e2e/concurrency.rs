//! Many processes at once, with no daemon.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::{Home, chat, sorted};

#[test]
fn eight_writers_an_import_and_a_searcher_lose_nothing() {
    let home = &Home::new();
    let imported: Vec<String> =
        (0..6000).map(|number| format!("cargo manifest {number}")).collect();
    home.write("big.jsonl", chat(&imported));
    let note = |writer: u32, number: u32| format!("mark_{writer}_{number}");
    let is_done = AtomicBool::new(false);

    // They also race to create the palace.
    thread::scope(|scope| {
        let searcher = scope.spawn(|| {
            let mut searches = 0;
            while !is_done.load(Ordering::Relaxed) {
                home.search(&["cargo manifest", "--mode", "keyword"]);
                searches += 1;
            }
            searches
        });
        let writers = (0..8).map(|writer| {
            scope.spawn(move || {
                for number in 0..15 {
                    let text = note(writer, number);
                    home.note(&text);
                    if number % 5 == 0 {
                        assert_eq!(
                            home.search(&[&text, "--mode", "keyword"])[0],
                            text,
                            "acknowledged means findable"
                        );
                    }
                }
            })
        });
        let mut workers: Vec<_> = writers.collect();
        workers.push(scope.spawn(|| drop(home.json(&["mine", "big.jsonl", "--no-embed"]))));
        let outcomes: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        is_done.store(true, Ordering::Relaxed);
        assert!(outcomes.iter().all(Result::is_ok) && searcher.join().unwrap() > 0);
    });

    let expected = sorted(
        (0..8)
            .flat_map(|writer| (0..15).map(move |number| note(writer, number)))
            .chain(imported)
            .collect(),
    );
    assert!(sorted(home.list(&[])) == expected);
    assert!(
        sorted(home.search(&["mark cargo", "--mode", "keyword", "--limit", "9999"])) == expected
    );
}

#[test]
fn several_imports_of_one_file_add_it_once() {
    let home = &Home::new();
    home.write("c.jsonl", chat(["yes"; 3000]));
    let added: u64 = thread::scope(|scope| {
        let imports: Vec<_> =
            (0..4).map(|_| scope.spawn(|| home.json(&["mine", "c.jsonl", "--no-embed"]))).collect();
        imports.into_iter().map(|import| import.join().unwrap()["added"].as_u64().unwrap()).sum()
    });
    assert_eq!((added, home.drawers().len()), (3000, 3000));
}

#[test]
fn a_search_waits_for_neither_a_writer_nor_an_indexer() {
    let home = Home::new();
    home.mine("c.jsonl", chat(["indexed anchor"]));
    home.note("fresh anchor");
    let lock = std::fs::File::open(home.path("palace/locks/keywords")).unwrap();
    lock.lock().unwrap();
    let database = home.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(
        sorted(home.search(&["anchor", "--mode", "keyword"])),
        ["fresh anchor", "indexed anchor"]
    );
}

/// The lock is held as an import's indexer would hold it, for longer than the search may take.
#[test]
fn a_search_does_not_wait_for_whoever_holds_the_keyword_index() {
    let home = Home::new();
    home.note("the first");
    home.json(&["index"]);
    let lock = std::fs::File::open(home.path("palace/locks/keywords")).unwrap();
    lock.lock().unwrap();
    home.mine("c.jsonl", crate::support::chat((0..3000).map(|number| format!("crate {number}"))));
    assert_eq!(home.search(&["2999"]), ["crate 2999"]);
}

/// Hooks that find the palace busy fill the spool, which a forgetting files first. Each turn at
/// writing that it takes for that is a wait behind every other writer.
#[test]
fn forgetting_does_not_queue_again_for_each_batch_in_the_spool() {
    let home = Home::new();
    home.note("first");
    for number in 0..200 {
        let batch =
            include_str!("../data/spool-v1.json").replace("s.jsonl", &format!("{number}.jsonl"));
        home.write(&format!("palace/spool/{number}-00000000.json"), batch);
    }
    // While this reads, every commit stays in the log.
    let reader = home.database();
    reader.execute_batch("BEGIN; SELECT count(*) FROM texts").unwrap();
    home.run(&["forget", "--containing", "night sailing", "--dry-run"]).prints(&["1 drawer"]);
    let log = std::fs::read(home.path("palace/palace.db-wal")).unwrap();
    let commits = log[32..].chunks(24 + 4096).filter(|frame| frame[4..8] != [0; 4]).count();
    assert!(commits < 100 && home.files("palace/spool").is_empty(), "{commits}");
}

#[test]
fn forgetting_is_done_and_purged_while_others_never_stop_writing() {
    let (home, is_done) = (&Home::new(), &AtomicBool::new(false));
    let id = home.note("walrus");
    let (written, writing) = std::sync::mpsc::channel();
    let forgetting = thread::scope(|scope| {
        for writer in 0..8 {
            let written = written.clone();
            scope.spawn(move || {
                let mut server = home.mcp(&[]);
                for number in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    server.call(
                        "remember",
                        serde_json::json!({ "text": format!("{writer} {number}") }),
                    );
                    written.send(()).unwrap();
                }
            });
        }
        writing.iter().nth(40);
        let forgetting = home.run(&["forget", &id, "--yes"]);
        is_done.store(true, Ordering::Relaxed);
        forgetting
    });
    forgetting.says(0, &[]);
    assert!(home.traces("walrus").is_empty());
}
