//! Times that were given as flags, arguments or parameters. An error names the one that was wrong.

use anyhow::{Context, Result};
use loci_palace::{Calendar, Time};

pub(crate) trait Times {
    fn time(&self, name: &'static str, text: Option<impl AsRef<str>>) -> Result<Option<Time>>;

    /// A bare span such as `7d` lies ahead.
    fn deadline(&self, name: &'static str, text: Option<impl AsRef<str>>) -> Result<Option<Time>>;

    /// A fact's bare date is 00:00 UTC, wherever it is typed.
    fn fact_time(&self, name: &'static str, text: Option<impl AsRef<str>>) -> Result<Option<Time>>;
}

impl Times for Calendar {
    fn time(&self, name: &'static str, text: Option<impl AsRef<str>>) -> Result<Option<Time>> {
        text.map(|text| self.parse(text.as_ref())).transpose().context(name)
    }

    fn deadline(&self, name: &'static str, text: Option<impl AsRef<str>>) -> Result<Option<Time>> {
        text.map(|text| self.parse_deadline(text.as_ref())).transpose().context(name)
    }

    fn fact_time(&self, name: &'static str, text: Option<impl AsRef<str>>) -> Result<Option<Time>> {
        text.map(|text| self.parse_for_fact(text.as_ref())).transpose().context(name)
    }
}
