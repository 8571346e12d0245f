//! Roo Code, which began as Cline.

use anyhow::Result;

use super::place::extension_folders;
use super::{Host, Place, cline};
use crate::hosts::server_entry::{SERVER, ServerForm};
use crate::hosts::setting::{Addition, Setting};

const SETTINGS: [Setting; 2] = [
    Setting::Server(&ServerForm::DESKTOP),
    Setting::Allowance(|tool| Addition::item(&["mcpServers", SERVER, "alwaysAllow"], tool)),
];

pub(super) const HOST: Host =
    Host::plain("roo-code", "Roo Code", || places("rooveterinaryinc.roo-cline"));

/// For any extension that is built on it.
pub(super) fn places(extension: &str) -> Result<Vec<Place>> {
    let place = |folder| {
        Place::new(folder).with("settings/mcp_settings.json", &SETTINGS).history(&[cline::TASKS])
    };
    Ok(extension_folders(extension)?.into_iter().map(place).collect())
}
