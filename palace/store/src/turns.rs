//! What hooks ask about conversations: how far one has come, and what belongs to a turn.

use loci_core::{DrawerNo, Result, ThreadId, Voice, WingNo};
use rusqlite::params;

use crate::db::Store;
use crate::sql::{Queries, json_list};

/// No turn is looked through for longer than this many drawers.
const LONGEST_TURN: u32 = 400;

pub fn count_prompts(store: &Store, thread: ThreadId) -> Result<u64> {
    // The blocks of one message share its time.
    let sql = "SELECT count(DISTINCT said_at) FROM members m CROSS JOIN drawers d ON d.no = m.drawer
               WHERE m.thread = (SELECT no FROM threads WHERE id = ?) AND voice = 'user' AND reply_to IS NULL";
    Ok(store.db.value(sql, [thread])?.unwrap_or(0))
}

/// What a thread's agent still has before it: its drawers from a position on, its summaries of
/// the earlier ones, and what its subagents said.
pub fn in_context(store: &Store, thread: ThreadId, from: u64) -> Result<Vec<DrawerNo>> {
    Ok(store.db.rows(
        "SELECT m.drawer FROM threads t CROSS JOIN members m ON m.thread = t.no
         WHERE (t.id = ?1 OR t.parent = ?1) AND (t.id <> ?1 OR m.position >= ?2
            OR (SELECT voice FROM drawers WHERE no = m.drawer) = 'summary')",
        params![thread, from],
        |row| row.get(0),
    )?)
}

/// Up to this many prompts and replies on each side of a drawer in its thread.
pub fn prose_around(store: &Store, drawer: DrawerNo, each_side: u32) -> Result<Vec<DrawerNo>> {
    let side = |(range, order)| {
        let sql = format!(
            "SELECT d.no FROM drawers own CROSS JOIN members here ON here.drawer = own.no AND here.thread = own.thread
             CROSS JOIN members m ON m.thread = here.thread AND m.position BETWEEN {range}
             CROSS JOIN drawers d ON d.no = m.drawer
             WHERE own.no = ?1 AND d.register <> 'traffic' ORDER BY m.position {order} LIMIT ?3"
        );
        store.db.rows(&sql, params![drawer, LONGEST_TURN, each_side], |row| row.get(0))
    };
    let before = side(("here.position - ?2 AND here.position - 1", "DESC"))?;
    Ok([before, side(("here.position + 1 AND here.position + ?2", "ASC"))?].concat())
}

/// Whether the next drawer in its thread is a tool call.
pub fn leads_to_call(store: &Store, drawer: DrawerNo) -> Result<bool> {
    let sql = "SELECT d.voice FROM members here CROSS JOIN members m ON m.thread = here.thread AND m.position = here.position + 1
               CROSS JOIN drawers d ON d.no = m.drawer WHERE here.drawer = ?";
    Ok(store.db.value(sql, [drawer])? == Some(Voice::ToolCall))
}

/// The last reply before the prompt that follows this one.
pub fn reply_after(store: &Store, prompt: DrawerNo) -> Result<Option<DrawerNo>> {
    let later: Vec<(DrawerNo, Voice)> = store.db.rows(
        "SELECT d.no, d.voice FROM drawers own CROSS JOIN members start ON start.drawer = own.no AND start.thread = own.thread
         CROSS JOIN members m ON m.thread = start.thread AND m.position BETWEEN start.position + 1 AND start.position + ?2
         CROSS JOIN drawers d ON d.no = m.drawer
         WHERE own.no = ?1 AND d.voice IN ('user', 'assistant') AND d.reply_to IS NULL ORDER BY m.position",
        params![prompt, LONGEST_TURN],
        |row| row.try_into(),
    )?;
    let replies = later.into_iter().take_while(|(_, voice)| *voice == Voice::Assistant);
    Ok(replies.last().map(|(no, _)| no))
}

/// The prompts before a drawer in its thread, the nearest first.
pub fn prompts_before(store: &Store, drawer: DrawerNo) -> Result<Vec<DrawerNo>> {
    Ok(store.db.rows(
        "SELECT d.no FROM drawers own CROSS JOIN members last ON last.drawer = own.no AND last.thread = own.thread
         CROSS JOIN members m ON m.thread = last.thread AND m.position BETWEEN last.position - ?2 AND last.position
         CROSS JOIN drawers d ON d.no = m.drawer
         WHERE own.no = ?1 AND d.voice IN ('user', 'prompt') AND d.reply_to IS NULL ORDER BY m.position DESC",
        params![drawer, LONGEST_TURN],
        |row| row.get(0),
    )?)
}

/// The latest call in a wing that gave one of these tools this file, and did not fail.
pub fn last_call_on(
    store: &Store,
    wing: WingNo,
    path: &str,
    tools: &[&str],
) -> Result<Option<DrawerNo>> {
    Ok(store.db.value(
        "WITH touched AS MATERIALIZED (
             SELECT d.* FROM paths p CROSS JOIN drawers d ON d.no = p.drawer
             JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing
             WHERE p.path = ? AND w.home = ? AND d.tool IN (SELECT value FROM json_each(?)))
         SELECT no FROM touched WHERE voice = 'tool_call'
             AND id NOT IN (SELECT reply_to FROM touched WHERE is_error AND reply_to IS NOT NULL)
         ORDER BY said_at DESC, no DESC LIMIT 1",
        params![path, wing, json_list(tools.iter().copied())],
    )?)
}
