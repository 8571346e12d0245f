//! A message's content, in the shape that the chat APIs and Claude Code share.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::{Lenient, parse_json};

type Text = Lenient<String>;
type Flag = Lenient<bool>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: Text,
    pub(crate) text: Text,
    pub(crate) thinking: Text,
    pub(crate) id: Text,
    pub(crate) name: Text,
    #[serde(borrow)]
    pub(crate) input: Option<&'a RawValue>,
    pub(crate) tool_use_id: Text,
    pub(crate) is_error: Flag,
    #[serde(borrow)]
    pub(super) content: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) source: Lenient<Source<'a>>,
    #[serde(skip)]
    pub(crate) raw: &'a str,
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
pub(crate) fn blocks(content: &RawValue) -> Vec<Block<'_>> {
    // Asked first, since the error for a string would quote all of it.
    let items = content.get().starts_with('[').then(|| parse_json::<Vec<&RawValue>>(content));
    let items = items.flatten().unwrap_or_else(|| vec![content]);
    let blocks = items.into_iter().map(|raw| {
        let block = match parse_json::<String>(raw) {
            Some(text) => Block {
                kind: Lenient(Some("text".to_owned())),
                text: Lenient(Some(text)),
                ..Block::default()
            },
            None => parse_json(raw).filter(|_| raw.get().starts_with('{')).unwrap_or_default(),
        };
        Block { raw: raw.get(), ..block }
    });
    blocks.collect()
}

impl Block<'_> {
    /// What is kept of an image or a document: a marker, or its text if that is what it is.
    pub(crate) fn attachment(&self) -> Option<String> {
        let kind = match self.kind.text()? {
            "image" | "image_url" | "input_image" => "image",
            kind @ ("document" | "file" | "input_file" | "input_audio") => kind,
            _ => return None,
        };
        let source = self.source.as_ref();
        let text = source
            .filter(|source| source.kind.text() == Some("text"))
            .and_then(|source| parse_json(source.data?));
        Some(
            text.unwrap_or_else(|| {
                marker(kind, source.and_then(|source| source.media_type.text()))
            }),
        )
    }

    /// A tool result's text: its blocks, joined by newlines.
    pub(crate) fn result_text(&self) -> String {
        let blocks = self.content.map(blocks).unwrap_or_default();
        let texts = blocks.into_iter().map(|block| {
            block.attachment().or(block.text.0).unwrap_or_else(|| block.raw.to_owned())
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

/// What stands in for an attachment, whose bytes are not kept.
fn marker(kind: &str, media_type: Option<&str>) -> String {
    media_type.map_or_else(|| format!("[{kind}]"), |media_type| format!("[{kind}: {media_type}]"))
}
