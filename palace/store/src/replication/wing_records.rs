//! Wings as records. Two machines each make their own for one project, and those are joined here.

use std::collections::{BTreeSet, HashMap};

use loci_core::{
    Error, PERSONAL, Result, Scope, Version, WingId, WingNo, WingRecord, checked_name, label,
};
use rusqlite::params;

use super::Merger;
use super::settle::end_of;
use crate::db::{Change, Field, Store, Writer};
use crate::journal::{self, birth};
use crate::sql::Queries;
use crate::wings;

pub(crate) fn wing_record(store: &Store, wing: WingNo) -> Result<WingRecord> {
    let (id, name, merged_into, born): (WingId, _, _, _) = store.db.query_row(
        "SELECT w.id, w.name, p.id, w.clock, w.origin FROM wings w LEFT JOIN wings p ON p.no = w.merged_into WHERE w.no = ?",
        [wing],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, birth(row)?)),
    )?;
    let versions = journal::versions(store, id.0, born)?;
    let sql = "SELECT kind, value FROM locators WHERE wing = ? AND kind <> 'path' ORDER BY 1, 2";
    Ok(WingRecord {
        id,
        born,
        name: versions.of(Field::Name, name),
        merged_into: versions.of(Field::MergedInto, merged_into),
        locators: store.db.rows(sql, [wing], |row| row.try_into())?,
    })
}

/// A wing and all that are merged with it, the one that they go by first.
pub fn family(store: &Store, wing: WingId) -> Result<Vec<WingRecord>> {
    let sql = "SELECT no FROM wings WHERE home = (SELECT home FROM wings WHERE id = ?) ORDER BY home <> no, no";
    let family = store.db.rows(sql, [wing], |row| row.get(0))?;
    family.into_iter().map(|wing| wing_record(store, wing)).collect()
}

/// The families in a scope: the label that each is there by, and its wings.
pub fn families_in(store: &Store, scope: &Scope) -> Result<Vec<(String, Vec<WingId>)>> {
    let mut homes: Vec<(String, WingNo)> = Vec::new();
    match scope {
        Scope::All => {
            let sql = "SELECT label, no FROM wings WHERE home = no";
            homes = store.db.rows(sql, [], |row| row.try_into())?;
        }
        Scope::Wings(names) => {
            for name in names {
                homes.extend(wings::named(store, name)?.map(|home| (label(name), home)));
            }
        }
    }
    let family =
        |(label, home)| Ok((label, wings::ids(store, home)?.into_iter().map(WingId).collect()));
    homes.into_iter().map(family).collect()
}

pub(crate) fn wing_no(store: &Store, wing: WingId) -> Result<WingNo> {
    store
        .db
        .value("SELECT no FROM wings WHERE id = ?", [wing])?
        .ok_or_else(|| Error::invalid("it names a wing that it does not describe"))
}

fn home_of(store: &Store, wing: WingNo) -> Result<WingNo> {
    Ok(store.db.query_row("SELECT home FROM wings WHERE no = ?", [wing], |row| row.get(0))?)
}

/// Each wing that holds anything, with each of these scopes that it is in.
fn exposure(store: &Store, scopes: &[Scope]) -> Result<BTreeSet<(usize, WingId)>> {
    let holds = "SELECT 1 FROM wings w JOIN rooms r ON r.wing = w.no JOIN drawers d ON d.room = r.no WHERE w.id = ?1
                 UNION ALL SELECT 1 FROM assertions WHERE scope = ?1";
    let mut exposure = BTreeSet::new();
    for (at, scope) in scopes.iter().enumerate().filter(|(_, scope)| **scope != Scope::All) {
        for wing in families_in(store, scope)?.into_iter().flat_map(|(_, wings)| wings) {
            exposure.extend(store.db.value::<u8>(holds, [wing])?.map(|_| (at, wing)));
        }
    }
    Ok(exposure)
}

/// Makes a change to wings. Returns the name of one that it has brought into a scope, and which scope.
pub fn newly_shared(
    writer: &Writer,
    scopes: &[Scope],
    change: impl FnOnce() -> Result<()>,
) -> Result<Option<(String, usize)>> {
    let before = exposure(writer, scopes)?;
    change()?;
    let named = |&(scope, wing)| Ok((wings::name(writer, wing_no(writer, wing)?)?, scope));
    exposure(writer, scopes)?.difference(&before).next().map(named).transpose()
}

