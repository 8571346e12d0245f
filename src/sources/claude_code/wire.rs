//! Claude Code's records as they are written. The format is not a stable interface, so every
//! field is optional and unknown ones are ignored.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::sources::json::{self, Lenient};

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
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text,
    pub(super) text: Text,
    pub(super) thinking: Text,
    pub(super) id: Text,
    pub(super) name: Text,
    #[serde(borrow)]
    pub(super) input: Option<&'a RawValue>,
    pub(super) tool_use_id: Text,
    pub(super) is_error: Flag,
    #[serde(borrow)]
    pub(super) content: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) source: Lenient<Source<'a>>,
    #[serde(skip)]
    pub(super) raw: &'a str,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Source<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text,
    pub(super) media_type: Text,
    #[serde(borrow)]
    pub(super) data: Option<&'a RawValue>,
}

/// Content is a string or a list of blocks. Whatever else is in the list still takes its place,
/// since a block's index is part of its id.
pub(super) fn blocks(content: &RawValue) -> Vec<Block<'_>> {
    let items = json::parse::<Vec<&RawValue>>(content).unwrap_or_else(|| vec![content]);
    let blocks = items.into_iter().map(|raw| {
        let block = match json::parse::<String>(raw) {
            Some(text) => Block {
                kind: Lenient(Some("text".to_owned())),
                text: Lenient(Some(text)),
                ..Block::default()
            },
            None => json::parse(raw).filter(|_| raw.get().starts_with('{')).unwrap_or_default(),
        };
        Block { raw: raw.get(), ..block }
    });
    blocks.collect()
}

impl Block<'_> {
    /// What is kept of an image or a document: a marker, or its text if that is what it is.
    pub(super) fn attachment(&self) -> Option<String> {
        let kind = self.kind.text().filter(|kind| matches!(*kind, "image" | "document"))?;
        let source = self.source.as_ref();
        let text = source
            .filter(|source| source.kind.text() == Some("text"))
            .and_then(|source| json::parse(source.data?));
        Some(text.unwrap_or_else(|| {
            crate::sources::marker(kind, source.and_then(|source| source.media_type.text()))
        }))
    }
}
