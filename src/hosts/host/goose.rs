//! Goose.

use super::place::{applications, moved, xdg_config, xdg_data};
use super::{Host, Place};
use crate::hosts::server_entry::{ServerForm, Variables};
use crate::hosts::setting::Setting;

const SERVERS: ServerForm = ServerForm {
    section: &["extensions"],
    is_listed: false,
    program: Some("cmd"),
    besides: r#"{"enabled": true, "type": "stdio", "name": "loci", "description": "Memory", "timeout": 300}"#,
    variables: Variables::Copied("envs"),
};

pub(super) const HOST: Host = Host::plain("goose", "Goose", || {
    let root =
        moved("GOOSE_PATH_ROOT").or(cfg!(windows).then_some(applications()?.join("Block/goose")));
    let (settings, data) = match root {
        Some(root) => (root.join("config"), root.join("data")),
        None => (xdg_config()?.join("goose"), xdg_data()?.join("goose")),
    };
    let place = Place::new(settings).with("config.yaml", &[Setting::Server(&SERVERS)]);
    Ok(vec![place.history_in(Some(data), &["sessions/sessions.db", "sessions/*.jsonl"])])
});
