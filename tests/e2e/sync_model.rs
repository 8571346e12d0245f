//! Three palaces change at random while apart, and must end equal.

use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::support::{Dice, Home, Hub, Transcript, column, on_both_hubs, string};

on_both_hubs!(palaces_that_were_apart_end_equal);

const WINGS: &[&str] = &["ferry", "tram", "depot"];
const ROOMS: &[&str] = &["fares", "berths", "crew"];
const ENTITIES: &[&str] = &["Ferry", "Tram", "Kiosk"];
const VALUES: &[&str] = &["diesel", "batteries", "sail", "steam"];
const DAYS: &[&str] = &["2021-01-01", "2022-01-01", "2023-01-01", "2024-01-01"];

struct History {
    dice: Dice,
    /// Each text has a word that no other has.
    words: usize,
    /// The texts that each drawer has had anywhere, by its id.
    texts: BTreeSet<(String, String)>,
    forgotten: BTreeSet<String>,
    log: Vec<String>,
}

impl History {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.dice.below(choices.len() as u64) as usize].clone()
    }

    fn word(&mut self) -> String {
        self.words += 1;
        format!("cargo{}x", self.words)
    }

    fn place(&mut self) -> String {
        format!("{}/{}", self.pick(WINGS), self.pick(ROOMS))
    }

    /// It may well be refused, as when there is no such fact.
    fn attempt(&mut self, home: &Home, args: &[&str]) -> Option<Value> {
        let output = home.run(&[&["--json"], args].concat());
        assert!(output.code < 3, "{args:?}\n{output}");
        self.log.push(format!("  {} => {}", args.join(" "), output.code));
        (output.code == 0).then(|| output.json())
    }

    fn write(&mut self, home: &Home, args: &[&str], word: String) {
        let drawer = self.attempt(home, args);
        self.texts.extend(drawer.map(|drawer| (string(&drawer["id"]).to_owned(), word)));
    }

    fn add(&mut self, home: &Home) {
        let (word, wing, room) = (self.word(), self.pick(WINGS), self.pick(ROOMS));
        let text = format!("A note on {word}");
        match self.dice.below(6) {
            0 => self.write(home, &["todo", "add", &text, "--wing", wing], word),
            1 => self.write(home, &["diary", "write", "pilot", &text, "--wing", wing], word),
            2 | 3 => self.write(home, &["add", &text, "--wing", wing, "--room", room], word),
            // Machines may each have filed some of one conversation.
            _ => {
                let session = self.pick(&["one", "two"]);
                let turns = 0..=self.dice.below(4);
                let say = |talk: Transcript, turn| {
                    talk.user(format!("Is tide {turn} of {session} high?")).reply("It is.")
                };
                let talk = turns.fold(Transcript::new(session), say).title(self.pick(ROOMS));
                self.log.push(format!("  mine {session}, {} records", talk.records.len()));
                home.mine(&format!("{session}-{word}/{session}.jsonl"), talk.text());
            }
        }
    }

    fn tend(&mut self, home: &Home, drawer: &Value) {
        let (id, wing, room) = (string(&drawer["id"]), self.pick(WINGS), self.pick(ROOMS));
        let thread = drawer["thread"].as_str().unwrap_or(id);
        let args: &[&str] = match self.dice.below(12) {
            0..=2 => {
                let word = self.word();
                return self.write(home, &["edit", id, &format!("Now on {word}")], word);
            }
            3 | 4 => {
                let is_gone = self.attempt(home, &["forget", id, "--yes"]).is_some();
                return self.forgotten.extend(is_gone.then(|| id.to_owned()));
            }
            5 | 6 => &["move", id, "--wing", wing, "--room", room],
            7 => &["move", thread, "--wing", wing],
            8 => &["move", id, "--hall", self.pick(&["facts", "advice"])],
            9 => &[self.pick(&["pin", "unpin"]), id],
            10 => &["edit", id, "--confidence", self.pick(&["0.25", "0.5"])],
            _ => &["todo", "done", id],
        };
        self.attempt(home, args);
    }

    fn state(&mut self, home: &Home, evidence: &str) {
        let (entity, value, day) = (self.pick(ENTITIES), self.pick(VALUES), self.pick(DAYS));
        let held = home.json(&["kg", "timeline"])["facts"].as_array().unwrap().clone();
        let fact = if held.is_empty() { Value::Null } else { self.pick(&held) };
        let [subject, object] =
            ["subject", "object"].map(|part| fact[part].as_str().unwrap_or("none"));
        let args: &[&str] = match self.dice.below(10) {
            0 => &["add", entity, "runs_on", value, "--from", day],
            1 => &["add", entity, "runs_on", value, "--from", day, "--wing", self.pick(WINGS)],
            2 | 3 => &["add", entity, "runs_on", value, "--from", day, "--evidence", evidence],
            4 => &["end", subject, "runs_on", object, "--at", day],
            5 | 6 => &["supersede", subject, "runs_on", object, value, "--at", "2025-01-01"],
            7 => &["retract", subject, "runs_on", object],
            8 => &["predicate", "runs_on", self.pick(&["--single", "--multi"])],
            _ => &["alias", entity, self.pick(&["--undo", "Ferry", "Tram"])],
        };
        self.attempt(home, &[&["kg"], args].concat());
    }

    fn rearrange(&mut self, home: &Home) {
        let (one, other) = (self.place(), self.place());
        let tunnels = column(&home.json(&["tunnel", "list"])["tunnels"], "id");
        let args: &[&str] = match self.dice.below(7) {
            0..=2 => &["tunnel", "add", &one, &other, "--label", self.pick(VALUES)],
            3 => {
                &["tunnel", "remove", tunnels.iter().find(|id| *id != "-").map_or("none", |id| id)]
            }
            4 => &["room", "merge", &one, &other],
            5 => &["room", "rename", &one, self.pick(ROOMS)],
            _ => &["wing", "merge", self.pick(WINGS), self.pick(WINGS)],
        };
        self.attempt(home, args);
    }

    fn step(&mut self, home: &Home) {
        let mut drawers = home.json(&["list"])["drawers"].as_array().unwrap().clone();
        // Ids are random, so the order of the texts is what makes a seed repeat.
        drawers.sort_by_key(|drawer| drawer["text"].to_string());
        if drawers.is_empty() {
            return self.add(home);
        }
        let drawer = self.pick(&drawers);
        match self.dice.below(12) {
            0..=2 => self.add(home),
            3..=7 => self.tend(home, &drawer),
            8..=10 => self.state(home, string(&drawer["id"])),
            _ => self.rearrange(home),
        }
    }

    /// It may compact, be killed, or find a file only half delivered.
    fn sync_badly(&mut self, hub: &Hub, at: usize, home: &Home) {
        let [compacts, is_killed, is_torn] = [2, 4, 3].map(|odds| self.dice.below(odds) == 0);
        self.log
            .push(format!("{at} syncs: compacts {compacts}, killed {is_killed}, torn {is_torn}"));
        let (files, which) = (
            if let Hub::Folder(_) = hub { hub.files() } else { Vec::new() },
            self.dice.below(1000),
        );
        let torn = files
            .get(which as usize % files.len().max(1))
            .filter(|_| is_torn)
            .map(|file| (file, fs::read(file).unwrap()));
        torn.iter().for_each(|(file, whole)| fs::write(file, &whole[..whole.len() / 2]).unwrap());
        let mut sync = home.command(&["sync", "--no-embed"]);
        let mut child = sync
            .args(compacts.then_some("--compact"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        if is_killed {
            std::thread::sleep(Duration::from_millis(self.dice.below(150)));
            child.kill().unwrap();
        }
        assert!(child.wait().unwrap().success() || is_killed, "{}", self.log.join("\n"));
        torn.iter().for_each(|(file, whole)| fs::write(file, whole).unwrap());
    }

    /// Each palace once, in any order. Returns how many batches were sent or rewritten.
    fn round(&mut self, palaces: &[Home; 3]) -> u64 {
        let (first, stride) = (self.dice.below(3), 1 + self.dice.below(2));
        let sync = |turn| {
            let at = ((first + turn * stride) % 3) as usize;
            self.log.push(format!("{at} syncs"));
            let synced = palaces[at].sync();
            assert_eq!(synced["warnings"], serde_json::json!([]), "{}", self.log.join("\n"));
            synced["sent"]["batches"].as_u64().unwrap() + synced["rewritten"].as_u64().unwrap()
        };
        (0..3).map(sync).sum()
    }
}

/// An hour behind, right, and a year ahead.
fn skewed(hub: &Hub) -> [Home; 3] {
    [("2025-06-15T11:00:00Z", 0), ("2025-06-15T12:00:00Z", 1), ("2026-06-15T12:00:00Z", 8761)].map(
        |(now, hours)| {
            let home = hub.join(Home::new().set("LOCI_NOW", now), &["--all-wings", "--own"]);
            let sql = "UPDATE palace SET clock = ((unixepoch() + ? * 3600) * 1000) << 16";
            home.database().execute(sql, [hours]).unwrap();
            home
        },
    )
}

/// `LOCI_SEEDS` asks for more than three histories, and `LOCI_SEED` for others.
fn palaces_that_were_apart_end_equal(hub: &Hub) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |number| number.parse().unwrap());
    let first = setting("LOCI_SEED", 0);
    for seed in first..first + setting("LOCI_SEEDS", 3) {
        let palaces = skewed(hub);
        let (texts, forgotten, log) = Default::default();
        let mut history = History { dice: Dice(seed << 32), words: 0, texts, forgotten, log };
        for _ in 0..110 {
            let at = history.dice.below(3) as usize;
            if history.dice.below(5) == 0 {
                history.sync_badly(hub, at, &palaces[at]);
            } else {
                history.log.push(format!("{at}:"));
                history.step(&palaces[at]);
            }
        }
        // The first after a kill may warn of it.
        palaces.iter().for_each(|home| _ = home.sync());
        history.round(&palaces);
        history.round(&palaces);
        // A stopped clock hides the facts that were recorded after it.
        let palaces = palaces.map(|home| home.set("LOCI_NOW", "2027-01-01T00:00:00Z"));
        let pictures = palaces.each_ref().map(|home| BTreeSet::from_iter(home.picture()));
        let told = |history: &History| {
            format!("seed {seed}\n{}", history.log.join("\n").replace(":\n", ":"))
        };
        for other in &pictures[1..] {
            let odd: Vec<&str> =
                pictures[0].symmetric_difference(other).map(String::as_str).collect();
            assert!(odd.is_empty(), "{}\nthey differ in\n{}", told(&history), odd.join("\n"));
        }

        let (kept, shared) = (palaces.each_ref().map(Home::export), hub.contents());
        for (id, word) in &history.texts {
            let stays = !history.forgotten.contains(id);
            let found = kept.iter().chain([&shared]).map(|all| all.contains(word));
            assert_eq!(found.collect::<Vec<_>>(), [stays; 4], "{}\n{word} of {id}", told(&history));
        }
        assert!(
            palaces[0].each("id").iter().all(|id| !history.forgotten.contains(id)),
            "{}",
            told(&history)
        );
        assert_eq!(history.round(&palaces), 0, "{}\nthey never fall quiet", told(&history));
        palaces.iter().for_each(Home::assert_healthy);
        hub.empty();
    }
}
