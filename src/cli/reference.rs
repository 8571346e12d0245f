//! The reference page. All of it comes from the code's own descriptions, so it cannot drift.

use std::io;

use loci_palace::{CONDITIONS, Fields, brief, describe_settings};
use serde_json::{Value, json};

use super::terminal::Out;
use crate::mcp::describe_tools;
use crate::web::{ROUTES, Route};

pub(super) fn write(out: Out, commands: impl Iterator<Item = (String, String)>) -> io::Result<()> {
    writeln!(
        out,
        "# Reference\n\n`loci man --markdown` prints this page. [Details](details.md) has the rules behind it.\n"
    )?;
    writeln!(
        out,
        "[Settings](#settings) · [MCP tools](#mcp-tools) · [Routes](#routes) · [Commands](#commands)"
    )?;
    writeln!(out, "\n## Settings\n\nAn unknown key is an error.")?;
    for (place, schema) in describe_settings() {
        writeln!(out, "\n### {place}\n")?;
        let is_setting = |name: &str| !matches!(name, "hooks" | "remotes");
        fields(out, schema.as_value(), is_setting)?;
    }

    writeln!(out, "\n## MCP tools\n\n`--read-only` offers only those that have a `page`.")?;
    for tool in describe_tools() {
        writeln!(out, "\n### `{}`\n\n{}\n", tool.name, tool.description.unwrap_or_default())?;
        fields(out, &json!(*tool.input_schema), |_| true)?;
    }

    writeln!(
        out,
        "\n## Routes\n\nUnder `/api`. A GET takes parameters, and a POST the fields of a JSON object."
    )?;
    let filters: Vec<String> = CONDITIONS.iter().map(|it| format!("`{}`", it.name)).collect();
    writeln!(
        out,
        "Every route takes the parameters `zone`, such as `Europe/Oslo`, in place of the server's, and `for_page`, to word messages for the web app."
    )?;
    writeln!(out, "The filters are {}.\n\n| Route | |\n|---|---|", filters.join(", "))?;
    for Route { method, path, about, .. } in ROUTES {
        writeln!(out, "| {} `{path}` |{about} |", method.to_uppercase())?;
    }

    writeln!(out, "\n## Commands")?;
    commands
        .into_iter()
        .try_for_each(|(name, help)| writeln!(out, "\n### {name}\n\n```text\n{help}\n```"))
}

/// A line for each of an object's properties.
fn fields(out: Out, schema: &Value, is_wanted: fn(&str) -> bool) -> io::Result<()> {
    for (name, field) in
        schema["properties"].as_object().into_iter().flatten().filter(|it| is_wanted(it.0))
    {
        let words: Vec<&str> = field.list("enum").iter().filter_map(Value::as_str).collect();
        let remarks = [
            schema.list("required").contains(&json!(name)).then(|| "required".to_owned()),
            (!words.is_empty()).then(|| format!("one of {}", words.join(", "))),
        ];
        let remarks: String = remarks.into_iter().flatten().map(|it| format!(" ({it})")).collect();
        let about = field.text("description").map(|it| format!(": {}", brief(it, usize::MAX)));
        writeln!(out, "- `{name}`{remarks}{}", about.unwrap_or_default())?;
    }
    Ok(())
}
