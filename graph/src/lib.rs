//! When was it so? The time that every part of Loci shares.
//!
//! [`Time`] is an instant as it is stored and printed; [`Calendar`] reads dates as people type
//! them.

mod calendar;
mod time;

pub use calendar::{Calendar, DateError};
pub use time::Time;
