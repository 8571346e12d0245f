//! The script for a host whose hooks are a program. It runs `loci hook` as another host's shell would.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::edit::read;
use super::host::Host;
use super::launch::Launch;

/// How it opens. The rest of its second line is JSON.
const OPENING: &str = "// Written by `loci setup`, which replaces it.\nconst LOCI = ";

pub(super) fn text(script: &str, host: &Host, launch: &Launch) -> String {
    let flags = launch.arguments(&["--host", host.name]);
    let facts =
        json!({ "program": launch.program, "flags": flags, "removing": launch.tools.removing });
    format!("{OPENING}{facts};\n\n{}\n{script}", include_str!("plugin.js"))
}

/// With no text that is `wanted`, it is removed.
pub(super) fn rewrite(present: &[u8], wanted: Option<String>) -> Result<(String, Vec<String>)> {
    let is_ours = present.starts_with(OPENING.as_bytes());
    ensure!(
        is_ours || present.is_empty() || wanted.is_none(),
        "it is another plugin, which needs another name"
    );
    let verb = match &wanted {
        Some(text) => {
            (text.as_bytes() != present).then_some(if is_ours { "update" } else { "add" })
        }
        None => is_ours.then_some("remove"),
    };
    Ok((
        wanted.unwrap_or_default(),
        Vec::from_iter(verb.map(|it| format!("{it} the plugin that runs Loci's hooks"))),
    ))
}

/// The program that the plugin in a file starts, and the flags that it gives every hook.
pub(super) fn command(file: &Path) -> Option<(String, Vec<String>)> {
    let text = String::from_utf8(read(file).ok()??).ok()?;
    let line = text.strip_prefix(OPENING)?.lines().next()?.strip_suffix(';')?;
    let mut facts: Value = serde_json::from_str(line).ok()?;
    serde_json::from_value(json!([facts["program"].take(), facts["flags"].take()])).ok()
}
