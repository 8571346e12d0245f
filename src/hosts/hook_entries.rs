//! Loci's hooks in a host's settings. Those with Claude Code's protocol put an event's handlers in groups.

use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use clap::ValueEnum;
use jsonc_parser::cst::{CstNode, CstObject};
use loci_palace::Fields;
use regex::Regex;
use serde_json::{Value, json};

use super::document::input;
use super::event::Event;
use super::host::{Host, Protocol};
use super::launch::{Launch, is_loci};
use super::shell::{GUARD, Shell};

/// A shell line with an operator outside its quotes, and the assignments that open one.
static JOINED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:[^'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*[;&|]"#).expect("it is valid")
});

static VARIABLES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:\w+=(?:[^\s'"]|'[^']*'|"[^"]*")*\s+)+"#).expect("it is valid")
});

pub(super) fn install(
    settings: &CstObject,
    host: &'static Host,
    launch: &Launch,
) -> Result<Vec<String>> {
    let file_hints = launch.file_hints.unwrap_or_else(|| {
        host.event(Event::FileRead)
            .is_some_and(|name| !handlers(settings, host, (Event::FileRead, name)).is_empty())
    });
    if !has_groups(host) && settings.get("version").is_none() {
        settings.append("version", input(&json!(1)));
    }
    set_all(settings, host, |event, variables| {
        let is_wanted = event != Event::FileRead || file_hints;
        is_wanted.then(|| handler(host, launch, event, variables)).transpose()
    })
}

pub(super) fn remove(settings: &CstObject, host: &'static Host) -> Result<Vec<String>> {
    let changes = set_all(settings, host, |_, _| Ok(None))?;
    let is_bare = !has_groups(host) && !changes.is_empty() && settings.properties().len() == 1;
    settings.get("version").filter(|_| is_bare).into_iter().for_each(|version| version.remove());
    Ok(changes)
}

fn has_groups(host: &Host) -> bool {
    matches!(host.hooks.protocol, Protocol::Claude { .. })
}

/// Loci's hook among the entries under one of a host's names for an event.
pub(super) fn find(entries: &[Value], host: &Host, (event, name): (Event, &str)) -> Option<Start> {
    let handlers = entries.iter().flat_map(|entry| entry.list("hooks").iter().chain([entry]));
    let start = handlers.filter_map(Start::of).find(|start| start.is_for(host, (event, name)))?;
    Some(Start { event: Some(event), ..start })
}

/// `variables` are those that the user has put before its line, which only a POSIX shell takes.
fn handler(host: &'static Host, launch: &Launch, event: Event, variables: &str) -> Result<Value> {
    let name = event.name();
    let mut words = vec!["hook", &name];
    if host.name != Host::DEFAULT.name {
        words.extend(["--host", host.name]);
    }
    // The hook gives up well before its host would stop it.
    let timeout = (host.hooks.timeout)(event, Event::time_limit(Some(event)).as_secs() + 6);
    let shell = match variables {
        "" => launch.shell.unwrap_or_else(host.hooks.shell),
        _ => Shell::Posix,
    };
    let command = format!("{variables}{}{GUARD}", launch.line(shell, &words)?);
    Ok(match host.hooks.protocol {
        Protocol::Cursor => json!({ "command": command, "timeout": timeout }),
        Protocol::Copilot => {
            json!({ "type": "command", "command": command, "timeoutSec": timeout })
        }
        // Only Claude Code has a choice.
        _ if shell == Shell::Power && host.name == Host::DEFAULT.name => {
            json!({ "type": "command", "command": command, "timeout": timeout, "shell": "powershell" })
        }
        _ => json!({ "type": "command", "command": command, "timeout": timeout }),
    })
}

/// A handler that starts one of Loci's hooks.
pub(super) struct Start {
    pub(super) program: String,
    arguments: Vec<String>,
    /// None if no shell runs it.
    line: Option<String>,
    /// What the user has put before it, such as `HF_HOME=/models`.
    variables: String,
    /// It is part of a longer line of the user's, which is left alone.
    is_wrapped: bool,
    pub(super) event: Option<Event>,
}

impl Start {
    pub(super) fn direct(program: &str, event: Event, flags: &[String]) -> Self {
        let arguments = [&["hook".to_owned(), event.name()], flags].concat();
        let (program, variables) = (program.to_owned(), String::new());
        Self { program, arguments, line: None, variables, is_wrapped: false, event: Some(event) }
    }

    pub(super) fn is_unguarded(&self) -> bool {
        !self.is_wrapped && self.line.as_ref().is_some_and(|line| !line.ends_with(GUARD))
    }

    /// None if that would run a command of the user's too.
    pub(super) fn command(&self) -> Option<Command> {
        let mut direct = Command::new(&self.program);
        direct.args(&self.arguments);
        (!self.is_wrapped)
            .then(|| self.line.as_ref().map_or(direct, |it| Shell::of(it).command(it)))
    }

