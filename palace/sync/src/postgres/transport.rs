//! The server as a keeper of batches. Each shelf is a lane.

use loci_core::{BatchName, Envelope, Key, RecordId, Result, SyncBatch, Unreadable, label};
use loci_store::{Cursors, LedgerState};
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::fault::Fault;
use super::index::{hex, key_of_withdrawal};
use super::session::{Param, Session};
use crate::transport::{Censor, Delivery, NewBatches, RemoteCondition, Transport};

pub struct PostgresTransport {
    session: Session,
    instance: String,
}

fn batch_name(row: &Row) -> Result<BatchName, Fault> {
    Ok(BatchName {
        lane: row.try_get(0)?,
        seq: row.try_get::<_, i32>(1)?.unsigned_abs(),
        tag: row.try_get(2)?,
    })
}

impl PostgresTransport {
    /// Makes or migrates the schema if need be.
    pub fn open(session: Session) -> Result<Self> {
        Ok(Self { instance: session.migrate()?, session })
    }

    fn heads(&self) -> Result<Cursors, Fault> {
        let head = |row: &Row| Ok((row.try_get(0)?, row.try_get::<_, i32>(1)?.unsigned_abs()));
        self.session.rows("SELECT wing, head FROM loci.wings", &[])?.iter().map(head).collect()
    }

    fn refusal(&self, Envelope { shelf, other_shelf, .. }: &Envelope) -> String {
        let role = &self.session.server.user;
        match other_shelf {
            None => format!(
                "the role {role} may not write to {shelf}; the server's owner allows it with `loci remote grant REMOTE {role} {shelf} --write`"
            ),
            Some(other) => format!(
                "the role {role} may not write to both {shelf} and {other}, so what joins them was not sent"
            ),
        }
    }

    fn keep(&self, batch: &mut SyncBatch, censor: Censor) -> Result<Delivery, Fault> {
        let (session, Envelope { shelf, other_shelf, wings }) =
            (&self.session, &batch.envelope.clone());
        let wing: Param = (shelf, Type::TEXT);
        let is_fresh = batch.replaces.is_empty() && other_shelf.is_none();
        let name = batch
            .wings
            .first()
            .filter(|home| is_fresh && wings.contains(&home.id))
            .map(|home| &home.name.value);
        // This locks the wing's row until the commit, so its batches commit in the order of their numbers.
        let next = session.column::<Option<i32>>(
            "SELECT loci.next_batch($1, $2, $3, $4)",
            &[
                wing.clone(),
                (other_shelf, Type::TEXT),
                (&name, Type::TEXT),
                (&name.map(|name| label(name)), Type::TEXT),
            ],
        )?;
        let Some(&Some(seq)) = next.first() else {
            return Ok(Delivery::Refused(self.refusal(&batch.envelope)));
        };
        // Two palaces may rewrite one batch at once. The one that finds it gone starts over from the new one.
        if let Some(old) = batch.replaces.last() {
            let sql = "DELETE FROM loci.batches WHERE wing = $1 AND seq = $2 RETURNING 1";
            if session.rows(sql, &[wing.clone(), (&old.seq.cast_signed(), Type::INT4)])?.is_empty()
            {
                return Ok(Delivery::Overtaken);
            }
            let sql = "DELETE FROM loci.statements WHERE wing = $1 AND seq = $2";
            session.rows(sql, &[wing.clone(), (&old.seq.cast_signed(), Type::INT4)])?;
        }
        // Its writer may not have heard of a forgetting, and may never pull.
        let next_withdrawals: Vec<_> = batch
            .drawers
            .iter()
            .map(|drawer| (drawer.id, drawer.withdrawals.saturating_add(1)))
            .collect();
        let keys = next_withdrawals.iter().map(|(id, count)| key_of_withdrawal(*id, *count));
        let forgotten = session.column::<String>(
            "SELECT replace(id::text, '-', '') FROM loci.tombstones WHERE wing = $1 AND id = ANY ($2::uuid[])",
            &[wing.clone(), (&hex(keys.chain(batch.keys())), Type::TEXT_ARRAY)],
        )?;
        let forgotten =
            forgotten.iter().filter_map(|id| id.parse().ok()).map(|id: RecordId| id.0).collect();
        batch.bury(&forgotten);
        for (id, count) in next_withdrawals {
            if forgotten.contains(&key_of_withdrawal(id, count)) {
                batch.withdraw(id, count);
            }
        }
        let sealed = batch.seal()?;
        session.rows(
            "INSERT INTO loci.batches VALUES ($1, $2, $3, $4, $5::uuid[], $6)",
            &[
                wing,
                (&seq, Type::INT4),
                (&sealed.tag, Type::TEXT),
                (other_shelf, Type::TEXT),
                (&hex(batch.keys()), Type::TEXT_ARRAY),
                (&sealed.bytes, Type::BYTEA),
            ],
        )?;
        session.index(batch, censor)?;
        session.index_statements(batch, seq)?;
        Ok(Delivery::Kept(BatchName {
            lane: shelf.clone(),
            seq: seq.unsigned_abs(),
            tag: sealed.tag,
        }))
    }
}

