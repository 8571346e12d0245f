//! One connection, used without `async`. Nothing waits on it for ever.

use std::pin::pin;
use std::time::Duration;

use loci_core::{Error, Result, join};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSqlOwned, ToSql, Type};
use tokio_postgres::{Client, Row};

use super::connect::connect;
use super::fault::{Fault, explain};
use super::server::Server;

/// How long the server may take.
#[derive(Debug, Clone, Copy)]
pub enum Timeouts {
    /// Someone awaits a search.
    Short,
    /// A batch may have to wait for others'.
    Long,
}

impl Timeouts {
    /// To connect, and to answer.
    fn seconds(self) -> (u64, u64) {
        match self {
            Self::Short => (3, 10),
            Self::Long => (15, 600),
        }
    }
}

/// A statement's parameter. Saying its type saves a round trip.
pub(super) type Param<'a> = (&'a (dyn ToSql + Sync), Type);

/// A value in a row that is copied in.
pub(super) type Cell = (Box<dyn ToSql + Send + Sync>, Type);

/// It can be used and dropped inside another runtime, which tokio's own cannot.
struct Driver(Option<Runtime>);

impl Driver {
    fn wait<T: Send, E: Send + Into<Fault>>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, E>> + Send,
    ) -> Result<T, Fault> {
        let run =
            || self.0.as_ref()?.block_on(async { tokio::time::timeout(limit, work).await.ok() });
        let outcome = if Handle::try_current().is_ok() {
            std::thread::scope(|scope| join(scope.spawn(run)))
        } else {
            run()
        };
        outcome.ok_or(Fault::Silence(limit))?.map_err(Into::into)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

pub struct Session {
    client: Client,
    driver: Driver,
    limit: Duration,
    pub server: Server,
}

impl Session {
    pub fn open(server: &Server, timeouts: Timeouts) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let driver = Driver(Some(
            runtime.map_err(|cause| Error::remote(format!("cannot use the network: {cause}")))?,
        ));
        let (to_connect, to_answer) = timeouts.seconds();
        let client = driver
            .wait(Duration::MAX, connect(server, Duration::from_secs(to_connect)))
            .map_err(|fault| explain(server, fault))?;
        Ok(Self { client, driver, limit: Duration::from_secs(to_answer), server: server.clone() })
    }

    pub fn is_closed(&self) -> bool {
        // It notices only while the runtime runs.
        self.client.is_closed()
            || matches!(
                self.driver.wait(Duration::from_secs(1), self.client.check_connection()),
                Err(Fault::Postgres(_))
            )
    }

    pub fn rows(&self, sql: &str, params: &[Param]) -> Result<Vec<Row>, Fault> {
        self.driver.wait(self.limit, self.client.query_typed(sql, params))
    }

    pub fn column<T: FromSqlOwned>(&self, sql: &str, params: &[Param]) -> Result<Vec<T>, Fault> {
        self.rows(sql, params)?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    pub fn script(&self, sql: &str) -> Result<(), Fault> {
        self.driver.wait(self.limit, self.client.batch_execute(sql))
    }

    /// Adds rows to one of Loci's tables, within a transaction. `COPY` is closed to a role that policies
    /// bind, so they go through a temporary twin of the table.
    pub(super) fn copy(&self, table: &str, rows: &[Vec<Cell>]) -> Result<(), Fault> {
        let Some(first) = rows.first() else { return Ok(()) };
        let types = Vec::from_iter(first.iter().map(|(_, kind)| kind.clone()));
        let into: String = self
            .column("SELECT loci.copy_target($1)", &[(&table, Type::TEXT)])?
            .pop()
            .unwrap_or_default();
        self.driver.wait(self.limit, async {
            let sink =
                self.client.copy_in(&format!("COPY {into} FROM STDIN (FORMAT binary)")).await?;
            let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
            for row in rows {
                writer
                    .as_mut()
                    .write(&Vec::from_iter(row.iter().map(|(value, _)| &**value as _)))
                    .await?;
            }
            writer.finish().await
        })?;
        match into.starts_with("loci.") {
            true => Ok(()),
            false => self
                .script(&format!("INSERT INTO loci.{table} SELECT * FROM {into}; TRUNCATE {into}")),
        }
    }

    /// Runs `work`, and explains what goes wrong in it.
    pub fn ask<T>(&self, work: impl FnOnce() -> Result<T, Fault>) -> Result<T> {
        work().map_err(|fault| explain(&self.server, fault))
    }

    /// The same in one transaction, which is tried again if it met another head on.
    pub fn change<T>(&self, mut work: impl FnMut() -> Result<T, Fault>) -> Result<T> {
        const ATTEMPTS: usize = 5;

        let mut attempt = || {
            // Each statement must see what was committed while it waited for a lock.
            self.script("BEGIN ISOLATION LEVEL READ COMMITTED")?;
            let outcome = work().and_then(|outcome| self.script("COMMIT").map(|()| outcome));
            if matches!(outcome, Err(Fault::Postgres(_) | Fault::Other(_))) {
                // If this fails the connection is gone, and the transaction with it.
                let _ = self.script("ROLLBACK");
            }
            outcome
        };
        for _ in 1..ATTEMPTS {
            match attempt() {
                Err(fault) if fault.is(&SqlState::T_R_DEADLOCK_DETECTED) => {}
                outcome => return self.ask(|| outcome),
            }
        }
        self.ask(attempt)
    }
}
