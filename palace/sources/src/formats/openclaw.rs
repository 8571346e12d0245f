//! The database of one of OpenClaw's agents, whose rows are pi's events.

use serde_json::Value;

use super::common::{FileContext, Session};
use super::{Schema, pi};
use crate::foreign_db::Database;
use crate::json::Fields;
use crate::parsed::Parsed;

pub(super) const SCHEMA: Schema = Schema {
    files: &["openclaw-agent"],
    table: "transcript_events",
    sessions: "SELECT session_id AS id, (SELECT max(seq) FROM transcript_events WHERE session_id = w.session_id) AS changed,
               (SELECT event_json ->> 'cwd' FROM transcript_events WHERE session_id = w.session_id AND seq = 0) AS folder,
               (SELECT current_session_id FROM session_nodes WHERE session_key = w.parent_session_key AND w.session_key LIKE '%:subagent:%') AS parent,
               (SELECT label FROM session_nodes WHERE session_key = w.session_key) AS title
               FROM session_windows w ORDER BY created_at",
    read,
};

fn read(
    db: &Database,
    row: &Value,
    context: &FileContext,
    parsed: &mut Parsed,
) -> anyhow::Result<()> {
    let mut session = Session::new(pi::OPENCLAW, row.str("id"));
    session.parent = row.owned("parent");
    for stored in db.rows(
        "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq",
        [row.str("id")],
    )? {
        let event = stored.text("event_json").unwrap_or(stored.str("event_zstd"));
        if let Some(event) = parsed.json(event) {
            pi::read_event(&event, &mut session, context, parsed);
        }
    }
    session.title(row.text("title"), parsed);
    Ok(())
}
