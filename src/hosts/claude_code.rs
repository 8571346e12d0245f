//! Claude Code: where it keeps its settings and history, and Loci's entries in those settings.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::{Value, json};

use super::json_file::{self, Edit, input};
use super::{Launch, is_installed, is_loci, on_path};
use crate::hooks::Event;

/// The name of its diary.
pub(crate) const AGENT: &str = "claude-code";

/// The name of the MCP server, which transcripts are read by too.
const SERVER: &str = "loci";

/// The user's own files. Loci never writes in a project.
pub(crate) struct Files {
    folder: PathBuf,
    settings: PathBuf,
    /// The host's state, which lists the MCP servers.
    state: PathBuf,
}

impl Files {
    pub(crate) fn find() -> Result<Self> {
        let (folder, state) =
            match std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty()) {
                Some(folder) => (std::path::absolute(&folder)?, std::path::absolute(folder)?),
                None => {
                    let home = std::env::home_dir()
                        .context("there is no home folder; set CLAUDE_CONFIG_DIR")?;
                    (home.join(".claude"), home)
                }
            };
        Ok(Self {
            settings: folder.join("settings.json"),
            state: state.join(".claude.json"),
            folder,
        })
    }

    pub(crate) fn is_present(&self) -> bool {
        self.folder.is_dir() || self.state.is_file() || on_path("claude").is_some()
    }

    /// The transcripts, and the prompts that outlive them.
    pub(crate) fn history(&self) -> Vec<PathBuf> {
        let paths = ["projects", "history.jsonl"].map(|name| self.folder.join(name));
        paths.into_iter().filter(|path| path.exists()).collect()
    }

    pub(crate) fn warnings(&self, launch: &Launch) -> Vec<String> {
        let mut warnings = Vec::new();
        if json_file::peek(&self.settings)["disableAllHooks"] == true {
            warnings.push(format!(
                "{} sets disableAllHooks, so nothing is saved until you remove that",
                self.settings.display()
            ));
        }
        let state = json_file::peek(&self.state);
        let arguments = state["mcpServers"][SERVER]["args"].as_array().into_iter().flatten();
        let wired =
            arguments.skip_while(|argument| *argument != "--palace").nth(1).and_then(Value::as_str);
        if let Some(wired) = wired.filter(|wired| launch.palace.as_deref() != Some(wired)) {
            warnings.push(format!(
                "this leaves the palace in {wired} for another; name it with --palace to keep it"
            ));
        }
        warnings
    }

    /// `file_hints` turns the hook on reading a file on or off; by default it stays as it is.
    pub(crate) fn install<'a>(
        &self,
        launch: &'a Launch,
        file_hints: Option<bool>,
    ) -> Result<Vec<Edit<'a>>> {
        let hooks = move |settings: &CstObject| {
            let file_hints =
                file_hints.unwrap_or_else(|| !handlers(settings, Event::FileRead).is_empty());
            let wanted = |event: Event| {
                (event != Event::FileRead || file_hints).then(|| handler(launch, event))
            };
            let changes = Event::value_variants()
                .iter()
                .map(|&event| set_hook(settings, event, wanted(event).transpose()?));
            changes.filter_map(Result::transpose).collect()
        };
        Ok(vec![
            Edit::plan(self.settings.clone(), false, Box::new(hooks))?,
            Edit::plan(self.state.clone(), false, Box::new(|state| add_server(state, launch)))?,
        ])
    }

    pub(crate) fn remove(&self) -> Result<Vec<Edit<'static>>> {
        let hooks = |settings: &CstObject| {
            let changes =
                Event::value_variants().iter().map(|&event| set_hook(settings, event, None));
            changes.filter_map(Result::transpose).collect()
        };
        Ok(vec![
            Edit::plan(self.settings.clone(), true, Box::new(hooks))?,
            Edit::plan(self.state.clone(), true, Box::new(|state| Ok(remove_server(state))))?,
        ])
    }
}

/// The project's root, where the host says which it is. `cwd` follows the agent's `cd`.
pub(crate) fn project_folder(cwd: Option<PathBuf>) -> PathBuf {
    let root =
        std::env::var_os("CLAUDE_PROJECT_DIR").filter(|root| !root.is_empty()).map(PathBuf::from);
    root.or(cwd).or_else(|| std::env::current_dir().ok()).unwrap_or_default()
}

/// Whether `setup` has installed a hook for this event that can still run.
pub(crate) fn has_hook(event: Event) -> bool {
    hooked_program(event).is_some_and(|program| is_installed(&program))
}

/// The state of the saving hook in the user's settings.
pub(crate) enum Wiring {
    Absent,
    Sound,
    Broken { program: String },
}

pub(crate) fn wiring() -> Wiring {
    match hooked_program(Event::Stop) {
        None => Wiring::Absent,
        Some(program) if is_installed(&program) => Wiring::Sound,
        Some(program) => Wiring::Broken { program },
    }
}

fn hooked_program(event: Event) -> Option<String> {
    let settings = json_file::peek(&Files::find().ok()?.settings);
    let groups = settings["hooks"][event.host_name()].as_array()?;
    groups.iter().filter_map(|group| group["hooks"].as_array()).flatten().find_map(our_program)
}

/// Whether `setup` has registered an MCP server that can still run.
pub(crate) fn has_server() -> bool {
    let state = Files::find().map(|files| json_file::peek(&files.state)).unwrap_or_default();
    state["mcpServers"][SERVER]["command"]
        .as_str()
        .is_some_and(|program| is_loci(program) && is_installed(program))
}

