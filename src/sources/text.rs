//! A file of text: a chat that was pasted, a document, or neither.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;

use super::chat_log::{self, Doubt};
use super::harvest::Skip;
use super::mine::Fault;
use super::shelf::{Kind, Shelf, project_above};
use super::whole::Pour;
use super::{Context, document};

/// The most bytes of a text that was named, and of one that only lies in a folder.
const LARGEST_TEXT: u64 = 32 << 20;
const LARGEST_FOUND_DOCUMENT: u64 = 1 << 20;

/// A longer file that holds a private key is mostly about something else.
const LARGEST_KEY_FILE: usize = 8 << 10;

/// They stand around what `wake-up --format memory-md` prints.
pub(crate) const OWN_MARKS: [&str; 2] =
    ["<!-- Written by loci wake-up. -->", "<!-- End of loci wake-up. -->"];

/// Reads a chat log, or if it has a shelf, a document. One that `was_document` stays one.
pub(super) fn read(
    pour: &mut Pour,
    context: &Context,
    shelf: Option<Shelf>,
    is_named: bool,
    was_document: bool,
) -> Result<bool, Fault> {
    let is_instructions = ["claude", "agents", "gemini", "readme"]
        .contains(&&*context.stem().to_lowercase())
        && (shelf.is_some() && project_above(context.path).is_some() || context.stem() == "CLAUDE");
    let may_be_chat = !was_document
        && !is_instructions
        && shelf.as_ref().is_none_or(|shelf| shelf.kind == Kind::Plain)
        && (context.has_extension(document::MARKDOWN)
            || context.has_extension(&["txt", "text", "log", ""]));
    let (mut file, mut bytes) = (File::open(context.path)?, Vec::new());
    let size = file.metadata()?.len();
    file.by_ref().take(8192).read_to_end(&mut bytes)?;
    if is_binary(&bytes) || (shelf.is_none() && !may_be_chat) {
        return Ok(false);
    }
    let limit = if is_named { LARGEST_TEXT } else { LARGEST_FOUND_DOCUMENT };
    if size > if may_be_chat { LARGEST_TEXT } else { limit } {
        return too_large(pour, is_named);
    }
    file.read_to_end(&mut bytes)?;
    let whole = loci_palace::decode(&bytes);
    if !is_named && is_key(&whole) && !context.has_extension(document::MARKDOWN) {
        return Ok(false);
    }
    let text = without_own(&whole);
    if text.len() < whole.len() {
        pour.harvest.skip(Skip::Recalled);
    }
    let doubt = match &shelf {
        None => Doubt::None,
        Some(_) if project_above(context.path).is_some() => Doubt::Great,
        Some(_) => Doubt::Some,
    };
    if !(may_be_chat && chat_log::read(&text, doubt, context, &mut pour.harvest)) {
        let Some(shelf) = shelf else { return Ok(false) };
        if size > limit {
            return too_large(pour, is_named);
        }
        document::read(&text, &shelf, context, &mut pour.harvest);
        pour.shelf = Some(shelf);
    }
    pour.warnings.note("", Ok(()), &mut pour.harvest);
    Ok(true)
}

fn too_large(pour: &mut Pour, is_named: bool) -> Result<bool, Fault> {
    if is_named {
        return Err(Fault::Refused(format!(
            "a text may have {} MB at most; split it",
            LARGEST_TEXT >> 20
        )));
    }
    pour.harvest.skip(Skip::TooLarge);
    Ok(true)
}

/// What was added around a wake-up is the user's or the agent's own.
fn without_own(text: &str) -> Cow<'_, str> {
    let [opening, closing] = OWN_MARKS;
    let around = text
        .split_once(opening)
        .and_then(|(before, rest)| Some((before, rest.split_once(closing)?.1)));
    around.map_or(text.into(), |(before, after)| [before, after].concat().into())
}

fn is_key(text: &str) -> bool {
    text.len() <= LARGEST_KEY_FILE
        && (text.contains("PRIVATE KEY-----") || text.starts_with("PuTTY-User-Key-File"))
}

fn is_binary(head: &[u8]) -> bool {
    let is_odd = |c: char| {
        c == '\u{fffd}' || (c.is_control() && !matches!(c, '\t'..='\r' | '\x1b' | '\x1a'))
    };
    let text = loci_palace::decode(head);
    text.starts_with("%PDF") || text.chars().filter(|c| is_odd(*c)).count() > 2 + text.len() / 20
}
