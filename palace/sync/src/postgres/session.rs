//! One connection, used without `async`. Nothing waits on it for ever.

use std::error::Error as _;
use std::time::Duration;

use loci_core::{Error, Result, join};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio_postgres::config::{ChannelBinding, SslMode as Tls};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSqlOwned, ToSql, Type};
use tokio_postgres::{Client, Config, Row};

use super::server::{Server, SslMode};
use super::tls;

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

#[derive(Debug)]
pub enum Fault {
    Postgres(tokio_postgres::Error),
    Silence(Duration),
    Other(Error),
}

impl Fault {
    pub(super) fn is(&self, state: &SqlState) -> bool {
        matches!(self, Self::Postgres(error) if error.code() == Some(state))
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Postgres(error)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// It can be used and dropped inside another runtime, which tokio's own cannot.
struct Driver(Option<Runtime>);

impl Driver {
    fn wait<T: Send>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>> + Send,
    ) -> Result<T, Fault> {
        let run =
            || self.0.as_ref()?.block_on(async { tokio::time::timeout(limit, work).await.ok() });
        let outcome = if Handle::try_current().is_ok() {
            std::thread::scope(|scope| join(scope.spawn(run)))
        } else {
            run()
        };
        Ok(outcome.ok_or(Fault::Silence(limit))??)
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
        let mut config = Config::new();
        config.host(&server.host).port(server.port).user(&server.user).dbname(&server.database);
        config.application_name("loci").keepalives_idle(Duration::from_secs(30));
        config.ssl_mode(match server.ssl_mode {
            _ if server.host.starts_with('/') => Tls::Disable,
            SslMode::Disable => Tls::Disable,
            SslMode::Allow | SslMode::Prefer => Tls::Prefer,
            _ => Tls::Require,
        });
        if server.binds_channel {
            config.channel_binding(ChannelBinding::Require);
        }
        if let Some(password) = server.password()? {
            config.password(password);
        }
        let runtime = Builder::new_current_thread().enable_all().build();
        let driver = Driver(Some(
            runtime.map_err(|cause| Error::remote(format!("cannot use the network: {cause}")))?,
        ));
        let ((to_connect, to_answer), tls) = (timeouts.seconds(), tls::connector(server)?);
        let connect = async {
            let (client, connection) = config.connect(tls).await?;
            tokio::spawn(connection);
            Ok(client)
        };
        let to_connect =
            server.connect_seconds.filter(|seconds| *seconds > 0).unwrap_or(to_connect);
        let client = driver
            .wait(Duration::from_secs(to_connect), connect)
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

fn explain(server: &Server, fault: Fault) -> Error {
    const RETRY: &str = "check that the server is running and can be reached, and try again";
    const PASSWORD: &str =
        "check the role's name, and give its password in PGPASSWORD or ~/.pgpass";

    let error = match fault {
        Fault::Other(error) => return error,
        Fault::Silence(limit) => {
            return Error::remote(format!(
                "{server} did not answer within {} s; {RETRY}",
                limit.as_secs()
            ));
        }
        Fault::Postgres(error) => error,
    };
    let cause = match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => source.to_string(),
        (None, None) => error.to_string(),
    };
    let step = match error.code().map(SqlState::code) {
        Some(code) if code.starts_with("28") => PASSWORD,
        Some("3D000") => "make the database first, with `createdb`",
        Some("42501") => "ask the database's owner for that right",
        Some(code) if !code.starts_with("57") && !code.starts_with("08") => "see the server's log",
        // The client keeps the kinds of its own errors private. A wrong guess costs only the advice.
        None if cause.contains("password") => PASSWORD,
        None if cause.contains("certificate") => {
            "name the authority that signed it with ?sslrootcert=FILE, and connect by a name that it has"
        }
        None if cause.contains("TLS") => {
            "turn TLS on there, or add ?sslmode=disable if the network is trusted"
        }
        _ => RETRY,
    };
    Error::remote(format!("cannot use {server}: {cause}; {step}"))
}
