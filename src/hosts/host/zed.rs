//! Zed.

use super::place::{applications, moved_or_home, xdg_config, xdg_data};
use super::{Host, Place};
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::{Addition, Setting};

const SETTINGS: [Setting; 2] = [
    Setting::Server(&ServerForm { section: &["context_servers"], ..ServerForm::DESKTOP }),
    Setting::Allowance(|tool| {
        Addition::field(
            &["agent", "tool_permissions", "tools", &format!("mcp:loci:{tool}"), "default"],
            "allow",
        )
    }),
];

pub(super) const HOST: Host = Host::plain("zed", "Zed", || {
    let (settings, data) = match std::env::consts::OS {
        "windows" => (
            applications()?.join("Zed"),
            moved_or_home("LOCALAPPDATA", "AppData/Local")?.join("Zed"),
        ),
        "macos" => (xdg_config()?.join("zed"), applications()?.join("Zed")),
        _ => (xdg_config()?.join("zed"), xdg_data()?.join("zed")),
    };
    Ok(vec![
        Place::new(settings)
            .with("settings.json", &SETTINGS)
            .history_in(Some(data), &["threads/threads.db"]),
    ])
});
