//! The filters as flags, made from the palace's table of them.

use std::str::FromStr;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use loci_palace::{CONDITIONS, Condition, Filter, Takes, UnknownWord};

use super::app::App;

/// A parser for one of the palace's closed sets of words, which lists them in the help.
pub(super) fn one_of<T>(words: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = UnknownWord> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse())
}

/// Each value that was given, with its filter.
pub(super) struct Filters(Vec<(&'static Condition, String)>);

fn flag(condition: &Condition) -> String {
    condition.name.replace('_', "-")
}

impl Filters {
    pub(super) fn resolve(self, app: &App) -> Result<Filter> {
        let mut filter = Filter::default();
        for (condition, value) in self.0 {
            condition
                .apply(&mut filter, &value, &app.calendar)
                .with_context(|| format!("--{}", flag(condition)))?;
        }
        Ok(filter)
    }
}

impl clap::Args for Filters {
    fn augment_args(command: Command) -> Command {
        command.args(CONDITIONS.iter().map(|condition| {
            let arg = Arg::new(condition.name).long(flag(condition)).help(condition.help);
            let arg = arg.help_heading("Filters (repeat one to allow several values)");
            match condition.takes {
                Takes::Nothing if condition.name == "tunnels" => {
                    arg.action(ArgAction::SetTrue).requires("wing")
                }
                Takes::Nothing => arg.action(ArgAction::SetTrue),
                Takes::One(noun) => arg.value_name(noun),
                Takes::Several(noun) => arg.value_name(noun).action(ArgAction::Append),
                Takes::Words(words) => arg
                    .value_name(condition.name.to_uppercase())
                    .value_parser(PossibleValuesParser::new(words))
                    .action(ArgAction::Append)
                    .ignore_case(true)
                    .value_delimiter(','),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Filters {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = CONDITIONS.iter().flat_map(|condition| {
            let values = matches.get_raw(condition.name).into_iter().flatten();
            values.map(move |value| (condition, value.to_string_lossy().into_owned()))
        });
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|filters| *self = filters)
    }
}
