//! The demo's conversations, written out as Claude Code would write them.

use std::io;
use std::path::Path;

use Step::*;
use serde_json::{Value, json};

enum Step {
    User(&'static str),
    Agent(&'static str),
    /// A tool, its input and its output.
    Tool(&'static str, &'static str, &'static str),
    Fail(&'static str, &'static str, &'static str),
}

struct Session {
    folder: &'static str,
    branch: &'static str,
    title: &'static str,
    /// The day and hour, in UTC.
    hour: &'static str,
    steps: &'static [Step],
}

const SESSIONS: &[Session] = &[
    Session {
        folder: "/demo/ferry",
        branch: "main",
        title: "Offline storage",
        hour: "2025-02-11T09",
        steps: &[
            User(
                "The ticket kiosks lose their connection whenever a ship blocks the mast. How should they keep selling?",
            ),
            Agent(
                "I'd recommend a local SQLite file on each kiosk, with sales queued and sent when the link returns. A database server would need the very network that keeps failing.",
            ),
            User("Agreed, we'll go with SQLite on the kiosks."),
            Tool(
                "Write",
                r#"{"file_path":"/demo/ferry/kiosk/queue.sql","content":"CREATE TABLE unsent_sales (id TEXT PRIMARY KEY, body TEXT NOT NULL);\n"}"#,
                "File created.",
            ),
            Agent("Done. Sales now wait in `unsent_sales` until the office acknowledges them."),
        ],
    },
    Session {
        folder: "/demo/ferry/.claude/worktrees/31",
        branch: "fix/31-summer-timetable",
        title: "Investigate complaints",
        hour: "2025-03-31T07",
        steps: &[
            User("Passengers were left on the quay this morning. Please find out what happened."),
            Fail(
                "Bash",
                r#"{"command":"make check","description":"Run the timetable checks"}"#,
                "checking routes ......... ok\nchecking berths ......... ok\nchecking fares .......... ok\nchecking departures ..... FAILED\n  E_TIDE_4417 sailing 0640 falls outside its tide window\nchecking crews .......... ok\nmake: *** [check] Error 1",
            ),
            Agent(
                "The root cause is daylight saving: the timetable stores a fixed UTC offset, so since Sunday each ferry departs an hour early.",
            ),
            Tool(
                "Edit",
                r#"{"file_path":"/demo/ferry/.claude/worktrees/31/src/timetable.rs","old_string":"FixedOffset::east(3600)","new_string":"zone(\"Europe/Oslo\")"}"#,
                "The file has been updated.",
            ),
            Agent("I've switched to a named zone, and all checks pass."),
            User("From now on, never store a bare offset."),
        ],
    },
    Session {
        folder: "/demo/orchard",
        branch: "main",
        title: "Harvest dashboard",
        hour: "2025-05-06T14",
        steps: &[
            User("Let's chart the harvest by row and by week."),
            Fail(
                "Bash",
                r#"{"command":"npm install chart.js","description":"Install the charting package"}"#,
                "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse pnpm, always",
            ),
            Tool("Bash", r#"{"command":"pnpm add chart.js"}"#, "+ chart.js 4.4.9"),
            Agent("I've added the chart. Row 12 yields a third less than its neighbours."),
        ],
    },
    Session {
        folder: "/demo/orchard",
        branch: "feature/offline-storage",
        title: "Sensor logging",
        hour: "2025-06-18T16",
        steps: &[
            User(
                "The soil sensors report to a Raspberry Pi in the shed, and its CSV files get corrupted by power cuts.",
            ),
            Agent(
                "Use SQLite in WAL mode, because a reading is then either wholly written or not at all, even when the power fails halfway.",
            ),
            User("Good, do that. Keep a year of readings."),
        ],
    },
];

pub(super) fn write(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for (session, number) in SESSIONS.iter().zip(1..) {
        let id = format!("demo-{number}");
        let mut lines =
            vec![json!({ "type": "ai-title", "aiTitle": session.title, "sessionId": id })];
        for (step, minute) in session.steps.iter().zip(10..) {
            for (kind, content) in messages(step, &format!("{id}-{minute}"))? {
                lines.push(json!({
                    "type": kind,
                    "uuid": format!("{id}-{}", lines.len()),
                    "sessionId": id,
                    "timestamp": format!("{}:{minute}:00Z", session.hour),
                    "cwd": session.folder,
                    "gitBranch": session.branch,
                    "message": { "role": kind, "content": content },
                }));
            }
        }
        std::fs::write(
            folder.join(format!("{id}.jsonl")),
            lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
        )?;
    }
    Ok(())
}

fn messages(step: &Step, call: &str) -> io::Result<Vec<(&'static str, Value)>> {
    Ok(match *step {
        User(text) => vec![("user", json!(text))],
        Agent(text) => vec![("assistant", json!([{ "type": "text", "text": text }]))],
        Tool(name, input, output) | Fail(name, input, output) => vec![
            (
                "assistant",
                json!([{ "type": "tool_use", "id": call, "name": name, "input": serde_json::from_str::<Value>(input)? }]),
            ),
            (
                "user",
                json!([{ "type": "tool_result", "tool_use_id": call, "content": output, "is_error": matches!(step, Fail(..)) }]),
            ),
        ],
    })
}
