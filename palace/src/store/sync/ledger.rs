//! Keeping the ledger: each remote's state, and which batches there speak of what.

use rusqlite::params;

use crate::error::Result;
use crate::id::{BatchNo, Key, RemoteNo};
use crate::store::{Queries, Store, Writer};
use crate::sync::{BatchName, Envelope, Ledger, Parcel, State};

/// A batch that may hold something forgotten.
#[derive(Debug)]
pub(crate) struct Tainted {
    pub(crate) no: BatchNo,
    pub(crate) name: BatchName,
    pub(crate) envelope: Option<Envelope>,
    pub(crate) keys: Vec<Key>,
}

impl Store {
    /// Each with its remote's address.
    pub(crate) fn ledgers(&self) -> Result<Vec<(String, Ledger)>> {
        Ok(self.db.rows("SELECT address, no, state FROM remotes ORDER BY no", [], |row| {
            // Merging is safe to repeat, so a state that cannot be read is only begun again.
            let state =
                serde_json::from_str(&row.get::<_, String>(2)?).unwrap_or_else(|_| State::new());
            Ok((row.get(0)?, Ledger { no: row.get(1)?, state }))
        })?)
    }

    pub(crate) fn origin(&self) -> Result<i64> {
        Ok(self.db.query_row("SELECT origin FROM palace", [], |row| row.get(0))?)
    }

    /// None for a batch that it has not met, and false for one that has been replaced.
    pub(crate) fn is_current(&self, remote: RemoteNo, name: &BatchName) -> Result<Option<bool>> {
        if name.seq == BatchName::UNNUMBERED {
            let sql =
                "SELECT envelope NOT NULL FROM batches WHERE remote = ? AND tag = ? ORDER BY 1";
            return Ok(self.db.value(sql, params![remote, name.tag])?);
        }
        let sql = "SELECT envelope NOT NULL FROM batches WHERE remote = ? AND lane = ? AND seq = ? AND tag = ?";
        Ok(self.db.value(sql, params![remote, name.lane, name.seq, name.tag])?)
    }

    /// Those that it has met and that have not been replaced, in order.
    pub(crate) fn current_batches(&self, remote: RemoteNo) -> Result<Vec<BatchName>> {
        let sql = "SELECT lane, seq, tag FROM batches WHERE remote = ? AND envelope NOT NULL ORDER BY lane, seq";
        let name = |row: &rusqlite::Row| {
            Ok(BatchName { lane: row.get(0)?, seq: row.get(1)?, tag: row.get(2)? })
        };
        Ok(self.db.rows(sql, [remote], name)?)
    }

    /// How far past `from` it has met every batch of a lane.
    pub(crate) fn unbroken(&self, remote: RemoteNo, lane: &str, from: u32) -> Result<u32> {
        let sql = "SELECT DISTINCT seq FROM batches WHERE remote = ? AND lane = ? AND seq > ? ORDER BY seq";
        let met: Vec<u32> = self.db.rows(sql, params![remote, lane, from], |row| row.get(0))?;
        Ok(met.into_iter().fold(from, |last, seq| if seq - 1 == last { seq } else { last }))
    }

    pub(crate) fn is_carried(&self, remote: RemoteNo, key: Key) -> Result<bool> {
        let sql = "SELECT 1 FROM carried WHERE key = ? AND remote = ?";
        Ok(self.db.value::<u8>(sql, params![key, remote])?.is_some())
    }

    /// The addresses of the remotes that have any of these.
    pub(crate) fn carriers(&self, keys: impl IntoIterator<Item = Key>) -> Result<Vec<String>> {
        let (mut ledgers, mut carriers) = (self.ledgers()?, Vec::new());
        for key in keys {
            for at in (0..ledgers.len()).rev() {
                if self.is_carried(ledgers[at].1.no, key)? {
                    carriers.push(ledgers.remove(at).0);
                }
            }
        }
        Ok(carriers)
    }

    pub(crate) fn tainted(&self, remote: RemoteNo) -> Result<Vec<Tainted>> {
        let sql = "SELECT no, lane, seq, tag, envelope FROM batches WHERE no IN (SELECT batch FROM tainted WHERE remote = ?) ORDER BY no";
        let batches: Vec<(BatchNo, String, u32, String, Option<String>)> =
            self.db.rows(sql, [remote], |row| row.try_into())?;
        let read = |(no, lane, seq, tag, envelope): (_, _, _, _, Option<String>)| {
            let sql = "SELECT key FROM tainted WHERE remote = ? AND batch = ?";
            Ok(Tainted {
                no,
                name: BatchName { lane, seq, tag },
                envelope: envelope.and_then(|json| serde_json::from_str(&json).ok()),
                keys: self.db.rows(sql, params![remote, no], |row| row.get(0))?,
            })
        };
        batches.into_iter().map(read).collect()
    }

    /// Whether it was this palace that forgot something, and not another that told it to.
    pub(crate) fn has_forgotten_itself(&self, key: Key) -> Result<bool> {
        let sql = "SELECT 1 FROM tombstones t, palace p WHERE key = ? AND t.origin = p.origin";
        Ok(self.db.value::<u8>(sql, [key])?.is_some())
    }

    /// How many things that the remote has were forgotten or renamed by forgetting, and are still there.
    pub(crate) fn count_taints(&self, Ledger { no, state }: &Ledger) -> Result<u64> {
        let sql = format!(
            "SELECT count(DISTINCT key) FROM ({TAINTS} UNION SELECT * FROM tainted WHERE remote = ?1)"
        );
        Ok(self.db.value(&sql, params![no, state.searched])?.unwrap_or(0))
    }
}

