//! A request's parameters. Each is taken once, and one that nothing takes is an error.

use anyhow::{Context, Result};
use loci_palace::{
    CONDITIONS, Calendar, Condition, Error, Filter, Takes, Time, Warnings, parse_flag,
};
use serde_json::Value;

use crate::spelling::for_http;
use crate::times::Times;

pub(super) struct Params {
    pairs: Vec<(String, String)>,
    pub(super) calendar: Calendar,
    /// A parameter that takes one value, and was given several.
    repeated: Option<String>,
    /// Where a value was not taken as it was given.
    pub(super) warnings: Warnings,
}

fn invalid(message: String) -> anyhow::Error {
    Error::invalid(message).into()
}

pub(super) fn spelled(warnings: &Warnings) -> Vec<String> {
    warnings.iter().map(|warning| warning.render(for_http)).collect()
}

impl Params {
    /// An empty value counts as none, as a form sends it.
    pub(super) fn new(mut pairs: Vec<(String, String)>, calendar: Calendar) -> Self {
        pairs.retain(|(name, value)| name != "token" && !value.is_empty());
        Self { pairs, calendar, repeated: None, warnings: Warnings::default() }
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
                earlier.chain(spelled(&self.warnings).into_iter().map(Value::from)).collect();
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

    pub(super) fn flag(&mut self, name: &'static str) -> Result<bool> {
        self.text(name).map_or(Ok(false), |text| parse_flag(&text)).context(name)
    }

    pub(super) fn fact_time(&mut self, name: &'static str) -> Result<Option<Time>> {
        let text = self.text(name);
        self.calendar.fact_time(name, text)
    }

    pub(super) fn filter(&mut self) -> Result<Filter> {
        let mut filter = Filter::default();
        for condition @ Condition { name, takes, .. } in CONDITIONS {
            let values = match takes {
                Takes::Nothing | Takes::One(_) => self.text(name).into_iter().collect(),
                Takes::Several(_) | Takes::Words(_) => self.all(name),
            };
            values
                .iter()
                .try_for_each(|it| condition.apply(&mut filter, it, &self.calendar))
                .context(name)?;
        }
        Ok(filter)
    }
}
