//! Copilot Chat in VS Code.

use super::place::{VS_CODES, applications};
use super::{Host, Place};
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::Setting;

const SERVERS: ServerForm = ServerForm { section: &["servers"], ..ServerForm::TYPED };

pub(super) const HOST: Host = Host::plain("vscode", "VS Code", || {
    let applications = applications()?;
    let place = |editor| {
        Place::new(applications.join(editor).join("User"))
            .with("mcp.json", &[Setting::Server(&SERVERS)])
            .history(&[
                "workspaceStorage/*/chatSessions/*.json*",
                "globalStorage/emptyWindowChatSessions/*.json*",
            ])
    };
    Ok(VS_CODES.map(place).into())
});
