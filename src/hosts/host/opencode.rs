//! OpenCode, whose hooks are a script.

use anyhow::Result;

use super::place::{xdg_config, xdg_data};
use super::{Hooks, Host, Place};
use crate::hosts::document::peek;
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::{Addition, Setting};

const SERVERS: ServerForm = ServerForm {
    section: &["mcp"],
    program: None,
    besides: r#"{"type": "local"}"#,
    ..ServerForm::USUAL
};

/// It runs every tool unasked, unless it is told otherwise.
const ASKING: Setting =
    Setting::Needs("the rule that tools which delete ask first", |settings, launch| {
        let rules = &settings["permission"];
        // A later rule beats an earlier, so this would lift a ban.
        let is_banned = |tool: &str| {
            let mut bans = rules.as_object().into_iter().flatten().filter(|(_, it)| *it == "deny");
            bans.any(|(pattern, _)| glob::Pattern::new(pattern).is_ok_and(|it| it.matches(tool)))
        };
        let tools = launch.tools.removing.iter().map(|tool| format!("loci_{tool}"));
        let tools = tools.filter(|tool| !rules.is_string() && !is_banned(tool));
        tools.map(|tool| Addition::field(&["permission", &tool], "ask")).collect()
    });

pub(super) const HOST: Host = Host {
    program: Some("opencode"),
    hooks: Hooks::OF_A_PLUGIN,
    reopen: Some("opencode --session"),
    ..Host::plain("opencode", "OpenCode", || {
        let place = place("opencode", &["opencode*.db", "storage/session/*/*.json"])?;
        Ok(vec![place.with("plugins/loci.js", &[Setting::Plugin(include_str!("opencode.js"))])])
    })
};

/// For any program that is built on it.
pub(super) fn place(name: &str, history: &[&'static str]) -> Result<Place> {
    let folder = xdg_config()?.join(name);
    let [commented, plain] =
        ["jsonc", "json"].map(|ending| folder.join(format!("{name}.{ending}")));
    let has_loci = !SERVERS.entry(&peek(&plain)).0.is_null();
    Ok(Place::new(folder)
        .with(
            if commented.is_file() && !has_loci { commented } else { plain },
            &[Setting::Server(&SERVERS), ASKING],
        )
        .history_in(Some(xdg_data()?.join(name)), history))
}
