//! Making the server's schema, and bringing it up to this version's format.

use loci_core::{Error, Result};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::fault::Fault;
use super::session::Session;

/// A schema of format N has had the first N of these applied.
const MIGRATIONS: &[&str] = &[
    concat!(
        include_str!("migrations/0001_tables.sql"),
        include_str!("migrations/0001_access.sql"),
        include_str!("migrations/0001_search.sql"),
    ),
    concat!(include_str!("migrations/0002_tables.sql"), include_str!("migrations/0002_search.sql")),
];

/// The first with scans that go on until a filter has let enough through.
const OLDEST_PGVECTOR: [u32; 2] = [0, 8];

impl Session {
    /// Its format, which is 0 if there is none, and what tells it from any other.
    fn format(&self) -> Result<(usize, String), Fault> {
        let sql =
            "SELECT 1 FROM pg_catalog.pg_tables WHERE schemaname = 'loci' AND tablename = 'meta'";
        if self.rows(sql, &[])?.is_empty() {
            return Ok((0, String::new()));
        }
        let rows = self.rows("SELECT format, instance::text FROM loci.meta", &[])?;
        let Some(row) = rows.first() else { return Ok((0, String::new())) };
        let found = row.try_get::<_, i32>(0)?.unsigned_abs() as usize;
        if found > MIGRATIONS.len() {
            return Err(Error::remote(format!(
                "{} has format {found}, and this version of Loci knows formats up to {}; upgrade Loci",
                self.server,
                MIGRATIONS.len()
            ))
            .into());
        }
        Ok((found, row.try_get(1)?))
    }

    /// For a reader, which changes nothing.
    pub(super) fn check_schema(&self) -> Result<()> {
        if self.ask(|| self.format())?.0 < MIGRATIONS.len() {
            return Err(Error::remote(format!(
                "{} is not set up for this version of Loci yet; `loci sync` by its owner does that",
                self.server
            )));
        }
        Ok(())
    }

    /// Returns what tells this schema from any other.
    pub(super) fn migrate(&self) -> Result<String> {
        let (found, instance) = self.ask(|| self.format())?;
        if found == MIGRATIONS.len() {
            return Ok(instance);
        }
        self.change(|| {
            // "loci" in ASCII. Whoever comes second finds the work done.
            self.script("SELECT pg_advisory_xact_lock(1819239273)")?;
            let (applied, _) = self.format()?;
            if applied < MIGRATIONS.len() {
                self.find_pgvector()?;
                MIGRATIONS[applied..].iter().try_for_each(|sql| self.script(sql)).map_err(|fault| {
                    self.unless_denied(fault, "the first sync, and the first after an upgrade, must be made by the database's owner")
                })?;
                if applied == 1 {
                    self.index_old_statements()?;
                }
                self.rows("UPDATE loci.meta SET format = $1", &[(&(MIGRATIONS.len() as i32), Type::INT4)])?;
            }
            Ok(self.format()?.1)
        })
    }

    fn unless_denied(&self, fault: Fault, step: &str) -> Fault {
        if fault.is(&SqlState::INSUFFICIENT_PRIVILEGE) {
            return Error::remote(format!("this role may not set up {}; {step}", self.server))
                .into();
        }
        fault
    }

    /// Puts it on the search path, which the schema's functions then keep.
    fn find_pgvector(&self) -> Result<(), Fault> {
        let sql = "SELECT coalesce(installed_version, default_version) FROM pg_available_extensions WHERE name = 'vector'";
        let version = self.column::<String>(sql, &[])?.pop().unwrap_or_default();
        if version.split('.').map(|part| part.parse().unwrap_or(0)).lt(OLDEST_PGVECTOR) {
            return Err(Error::remote(format!(
                "{} lacks pgvector 0.8 or later; install it there",
                self.server
            ))
            .into());
        }
        self.script("CREATE EXTENSION IF NOT EXISTS vector").map_err(|fault| {
            self.unless_denied(
                fault,
                "have a superuser run `CREATE EXTENSION vector` in that database",
            )
        })?;
        self.script(
            "SELECT set_config('search_path', format('pg_catalog, %s, pg_temp', extnamespace::regnamespace), true)
             FROM pg_extension WHERE extname = 'vector'",
        )
    }
}
