//! Keeping the ledger: each remote's state, and which batches there speak of what.

mod state;

use std::collections::BTreeMap;

use loci_core::{BatchName, BatchNo, Envelope, Key, RemoteNo, Result, SyncBatch};
use rusqlite::params;

pub use self::state::{Cursors, Ledger, LedgerState};
use crate::db::{Store, Writer};
use crate::journal;
use crate::sql::Queries;

/// A batch that may hold something forgotten.
#[derive(Debug)]
pub struct Tainted {
    pub no: BatchNo,
    pub name: BatchName,
    pub envelope: Option<Envelope>,
    pub keys: Vec<Key>,
}

/// Each with its remote's address.
pub fn all(store: &Store) -> Result<Vec<(String, Ledger)>> {
    Ok(store.db.rows("SELECT address, no, state FROM remotes ORDER BY no", [], |row| {
        // Merging is safe to repeat, so a state that cannot be read is only begun again.
        let state =
            serde_json::from_str(&row.get::<_, String>(2)?).unwrap_or_else(|_| LedgerState::new());
        Ok((row.get(0)?, Ledger { no: row.get(1)?, state }))
    })?)
}

/// None for a batch that it has not met, and false for one that has been replaced.
pub fn is_current(store: &Store, remote: RemoteNo, name: &BatchName) -> Result<Option<bool>> {
    if name.seq == BatchName::UNNUMBERED {
        let sql = "SELECT envelope NOT NULL FROM batches WHERE remote = ? AND tag = ? ORDER BY 1";
        return Ok(store.db.value(sql, params![remote, name.tag])?);
    }
    let sql = "SELECT envelope NOT NULL FROM batches WHERE remote = ? AND lane = ? AND seq = ? AND tag = ?";
    Ok(store.db.value(sql, params![remote, name.lane, name.seq, name.tag])?)
}

/// Those that it has met and that have not been replaced, in order.
pub fn current_batches(store: &Store, remote: RemoteNo) -> Result<Vec<BatchName>> {
    let sql = "SELECT lane, seq, tag FROM batches WHERE remote = ? AND envelope NOT NULL ORDER BY lane, seq";
    Ok(store.db.rows(sql, [remote], batch_name)?)
}

/// The same, in the order that it met them, each with its envelope as JSON.
pub fn envelopes(store: &Store, remote: RemoteNo) -> Result<Vec<(BatchName, String)>> {
    let sql = "SELECT lane, seq, tag, envelope FROM batches WHERE remote = ? AND envelope NOT NULL ORDER BY no";
    Ok(store.db.rows(sql, [remote], |row| Ok((batch_name(row)?, row.get(3)?)))?)
}

/// What each of those speaks of.
pub fn contents(store: &Store, remote: RemoteNo) -> Result<BTreeMap<BatchName, Vec<Key>>> {
    let sql = "SELECT lane, seq, tag, unhex(group_concat(hex(key), '')) FROM carried c JOIN batches b ON b.no = c.batch
               WHERE c.remote = ? AND envelope NOT NULL GROUP BY b.no";
    let keys = |row: &rusqlite::Row| {
        Ok((batch_name(row)?, row.get::<_, Vec<u8>>(3)?.as_chunks().0.to_vec()))
    };
    Ok(store.db.rows(sql, [remote], keys)?.into_iter().collect())
}

fn batch_name(row: &rusqlite::Row) -> rusqlite::Result<BatchName> {
    Ok(BatchName { lane: row.get(0)?, seq: row.get(1)?, tag: row.get(2)? })
}

/// Forgets what the batches that were replaced spoke of.
pub fn drop_replaced(writer: &Writer, remote: RemoteNo) -> Result<()> {
    let sql = "DELETE FROM carried WHERE remote = ?1 AND batch IN (SELECT no FROM batches WHERE remote = ?1 AND envelope IS NULL)
               AND key IN (SELECT key FROM carried JOIN batches b ON b.no = batch WHERE b.remote = ?1 AND envelope NOT NULL)";
    Ok(writer.db.run(sql, [remote]).map(drop)?)
}

/// How far past `from` it has met every batch of a lane.
pub fn unbroken(store: &Store, remote: RemoteNo, lane: &str, from: u32) -> Result<u32> {
    let sql =
        "SELECT DISTINCT seq FROM batches WHERE remote = ? AND lane = ? AND seq > ? ORDER BY seq";
    let met: Vec<u32> = store.db.rows(sql, params![remote, lane, from], |row| row.get(0))?;
    Ok(met.into_iter().fold(from, |last, seq| if seq - 1 == last { seq } else { last }))
}

pub fn is_carried(store: &Store, remote: RemoteNo, key: Key) -> Result<bool> {
    let sql = "SELECT 1 FROM carried WHERE key = ? AND remote = ?";
    Ok(store.db.value::<u8>(sql, params![key, remote])?.is_some())
}

/// The addresses of the remotes that have any of these.
pub fn carriers(store: &Store, keys: impl IntoIterator<Item = Key>) -> Result<Vec<String>> {
    let (mut ledgers, mut carriers) = (all(store)?, Vec::new());
    for key in keys {
        for at in (0..ledgers.len()).rev() {
            if is_carried(store, ledgers[at].1.no, key)? {
                carriers.push(ledgers.remove(at).0);
            }
        }
    }
    Ok(carriers)
}

