//! The knowledge graph's statements as records.

use loci_core::{
    AliasRecord, CardinalityRecord, ClosureRecord, FactRecord, Key, Mergeable, RecordId, Result,
    WingId, confidence, masked_object,
};
use loci_graph::entity_key;
use rusqlite::params;

use super::Merger;
use crate::db::{Change, Store};
use crate::journal::birth;
use crate::sql::Queries;
use crate::{drawers, tellers};

/// The entity that has the key in the first parameter, and all that an alias has ever joined it to.
pub(super) const NAMESAKES: &str = "WITH RECURSIVE namesakes (no) AS (
    SELECT no FROM entities WHERE key = ?1
    UNION SELECT a.entity FROM entity_aliases a JOIN namesakes n ON a.name = n.no WHERE a.entity NOT NULL
    UNION SELECT a.name FROM entity_aliases a JOIN namesakes n ON a.entity = n.no)";

/// With the evidence that lies in the wings that pass a test.
pub fn fact_record(
    store: &Store,
    id: Key,
    is_shared: impl Fn(WingId) -> bool,
) -> Result<Option<FactRecord>> {
    let found = store.db.row(
        "SELECT a.*, s.name AS subject_name, o.name AS object_name
         FROM assertions a JOIN entities s ON s.no = a.subject JOIN entities o ON o.no = a.object WHERE a.id = ?",
        [id],
        |row| {
            let record = FactRecord {
                id: RecordId(id),
                born: birth(row)?,
                recorded_at: row.get("recorded_at")?,
                subject: row.get("subject_name")?,
                predicate: row.get("predicate")?,
                object: row.get("object_name")?,
                valid_from: row.get("valid_from")?,
                valid_to: row.get("valid_to")?,
                confidence: row.get("confidence")?,
                wing: row.get("scope")?,
                evidence: Vec::new(),
                closures: Vec::new(),
                teller: None,
            };
            Ok((row.get::<_, i64>("no")?, record))
        },
    )?;
    let Some((no, mut record)) = found else { return Ok(None) };
    let evidence = store.db.rows(
        "SELECT w.id, e.drawer, e.quote FROM evidence e JOIN drawers d ON d.id = e.drawer
         JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing WHERE e.assertion = ? ORDER BY e.rowid",
        [no],
        |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))),
    )?;
    record.evidence =
        evidence.into_iter().filter(|(wing, _)| is_shared(*wing)).map(|cited| cited.1).collect();
    record.closures = store.db.rows(
        "SELECT c.*, (SELECT id FROM assertions WHERE no = c.successor) AS successor_id FROM closures c WHERE assertion = ?",
        [no],
        |row| {
            Ok(ClosureRecord {
                id: row.get("id")?,
                born: birth(row)?,
                recorded_at: row.get("recorded_at")?,
                ends_at: row.get("ends_at")?,
                successor: row.get("successor_id")?,
            })
        },
    )?;
    Ok(Some(record))
}

/// All that has been said about what a name stands for.
pub fn alias_records(store: &Store, name: &str) -> Result<Vec<AliasRecord>> {
    let sql = format!(
        "{NAMESAKES} SELECT a.id, a.recorded_at, a.clock, a.origin, n.name, e.name AS entity
         FROM entity_aliases a JOIN entities n ON n.no = a.name LEFT JOIN entities e ON e.no = a.entity
         WHERE a.name IN namesakes AND NOT EXISTS (SELECT 1 FROM tombstones WHERE key = a.id)"
    );
    Ok(store.db.rows(&sql, [entity_key(name)], |row| {
        Ok(AliasRecord {
            id: row.get("id")?,
            born: birth(row)?,
            recorded_at: row.get("recorded_at")?,
            name: row.get("name")?,
            entity: row.get("entity")?,
        })
    })?)
}

pub fn cardinality_records(store: &Store, predicate: &str) -> Result<Vec<CardinalityRecord>> {
    Ok(store.db.rows(
        "SELECT * FROM cardinalities WHERE predicate = ? AND clock > 0",
        [predicate],
        |row| {
            Ok(CardinalityRecord {
                id: row.get("id")?,
                born: birth(row)?,
                recorded_at: row.get("recorded_at")?,
                predicate: row.get("predicate")?,
                is_single: row.get("is_single")?,
            })
        },
    )?)
}

