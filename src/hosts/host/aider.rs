//! Aider, which has no MCP, and keeps its history in each project.

use super::place::home;
use super::{Host, Place};

pub(super) const HOST: Host = Host {
    program: Some("aider"),
    ..Host::plain("aider", "Aider", || {
        Ok(vec![Place::new(home()?.join(".aider")).history_in(None, &[".aider.chat.history.md"])])
    })
};
