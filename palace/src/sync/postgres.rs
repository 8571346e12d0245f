//! A palace that a team shares on PostgreSQL: the batches, as a folder has them, and tables that are
//! derived from them so that it can be searched without being copied. All SQL on it is in this module.

mod access;
mod depot;
mod index;
mod reader;
mod schema;
mod server;
mod session;
mod tls;

pub(crate) use self::depot::Warehouse;
pub(crate) use self::reader::{Meaning, Nominee, Reader, ServerFilter, ServerWing, Words};
pub(crate) use self::server::Server;
pub(crate) use self::session::{Patience, Session};
