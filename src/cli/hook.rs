//! `hook`, which must run even when its command line is wrong: a host takes the usual exit code
//! for misuse as an order to erase the prompt, or to keep the agent from stopping.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, ValueEnum};

use super::Cli;
use crate::hooks::{self, Call};
use crate::hosts::{Event, Host};
use crate::location::Location;

#[derive(clap::Args)]
#[command(
    after_help = "`loci setup` installs these. Each reads the host's JSON on standard input, and always exits 0.\n\nExample: loci hook stop --host claude-code < event.json",
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
pub(super) struct Args {
    /// What is happening in the host
    #[arg(value_enum, ignore_case = true, required = true)]
    event: Option<Event>,
    /// Whose protocol to speak
    #[arg(long, value_enum, ignore_case = true, default_value = "claude-code")]
    host: &'static Host,
    /// Do nothing if `loci setup` has installed this hook too
    #[arg(long)]
    plugin: bool,
    #[command(subcommand)]
    as_mempalace: Option<AsMemPalace>,
}

#[derive(clap::Subcommand)]
enum AsMemPalace {
    /// The same, as MemPalace spells it
    #[command(hide = true)]
    Run {
        #[arg(long, value_enum, ignore_case = true)]
        hook: Event,
        #[arg(long, value_enum, ignore_case = true, default_value = "claude-code")]
        harness: &'static Host,
    },
}

pub(super) fn run(cli: &Cli, args: &Args) {
    let (host, event) = match args.as_mempalace {
        Some(AsMemPalace::Run { hook, harness }) => (harness, Some(hook)),
        None => (args.host, args.event),
    };
    let (location, misuse) = match cli.location() {
        Ok(location) => (Ok(location), None),
        Err(error) => (Location::new(cli.palace.clone()), Some(format!("{error:#}"))),
    };
    hooks::run(location, Call { host, event, is_plugin: args.plugin, misuse });
}

/// Runs the hook that a refused command line was meant to be, and says whether it was one.
pub(super) fn salvage(error: &clap::Error) -> bool {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let cli = Cli::command();
    let is_value = |at: usize| at > 0 && (words[at - 1] == "--palace" || words[at - 1] == "--now");
    let command =
        (0..words.len()).find(|at| !is_value(*at) && cli.find_subcommand(&words[*at]).is_some());
    let Some(command) = command.filter(|at| words[*at] == "hook") else { return false };

    let option = |name: &str, variable: &str| {
        let apart = words.iter().skip_while(|word| *word != name).nth(1).cloned();
        let joined =
            words.iter().find_map(|word| word.to_str()?.strip_prefix(name)?.strip_prefix('='));
        apart.or(joined.map(OsString::from)).or_else(|| std::env::var_os(variable))
    };
    let location =
        Location::new(option("--palace", "LOCI_PALACE").map(PathBuf::from)).map(|location| {
            let now = option("--now", "LOCI_NOW")
                .and_then(|now| location.calendar().parse(now.to_str()?).ok());
            Location { stopped_at: now, ..location }
        });
    let event = words[command..].iter().find_map(|word| Event::from_str(word.to_str()?, true).ok());
    let host = words[command..]
        .iter()
        .find_map(|word| <&Host>::from_str(word.to_str()?.rsplit('=').next()?, true).ok());
    let message = error.to_string();
    let cause = message
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ")
        .trim_end_matches(':');
    let misuse = format!("its command line is wrong ({cause}); `loci setup` corrects it");
    hooks::run(
        location,
        Call {
            host: host.unwrap_or(Host::DEFAULT),
            event,
            is_plugin: words.iter().any(|word| word == "--plugin"),
            misuse: Some(misuse),
        },
    );
    true
}
