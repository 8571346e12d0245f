//! Codex CLI: where its settings and transcripts lie, and what it calls each event.

use std::io;
use std::path::Path;
use std::process::Command;

use loci_palace::Fields;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::place::moved_or_home;
use super::{Hooks, Host, OffSwitch, Place, Transcripts};
use crate::hosts::document::peek;
use crate::hosts::event::Event;
use crate::hosts::hook_entries;
use crate::hosts::server_entry::{ServerForm, Variables};
use crate::hosts::setting::Setting;

const SERVERS: ServerForm = ServerForm {
    section: &["mcp_servers"],
    variables: Variables::Named("env_vars"),
    ..ServerForm::USUAL
};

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
    program: Some("codex"),
    locate: || {
        let place = Place::new(moved_or_home("CODEX_HOME", ".codex")?)
            .with("hooks.json", &[Setting::Hooks])
            .with("config.toml", &[Setting::Server(&SERVERS)])
            .history(&["sessions", "archived_sessions"]);
        Ok(vec![place])
    },
    hooks: Hooks {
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
        off_switch: Some(OffSwitch { file: "config.toml", key: "/features/hooks", off: false }),
        wants_trust,
        transcripts: Transcripts::Under("sessions"),
        ..Hooks::NONE
    },
    reopen: Some("codex resume"),
    headless: Some(without_tools),
};

/// Codex keeps a hash of each hook that its user has trusted, under the hook's place in the file.
fn wants_trust(folder: &Path) -> Option<&'static str> {
    let (hooks, settings) = (peek(&folder.join("hooks.json")), peek(&folder.join("config.toml")));
    let states = settings["hooks"]["state"].as_object().cloned().unwrap_or_default();
    let is_trusted = |&(event, name): &(Event, &str)| {
        let words = name.chars().map(|c| {
            if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.to_string() }
        });
        let snake = words.collect::<String>().split_off(1);
        hooks["hooks"].list(name).iter().enumerate().all(|(nth, group)| {
            group.list("hooks").iter().enumerate().all(|(within, handler)| {
                let (place, hash) =
                    (format!("hooks.json:{snake}:{nth}:{within}"), hash(&snake, group, handler));
                hook_entries::find(std::slice::from_ref(handler), &HOST, (event, name)).is_none()
                    || states.iter().any(|(key, it)| {
                        key.ends_with(&place)
                            && it["trusted_hash"] == hash
                            && it["enabled"] != false
                    })
            })
        })
    };
    let step = "Codex runs Loci's hooks only once you trust them: start `codex`, type /hooks, and trust each that names loci";
    (!HOST.hooks.events.iter().all(is_trusted)).then_some(step)
}

/// Of compact JSON, with the keys in the order of the alphabet.
fn hash(event: &str, group: &Value, handler: &Value) -> String {
    let handler = json!({ "async": false, "command": handler["command"], "timeout": handler["timeout"], "type": "command" });
    let mut hook = json!({ "event_name": event, "hooks": [handler] });
    if let Some(matcher) = group.text("matcher") {
        hook["matcher"] = matcher.into();
    }
    Sha256::digest(hook.to_string())
        .iter()
        .fold("sha256:".to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}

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
