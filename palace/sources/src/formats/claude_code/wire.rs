//! Claude Code's records as they are written. The format is not a stable interface, so every
//! field is optional and unknown ones are ignored.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::Lenient;

type Text = Lenient<String>;
type Flag = Lenient<bool>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text,
    pub(super) subtype: Text,
    pub(super) uuid: Text,
    pub(super) parent_uuid: Text,
    pub(super) forked_from: Lenient<Fork>,
    pub(super) session_id: Text,
    pub(super) agent_id: Text,
    #[serde(borrow)]
    pub(super) timestamp: Option<&'a RawValue>,
    pub(super) cwd: Text,
    pub(super) git_branch: Text,
    pub(super) is_sidechain: Flag,
    pub(super) is_meta: Flag,
    pub(super) is_compact_summary: Flag,
    pub(super) is_api_error_message: Flag,
    pub(super) origin: Lenient<Origin>,
    pub(super) prompt_source: Text,
    #[serde(borrow)]
    pub(super) message: Lenient<Message<'a>>,
    #[serde(borrow)]
    pub(super) attachment: Lenient<Attachment<'a>>,
    #[serde(borrow)]
    pub(super) tool_use_result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) content: Option<&'a RawValue>,
    /// What a `queue-operation` does, and why.
    pub(super) operation: Text,
    pub(super) reason: Text,
    /// An approved plan, which opens the session that carries it out.
    pub(super) plan_content: Text,
    pub(super) summary: Text,
    pub(super) leaf_uuid: Text,
    pub(super) ai_title: Text,
    pub(super) custom_title: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Fork {
    pub(super) message_uuid: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Origin {
    pub(super) kind: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Message<'a> {
    pub(super) id: Text,
    pub(super) model: Text,
    #[serde(borrow)]
    pub(super) content: Option<&'a RawValue>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Attachment<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text,
    pub(super) command_mode: Text,
    pub(super) origin: Lenient<Origin>,
    pub(super) is_meta: Flag,
    #[serde(borrow)]
    pub(super) prompt: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) content: Option<&'a RawValue>,
}
