//! Codex CLI: where its settings and transcripts lie, and what it calls each event.

use std::io;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{Host, Locations, OffSwitch, Protocol, ServerSettings, moved_or_home};
use crate::hosts::event::Event;

const FEATURES_WITH_TOOLS: [&str; 8] = [
    "hooks",
    "shell_tool",
    "unified_exec",
    "plugins",
    "apps",
    "multi_agent",
    "view_image",
    "goals",
];

pub(super) const HOST: Host = Host {
    name: "codex",
    title: "Codex",
    program: "codex",
    locate: || {
        Ok(Locations {
            folder: moved_or_home("CODEX_HOME", ".codex")?,
            hooks: "hooks.json".into(),
            servers: "config.toml".into(),
        })
    },
    servers: ServerSettings::Toml,
    off_switch: OffSwitch { key: "/features/hooks", off: false },
    next_step: Some("Codex skips a new or changed hook until you trust it: open /hooks there."),
    protocol: Protocol::Claude { refusal: "block" },
    events: &[
        (Event::SessionStart, "SessionStart"),
        (Event::Prompt, "UserPromptSubmit"),
        (Event::Stop, "Stop"),
        (Event::SubagentStop, "SubagentStop"),
        (Event::PreCompact, "PreCompact"),
        (Event::SessionEnd, "SessionEnd"),
        (Event::AfterTool, "PostToolUse"),
    ],
    // It allows no more at the end.
    timeout: |event, seconds| if event == Event::SessionEnd { 3 } else { seconds },
    // Its cap is about 2,500 tokens.
    longest_wake_up: 6000,
    shell_tool: "Bash",
    reopen: "codex resume",
    headless: Some(without_tools),
    transcripts: "sessions",
    history: &["sessions", "archived_sessions"],
    always_names_transcript: false,
    has_moving_folder: false,
};

/// The user's settings are still needed, for their model and provider, and no one switch turns the rest off.
fn without_tools(codex: &mut Command, folder: &Path) -> io::Result<()> {
    // Most tools come with the model's entry in the catalogue.
    let listed = Command::new(codex.get_program())
        .args(["debug", "models", "--bundled"])
        .current_dir(folder)
        .output()?;
    let mut catalogue: Value = serde_json::from_slice(&listed.stdout)?;
    for model in catalogue
        .get_mut("models")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        model.extend(
            ["tool_mode", "apply_patch_tool_type", "multi_agent_version"]
                .map(|field| (field.to_owned(), Value::Null)),
        );
        model.insert("experimental_supported_tools".to_owned(), json!([]));
        model.insert("supports_search_tool".to_owned(), json!(false));
    }
    let file = folder.join("models.json");
    std::fs::write(&file, catalogue.to_string())?;

    let settings =
        moved_or_home("CODEX_HOME", ".codex").map_err(io::Error::other)?.join("config.toml");
    let settings: toml_edit::DocumentMut =
        std::fs::read_to_string(settings).unwrap_or_default().parse().map_err(io::Error::other)?;
    let servers = settings.get("mcp_servers").and_then(|it| it.as_table_like());
    let servers: Vec<String> = servers
        .iter()
        .flat_map(|it| it.iter())
        .map(|(name, _)| format!("{}={{enabled=false}}", json!(name)))
        .collect();

    codex.args(["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]);
    let fixed = [
        r#"web_search="disabled""#,
        "notify=[]",
        "tools.experimental_request_user_input.enabled=false",
    ]
    .map(str::to_owned);
    let found = [
        format!("model_catalog_json={}", json!(file.to_string_lossy())),
        format!("mcp_servers={{{}}}", servers.join(",")),
    ];
    for setting in fixed
        .into_iter()
        .chain(found)
        .chain(FEATURES_WITH_TOOLS.map(|it| format!("features.{it}=false")))
    {
        codex.args(["-c", &setting]);
    }
    codex.arg("-");
    Ok(())
}
