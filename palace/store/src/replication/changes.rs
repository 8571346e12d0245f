//! What the journal says has changed, and in which wing it lies now.

use loci_core::{DrawerNo, Key, Result, ThreadId, TunnelId, WingId};
use loci_graph::entity_key;
use rusqlite::params;

use super::fact_records::NAMESAKES;
use crate::db::Store;
use crate::journal;
use crate::sql::Queries;

/// Something that travels.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Changed {
    Wing(WingId),
    Room(Key),
    Thread(ThreadId),
    Drawer(DrawerNo),
    Vectors(DrawerNo),
    Tunnel(TunnelId),
    Fact(Key),
    /// The aliases of a name.
    Name(String),
    /// How many values it holds.
    Predicate(String),
    Tombstone(Key),
}

#[derive(Debug, Clone)]
pub struct ChangeEntry {
    /// The journal entry that speaks of it.
    pub seq: u64,
    pub subject: Changed,
    pub wing: Option<WingId>,
    /// For what joins two wings.
    pub other_wing: Option<WingId>,
}

/// The entries in question: those after ?1 that did not come under the origin ?2.
const NEW: &str = "j.seq > ?1 AND j.origin <> ?2";

/// The wing of a room.
fn wing_of(room: &str) -> String {
    format!("(SELECT w.id FROM rooms r JOIN wings w ON w.no = r.wing WHERE r.no = {room})")
}

/// In the journal's order. A fact comes once for each wing that it belongs to.
pub fn changes(store: &Store, after: u64, echo: i64) -> Result<Vec<ChangeEntry>> {
    let mut items = Vec::new();
    if after >= journal::head(store)? {
        return Ok(items);
    }
    let mut gather = |subject: &dyn Fn(&rusqlite::Row) -> rusqlite::Result<Changed>,
                      sql: String| {
        let item = |row: &rusqlite::Row| {
            Ok(ChangeEntry {
                seq: row.get(0)?,
                subject: subject(row)?,
                wing: row.get(2)?,
                other_wing: row.get(3)?,
            })
        };
        store.db.rows(&sql, params![after, echo], item).map(|found| items.extend(found))
    };
    let from = |table: &str, kinds: &str| {
        format!(
            "FROM journal_entries j CROSS JOIN {table} x ON x.id = j.key WHERE {NEW} AND j.kind IN ({kinds})"
        )
    };
    let (room, drawers) = (wing_of("x.room"), from("drawers", "'text', 'card'"));
    gather(
        &|row| row.get(1).map(Changed::Drawer),
        format!("SELECT seq, x.no, {room}, NULL {drawers}"),
    )?;
    gather(
        &|row| row.get(1).map(Changed::Thread),
        format!(
            "SELECT seq, x.id, {room}, NULL {} AND x.room NOT NULL",
            from("threads", "'thread'")
        ),
    )?;
    gather(
        &|row| row.get(1).map(Changed::Wing),
        format!("SELECT seq, x.id, x.id, NULL {}", from("wings", "'wing'")),
    )?;
    gather(
        &|row| row.get(1).map(Changed::Room),
        format!(
            "SELECT seq, x.id, {}, {} {} AND EXISTS (SELECT 1 FROM stamps WHERE key = x.id)",
            wing_of("x.no"),
            wing_of("x.merged_into"),
            from("rooms", "'room'")
        ),
    )?;
    gather(
        &|row| row.get(1).map(Changed::Tunnel),
        format!(
            "SELECT seq, x.id, {}, {} {}",
            wing_of("x.one"),
            wing_of("x.other"),
            from("tunnels", "'tunnel'")
        ),
    )?;
    gather(
        &|row| row.get(1).map(Changed::Tombstone),
        format!(
            "SELECT seq, t.key, g.wing, NULL FROM journal_entries j CROSS JOIN tombstones t USING (key) LEFT JOIN graves g USING (key)
             WHERE {NEW} AND t.origin <> ?2"
        ),
    )?;
    // A drawer that moves takes along the facts that cite it.
    let mut facts = format!(
        "SELECT seq, x.no {} UNION SELECT seq, assertion FROM journal_entries j CROSS JOIN evidence ON drawer = j.key WHERE {NEW}",
        from("assertions", "'fact'")
    );
    // No index leads from an id to any other statement, so those are sought only if there are some.
    let others = format!(
        "SELECT seq, key FROM journal_entries j WHERE {NEW} AND kind = 'fact' AND NOT EXISTS (SELECT 1 FROM assertions WHERE id = key)"
    );
    let has_others = store.db.value::<u64>(&others, params![after, echo])?.is_some();
    if has_others {
        facts += " UNION SELECT seq, assertion FROM others JOIN closures ON id = key";
    }
    gather(
        &|row| row.get(1).map(Changed::Fact),
        format!(
            "WITH others AS MATERIALIZED ({others}), facts (seq, no) AS ({facts})
             SELECT seq, a.id, home.id, NULL FROM facts JOIN assertions a USING (no) LEFT JOIN wings home ON home.id IN ({})",
            homes()
        ),
    )?;
    if has_others {
        items.extend(changed_rules(store, &others, after, echo)?);
    }
    items.sort_by_key(|item| item.seq);
    Ok(items)
}

