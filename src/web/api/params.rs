//! A request's parameters. Each is taken once, and one that nothing takes is an error.

use std::ops::Range;

use anyhow::{Context, Result};
use loci_palace::{
    CONDITIONS, Calendar, Condition, Error, Filter, Hint, Message, Takes, Time, Warnings,
    parse_flag,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::spelling::{for_http, for_page};
use crate::times::Times;

const USUAL_LIMIT: usize = 50;
const HIGHEST_LIMIT: usize = 1000;

pub(super) struct Params {
    pairs: Vec<(String, String)>,
    pub(super) calendar: Calendar,
    /// Whether the calendar is in a zone that the request has named.
    pub(super) is_zoned: bool,
    /// How a message names its next step.
    pub(super) spell: fn(Hint) -> &'static str,
    /// A parameter that takes one value, and was given several.
    repeated: Option<String>,
    /// Where a value was not taken as it was given.
    pub(super) warnings: Warnings,
}

fn invalid(message: String) -> anyhow::Error {
    Error::invalid(message).into()
}

impl Params {
    /// An empty value counts as none, as a form sends it.
    pub(super) fn new(mut pairs: Vec<(String, String)>, calendar: Calendar) -> Result<Self> {
        pairs.retain(|(name, value)| name != "token" && !value.is_empty());
        let mut params = Self {
            pairs,
            calendar,
            is_zoned: false,
            spell: for_http,
            repeated: None,
            warnings: Warnings::default(),
        };
        if let Some(zone) = params.text("zone") {
            (params.calendar, params.is_zoned) =
                (Calendar::named(params.calendar.now(), &zone)?, true);
        }
        if params.flag("for_page")? {
            params.spell = for_page;
        }
        Ok(params)
    }

    /// A misspelt filter would otherwise let everything through.
    pub(super) fn refuse_all_but(&self, name: Option<&str>) -> Result<()> {
        if let Some((name, _)) = self.pairs.iter().find(|(given, _)| Some(&**given) != name) {
            return Err(invalid(format!("this route has no parameter {name:?}; leave it out")));
        }
        self.refuse_repeated()
    }

    fn refuse_repeated(&self) -> Result<()> {
        if let Some(name) = &self.repeated {
            return Err(invalid(format!("the parameter {name:?} takes one value; give it once")));
        }
        Ok(())
    }

    /// An answer, with its operation's warnings and those about the parameters.
    pub(super) fn answer(&self, mut answer: Value, warnings: &[Message]) -> Result<Value> {
        answer["warnings"] =
            warnings.iter().chain(&*self.warnings).map(|it| it.render(self.spell)).collect();
        Ok(answer)
    }

    pub(super) fn limit(&mut self) -> Result<usize> {
        let wanted = self.number("limit")?.unwrap_or(USUAL_LIMIT);
        if wanted > HIGHEST_LIMIT {
            self.warnings.push(format!("limit was lowered to {HIGHEST_LIMIT}, its highest"));
        }
        Ok(wanted.min(HIGHEST_LIMIT))
    }

    /// What `from` and `limit` ask for of a list.
    pub(super) fn stretch(&mut self) -> Result<Range<usize>> {
        let from = self.number("from")?.unwrap_or(0);
        Ok(from..from.saturating_add(self.limit()?))
    }

    /// That stretch of a whole list, under a name.
    pub(super) fn page(&mut self, name: &str, all: &[impl Serialize]) -> Result<Value> {
        let Range { start, end } = self.stretch()?;
        let items = Vec::from_iter(all.iter().take(end).skip(start));
        self.answer(json!({ name: items, "from": start, "total": all.len() }), &[])
    }

    pub(super) fn all(&mut self, name: &str) -> Vec<String> {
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
        let text = self.text(name);
        // A change must not be made to one of two.
        self.refuse_repeated()?;
        text.ok_or_else(|| invalid(format!("the parameter {name:?} is missing; give it")))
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