/// The batches at the remote ?1 that the forgettings after the journal's entry ?2 concern.
const TAINTS: &str = "
    SELECT c.remote, c.batch, c.key FROM journal j CROSS JOIN carried c ON c.key = j.key AND c.remote = ?1
    WHERE j.seq > ?2 AND (EXISTS (SELECT 1 FROM tombstones WHERE key = j.key)
                          OR EXISTS (SELECT 1 FROM stamps WHERE key = j.key AND field = 'redone' AND clock = j.clock))
      AND EXISTS (SELECT 1 FROM batches WHERE no = c.batch AND envelope NOT NULL)";

impl Writer<'_> {
    pub(crate) fn open_ledger(&self, address: &str) -> Result<Ledger> {
        if let Some((_, ledger)) = self.ledgers()?.into_iter().find(|(known, _)| known == address) {
            return Ok(ledger);
        }
        self.complete_journal()?;
        self.db.run("INSERT INTO remotes (address, state) VALUES (?, '')", [address])?;
        let ledger = Ledger {
            no: RemoteNo(self.db.last_insert_rowid().cast_unsigned()),
            state: State::new(),
        };
        self.save_ledger(&ledger).map(|()| ledger)
    }

    pub(crate) fn save_ledger(&self, Ledger { no, state }: &Ledger) -> Result<()> {
        let json = serde_json::json!(state).to_string();
        Ok(self.db.run("UPDATE remotes SET state = ? WHERE no = ?", params![json, no]).map(drop)?)
    }

    /// Forgets which batches a remote has.
    pub(crate) fn clear_ledger(&self, remote: RemoteNo) -> Result<()> {
        for table in ["carried", "tainted", "batches"] {
            self.db.run(&format!("DELETE FROM {table} WHERE remote = ?"), [remote])?;
        }
        Ok(())
    }

    pub(crate) fn drop_ledger(&self, remote: RemoteNo) -> Result<()> {
        self.clear_ledger(remote)?;
        Ok(self.db.run("DELETE FROM remotes WHERE no = ?", [remote]).map(drop)?)
    }

    /// A palace that another has been writing as goes on under a new origin, from its next write.
    pub(crate) fn renew_origin(&self) -> Result<()> {
        Ok(self.db.run("UPDATE palace SET origin = random()", []).map(drop)?)
    }

    /// With no envelope, it is noted as replaced, which is for good.
    pub(crate) fn note_batch(
        &self,
        remote: RemoteNo,
        name: &BatchName,
        envelope: Option<&Envelope>,
    ) -> Result<BatchNo> {
        let envelope = envelope.map(|envelope| serde_json::json!(envelope).to_string());
        Ok(self.db.query_row(
            "INSERT INTO batches (remote, lane, seq, tag, envelope) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET envelope = iif(?5 IS NULL, NULL, envelope) RETURNING no",
            params![remote, name.lane, name.seq, name.tag, envelope],
            |row| row.get(0),
        )?)
    }

    /// Notes a batch that was written or taken, with all that it speaks of.
    pub(crate) fn note_parcel(
        &self,
        remote: RemoteNo,
        name: &BatchName,
        parcel: &Parcel,
    ) -> Result<BatchNo> {
        let no = self.note_batch(remote, name, Some(&parcel.envelope))?;
        let vectors = parcel.vectors.iter().map(|vectors| vectors.key(&parcel.envelope.shelf));
        let keys: Vec<Key> = parcel.keys().into_iter().chain(vectors).collect();
        self.carry(remote, no, &keys)?;
        for replaced in &parcel.replaces {
            let old = self.note_batch(remote, replaced, None)?;
            self.clear_taint(remote, old)?;
            // Only the one that it was made from can still have rows.
            for key in keys.iter().filter(|_| Some(replaced) == parcel.replaces.last()) {
                let sql = "DELETE FROM carried WHERE key = ? AND remote = ? AND batch = ?";
                self.db.run(sql, params![key, remote, old])?;
            }
        }
        Ok(no)
    }

    pub(crate) fn carry(&self, remote: RemoteNo, batch: BatchNo, keys: &[Key]) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO carried VALUES (?, ?, ?)";
        Ok(keys
            .iter()
            .try_for_each(|key| self.db.run(sql, params![key, remote, batch]).map(drop))?)
    }

    /// Marks the batches that the forgettings since the last time concern.
    pub(crate) fn find_taints(&self, ledger: &mut Ledger) -> Result<()> {
        self.db.run(
            &format!("INSERT OR IGNORE INTO tainted {TAINTS}"),
            params![ledger.no, ledger.state.searched],
        )?;
        ledger.state.searched = self.journal_head()?;
        Ok(())
    }

    pub(crate) fn taint(&self, remote: RemoteNo, batch: BatchNo, key: Key) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO tainted VALUES (?, ?, ?)";
        Ok(self.db.run(sql, params![remote, batch, key]).map(drop)?)
    }

    pub(crate) fn clear_taint(&self, remote: RemoteNo, batch: BatchNo) -> Result<()> {
        let sql = "DELETE FROM tainted WHERE remote = ? AND batch = ?";
        Ok(self.db.run(sql, params![remote, batch]).map(drop)?)
    }
}
