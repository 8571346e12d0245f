//! Starting Loci just as a host's settings say, to see that it answers.

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use loci_palace::{Fields, brief};
use serde_json::{Value, json};

use super::event::Event;
use super::files::Files;
use super::headless::HEADLESS;
use super::hook_entries::Start;

/// The value of [`HEADLESS`] at which a hook only says whether it understands its command line.
pub(crate) const PROBE: &str = "probe";

const PATIENCE: Duration = Duration::from_secs(20);

impl Files {
    /// None if Loci is not in its settings.
    pub(crate) fn prove(&self) -> Option<Result<()>> {
        let (hooks, server) = (self.hooks(), self.server());
        let prove = || {
            for &(event, name) in self.host.hooks.events.iter().filter(|_| !hooks.is_empty()) {
                ensure!(
                    event == Event::FileRead || hooks.iter().any(|it| it.event == Some(event)),
                    "its {name} hook is missing"
                );
            }
            for (hook, command) in hooks.iter().filter_map(|hook| Some((hook, hook.command()?))) {
                let name = hook.event.map(Event::name).unwrap_or_default();
                let reply =
                    run(command, &json!({})).with_context(|| format!("its {name} hook fails"))?;
                ensure!(
                    reply["loci"] == true && reply["version"] == env!("CARGO_PKG_VERSION"),
                    "its {name} hook fails: {}",
                    reply.text("misuse").unwrap_or("it is another version's")
                );
            }
            ensure!(
                !hooks.iter().any(Start::is_unguarded),
                "its hooks could block a prompt if Loci were moved"
            );
            let Some((words, variables)) = &server else { return Ok(()) };
            let mut command = Command::new(&words[0]);
            let variables = variables.as_object().into_iter().flatten();
            command
                .args(&words[1..])
                .envs(variables.filter_map(|(name, it)| Some((name, it.as_str()?))));
            let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "doctor", "version": "1" } });
            let greeting =
                json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client });
            let reply = run(command, &greeting).context("its MCP server fails")?;
            ensure!(
                reply["result"]["serverInfo"].is_object(),
                "its MCP server does not answer as one"
            );
            Ok(())
        };
        (!hooks.is_empty() || server.is_some()).then(prove)
    }
}

/// The first value that a program prints, given one.
fn run(mut command: Command, input: &Value) -> Result<Value> {
    let (mut given, mut printed, mut complaints) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    writeln!(given, "{input}").and_then(|()| given.rewind())?;
    command.env(HEADLESS, PROBE).env_remove("LOCI_PALACE").stdin(Stdio::from(given));
    let started = command.stdout(printed.try_clone()?).stderr(complaints.try_clone()?).spawn();
    let (mut child, began) = (
        started
            .with_context(|| format!("{} cannot be started", command.get_program().display()))?,
        Instant::now(),
    );
    while child.try_wait()?.is_none() {
        if began.elapsed() > PATIENCE {
            child.kill().and_then(|()| child.wait())?;
            bail!("it gave no answer in {PATIENCE:?}");
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let mut complaint = Vec::new();
    printed.rewind().and(complaints.rewind()).and(complaints.read_to_end(&mut complaint))?;
    let first =
        serde_json::Deserializer::from_reader(printed).into_iter().next().and_then(Result::ok);
    first.with_context(|| {
        format!("it gave no answer ({})", brief(&String::from_utf8_lossy(&complaint), 200))
    })
}
