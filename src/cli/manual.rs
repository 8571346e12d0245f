//! Completions and the man page, both made from the help.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Cli, reference};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loci completions bash > ~/.local/share/bash-completion/completions/loci\n  loci completions fish > ~/.config/fish/completions/loci.fish"
)]
pub(super) struct CompletionsArgs {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Example: loci man > ~/.local/share/man/man1/loci.1")]
pub(super) struct ManArgs {
    /// Print the same as Markdown, with the settings, MCP tools and routes
    #[arg(long)]
    markdown: bool,
}

pub(super) fn completions(args: &CompletionsArgs) -> Result<()> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "loci", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

pub(super) fn man(args: &ManArgs) -> Result<()> {
    let out = &mut io::stdout().lock();
    if args.markdown {
        let pages = [("loci".to_owned(), help_of(root()))].into_iter().chain(pages());
        return Ok(reference::write(out, pages)?);
    }
    let man = Man::new(root());
    man.render_title(out)?;
    man.render_name_section(out)?;
    man.render_synopsis_section(out)?;
    man.render_options_section(out)?;
    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    for (name, help) in pages() {
        roff.control("SS", [name.as_str()]).control("nf", []).text([roman(help)]).control("fi", []);
    }
    Ok(roff.to_writer(out)?)
}

/// The same on every machine: at one width, and without the values of its variables.
fn root() -> Command {
    Cli::command().term_width(100).mut_args(|arg| arg.hide_env_values(true))
}

fn help_of(mut command: Command) -> String {
    let help = command.render_help().to_string();
    help.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// Each command that is not hidden, with its whole name.
fn commands(parent: &Command, name: &str) -> Vec<(String, Command)> {
    let with_its_own = |command: &Command| {
        let name = format!("{name} {}", command.get_name());
        [vec![(name.clone(), command.clone())], commands(command, &name)].concat()
    };
    parent
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .flat_map(with_its_own)
        .collect()
}

/// Each command's name and help, without the global options.
fn pages() -> impl Iterator<Item = (String, String)> {
    commands(&root(), "loci").into_iter().map(|(name, command)| {
        let help = help_of(
            command
                .bin_name(name.clone())
                .term_width(100)
                .disable_help_flag(true)
                .disable_help_subcommand(true),
        );
        (name, help)
    })
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        for (name, mut command) in commands(&root(), "loci") {
            command.build();
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let (_, examples) =
                help.split_once("Example").unwrap_or_else(|| panic!("{name} has no example"));
            let examples: Vec<&str> = examples
                .lines()
                .filter_map(|line| line.find(&name).map(|at| &line[at..]))
                .collect();
            assert!(!examples.is_empty(), "{name}");
            for example in examples {
                let words = shlex::split(example).unwrap();
                let own = words.iter().take_while(|word| !["|", ">", "<"].contains(&word.as_str()));
                assert!(Cli::try_parse_from(own).is_ok(), "{example}");
            }
        }
    }
}