pub fn tainted(store: &Store, remote: RemoteNo) -> Result<Vec<Tainted>> {
    let sql = "SELECT no, lane, seq, tag, envelope FROM batches WHERE no IN (SELECT batch FROM tainted WHERE remote = ?) ORDER BY no";
    let batches: Vec<(BatchNo, String, u32, String, Option<String>)> =
        store.db.rows(sql, [remote], |row| row.try_into())?;
    let read = |(no, lane, seq, tag, envelope): (_, _, _, _, Option<String>)| {
        let sql = "SELECT key FROM tainted WHERE remote = ? AND batch = ?";
        Ok(Tainted {
            no,
            name: BatchName { lane, seq, tag },
            envelope: envelope.and_then(|json| serde_json::from_str(&json).ok()),
            keys: store.db.rows(sql, params![remote, no], |row| row.get(0))?,
        })
    };
    batches.into_iter().map(read).collect()
}

/// How many things that the remote has were forgotten or renamed by forgetting, and are still there.
pub fn count_taints(store: &Store, Ledger { no, state }: &Ledger) -> Result<u64> {
    let sql = format!(
        "SELECT count(DISTINCT key) FROM ({TAINTS} UNION SELECT * FROM tainted WHERE remote = ?1)"
    );
    Ok(store.db.value(&sql, params![no, state.searched])?.unwrap_or(0))
}

/// The batches at the remote ?1 that the forgettings after the journal's entry ?2 concern.
const TAINTS: &str = "
    SELECT c.remote, c.batch, c.key FROM journal_entries j CROSS JOIN carried c ON c.key = j.key AND c.remote = ?1
    WHERE j.seq > ?2 AND (EXISTS (SELECT 1 FROM tombstones WHERE key = j.key)
                          OR EXISTS (SELECT 1 FROM stamps WHERE key = j.key AND field = 'redone' AND clock = j.clock))
      AND EXISTS (SELECT 1 FROM batches WHERE no = c.batch AND envelope NOT NULL)";

pub fn open(writer: &Writer, address: &str) -> Result<Ledger> {
    if let Some((_, ledger)) = all(writer)?.into_iter().find(|(known, _)| known == address) {
        return Ok(ledger);
    }
    journal::complete(writer)?;
    writer.db.run("INSERT INTO remotes (address, state) VALUES (?, '')", [address])?;
    let ledger = Ledger {
        no: RemoteNo(writer.db.last_insert_rowid().cast_unsigned()),
        state: LedgerState::new(),
    };
    save(writer, &ledger).map(|()| ledger)
}

pub fn save(writer: &Writer, Ledger { no, state }: &Ledger) -> Result<()> {
    let json = serde_json::json!(state).to_string();
    Ok(writer.db.run("UPDATE remotes SET state = ? WHERE no = ?", params![json, no]).map(drop)?)
}

/// Forgets which batches a remote has.
pub fn clear(writer: &Writer, remote: RemoteNo) -> Result<()> {
    for table in ["carried", "tainted", "batches"] {
        writer.db.run(&format!("DELETE FROM {table} WHERE remote = ?"), [remote])?;
    }
    Ok(())
}

pub fn remove(writer: &Writer, remote: RemoteNo) -> Result<()> {
    clear(writer, remote)?;
    Ok(writer.db.run("DELETE FROM remotes WHERE no = ?", [remote]).map(drop)?)
}

/// With no envelope, it is noted as replaced, which is for good.
pub fn note_batch(
    writer: &Writer,
    remote: RemoteNo,
    name: &BatchName,
    envelope: Option<&Envelope>,
) -> Result<BatchNo> {
    let envelope = envelope.map(|envelope| serde_json::json!(envelope).to_string());
    Ok(writer.db.query_row(
        "INSERT INTO batches (remote, lane, seq, tag, envelope) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET envelope = iif(?5 IS NULL, NULL, envelope) RETURNING no",
        params![remote, name.lane, name.seq, name.tag, envelope],
        |row| row.get(0),
    )?)
}

/// Notes a batch that was written or taken, with all that it speaks of.
pub fn note_batch_contents(
    writer: &Writer,
    remote: RemoteNo,
    name: &BatchName,
    batch: &SyncBatch,
) -> Result<BatchNo> {
    let no = note_batch(writer, remote, name, Some(&batch.envelope))?;
    let vectors = batch.vectors.iter().map(|vectors| vectors.key(&batch.envelope.shelf));
    let keys: Vec<Key> = batch.keys().into_iter().chain(vectors).collect();
    carry(writer, remote, no, &keys)?;
    for replaced in &batch.replaces {
        let old = note_batch(writer, remote, replaced, None)?;
        clear_taint(writer, remote, old)?;
        // Only the one that it was made from can still have rows.
        for key in keys.iter().filter(|_| Some(replaced) == batch.replaces.last()) {
            let sql = "DELETE FROM carried WHERE key = ? AND remote = ? AND batch = ?";
            writer.db.run(sql, params![key, remote, old])?;
        }
    }
    Ok(no)
}

pub fn carry(writer: &Writer, remote: RemoteNo, batch: BatchNo, keys: &[Key]) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO carried VALUES (?, ?, ?)";
    Ok(keys.iter().try_for_each(|key| writer.db.run(sql, params![key, remote, batch]).map(drop))?)
}

/// Marks the batches that the forgettings since the last time concern.
pub fn find_taints(writer: &Writer, ledger: &mut Ledger) -> Result<()> {
    writer.db.run(
        &format!("INSERT OR IGNORE INTO tainted {TAINTS}"),
        params![ledger.no, ledger.state.searched],
    )?;
    ledger.state.searched = journal::head(writer)?;
    Ok(())
}

pub fn taint(writer: &Writer, remote: RemoteNo, batch: BatchNo, key: Key) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO tainted VALUES (?, ?, ?)";
    Ok(writer.db.run(sql, params![remote, batch, key]).map(drop)?)
}

pub fn clear_taint(writer: &Writer, remote: RemoteNo, batch: BatchNo) -> Result<()> {
    let sql = "DELETE FROM tainted WHERE remote = ? AND batch = ?";
    Ok(writer.db.run(sql, params![remote, batch]).map(drop)?)
}