/// Of those changes, the drawers that were forgotten or have lost words: each one's entry, id and wing.
pub fn burials(store: &Store, after: u64, echo: i64) -> Result<Vec<(u64, Key, WingId)>> {
    let sql = format!(
        "SELECT seq, key, g.wing FROM journal_entries j CROSS JOIN graves g USING (key) WHERE {NEW}
         UNION ALL SELECT seq, j.key, {} FROM journal_entries j CROSS JOIN stamps s ON s.key = j.key AND s.field = 'redone' AND s.clock = j.clock
                   CROSS JOIN drawers d ON d.id = j.key WHERE {NEW}",
        wing_of("d.room")
    );
    Ok(store.db.rows(&sql, params![after, echo], |row| row.try_into())?)
}

/// Aliases and cardinalities go wherever the facts go that they bear on, and belong to no wing too.
fn changed_rules(store: &Store, entries: &str, after: u64, echo: i64) -> Result<Vec<ChangeEntry>> {
    let changed = |rules: &str| {
        let sql = format!("WITH others AS MATERIALIZED ({entries}) {rules} GROUP BY 2");
        store.db.rows(&sql, params![after, echo], |row| <(u64, String)>::try_from(row))
    };
    let users = |prefix: &str, condition: &str, key: &str| {
        let sql = format!(
            "{prefix} SELECT DISTINCT home.id FROM assertions a JOIN wings home ON home.id IN ({}) WHERE {condition} UNION SELECT NULL",
            homes()
        );
        store.db.rows(&sql, [key], |row| row.get::<_, Option<WingId>>(0))
    };
    let mut items = Vec::new();
    let mut add = |seq, subject: Changed, wings: Vec<Option<WingId>>| {
        let item = |wing| ChangeEntry { seq, subject: subject.clone(), wing, other_wing: None };
        items.extend(wings.into_iter().map(item));
    };
    for (seq, name) in changed(
        "SELECT max(seq), e.name FROM others o JOIN entity_aliases a ON a.id = o.key JOIN entities e ON e.no = a.name",
    )? {
        let wings = users(
            NAMESAKES,
            "a.subject IN namesakes OR a.object IN namesakes",
            &entity_key(&name),
        )?;
        add(seq, Changed::Name(name), wings);
    }
    for (seq, predicate) in
        changed("SELECT max(seq), predicate FROM others JOIN cardinalities ON id = key")?
    {
        let wings = users("", "a.predicate = ?1", &predicate)?;
        add(seq, Changed::Predicate(predicate), wings);
    }
    Ok(items)
}

/// The wings of the assertion `a`: the one that it states, and those of its evidence.
fn homes() -> String {
    format!(
        "SELECT a.scope UNION SELECT {} FROM evidence e JOIN drawers d ON d.id = e.drawer WHERE e.assertion = a.no",
        wing_of("d.room")
    )
}
