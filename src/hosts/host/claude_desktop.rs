//! Claude Desktop, whose conversations are not on the machine.

use super::place::{applications, moved};
use super::{Host, Place};
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::Setting;

pub(super) const HOST: Host = Host::plain("claude-desktop", "Claude Desktop", || {
    // Windows gives a packaged application a folder of its own in the place of the usual one.
    let packaged = moved("LOCALAPPDATA")
        .map(|it| it.join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"));
    let place = |folder| {
        Place::new(folder)
            .with("claude_desktop_config.json", &[Setting::Server(&ServerForm::DESKTOP)])
    };
    Ok([applications()?.join("Claude")].into_iter().chain(packaged).map(place).collect())
});
