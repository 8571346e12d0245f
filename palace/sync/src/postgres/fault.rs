//! What can go wrong on a connection, and the step to take.

use std::error::Error as _;
use std::time::Duration;

use loci_core::Error;
use tokio_postgres::error::SqlState;

use super::server::Server;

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

pub(super) fn explain(server: &Server, fault: Fault) -> Error {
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
        Some("28000") if cause.contains("certificate") => "name yours with sslcert and sslkey",
        Some("28000") if cause.contains("pg_hba") => "ask whoever runs it how you may connect",
        Some(code) if code.starts_with("28") => PASSWORD,
        Some("25006") => "name the primary, or add target_session_attrs=read-write",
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