impl Transport for PostgresTransport {
    fn handshake(&mut self, state: &mut LedgerState) -> Result<RemoteCondition> {
        let heads = self.session.ask(|| self.heads())?;
        let sql =
            "SELECT wing FROM loci.wings WHERE wing <> ALL ((SELECT loci.my_wings(true))::text[])";
        state.read_only = self.session.ask(|| self.session.column(sql, &[]))?.into_iter().collect();
        // As after a restore from a backup. A wing that is not listed may only have been taken from the role.
        let has_shrunk = state
            .taken
            .iter()
            .chain(&state.written)
            .any(|(lane, seq)| heads.get(lane).is_some_and(|head| head < seq));
        let is_another = state
            .instance
            .replace(self.instance.clone())
            .is_some_and(|known| known != self.instance);
        Ok(if has_shrunk || is_another {
            RemoteCondition::Emptied
        } else {
            RemoteCondition::Familiar
        })
    }

    fn has_renumbered(&self, known: &[BatchName]) -> Result<bool> {
        let newest: Vec<_> =
            known.chunk_by(|one, next| one.lane == next.lane).filter_map(<[_]>::last).collect();
        let (lanes, seqs): (Vec<_>, Vec<_>) =
            newest.iter().map(|name| (&name.lane, name.seq.cast_signed())).unzip();
        self.session.ask(|| {
            let sql = "SELECT wing, seq, tag FROM unnest($1, $2) AS known (wing, seq) JOIN loci.batches USING (wing, seq)";
            let rows = self.session.rows(sql, &[(&lanes, Type::TEXT_ARRAY), (&seqs, Type::INT4_ARRAY)])?;
            rows.iter().try_fold(false, |any, row| Ok(any || !newest.contains(&&batch_name(row)?)))
        })
    }

    fn news(&self, taken: &Cursors) -> Result<NewBatches> {
        self.session.ask(|| {
            // Read first, so that every batch up to them is in the list.
            let heads = self.heads()?;
            let grown = heads.iter().filter(|(lane, head)| taken.get(*lane).is_none_or(|seq| seq < head));
            let (lanes, seqs): (Vec<_>, Vec<_>) =
                grown.map(|(lane, _)| (lane, taken.get(lane).map_or(0, |seq| seq.cast_signed()))).unzip();
            // A wing that has just been granted also shows what joins it to the others.
            let rows = self.session.rows(
                "SELECT b.wing, b.seq, b.tag FROM unnest($1, $2) AS taken (wing, seq) JOIN loci.batches b ON b.wing = taken.wing AND b.seq > taken.seq
                 UNION SELECT b.wing, b.seq, b.tag FROM unnest($1, $2) AS taken (wing, seq) JOIN loci.batches b ON b.other_wing = taken.wing AND taken.seq = 0
                 ORDER BY 1, 2",
                &[(&lanes, Type::TEXT_ARRAY), (&seqs, Type::INT4_ARRAY)],
            )?;
            Ok(NewBatches { batches: rows.iter().map(batch_name).collect::<Result<_, _>>()?, heads })
        })
    }

    fn fetch(&self, name: &BatchName) -> Result<Option<Result<SyncBatch, Unreadable>>> {
        let sql = "SELECT body FROM loci.batches WHERE wing = $1 AND seq = $2";
        let params: [Param; 2] = [(&name.lane, Type::TEXT), (&name.seq.cast_signed(), Type::INT4)];
        Ok(self.session.ask(|| self.session.column(sql, &params))?.pop())
            .map(|found: Option<Vec<u8>>| found.as_deref().map(SyncBatch::open))
    }

    fn deliver(
        &mut self,
        batch: &mut SyncBatch,
        _: &LedgerState,
        censor: Censor,
    ) -> Result<Delivery> {
        self.session.change(|| self.keep(batch, censor))
    }

    fn finish(&self) -> Result<()> {
        while self.session.change(|| self.session.column::<bool>("SELECT loci.tend()", &[]))?
            == [true]
        {}
        Ok(())
    }

    fn holding(&self, keys: &[Key]) -> Result<Vec<BatchName>> {
        self.session.ask(|| {
            let keys = hex(keys.iter().copied());
            let rows = self
                .session
                .rows("SELECT * FROM loci.holding($1::uuid[])", &[(&keys, Type::TEXT_ARRAY)])?;
            rows.iter().map(batch_name).collect()
        })
    }
}