fn handler(launch: &Launch, event: Event) -> Result<Value> {
    let timeout = Event::time_limit(Some(event)).as_secs() + 6;
    Ok(
        json!({ "type": "command", "command": launch.shell_line(&["hook", event.name()])?, "timeout": timeout }),
    )
}

/// The program that a handler starts, if the handler is nothing but a hook of Loci's.
fn our_program(handler: &Value) -> Option<String> {
    let command = handler["command"].as_str()?;
    let words = match handler["args"].as_array() {
        Some(args) => std::iter::once(command)
            .chain(args.iter().filter_map(Value::as_str))
            .map(str::to_owned)
            .collect(),
        None => shlex::split(command)?,
    };
    let is_compound =
        words.iter().any(|word| matches!(word.as_str(), "&&" | "||" | "|") || word.ends_with(';'));
    let is_hook = words.iter().any(|word| word == "hook") && !is_compound;
    let is_variable =
        |word: &String| word.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
    words.into_iter().find(|word| !is_variable(word)).filter(|program| is_hook && is_loci(program))
}

/// Loci's handlers for an event, each with the group that it is in.
fn handlers(settings: &CstObject, event: Event) -> Vec<(CstObject, CstNode)> {
    let groups =
        settings.object_value("hooks").and_then(|hooks| hooks.array_value(event.host_name()));
    let mut found = Vec::new();
    for group in
        groups.iter().flat_map(|groups| groups.elements()).filter_map(|group| group.as_object())
    {
        let all = group.array_value("hooks").map(|all| all.elements()).unwrap_or_default();
        let is_ours = |handler: &CstNode| {
            our_program(&handler.to_serde_value().unwrap_or_default()).is_some()
        };
        found.extend(all.into_iter().filter(is_ours).map(|handler| (group.clone(), handler)));
    }
    found
}

/// Leaves an event with this one handler of Loci's, or none, and says what that took.
fn set_hook(settings: &CstObject, event: Event, wanted: Option<Value>) -> Result<Option<String>> {
    let (name, present) = (event.host_name(), handlers(settings, event));
    let command = |handler: &Value| handler["command"].as_str().unwrap_or_default().to_owned();
    let commands: Vec<String> = present
        .iter()
        .filter_map(|(_, handler)| handler.to_serde_value())
        .map(|handler| command(&handler))
        .collect();
    if commands.iter().cloned().eq(wanted.iter().map(command)) {
        return Ok(None);
    }
    let verb = if present.is_empty() { "add" } else { "update" };
    for (group, handler) in present {
        handler.remove();
        if group.array_value("hooks").is_some_and(|rest| rest.elements().is_empty()) {
            group.remove();
        }
    }
    let hooks =
        settings.object_value_or_create("hooks").context("its \"hooks\" is not an object")?;
    let groups = hooks
        .array_value_or_create(name)
        .with_context(|| format!("its \"hooks\".{name:?} is not a list"))?;
    let Some(handler) = wanted else {
        if groups.elements().is_empty() {
            remove_entry(settings, "hooks", name);
        }
        return Ok(Some(format!("remove the {name} hook")));
    };
    groups.ensure_multiline();
    groups.append(input(&match event {
        Event::FileRead => json!({ "matcher": "Read", "hooks": [handler] }),
        _ => json!({ "hooks": [handler] }),
    }));
    Ok(Some(format!("{verb} the {name} hook: {}", command(&handler))))
}

/// Any other arguments and fields of an earlier entry stay, such as `--read-only` and `env`.
fn add_server(state: &CstObject, launch: &Launch) -> Result<Vec<String>> {
    let servers = state
        .object_value_or_create("mcpServers")
        .context("its \"mcpServers\" is not an object")?;
    let present = servers.get(SERVER);
    let before = present.as_ref().and_then(|entry| entry.to_serde_value());
    if before.as_ref().is_some_and(|entry| !entry["command"].as_str().is_some_and(is_loci)) {
        bail!("it has another MCP server called {SERVER:?}, which needs another name");
    }
    let mut entry = before.clone().unwrap_or_else(|| json!({ "type": "stdio" }));
    let mut old = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut command = vec!["mcp"];
    while let Some(argument) = old.next() {
        match argument {
            "--palace" => drop(old.next()),
            _ if argument == "mcp" || argument.starts_with("--palace=") => {}
            _ => command.push(argument),
        }
    }
    let (line, arguments) = (launch.shell_line(&command)?, json!(launch.arguments(&command)));
    (entry["command"], entry["args"]) = (json!(launch.program), arguments);
    let verb = match present {
        _ if before.as_ref() == Some(&entry) => return Ok(Vec::new()),
        Some(present) => {
            present.set_value(input(&entry));
            "update"
        }
        None => {
            servers.append(SERVER, input(&entry));
            "add"
        }
    };
    Ok(vec![format!("{verb} the MCP server {SERVER}: {line}")])
}

fn remove_server(state: &CstObject) -> Vec<String> {
    let entry =
        state.object_value("mcpServers").and_then(|servers| servers.get(SERVER)?.to_serde_value());
    if !entry.is_some_and(|entry| entry["command"].as_str().is_some_and(is_loci)) {
        return Vec::new();
    }
    remove_entry(state, "mcpServers", SERVER);
    vec![format!("remove the MCP server {SERVER}")]
}

/// Its section goes with it, if that held nothing else.
fn remove_entry(root: &CstObject, section: &str, name: &str) {
    let Some(entries) = root.object_value(section) else { return };
    entries.get(name).into_iter().for_each(|entry| entry.remove());
    root.get(section)
        .filter(|_| entries.properties().is_empty())
        .into_iter()
        .for_each(|section| section.remove());
}
