//! Cline, on the command line and in editors.

use super::place::{extension_folders, moved, moved_or_home};
use super::{Host, Place};
use crate::hosts::server_entry::{SERVER, ServerForm};
use crate::hosts::setting::{Addition, Setting};

pub(super) const TASKS: &str = "tasks/*/ui_messages.json";

const SETTINGS: [Setting; 2] = [
    Setting::Server(&ServerForm::DESKTOP),
    Setting::Allowance(|tool| Addition::item(&["mcpServers", SERVER, "autoApprove"], tool)),
];

pub(super) const HOST: Host = Host::plain("cline", "Cline", || {
    let own = moved("CLINE_DATA_DIR").unwrap_or(moved_or_home("CLINE_DIR", ".cline")?.join("data"));
    let place = |folder| {
        Place::new(folder)
            .with("settings/cline_mcp_settings.json", &SETTINGS)
            .history(&[TASKS, "sessions/*/*.messages.json"])
    };
    Ok([own].into_iter().chain(extension_folders("saoudrizwan.claude-dev")?).map(place).collect())
});
