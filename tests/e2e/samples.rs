//! Checks on real, public transcripts, which are not part of this repository. They are ignored
//! unless asked for; CONTRIBUTING.md says where the files come from.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use loci_palace::DrawerId;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::support::{Home, column, sorted, string};

fn projects() -> PathBuf {
    PathBuf::from(std::env::var_os("LOCI_SAMPLES").expect("LOCI_SAMPLES names the samples' folder"))
        .join("claude-code/projects")
}

fn mined(home: Home) -> Home {
    home.json(&["mine", projects().to_str().unwrap(), "--no-embed"]);
    home
}

fn transcripts() -> impl Iterator<Item = PathBuf> {
    let paths =
        walkdir::WalkDir::new(projects()).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
}

fn by_id(home: &Home) -> HashMap<String, Value> {
    home.drawers().into_iter().map(|drawer| (string(&drawer["id"]).to_owned(), drawer)).collect()
}

/// Reads the files again in the plainest way, apart from Loci's reader.
#[test]
#[ignore = "needs LOCI_SAMPLES"]
fn everything_said_is_kept_byte_for_byte_in_its_voice() {
    let drawers = by_id(&mined(Home::new()));
    let mut typed = HashSet::new();
    let mut checked = 0;
    for line in transcripts().flat_map(|path| {
        std::fs::read_to_string(path).unwrap().lines().map(str::to_owned).collect::<Vec<_>>()
    }) {
        let record: Value = serde_json::from_str(&line).unwrap();
        let content = if record["attachment"]["commandMode"] == "prompt" {
            &record["attachment"]["prompt"]
        } else {
            &record["message"]["content"]
        };
        let blocks = content.as_array().cloned().unwrap_or_else(|| {
            content
                .as_str()
                .map(|text| serde_json::json!({ "type": "text", "text": text }))
                .into_iter()
                .collect()
        });
        for (index, block) in blocks.iter().enumerate() {
            let mut id =
                DrawerId::hosted("claude-code", string(&record["uuid"]), index).to_string();
            // A prompt that was typed mid-turn has the id of its place in the queue.
            if record["type"] == "attachment" {
                let same: Vec<_> =
                    drawers.iter().filter(|(_, it)| it["text"] == block["text"]).collect();
                assert_eq!(same.len(), 1);
                id = same[0].0.clone();
            }
            let is_flagged = ["isMeta", "isSidechain", "isCompactSummary"]
                .iter()
                .any(|flag| record[flag] == true);
            let (voices, text) = match (string(&record["type"]), string(&block["type"])) {
                ("assistant", "text") => ("assistant summary", string(&block["text"]).to_owned()),
                (_, "thinking") if block["thinking"] != "" => {
                    ("thinking", string(&block["thinking"]).to_owned())
                }
                (_, "tool_use") => {
                    let raw = serde_json::Deserializer::from_str(
                        line.split_once("\"input\":").unwrap().1,
                    )
                    .into_iter::<&RawValue>()
                    .next();
                    ("tool_call", raw.unwrap().unwrap().get().to_owned())
                }
                (_, "tool_result") => (
                    "tool_result",
                    match &block["content"] {
                        Value::String(text) if text.starts_with("<persisted-output>") => {
                            string(&record["toolUseResult"]["stdout"]).to_owned()
                        }
                        Value::Array(parts) => parts
                            .iter()
                            .map(|part| {
                                part["text"].as_str().map_or(part.to_string(), str::to_owned)
                            })
                            .collect::<Vec<_>>()
                            .join("\n"),
                        text => string(text).to_owned(),
                    },
                ),
                (_, "text") if !is_flagged && !string(&block["text"]).starts_with(['<', '[']) => {
                    typed.insert(id.clone());
                    ("user", string(&block["text"]).to_owned())
                }
                _ => continue,
            };
            assert!(
                drawers[&id]["text"] == text
                    && voices.split(' ').any(|voice| drawers[&id]["voice"] == voice),
                "{id}"
            );
            checked += 1;
        }
    }
    assert!(checked > 1700);

    // Whatever else has the user's voice is a command, an answer or a refusal, and says which.
    let others: Vec<&Value> = drawers
        .iter()
        .filter(|(id, drawer)| drawer["voice"] == "user" && !typed.contains(*id))
        .map(|(_, drawer)| drawer)
        .collect();
    assert_eq!(others.len(), 7);
    assert!(
        others
            .iter()
            .all(|drawer| drawer["regarding"].is_string() && string(&drawer["text"]).len() < 80)
    );
}

