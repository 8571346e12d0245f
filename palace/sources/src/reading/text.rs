//! A file of text: a chat that was pasted, a document, or neither.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;

use loci_core::{NotUnicode, decode};

use super::FileError;
use super::whole::WholeFile;
use crate::document_place::{DocumentKind, DocumentPlace, project_above};
use crate::formats::{Doubt, FileContext, Reader, Sample, Shape, chat_log, document};
use crate::parsed::Parsed;
use crate::skip::Skip;

/// The most bytes of a text that was named, and of one that only lies in a folder.
const LARGEST_TEXT: u64 = 32 << 20;
const LARGEST_FOUND_DOCUMENT: u64 = 1 << 20;

const TEXT: &[&str] = &["txt", "text", "json", "jsonl"];

/// A longer file that holds a private key is mostly about something else.
const LARGEST_KEY_FILE: usize = 8 << 10;

/// They stand around what `wake-up --format memory-md` prints.
pub const OWN_MARKS: [&str; 2] =
    ["<!-- Written by loci wake-up. -->", "<!-- End of loci wake-up. -->"];

/// Reads a chat log, or if it has a `place`, a document. One that `was_document` stays one, unless an
/// older reader could not have told that it is a chat.
pub(super) fn read(
    whole: &mut WholeFile,
    context: &FileContext,
    place: Option<DocumentPlace>,
    is_named: bool,
    was_document: bool,
) -> Result<bool, FileError> {
    let is_instructions = ["claude", "agents", "gemini", "readme"]
        .contains(&&*context.stem().to_lowercase())
        && (place.is_some() && project_above(context.path).is_some() || context.stem() == "CLAUDE");
    let may_be_chat = (!was_document || whole.is_upgrade)
        && !is_instructions
        && place.as_ref().is_none_or(|place| place.kind == DocumentKind::Plain)
        && (context.has_extension(document::MARKDOWN)
            || context.has_extension(&["txt", "text", "log", ""]));
    let (mut file, mut bytes) = (File::open(context.path)?, Vec::new());
    let size = file.metadata()?.len();
    file.by_ref().take(8192).read_to_end(&mut bytes)?;
    if is_binary(&bytes) {
        // UTF-16 without its mark looks binary.
        let is_text = context.has_extension(document::MARKDOWN) || context.has_extension(TEXT);
        return if is_text && (is_named || place.is_some()) {
            Err(NotUnicode.into())
        } else {
            Ok(false)
        };
    }
    if place.is_none() && !may_be_chat {
        return Ok(false);
    }
    let limit = if is_named { LARGEST_TEXT } else { LARGEST_FOUND_DOCUMENT };
    if size > if may_be_chat { LARGEST_TEXT } else { limit } {
        return too_large(whole, is_named);
    }
    file.read_to_end(&mut bytes)?;
    let decoded = match decode(&bytes) {
        Ok(decoded) => decoded,
        // Where only conversations are wanted, another text is no fault.
        Err(_)
            if place.is_none()
                && !is_named
                && !chat_log::has_labels(&String::from_utf8_lossy(&bytes)) =>
        {
            return Ok(false);
        }
        Err(cause) => return Err(cause.into()),
    };
    if !is_named && is_key(&decoded) && !context.has_extension(document::MARKDOWN) {
        return Ok(false);
    }
    let text = without_own(&decoded);
    if text.len() < decoded.len() {
        whole.parsed.skip(Skip::Recalled);
    }
    let doubt = match &place {
        None => Doubt::None,
        Some(_) if was_document => Doubt::WasDocument,
        Some(_) if project_above(context.path).is_some() => Doubt::Great,
        Some(_) => Doubt::Some,
    };
    let known =
        || Reader::recognise(&Sample::new(&text, context.path), |shape| shape == Shape::Text);
    let mut outcome = Ok(());
    let is_chat = may_be_chat
        && match known() {
            Some(mut reader) => {
                outcome = reader.read(&text, context, &mut whole.parsed);
                true
            }
            None => chat_log::read(&text, doubt, context, &mut whole.parsed),
        };
    match place {
        Some(place) if is_chat && was_document => {
            // Its sections show what was forgotten of it.
            let mut sections = document::read(&text, &place, context, &mut Parsed::default());
            sections.is_disowned = true;
            whole.parsed.batch.conversations.insert(0, sections);
        }
        _ if is_chat => {}
        None => return Ok(false),
        Some(_) if size > limit => return too_large(whole, is_named),
        Some(place) => {
            let sections = document::read(&text, &place, context, &mut whole.parsed);
            whole.parsed.batch.conversations.push(sections);
            whole.place = Some(place);
        }
    }
    whole.warnings.note("", outcome, &mut whole.parsed);
    Ok(true)
}

fn too_large(whole: &mut WholeFile, is_named: bool) -> Result<bool, FileError> {
    if is_named {
        return Err(FileError::Refused(format!(
            "a text may have {} MB at most; split it",
            LARGEST_TEXT >> 20
        )));
    }
    whole.parsed.skip(Skip::TooLarge);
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

pub(super) fn is_binary(head: &[u8]) -> bool {
    let is_odd = |c: char| c.is_ascii_control() && !matches!(c, '\t'..='\r' | '\x1b' | '\x1a');
    let text = encoding_rs::UTF_8.decode(head).0;
    let is_packed = [&b"%PDF"[..], b"PK\x03\x04"].iter().any(|mark| head.starts_with(mark));
    is_packed || text.chars().filter(|c| is_odd(*c)).count() > 2 + head.len() / 20
}
