//! Windsurf, which keeps its conversations encrypted. Its newer builds go by the name Devin.

use super::place::{applications, home, xdg_config};
use super::{Host, Place};
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::Setting;

pub(super) const HOST: Host = Host::plain("windsurf", "Windsurf", || {
    let newer = if cfg!(windows) { applications()? } else { xdg_config()? }.join("devin");
    let place = |folder| {
        Place::new(folder).with("mcp_config.json", &[Setting::Server(&ServerForm::DESKTOP)])
    };
    Ok([home()?.join(".codeium/windsurf"), newer].map(place).into())
});