#[test]
#[ignore = "needs LOCI_SAMPLES"]
fn they_give_seven_wings_and_a_copy_adds_nothing() {
    let home = mined(Home::new());
    let wings = sorted(column(&home.json(&["map"])["wings"], "name"));
    assert_eq!(
        wings,
        [
            "Demo",
            "JSSoundRecorder",
            "claude-code-log",
            "claude_p",
            "deep-manifest",
            "irrlicht",
            "spotter"
        ]
    );
    let rooms = home.rooms();
    assert!(
        rooms.iter().all(|room| !room.contains("worktree") && !room.contains("gh-pages")),
        "{rooms:?}"
    );

    for path in transcripts() {
        home.write(
            &format!("copy/{}", path.strip_prefix(projects()).unwrap().display()),
            std::fs::read(&path).unwrap(),
        );
    }
    for folder in [projects(), home.path("copy")] {
        let report = home.json(&["mine", folder.to_str().unwrap(), "--no-embed"]);
        assert!(report["added"] == 0 && report["revised"] == 0, "{report}");
    }
    assert_eq!(home.rooms(), rooms);
}

#[test]
#[ignore = "needs LOCI_SAMPLES"]
fn questions_find_their_answers() {
    let home = mined(Home::with_model());
    home.json(&["index"]);
    for (question, answer) in [
        (&["how do we report corrupted archives"][..], "Option C: Extra field"),
        (&["which tar formats are supported"], "Also .tgz"),
        (&["what was done to recorder.js"], "AudioWorklet"),
        (&["why did sessions flap"], "PID"),
        (&["how do I serve the sound recorder locally"], "Local development server"),
        (&["which GitHub workflow runs the tests"], "Action"),
        (&["go build", "--failed"], "no matching files found"),
        (&["BadZipFile"], "BadZipFile"),
        (&["最新の状態"], "CLAUDE.md"),
    ] {
        let hits = home.search(&[question, &["--limit", "3"]].concat());
        assert!(hits.iter().any(|hit| hit.contains(answer)), "{question:?}: {hits:#?}");
    }
}

#[test]
#[ignore = "needs LOCI_SAMPLES"]
fn halls_of_real_messages() {
    let drawers = by_id(&mined(Home::new()));
    let pairs: Vec<(String, String)> = include_str!("../data/halls/transcripts.tsv")
        .lines()
        .map(|line| {
            let (uuid, label) = line.split_once('\t').unwrap();
            let drawer = (0..4)
                .find_map(|block| {
                    drawers.get(&DrawerId::hosted("claude-code", uuid, block).to_string())
                })
                .unwrap();
            (label.to_owned(), drawer["hall"].as_str().unwrap_or("none").to_owned())
        })
        .collect();
    assert!(crate::halls::score("transcripts", &pairs) > 0.75);
}

/// Each transcript grows a line at a time, with the hook that its host would fire after each, and is
/// deleted as soon as its last hook has returned.
#[test]
#[ignore = "needs LOCI_SAMPLES"]
fn replaying_with_hooks_gives_the_same_drawers_as_mining() {
    let (hooked, root) = (Home::new(), projects());
    let relative =
        |path: &PathBuf| format!("projects/{}", path.strip_prefix(&root).unwrap().display());
    let files = walkdir::WalkDir::new(&root)
        .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()));
    let files =
        files.into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let (transcripts, companions): (Vec<_>, Vec<_>) =
        files.partition(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    companions.iter().for_each(|path| hooked.write(&relative(path), std::fs::read(path).unwrap()));
    for path in transcripts {
        let copy = relative(&path);
        let payload = serde_json::json!({ "transcript_path": hooked.path(&copy) }).to_string();
        hooked.write(&copy, "");
        for line in std::fs::read_to_string(&path).unwrap().split_inclusive('\n') {
            hooked.append(&copy, line);
            let event = if line.contains("\"compact_boundary\"") { "pre-compact" } else { "stop" };
            hooked.raw_hook(&["hook", event], payload.as_bytes());
        }
        hooked.raw_hook(&["hook", "session-end"], payload.as_bytes());
        std::fs::remove_file(hooked.path(&copy)).unwrap();
    }
    hooked.settle();
    let (mut hooked, mut mined) = (by_id(&hooked), by_id(&mined(Home::new())));
    hooked.values_mut().chain(mined.values_mut()).for_each(|drawer| drawer["source"] = Value::Null);
    assert_eq!(hooked.len(), mined.len());
    mined.iter().for_each(|(id, drawer)| assert_eq!(&hooked[id], drawer));
}
