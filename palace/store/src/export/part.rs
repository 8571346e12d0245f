//! What an export takes: everything, or the drawers that a filter keeps and what those need.

use std::collections::HashSet;

use loci_core::{DrawerId, DrawerNo, Fact, Filter, Result, Triple, Warnings};
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use super::kinds::Kind;
use crate::db::Store;
use crate::sql::{Queries, drawer_list, json_list};
use crate::{cards, select, wings};

/// The ids of what goes with the drawers in `?1`, and with the whole wings in `?2`.
const OURS: &str = "WITH
    our_drawers AS MATERIALIZED (SELECT no, id, room, thread FROM drawers WHERE no IN (SELECT value FROM json_each(?1))),
    our_threads AS MATERIALIZED (SELECT id, room FROM threads WHERE no IN (
        SELECT thread FROM our_drawers UNION SELECT thread FROM members WHERE drawer IN (SELECT no FROM our_drawers))),
    our_rooms AS MATERIALIZED (SELECT id, wing FROM rooms WHERE no IN (SELECT room FROM our_drawers UNION SELECT room FROM our_threads)),
    our_wings AS MATERIALIZED (SELECT id FROM wings WHERE home IN (
        SELECT home FROM wings WHERE no IN (SELECT wing FROM our_rooms) UNION SELECT value FROM json_each(?2))),
    our_facts AS MATERIALIZED (SELECT id, subject, predicate, object FROM assertions
        WHERE scope IN (SELECT id FROM wings WHERE home IN (SELECT value FROM json_each(?2)))
           OR no IN (SELECT assertion FROM evidence WHERE drawer IN (SELECT id FROM our_drawers))),
    our_names AS MATERIALIZED (SELECT no, name FROM entities WHERE no IN (SELECT subject FROM our_facts UNION SELECT object FROM our_facts)),
    ours AS MATERIALIZED (SELECT id FROM our_drawers UNION SELECT id FROM our_threads UNION SELECT id FROM our_rooms
        UNION SELECT id FROM our_wings UNION SELECT id FROM our_facts)";

pub struct Part {
    /// In the order of filing.
    pub drawers: Vec<DrawerNo>,
    /// The parameters of [`OURS`]; none for the whole palace.
    lists: Vec<Value>,
    pub warnings: Warnings,
}

impl Part {
    /// A fact goes with a drawer that it cites, or with its wing if the filter names only wings.
    pub fn of(store: &Store, filter: &Filter) -> Result<Self> {
        if *filter == Filter::default() {
            return Ok(Self {
                drawers: cards::all(store)?,
                lists: Vec::new(),
                warnings: Warnings::default(),
            });
        }
        let selection = select::resolve(store, filter)?;
        let drawers = Vec::from_iter(select::drawer_set(store, &selection)?.iter());
        let is_by_wing = *filter == Filter { wings: filter.wings.clone(), ..Filter::default() };
        let whole = filter
            .wings
            .iter()
            .filter(|_| is_by_wing)
            .filter_map(|name| wings::named(store, name).transpose());
        let whole = json_list(whole.collect::<Result<Vec<_>>>()?.into_iter().map(|wing| wing.0));
        Ok(Self {
            lists: vec![drawer_list(&drawers).into(), whole.into()],
            drawers,
            warnings: selection.warnings,
        })
    }

    pub fn is_whole(&self) -> bool {
        self.lists.is_empty()
    }

    pub(super) fn select(&self, Kind { select, in_part, .. }: &Kind) -> String {
        if self.is_whole() {
            return (*select).to_owned();
        }
        // A fact stays ended, though the one that took its place is left out.
        let select = select.replace("s.no = c.successor", "s.no = c.successor AND s.id IN ours");
        format!("{OURS} SELECT * FROM ({select}) WHERE {in_part}")
    }

    pub(super) fn params(&self) -> impl rusqlite::Params {
        params_from_iter(&self.lists)
    }

    /// None for the whole palace.
    pub fn contents(&self, store: &Store) -> Result<Option<Contents>> {
        if self.is_whole() {
            return Ok(None);
        }
        let drawers =
            store.db.rows(&format!("{OURS} SELECT id FROM our_drawers"), self.params(), |row| {
                row.get(0)
            })?;
        let drawers: HashSet<DrawerId> = drawers.into_iter().collect();
        let sql = "SELECT id FROM wings WHERE home IN (SELECT value FROM json_each(?))";
        let mut stated = HashSet::new();
        for wing in store.db.rows(sql, [&self.lists[1]], |row| row.get(0))? {
            stated.extend(
                store
                    .graph(None)
                    .latest_in(Some(wing), u32::MAX, None)?
                    .into_iter()
                    .map(|fact| fact.triple),
            );
        }
        Ok(Some(Contents { drawers, stated }))
    }
}

/// What a part holds, for a reader that has drawers and facts as people see them.
pub struct Contents {
    pub drawers: HashSet<DrawerId>,
    stated: HashSet<Triple>,
}

impl Contents {
    pub fn has(&self, fact: &Fact) -> bool {
        self.stated.contains(&fact.triple)
            || fact.evidence.iter().any(|id| self.drawers.contains(&DrawerId(id.0)))
    }
}
