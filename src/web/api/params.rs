//! A request's parameters. Each is taken once, and one that nothing takes is an error.

use std::str::FromStr;

use anyhow::{Context, Result};
use loci_palace::{Calendar, Error, Filter, Time, UnknownWord};
use serde_json::Value;

pub(super) struct Params {
    pairs: Vec<(String, String)>,
    pub(super) calendar: Calendar,
    /// A parameter that takes one value, and was given several.
    repeated: Option<String>,
    /// Where a value was not taken as it was given.
    pub(super) warnings: Vec<String>,
}

fn invalid(message: String) -> anyhow::Error {
    Error::Invalid(message).into()
}

impl Params {
    /// An empty value counts as none, as a form sends it.
    pub(super) fn new(mut pairs: Vec<(String, String)>, calendar: Calendar) -> Self {
        pairs.retain(|(name, value)| name != "token" && !value.is_empty());
        Self { pairs, calendar, repeated: None, warnings: Vec::new() }
    }

    /// A misspelt filter would otherwise let everything through.
    pub(super) fn finish(self, mut answer: Value) -> Result<Value> {
        if let Some((name, _)) = self.pairs.first() {
            return Err(invalid(format!("this route has no parameter {name:?}; leave it out")));
        }
        if let Some(name) = self.repeated {
            return Err(invalid(format!("the parameter {name:?} takes one value; give it once")));
        }
        if !self.warnings.is_empty() {
            let earlier = answer["warnings"].as_array().into_iter().flatten().cloned();
            answer["warnings"] =
                earlier.chain(self.warnings.into_iter().map(Value::from)).collect();
        }
        Ok(answer)
    }

    fn all(&mut self, name: &str) -> Vec<String> {
        self.pairs.extract_if(.., |(given, _)| given == name).map(|(_, value)| value).collect()
    }

    pub(super) fn text(&mut self, name: &str) -> Option<String> {
        let mut values = self.all(name);
        values.dedup();
        if values.len() > 1 {
            self.repeated = Some(name.to_owned());
        }
        values.into_iter().next()
    }

    pub(super) fn required(&mut self, name: &str) -> Result<String> {
        self.text(name)
            .ok_or_else(|| invalid(format!("the parameter {name:?} is missing; give it")))
    }

    pub(super) fn number(&mut self, name: &str) -> Result<Option<usize>> {
        let parse = |text: String| {
            text.trim()
                .parse()
                .map_err(|_| invalid(format!("{name} is {text:?}; give a whole number")))
        };
        self.text(name).map(parse).transpose()
    }

    pub(super) fn flag(&mut self, name: &str) -> Result<bool> {
        match self.text(name).map(|text| text.to_lowercase()).as_deref() {
            None | Some("false" | "0") => Ok(false),
            Some("true" | "1") => Ok(true),
            Some(other) => Err(invalid(format!("{name} is {other:?}; give true or false"))),
        }
    }

    /// Repeated, or with commas between them.
    pub(super) fn words<T: FromStr<Err = UnknownWord>>(
        &mut self,
        name: &'static str,
    ) -> Result<Vec<T>> {
        self.all(name)
            .iter()
            .flat_map(|words| words.split(','))
            .map(|word| word.parse().context(name))
            .collect()
    }

    fn time(&mut self, name: &'static str) -> Result<Option<Time>> {
        self.text(name).map(|text| self.calendar.parse(&text)).transpose().context(name)
    }

    pub(super) fn fact_time(&mut self, name: &'static str) -> Result<Option<Time>> {
        self.text(name).map(|text| self.calendar.parse_for_fact(&text)).transpose().context(name)
    }

    pub(super) fn filter(&mut self) -> Result<Filter> {
        let mut filter = Filter::default();
        (filter.wings, filter.rooms, filter.thread) =
            (self.all("wing"), self.all("room"), self.text("thread"));
        (filter.halls, filter.voices) = (self.words("hall")?, self.words("voice")?);
        (filter.memories, filter.todos) = (self.words("memory")?, self.words("todo")?);
        (filter.authors, filter.hosts) = (self.all("author"), self.all("host"));
        (filter.files, filter.tools) = (self.all("file"), self.all("tool"));
        (filter.failed, filter.pinned) = (self.flag("failed")?, self.flag("pinned")?);
        (filter.expired, filter.tunnels) = (self.flag("expired")?, self.flag("tunnels")?);
        (filter.since, filter.before) = (self.time("since")?, self.time("before")?);
        Ok(filter)
    }
}
