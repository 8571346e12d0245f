//! Whatever ends a write, what was acknowledged is there, once.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Dice, Home, Transcript, chat, transcript};

/// Runs a command, and kills it after some share of `span`. Returns whether it had succeeded by then.
fn interrupt(home: &Home, args: &[&str], input: &str, span: Duration, dice: &mut Dice) -> bool {
    let mut child = home
        .command(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    std::thread::sleep(span * dice.below(1100) as u32 / 1000);
    child.kill().and_then(|()| child.wait()).unwrap().success()
}

/// `LOCI_KILLS` asks for more than a dozen, and `LOCI_SEED` for others.
#[test]
fn kills_at_random_moments_lose_and_double_nothing() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |number| number.parse().unwrap());
    let (kills, mut dice, mut landed) =
        (setting("LOCI_KILLS", 12), Dice(setting("LOCI_SEED", 0) << 32), 0);
    let (mut home, mut expected, mut spans) = (Home::with_model(), BTreeSet::new(), [None; 5]);
    for round in 0.. {
        if landed == kills {
            break;
        }
        if round % 25 == 24 {
            (home, expected) = (Home::with_model(), BTreeSet::new());
        }
        let (work, name) = (round % spans.len(), format!("r{round}"));
        let note = format!("note {name}");
        home.note(&note);
        expected.insert(note);
        // Texts repeat for folding, which then takes the time that embedding would.
        let count = [1500, 60, 2200, 150, 300][work];
        let texts: Vec<String> = (0..count)
            .map(|number| {
                if work == 2 {
                    format!("tide {}", number % 5)
                } else {
                    format!("cargo {name} {number}")
                }
            })
            .collect();
        let (file, payload) = (format!("{name}.jsonl"), home.payload(&name, json!({})).to_string());
        let args: &[&str] = match work {
            0 => &["mine", &file, "--no-embed"],
            1 | 2 => &["index"],
            3 => &["hook", "pre-compact"],
            _ => &["forget", "--thread", &file, "--yes"],
        };
        match work {
            0 => home.write(&file, chat(&texts).replace("\"user\"", "\"tool\"")),
            3 => home.write(
                &transcript(&name),
                texts.iter().fold(Transcript::new(&name), |talk, text| talk.reply(text)).text(),
            ),
            _ => drop(home.mine(&file, chat(&texts))),
        }
        let held = || home.list(&["--thread", if work == 3 { &name } else { &file }]);

        // The first of each kind runs to its end, and tells how long that takes.
        if let Some(span) = spans[work] {
            let is_acknowledged =
                interrupt(&home, args, if work == 3 { &payload } else { "" }, span, &mut dice);
            landed += u64::from(!is_acknowledged);
            home.settle();
            home.assert_healthy();
            let held = held();
            match work {
                4 => {
                    assert!(held.is_empty() || (held == texts && !is_acknowledged), "round {round}")
                }
                _ => assert!(
                    texts.starts_with(&held)
                        && (held == texts || (!is_acknowledged && work % 3 == 0)),
                    "round {round}"
                ),
            }
        }
        let began = Instant::now();
        assert_eq!(
            home.run_with_input(args, if work == 3 { payload.as_bytes() } else { b"" }).code,
            0,
            "round {round}"
        );
        spans[work].get_or_insert(began.elapsed());
        home.settle();
        if work == 4 {
            assert!(
                held().is_empty() && home.traces(&format!("cargo {name} ")).is_empty(),
                "round {round}"
            );
        } else {
            assert!(held() == texts, "round {round}");
        }
        assert_eq!(
            BTreeSet::from_iter(home.search(&["note", "--mode", "keyword", "--limit", "99"])),
            expected
        );
        home.assert_healthy();
    }
}

/// A limit on a file's size stands in for the end of the disk.
#[cfg(unix)]
#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let home = Home::new();
    home.note("before");
    let texts = crate::support::sorted(
        (0..6000_u32).map(|number| blake3::hash(&number.to_le_bytes()).to_string()).collect(),
    );
    home.write("c.jsonl", chat(&texts));
    for blocks in [100, 1000, 2500] {
        home.confined(Some(blocks * 512))
            .run(&["mine", "c.jsonl", "--no-embed"])
            .says(1, &["free space", "a limit on a file's size"]);
        assert_eq!(home.search(&["before"]), ["before"]);
        home.assert_healthy();
    }
    home.json(&["mine", "c.jsonl", "--no-embed"]);
    assert!(home.list(&["--thread", "c.jsonl"]) == texts);
}
