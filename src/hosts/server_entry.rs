//! Loci's MCP server in a host's settings, which are JSON, or for Codex TOML.

use anyhow::{Context, Result, bail};
use jsonc_parser::cst::CstObject;
use loci_palace::Fields;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::host::{Host, ServerSettings};
use super::json_file::{input, remove_entry};
use super::{Launch, is_loci};

/// The name of the MCP server, which transcripts are read by too.
pub(super) const SERVER: &str = "loci";

pub(super) const IN_JSON: &str = "mcpServers";
pub(super) const IN_TOML: &str = "mcp_servers";

/// What an entry has to become, and how to tell that.
struct Update<'a> {
    arguments: Vec<&'a str>,
    change: String,
}

fn is_ours(entry: &Value) -> bool {
    entry.text("command").is_some_and(is_loci)
}

/// None if the entry is as it should be. Its other arguments stay, such as `--read-only`.
fn update<'a>(entry: &'a Value, launch: &'a Launch) -> Result<Option<Update<'a>>> {
    if !entry.is_null() && !is_ours(entry) {
        bail!("it has another MCP server called {SERVER:?}, which needs another name");
    }
    let (mut old, mut command) = (entry.list("args").iter().filter_map(Value::as_str), vec!["mcp"]);
    while let Some(argument) = old.next() {
        match argument {
            "--palace" => drop(old.next()),
            _ if argument == "mcp" || argument.starts_with("--palace=") => {}
            _ => command.push(argument),
        }
    }
    let verb = if entry.is_null() { "add" } else { "update" };
    let change = format!("{verb} the MCP server {SERVER}: {}", launch.shell_line(&command)?);
    let arguments = launch.arguments(&command);
    let is_current = entry["command"] == launch.program && entry["args"] == json!(arguments);
    Ok((!is_current).then_some(Update { arguments, change }))
}

fn removal() -> Vec<String> {
    vec![format!("remove the MCP server {SERVER}")]
}

/// The other fields of an earlier entry stay, such as `env`.
pub(super) fn add_to_json(
    settings: &CstObject,
    host: &'static Host,
    launch: &Launch,
) -> Result<Vec<String>> {
    let servers = settings
        .object_value_or_create(IN_JSON)
        .with_context(|| format!("its {IN_JSON:?} is not an object"))?;
    let present = servers.get(SERVER);
    let before = present.as_ref().and_then(|entry| entry.to_serde_value()).unwrap_or_default();
    let Some(Update { arguments, change }) = update(&before, launch)? else {
        return Ok(Vec::new());
    };
    let mut entry = before.clone();
    if entry.is_null() && host.servers == ServerSettings::TypedJson {
        entry["type"] = json!("stdio");
    }
    (entry["command"], entry["args"]) = (json!(launch.program), json!(arguments));
    match present {
        Some(present) => present.set_value(input(&entry)),
        None => drop(servers.append(SERVER, input(&entry))),
    }
    Ok(vec![change])
}

pub(super) fn remove_from_json(settings: &CstObject) -> Vec<String> {
    let entry =
        settings.object_value(IN_JSON).and_then(|servers| servers.get(SERVER)?.to_serde_value());
    if !entry.is_some_and(|entry| is_ours(&entry)) {
        return Vec::new();
    }
    remove_entry(settings, IN_JSON, SERVER);
    removal()
}

fn in_toml(settings: &DocumentMut) -> Result<Value> {
    let settings: Value = toml_edit::de::from_document(settings.clone())?;
    Ok(settings[IN_TOML][SERVER].clone())
}

pub(super) fn add_to_toml(settings: &mut DocumentMut, launch: &Launch) -> Result<Vec<String>> {
    let before = in_toml(settings)?;
    let Some(Update { arguments, change }) = update(&before, launch)? else {
        return Ok(Vec::new());
    };
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = settings.entry(IN_TOML).or_insert(headless.into());
    let empty = if servers.is_inline_table() {
        toml_edit::value(toml_edit::InlineTable::new())
    } else {
        toml_edit::table()
    };
    let servers =
        servers.as_table_like_mut().with_context(|| format!("its {IN_TOML} is not a table"))?;
    let entry = servers.entry(SERVER).or_insert(empty);
    entry["command"] = toml_edit::value(&launch.program);
    entry["args"] = toml_edit::value(Array::from_iter(arguments));
    Ok(vec![change])
}

pub(super) fn remove_from_toml(settings: &mut DocumentMut) -> Result<Vec<String>> {
    if !is_ours(&in_toml(settings)?) {
        return Ok(Vec::new());
    }
    let removed = settings
        .get_mut(IN_TOML)
        .and_then(Item::as_table_like_mut)
        .and_then(|servers| servers.remove(SERVER));
    // Comments above a table count as part of it, but Loci wrote none.
    let above = removed.as_ref().and_then(|entry| entry.as_table()?.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        let trailing = format!("{comments}{}", settings.trailing().as_str().unwrap_or_default());
        settings.set_trailing(trailing);
    }
    Ok(removal())
}
