//! Continue, on the command line and in editors.

use super::place::moved_or_home;
use super::{Host, Place};
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::Setting;

const LISTED: ServerForm =
    ServerForm { is_listed: true, besides: r#"{"name": "loci"}"#, ..ServerForm::DESKTOP };

pub(super) const HOST: Host = Host::plain("continue", "Continue", || {
    let place = Place::new(moved_or_home("CONTINUE_GLOBAL_DIR", ".continue")?)
        .history(&["sessions/*-*.json"]);
    // Its command line reads only the first. But a new one would hide the user's other settings.
    let has = |file| place.folder.join(file).is_file();
    Ok(vec![match has("config.yaml") && !has("mcpServers/loci.json") {
        true => place.with("config.yaml", &[Setting::Server(&LISTED)]),
        false => place.with("mcpServers/loci.json", &[Setting::Server(&ServerForm::DESKTOP)]),
    }])
});
