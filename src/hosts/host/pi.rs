//! pi.

use super::place::moved_or_home;
use super::{Host, Place};
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::Setting;

/// Otherwise the tools are reached only from a script.
const SERVERS: ServerForm =
    ServerForm { besides: r#"{"exposure": "direct"}"#, ..ServerForm::DESKTOP };

pub(super) const HOST: Host = Host {
    reopen: Some("pi --session"),
    ..Host::plain("pi", "pi", || {
        let place = Place::new(moved_or_home("PI_CODING_AGENT_DIR", ".pi/agent")?);
        Ok(vec![
            place.with("mcp.json", &[Setting::Server(&SERVERS)]).history(&["sessions/*/*.jsonl"]),
        ])
    })
};
