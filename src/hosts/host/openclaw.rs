//! OpenClaw, whose hooks are a script in a package of its own.

use serde_json::json;

use super::place::{moved, moved_or_home};
use super::{Hooks, Host, Place};
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::{Addition, Setting};

const SERVERS: ServerForm = ServerForm { section: &["mcp", "servers"], ..ServerForm::DESKTOP };

const ACCESS: Setting =
    Setting::Needs("leave for the plugin to see conversations", |settings, _| {
        let access = Addition::field(
            &["plugins", "entries", "loci", "hooks", "allowConversationAccess"],
            true,
        );
        // Where there is no such list, every plugin is allowed.
        let is_limited = settings["plugins"]["allow"].as_array().is_some_and(|it| !it.is_empty());
        [access]
            .into_iter()
            .chain(is_limited.then(|| Addition::item(&["plugins", "allow"], "loci")))
            .collect()
    });

const MANIFEST: Setting = Setting::Needs("the plugin's manifest", |_, _| {
    vec![
        Addition::field(&["id"], "loci"),
        Addition::field(&["activation", "onStartup"], true),
        Addition::field(&["configSchema", "type"], "object"),
    ]
});

const PACKAGE: Setting = Setting::Needs("the plugin's package", |_, _| {
    vec![
        Addition::field(&["name"], "loci"),
        Addition::field(&["type"], "module"),
        Addition::field(&["openclaw", "extensions"], json!(["./index.js"])),
    ]
});

pub(super) const HOST: Host = Host {
    program: Some("openclaw"),
    hooks: Hooks::OF_A_PLUGIN,
    ..Host::plain("openclaw", "OpenClaw", || {
        let folder = moved("OPENCLAW_STATE_DIR")
            .unwrap_or(moved_or_home("OPENCLAW_HOME", "")?.join(".openclaw"));
        let place = Place::new(folder)
            .with("extensions/loci/index.js", &[Setting::Plugin(include_str!("openclaw.js"))])
            .with("extensions/loci/openclaw.plugin.json", &[MANIFEST])
            .with("extensions/loci/package.json", &[PACKAGE])
            .with(
                moved("OPENCLAW_CONFIG_PATH").unwrap_or("openclaw.json".into()),
                &[Setting::Server(&SERVERS), ACCESS],
            )
            .history(&["agents/*/agent/openclaw-agent.sqlite", "agents/*/sessions/*.jsonl"]);
        Ok(vec![place])
    })
};
