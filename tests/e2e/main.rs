//! End-to-end tests of the real binary, the real SQLite and the real model, linked as one program.
#![cfg(test)]

mod support;

mod agents;
mod archives;
mod arguments;
mod backups;
mod chat;
mod claude_code;
mod command_line;
mod commits;
mod compat;
mod concurrency;
mod converted;
mod crashes;
mod decisions;
mod derived_facts;
mod doctor;
mod documents;
mod dream;
mod eval;
mod exclusions;
mod exports;
mod filing;
mod forgetting;
mod forgetting_stays;
mod formats;
mod front_ends;
mod graph;
mod halls;
mod hints;
mod history;
mod hook_faults;
mod hooks;
mod host_histories;
mod host_settings;
mod ids;
mod input;
mod languages;
mod limits;
mod manual;
mod markdown;
mod marked_private;
mod mcp;
mod models;
mod other_hosts;
mod other_samples;
#[cfg(unix)]
mod pipes;
mod postgres;
mod postgres_connecting;
mod postgres_search;
mod proof;
mod queries;
#[cfg(unix)]
mod read_only;
mod recall;
mod recovery;
mod released;
mod resuming;
mod rules;
mod salvage;
mod samples;
mod scale;
mod search;
mod secrets;
mod secrets_across;
mod serve;
mod setup;
mod store;
mod structure;
mod sync;
mod sync_compaction;
mod sync_copies;
mod sync_faults;
mod sync_keys;
mod sync_model;
mod sync_privacy;
mod sync_receiving;
mod sync_sharing;
mod takeover;
mod tending;
mod tidying;
mod topics;
mod tunnels;
mod upgrade;
mod voices;
mod wake_up;

#[test]
fn no_test_file_is_left_out() {
    let listed = include_str!("main.rs");
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e")).unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned();
        let is_module = !matches!(&*name, "main" | "snapshots");
        assert!(!is_module || listed.contains(&format!("mod {name};")), "{name} is not in main.rs");
    }
}
