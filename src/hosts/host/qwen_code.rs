//! Qwen Code.

use super::place::moved_or_home;
use super::{Host, Place, claude_code};
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::Setting;

/// Otherwise the model has to search for the tools.
const SERVERS: ServerForm =
    ServerForm { besides: r#"{"alwaysLoadTools": true}"#, ..ServerForm::USUAL };

pub(super) const HOST: Host = Host {
    program: Some("qwen"),
    reopen: Some("qwen --resume"),
    ..Host::plain("qwen-code", "Qwen Code", || {
        let place = Place::new(moved_or_home("QWEN_HOME", ".qwen")?)
            .with("settings.json", &[Setting::Server(&SERVERS), claude_code::ALLOWANCE])
            .history(&["projects/*/chats/**/*.jsonl", "projects/*/subagents/*/*.jsonl"]);
        Ok(vec![place])
    })
};
