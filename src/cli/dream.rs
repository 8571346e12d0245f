//! `dream`: says what it would send to an LLM and where, and does so once the user agrees.

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use indicatif::HumanCount;
use loci_palace::{ChatEndpoint, DreamRequest, Dreaming, Dreamt, Error, mask};
use serde_json::json;

use super::app::App;
use super::progress;
use super::terminal::{confirm, count, exit_code, inert};
use crate::hosts::Host;
use crate::times::Times;

/// Not a provider's usual variable, whose key would then go to any address.
const KEY: &str = "LOCI_LLM_KEY";

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("llm").required(true).args(["host", "endpoint"])))]
#[command(after_help = "Example: loci dream --endpoint http://localhost:11434/v1 --model qwen3")]
pub(super) struct Args {
    /// Ask this host's model, through its own command line
    #[arg(long, value_enum, ignore_case = true)]
    host: Option<&'static Host>,
    /// Ask this OpenAI-compatible server; a key for it is taken from LOCI_LLM_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    endpoint: Option<String>,
    /// The model to ask there
    #[arg(long, value_name = "NAME", conflicts_with = "host")]
    model: Option<String>,
    /// Send no more than about this many tokens; the next run goes on from there
    #[arg(long, value_name = "TOKENS", default_value_t = 50_000)]
    budget: usize,
    /// Only this project's conversations
    #[arg(long, value_name = "NAME")]
    wing: Option<String>,
    /// Only those that were active at or after this time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Say what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

type Ask = Box<dyn Fn(&str) -> Result<String>>;

/// Where the text goes, and how.
fn llm(Args { host, endpoint, model, .. }: &Args) -> Result<(String, Ask)> {
    if let Some(host) = *host {
        if !host.can_be_asked() {
            Err(Error::invalid(format!(
                "{} cannot be run without its tools; name another host",
                host.title
            )))?;
        }
        return Ok((
            format!("{}, and so to its model's provider", host.title),
            Box::new(|prompt| host.ask(prompt)),
        ));
    }
    let [url, model] = [endpoint, model].map(|it| it.clone().unwrap_or_default());
    let key = std::env::var(KEY).ok().filter(|key| !key.is_empty());
    let server = ChatEndpoint::new(&url, &model, key)
        .map_err(|cause| Error::invalid(format!("--endpoint: {cause}")))?;
    let (place, schema) = (format!("{model} at {}", mask(&url)), Dreaming::answer_schema());
    let named = place.clone();
    Ok((
        place,
        Box::new(move |prompt| {
            server.ask(prompt, &schema).map_err(|cause| anyhow!("{named}: {cause}"))
        }),
    ))
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    let ((destination, ask), palace) = (llm(args)?, app.open()?);
    let since = app.calendar.time("--since", args.since.as_ref())?;
    let plan = palace.dreaming().plan(&DreamRequest {
        wing: args.wing.clone(),
        since,
        budget: args.budget,
    })?;
    let left = (plan.left > 0).then(|| {
        format!(" --budget leaves {} for another run.", count(plan.left as u64, "message"))
    });
    let told = match plan.messages {
        0 => "There is nothing to send.".to_owned(),
        messages => format!(
            "This sends {} of {}, about {} tokens in {}, to {destination}. Secrets of known shapes are masked.",
            count(messages as u64, "message"),
            count(plan.conversations as u64, "conversation"),
            HumanCount(plan.tokens as u64),
            count(plan.requests as u64, "request"),
        ),
    };
    // With --json too, since it must come before the question.
    anstream::eprintln!("{}{}", inert(&told), left.unwrap_or_default());
    let is_due = plan.messages > 0 && !args.dry_run;
    let is_sent = is_due && (args.yes || confirm("Send them?")?);
    let dreamt = if is_sent {
        palace.dreaming().run(&plan, &ask, &mut progress::bars())?
    } else {
        Dreamt::default()
    };
    app.warn(&dreamt.warnings);
    app.print(&json!({ "destination": destination, "plan": plan, "sent": is_sent, "result": dreamt }), |out| match is_sent {
        true => writeln!(
            out,
            "{} to review with `loci tidy`; {} dropped, since their drawers do not bear them out.",
            count(dreamt.proposed as u64, "proposal"),
            dreamt.dropped
        ),
        false if is_due => writeln!(out, "Nothing was sent; add --yes to send without being asked."),
        false => Ok(()),
    })?;
    Ok(exit_code(is_sent == is_due && !dreamt.is_cut_short))
}