impl Merger<'_> {
    /// The row for a name, made if need be. It is spelled as in the oldest statement that has it.
    fn entity(&self, name: &str, clock: i64) -> Result<i64> {
        let (db, key) = (&self.writer.db, entity_key(name));
        let Some((no, spelling)) =
            db.row("SELECT no, name FROM entities WHERE key = ?", [&key], |row| {
                <(i64, String)>::try_from(row)
            })?
        else {
            db.run(
                "INSERT INTO entities (id, key, name) VALUES (randomblob(16), ?, ?)",
                [&key, name],
            )?;
            return Ok(db.last_insert_rowid());
        };
        if spelling != name {
            db.run(
                "UPDATE entities SET name = ?2 WHERE no = ?1 AND NOT EXISTS (
                     SELECT 1 FROM assertions WHERE (subject = ?1 OR object = ?1) AND clock <= ?3
                     UNION ALL SELECT 1 FROM entity_aliases WHERE (name = ?1 OR entity = ?1) AND clock <= ?3)",
                params![no, name, clock],
            )?;
        }
        Ok(no)
    }

    pub(crate) fn take_fact(&mut self, fact: &FactRecord) -> Result<()> {
        let (writer, db) = (self.writer, &self.writer.db);
        let mine = fact_record(writer, fact.id.0, |_| false)?;
        let mut is_news = match &mine {
            Some(mine) => self.unmask_fact(mine, fact)?,
            None => self.insert_fact(fact).map(|()| true)?,
        };
        if fact.is_about_its_teller() {
            is_news |= self.name_teller(fact, mine.is_none())?;
        }
        let no: i64 =
            db.query_row("SELECT no FROM assertions WHERE id = ?", [fact.id], |row| row.get(0))?;
        for (drawer, quote) in &fact.evidence {
            // It may be known here by another id.
            let drawer = drawers::lookup(writer, drawer.0)?.map_or(*drawer, |known| known.id);
            let sql = "SELECT rowid, quote FROM evidence WHERE assertion = ? AND drawer = ?";
            let cited: Vec<(i64, Option<String>)> =
                db.rows(sql, params![no, drawer], |row| row.try_into())?;
            if cited.iter().any(|(_, mine)| mine == quote || quote.is_mask_of(mine)) {
                continue;
            }
            let masked = cited.iter().find(|(_, mine)| mine.is_mask_of(quote)).map(|(row, _)| row);
            let sql = "INSERT OR REPLACE INTO evidence (rowid, assertion, drawer, quote) VALUES (?, ?, ?, ?)";
            is_news |= db.run(sql, params![masked, no, drawer, quote])? > 0;
        }
        for closure in &fact.closures {
            is_news |= self.take_closure(no, fact.id, closure)?;
        }
        if is_news {
            self.echo(Change::Fact, fact.id.0)?;
            self.merged.facts += 1;
        }
        Ok(())
    }

    /// What a teammate's palace says of "the user" is here said of them by name. Returns whether that changed it.
    fn name_teller(&mut self, fact: &FactRecord, is_new: bool) -> Result<bool> {
        let teammate = self.options.standpoint.teammate(fact.teller.as_ref());
        let is_changed = match is_new {
            true => tellers::set(self.writer, fact.id.0, teammate.as_ref())
                .map(|()| teammate.is_some())?,
            false => self.revise_teller(fact.id.0, fact.born, teammate.as_ref())?,
        };
        if is_changed {
            let subject = self
                .entity(teammate.as_ref().map_or(&fact.subject, |it| &it.name), fact.born.clock)?;
            self.writer
                .db
                .run("UPDATE assertions SET subject = ? WHERE id = ?", params![subject, fact.id])?;
        }
        Ok(is_changed)
    }

    fn insert_fact(&self, fact: &FactRecord) -> Result<()> {
        let (db, born) = (&self.writer.db, fact.born);
        self.writer.observe_clock(born.clock);
        db.run(
            "INSERT INTO assertions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                fact.id,
                self.entity(&fact.subject, born.clock)?,
                fact.predicate,
                self.entity(&fact.object, born.clock)?,
                fact.valid_from,
                fact.valid_to,
                fact.confidence.map(confidence).transpose()?,
                fact.wing,
                fact.recorded_at,
                born.clock,
                born.origin,
            ],
        )?;
        let no = db.last_insert_rowid();
        let sql = "DELETE FROM awaited WHERE successor = ? RETURNING closure, assertion";
        for (closure, ended) in db.rows(sql, [fact.id], |row| <(Key, Key)>::try_from(row))? {
            db.run(
                "UPDATE closures SET successor = ? WHERE assertion = (SELECT no FROM assertions WHERE id = ?) AND id = ?",
                params![no, ended, closure],
            )?;
            self.echo(Change::Fact, ended)?;
        }
        Ok(())
    }

    /// Puts the original in the place of a masked copy. Returns whether it was one.
    fn unmask_fact(&self, mine: &FactRecord, fact: &FactRecord) -> Result<bool> {
        let unmasks = mine.subject.is_mask_of(&fact.subject)
            || (mine.object != fact.object
                && mine.object == masked_object(&fact.predicate, &fact.object));
        if unmasks {
            let clock = fact.born.clock;
            self.writer.db.run(
                "UPDATE assertions SET subject = ?, object = ? WHERE id = ?",
                params![
                    self.entity(&fact.subject, clock)?,
                    self.entity(&fact.object, clock)?,
                    fact.id
                ],
            )?;
        }
        Ok(unmasks)
    }

    /// Returns whether it was news.
    fn take_closure(&self, assertion: i64, id: RecordId, closure: &ClosureRecord) -> Result<bool> {
        let (db, born) = (&self.writer.db, closure.born);
        self.writer.observe_clock(born.clock);
        let successor: Option<i64> =
            db.value("SELECT no FROM assertions WHERE id = ?", [closure.successor])?;
        if let (Some(awaited), None) = (closure.successor, successor) {
            db.run("INSERT OR IGNORE INTO awaited VALUES (?, ?, ?)", [awaited, closure.id, id])?;
        }
        let changed = db.run(
            "INSERT INTO closures VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT DO UPDATE SET successor = ?4 WHERE successor IS NULL AND ?4 NOT NULL",
            params![
                assertion,
                closure.id,
                closure.ends_at,
                successor,
                closure.recorded_at,
                born.clock,
                born.origin
            ],
        )?;
        Ok(changed > 0)
    }

    pub(crate) fn take_alias(&self, alias: &AliasRecord) -> Result<()> {
        let (db, born) = (&self.writer.db, alias.born);
        // By its id, since this may be a masked copy of it.
        if db.value::<u8>("SELECT 1 FROM entity_aliases WHERE id = ?", [alias.id])?.is_some() {
            return Ok(());
        }
        self.writer.observe_clock(born.clock);
        let name = self.entity(&alias.name, born.clock)?;
        let entity =
            alias.entity.as_deref().map(|name| self.entity(name, born.clock)).transpose()?;
        db.run(
            "INSERT OR IGNORE INTO entity_aliases VALUES (?, ?, ?, ?, ?, ?)",
            params![name, born.clock, born.origin, alias.id, entity, alias.recorded_at],
        )?;
        self.echo(Change::Fact, alias.id.0)
    }

    pub(crate) fn take_cardinality(&self, declared: &CardinalityRecord) -> Result<()> {
        let CardinalityRecord { id, born, recorded_at, predicate, is_single } = declared;
        self.writer.observe_clock(born.clock);
        let sql = "INSERT OR IGNORE INTO cardinalities VALUES (?, ?, ?, ?, ?, ?)";
        if self
            .writer
            .db
            .run(sql, params![predicate, born.clock, born.origin, id, is_single, recorded_at])?
            > 0
        {
            self.echo(Change::Fact, id.0)?;
        }
        Ok(())
    }
}