/// Finds where each wing's redirects end. Two machines can each make half of a ring, whose
/// oldest link is then cut.
fn rehome(writer: &Writer) -> Result<()> {
    let sql = "SELECT no, merged_into FROM wings";
    let mut links: HashMap<WingNo, Option<WingNo>> =
        writer.db.rows(sql, [], |row| row.try_into())?.into_iter().collect();
    for wing in links.keys().copied().collect::<Vec<_>>() {
        let home = end_of(wing, &mut links, |ring| {
            let mut records = Vec::new();
            for &wing in ring {
                records.push((wing_record(writer, wing)?, wing));
            }
            records.sort_by_key(|(record, _)| (record.merged_into.version, record.id));
            let (oldest, wing) = &records[0];
            writer.db.run("UPDATE wings SET merged_into = NULL WHERE no = ?", [wing])?;
            writer.nudge(Change::Wing, oldest.id.0, Field::MergedInto, oldest.born.clock)?;
            Ok(*wing)
        })?;
        writer
            .db
            .run("UPDATE wings SET home = ?2 WHERE no = ?1 AND home IS NOT ?2", [wing, home])?;
    }
    Ok(())
}

impl Merger<'_> {
    pub(super) fn take_wings(&mut self, records: &[WingRecord]) -> Result<()> {
        for record in records.iter().filter(|_| !self.options.standpoint.is_own) {
            let former = record.locators.iter().filter(|(kind, _)| kind == "name");
            let mut names = former.map(|(_, name)| name).chain([&record.name.value]);
            names.try_for_each(|name| wings::note_teammates_name(self.writer, name))?;
        }
        wings::note_shared_names(self.writer, self.options.scopes)?;

        let mut wings = Vec::new();
        for record in records {
            wings.push((record, self.make_wing(record)?));
        }
        for &(record, (wing, _)) in &wings {
            self.take_redirect(wing, record)?;
        }
        for &(record, (wing, is_new)) in &wings {
            self.join_kin(wing, record, is_new)?;
        }
        wings.into_iter().try_for_each(|(record, (wing, _))| self.take_names(wing, record))
    }

    /// Also returns whether it is new. Then it has a name that no other has, until it gets its own.
    fn make_wing(&self, record: &WingRecord) -> Result<(WingNo, bool)> {
        let (db, name) = (&self.writer.db, stand_in(record)?);
        let is_new = db.run(
            "INSERT INTO wings (id, name, label, clock, origin) SELECT ?1, ?2, ?3, ?4, ?5
             WHERE NOT EXISTS (SELECT 1 FROM wings WHERE id = ?1)",
            params![record.id, name, label(&name), record.born.clock, record.born.origin],
        )? > 0;
        if is_new {
            db.run("UPDATE wings SET home = no WHERE id = ?", [record.id])?;
            let unnamed = [(Field::Name, Version::default())];
            journal::set_versions(self.writer, record.id.0, record.born, &unnamed)?;
            self.echo(Change::Wing, record.id.0)?;
        }
        Ok((wing_no(self.writer, record.id)?, is_new))
    }

    /// Makes a change to wings, unless it would share one that the user has not.
    fn guarded(&mut self, change: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let (writer, scopes) = (self.writer, self.options.scopes);
        let attempt = writer.attempt(|| match newly_shared(writer, scopes, || change(self))? {
            None => Ok(()),
            Some((wing, _)) => Err(Error::invalid(format!(
                "the remote's change to its wings would have shared your wing {wing:?}, which was kept apart; to follow that change, share the wing with --wing and sync with --again"
            ))),
        })?;
        match attempt {
            Err(Error::Invalid(warning)) => self.merged.warnings.push(warning),
            outcome => outcome?,
        }
        Ok(())
    }

    fn take_redirect(&mut self, wing: WingNo, record: &WingRecord) -> Result<()> {
        let (mine, theirs) = (wing_record(self.writer, wing)?, &record.merged_into);
        if !theirs.beats(&mine.merged_into) {
            return Ok(());
        }
        let target = theirs.value.map(|target| wing_no(self.writer, target)).transpose()?;
        self.guarded(|merger| {
            let writer = merger.writer;
            writer
                .db
                .run("UPDATE wings SET merged_into = ? WHERE no = ?", params![target, wing])?;
            journal::set_versions(
                writer,
                mine.id.0,
                mine.born,
                &[(Field::MergedInto, theirs.version)],
            )?;
            merger.echo(Change::Wing, mine.id.0)?;
            rehome(writer)
        })
    }

    /// Joins a wing with those that share a locator, or a name and no sign of being another project.
    fn join_kin(&mut self, wing: WingNo, record: &WingRecord, is_new: bool) -> Result<()> {
        let writer = self.writer;
        let mut kin: Vec<WingNo> = Vec::new();
        for (kind, value) in record.locators.iter().filter(|(kind, _)| kind != "name") {
            let sql = "SELECT wing FROM locators WHERE kind = ? AND machine = x'' AND value = ?";
            kin.extend(writer.db.value::<WingNo>(sql, [kind, value])?);
        }
        // A name that was changed may have been given up by a wing whose own change has not come yet.
        let is_first_name = !record.name.version.by_person
            && !journal::is_chosen(writer, record.id.0, Field::Name)?;
        let name = label(&record.name.value);
        if (is_new || is_first_name) && self.may_be_called(&name) {
            let sql = "SELECT no FROM wings WHERE label = ?";
            for namesake in writer.db.rows(sql, [name], |row| row.get(0))? {
                let theirs = family(writer, wing_record(writer, namesake)?.id)?;
                kin.extend((!is_other_project(record, &theirs)).then_some(namesake));
            }
        }
        for other in kin {
            let [own, other] = [home_of(writer, wing)?, home_of(writer, other)?];
            if own != other {
                let is_older = wing_record(writer, own)?.born < wing_record(writer, other)?.born;
                let (younger, older) = if is_older { (other, own) } else { (own, other) };
                self.guarded(|_| wings::merge(writer, younger, older, false))?;
            }
        }
        Ok(())
    }

    /// The personal wing opens every wake-up, so a teammate's must not become it.
    fn may_be_called(&self, label: &str) -> bool {
        label != PERSONAL || self.options.shares_personal
    }

    /// Gives a wing its name and locators, but for those that lead to another.
    fn take_names(&mut self, wing: WingNo, record: &WingRecord) -> Result<()> {
        let (writer, mine) = (self.writer, wing_record(self.writer, wing)?);
        let home = home_of(writer, wing)?;
        // Its former names first, so that a rename never takes it out of a scope.
        for (kind, value) in &record.locators {
            let is_free = match kind.as_str() {
                "name" => {
                    self.may_be_called(value)
                        && wings::named(writer, value)?.is_none_or(|led| led == home)
                }
                other => ["id", "remote"].contains(&other),
            };
            let sql = "SELECT 1 FROM locators WHERE kind = ? AND machine = x'' AND value = ?";
            if is_free && writer.db.value::<u8>(sql, [kind, value])?.is_none() {
                self.guarded(|merger| {
                    let sql = "INSERT INTO locators VALUES (?, x'', ?, ?, NULL)";
                    writer.db.run(sql, params![kind, value, wing])?;
                    merger.echo(Change::Wing, mine.id.0)
                })?;
            }
        }
        if record.name.beats(&mine.name) {
            let name = checked_name(&record.name.value)?;
            let sql = "SELECT 1 FROM wings WHERE label = ? AND home <> ?";
            let is_taken = writer.db.value::<u8>(sql, params![label(&name), home])?.is_some();
            if self.may_be_called(&label(&name)) && !is_taken {
                self.guarded(|merger| {
                    let sql = "UPDATE wings SET name = ?, label = ? WHERE no = ?";
                    writer.db.run(sql, params![name, label(&name), wing])?;
                    journal::set_versions(
                        writer,
                        mine.id.0,
                        mine.born,
                        &[(Field::Name, record.name.version)],
                    )?;
                    merger.echo(Change::Wing, mine.id.0)
                })?;
            }
        }
        Ok(())
    }
}

fn stand_in(record: &WingRecord) -> Result<String> {
    Ok(format!("{}-{}", checked_name(&record.name.value)?, &record.id.short()[..6]))
}

/// Whether both have an id, or both a git remote, and not the same.
fn is_other_project(record: &WingRecord, family: &[WingRecord]) -> bool {
    ["id", "remote"].into_iter().any(|kind| {
        let own: Vec<_> = record.locators.iter().filter(|locator| locator.0 == kind).collect();
        let theirs: Vec<_> = family
            .iter()
            .flat_map(|wing| &wing.locators)
            .filter(|locator| locator.0 == kind)
            .collect();
        !own.is_empty() && !theirs.is_empty() && own.iter().all(|locator| !theirs.contains(locator))
    })
}
