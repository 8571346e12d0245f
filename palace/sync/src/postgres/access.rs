//! Which roles may read and write which wings. The server's policies do the enforcing.

use loci_core::{Error, Result, checked_name, label};
use tokio_postgres::types::Type;

use super::fault::Fault;
use super::session::{Param, Session};
use crate::report::Grant;

impl Session {
    /// All of them for the owner, and for another role its own.
    pub fn grants(&self) -> Result<Vec<Grant>> {
        self.check_schema()?;
        let sql = "SELECT r.rolname::text, wing, can_write FROM loci.grants g JOIN pg_roles r ON r.oid = g.role ORDER BY 2, 1";
        self.ask(|| {
            let grant = |row: &tokio_postgres::Row| {
                Ok(Grant {
                    role: row.try_get(0)?,
                    wing: row.try_get(1)?,
                    can_write: row.try_get(2)?,
                })
            };
            self.rows(sql, &[])?.iter().map(grant).collect()
        })
    }

    /// Lets a role read a wing and perhaps write to it, or with `None` do neither. Returns the wing's
    /// name there.
    pub fn set_access(&self, role: &str, wing: &str, can_write: Option<bool>) -> Result<String> {
        self.migrate()?;
        let wing = label(&checked_name(wing)?);
        self.change(|| {
            if self.column::<bool>("SELECT loci.is_owner()", &[])? != [true] {
                return Err(Error::remote(format!(
                    "only the role that set up {} may say who has access; connect as that one",
                    self.server
                ))
                .into());
            }
            self.script("SELECT loci.drop_stale_grants()")?;
            let id = self.role(role)?;
            // It may be given by the name that it has now.
            let sql = "SELECT wing FROM loci.wings WHERE $1 IN (wing, label) ORDER BY wing = $1";
            let shelf = self.column::<String>(sql, &[(&wing, Type::TEXT)])?.pop().unwrap_or_else(|| wing.clone());
            let key: [Param; 2] = [(&id, Type::OID), (&shelf, Type::TEXT)];
            let had = self.rows("DELETE FROM loci.grants WHERE role = $1 AND wing = $2 RETURNING 1", &key)?;
            match can_write {
                Some(can_write) => {
                    let sql = "INSERT INTO loci.grants VALUES ($1, $2, $3)";
                    self.rows(sql, &[(&id, Type::OID), (&shelf, Type::TEXT), (&can_write, Type::BOOL)])?;
                }
                None if had.is_empty() => {
                    return Err(Error::not_found(format!(
                        "the role {role} was not granted {shelf} itself; `loci remote grants` lists who was"
                    ))
                    .into());
                }
                None => {}
            }
            Ok(shelf)
        })
    }

    fn role(&self, name: &str) -> Result<u32, Fault> {
        let sql = "SELECT oid FROM pg_roles WHERE rolname::text IN ($1, lower($1)) ORDER BY rolname::text = $1";
        self.column(sql, &[(&name, Type::TEXT)])?.pop().ok_or_else(|| {
            Error::not_found(format!(
                "the server has no role called {name:?}; make it with `createuser`"
            ))
            .into()
        })
    }
}
