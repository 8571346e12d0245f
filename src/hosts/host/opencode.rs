//! OpenCode, whose hooks are a script.

use std::path::PathBuf;

use anyhow::Result;

use super::place::{xdg_config, xdg_data};
use super::{Hooks, Host, Place};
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
        let tools = launch.tools.removing.iter().filter(|_| !settings["permission"].is_string());
        // A later rule beats an earlier, so this would lift a ban on everything.
        let tools = tools.filter(|_| {
            settings["permission"]["*"] != "deny" && settings["permission"]["loci_*"] != "deny"
        });
        tools.map(|tool| Addition::field(&["permission", &format!("loci_{tool}")], "ask")).collect()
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
    let commented = Some(folder.join(format!("{name}.jsonc"))).filter(|it| it.is_file());
    let file = commented.unwrap_or(PathBuf::from(format!("{name}.json")));
    Ok(Place::new(folder)
        .with(file, &[Setting::Server(&SERVERS), ASKING])
        .history_in(Some(xdg_data()?.join(name)), history))
}