    /// Under one of a host's names, a handler is that event's unless it is of another that has the name too.
    fn is_for(&self, host: &Host, (event, name): (Event, &str)) -> bool {
        self.event.is_none_or(|own| own == event || !host.hooks.events.contains(&(own, name)))
    }

    fn of(handler: &Value) -> Option<Self> {
        let line = handler.text("command")?;
        let command = line.strip_suffix(GUARD).unwrap_or(line);
        let (words, is_wrapped) = match handler["args"].as_array() {
            Some(args) => (
                std::iter::once(command)
                    .chain(args.iter().filter_map(Value::as_str))
                    .map(str::to_owned)
                    .collect(),
                false,
            ),
            None => (Shell::split(command)?, JOINED.is_match(command.trim_start_matches("& "))),
        };
        let variables = VARIABLES.find(command).map_or("", |found| found.as_str());
        let first = shlex::split(variables)?.len();
        let at = words
            .iter()
            .skip(first)
            .position(|word| is_loci(word))
            .filter(|at| *at == 0 || is_wrapped)?;
        let program = words[first + at].clone();
        words.contains(&"hook".to_owned()).then(|| Self {
            program,
            arguments: words[first + at + 1..].to_vec(),
            line: handler["args"].is_null().then(|| line.to_owned()),
            variables: variables.to_owned(),
            is_wrapped,
            event: words.iter().find_map(|word| Event::from_str(word, true).ok()),
        })
    }
}

/// Loci's handlers for an event, each with the group that it is in.
fn handlers(
    settings: &CstObject,
    host: &Host,
    (event, name): (Event, &str),
) -> Vec<(Option<CstObject>, CstNode, Start)> {
    let entries = settings.object_value("hooks").and_then(|hooks| hooks.array_value(name));
    let mut found = Vec::new();
    for entry in entries.iter().flat_map(|entries| entries.elements()) {
        let group = entry.as_object();
        match group.as_ref().and_then(|group| group.array_value("hooks")) {
            Some(all) => {
                found.extend(all.elements().into_iter().map(|handler| (group.clone(), handler)))
            }
            None => found.push((None, entry)),
        }
    }
    let ours = |(group, handler): (_, CstNode)| {
        Start::of(&handler.to_serde_value()?).map(|start| (group, handler, start))
    };
    found
        .into_iter()
        .filter_map(ours)
        .filter(|(.., start)| start.is_for(host, (event, name)))
        .collect()
}

fn set_all(
    settings: &CstObject,
    host: &'static Host,
    wanted: impl Fn(Event, &str) -> Result<Option<Value>>,
) -> Result<Vec<String>> {
    let changes = host
        .hooks
        .events
        .iter()
        .map(|&(event, name)| set(settings, host, (event, name), |it| wanted(event, it)));
    changes.filter_map(Result::transpose).collect()
}

/// Leaves an event with this one handler of Loci's, or none, and says what that took.
fn set(
    settings: &CstObject,
    host: &'static Host,
    (event, name): (Event, &str),
    wanted: impl FnOnce(&str) -> Result<Option<Value>>,
) -> Result<Option<String>> {
    let (wrapped, present): (Vec<_>, Vec<_>) = handlers(settings, host, (event, name))
        .into_iter()
        .partition(|(.., start)| start.is_wrapped);
    let command = |handler: &Value| handler["command"].as_str().unwrap_or_default().to_owned();
    let variables = present.first().map_or("", |(.., start)| &start.variables);
    let wanted = wanted(variables)?.filter(|_| wrapped.is_empty());
    let commands: Vec<String> = present
        .iter()
        .filter_map(|(_, handler, _)| handler.to_serde_value())
        .map(|handler| command(&handler))
        .collect();
    if commands.iter().cloned().eq(wanted.iter().map(command)) {
        return Ok(None);
    }
    let verb = if present.is_empty() { "add" } else { "update" };
    for (group, handler, _) in present {
        handler.remove();
        let is_empty = |group: &CstObject| {
            group.array_value("hooks").is_some_and(|rest| rest.elements().is_empty())
        };
        group.filter(is_empty).into_iter().for_each(CstObject::remove);
    }
    let hooks =
        settings.object_value_or_create("hooks").context("its \"hooks\" is not an object")?;
    let entries = hooks
        .array_value_or_create(name)
        .with_context(|| format!("its \"hooks\".{name:?} is not a list"))?;
    let Some(handler) = wanted else {
        if entries.elements().is_empty() {
            hooks.get(name).into_iter().for_each(|entry| entry.remove());
        }
        if hooks.properties().is_empty() {
            settings.get("hooks").into_iter().for_each(|section| section.remove());
        }
        return Ok(Some(format!("remove the {name} hook")));
    };
    entries.ensure_multiline();
    entries.append(input(&match event {
        _ if !has_groups(host) => handler.clone(),
        Event::FileRead => json!({ "matcher": "Read", "hooks": [handler] }),
        Event::AfterTool => json!({ "matcher": host.hooks.shell_tool, "hooks": [handler] }),
        _ => json!({ "hooks": [handler] }),
    }));
    Ok(Some(format!("{verb} the {name} hook: {}", command(&handler))))
}
