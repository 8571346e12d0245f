//! A palace that a team shares on PostgreSQL: the batches, as a folder has them, and tables that are
//! derived from them so that it can be searched without being copied. All SQL on it is in this module.

mod access;
mod connect;
mod fault;
mod index;
mod reader;
mod rows;
mod schema;
mod server;
mod session;
mod settings;
mod statements;
mod tls;
mod transport;

pub use self::reader::{QueryVector, Reader, ServerFilter, ServerHit, ServerWing, WeightedTerms};
pub use self::server::Server;
pub use self::session::{Session, Timeouts};
pub(crate) use self::settings::is_connection_string;
pub use self::transport::PostgresTransport;
