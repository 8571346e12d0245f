//! A palace that a team shares on PostgreSQL: the batches, as a folder has them, and tables that are
//! derived from them so that it can be searched without being copied. All SQL on it is in this module.

mod access;
mod index;
mod reader;
mod schema;
mod server;
mod session;
mod tls;
mod transport;

pub use self::reader::{QueryVector, Reader, ServerFilter, ServerHit, ServerWing, WeightedTerms};
pub use self::server::Server;
pub use self::session::{Session, Timeouts};
pub use self::transport::PostgresTransport;
