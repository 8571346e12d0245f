//! Documents, in sections. Put together, those of a text give its file byte for byte.

use loci_core::{
    Conversation, Entry, Hall, Memory, Redactor, Time, Title, Unclosed, Voice, brief, mask,
    open_private_spans,
};
use loci_documents::{Part, Place};
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::common::{FileContext, front_matter, unhosted};
use crate::document_place::{DocumentKind, DocumentPlace};
use crate::parsed::Parsed;

/// A section ends at the first break after this many bytes, or failing that, at the first line's
/// end after the second number.
const ENOUGH: usize = 1500;
const TOO_MUCH: usize = 8000;

pub(crate) fn read(
    text: &str,
    place: &DocumentPlace,
    context: &FileContext,
    parsed: &mut Parsed,
) -> Conversation {
    let (mut voice, mut author, mut hall) = (Voice::Document, None, None);
    let mut memory = Memory::Semantic;
    match &place.kind {
        DocumentKind::Plain => {}
        DocumentKind::Skill => memory = Memory::Procedural,
        DocumentKind::Diary { agent } => {
            (voice, author, memory) = (Voice::Diary, Some(agent), Memory::Episodic)
        }
        DocumentKind::AutoMemory => {
            (memory, hall) =
                match front_matter::field(text, "type").map(str::to_lowercase).as_deref() {
                    Some("user") => (Memory::Semantic, Some(Hall::Preferences)),
                    Some("feedback") => (Memory::Procedural, Some(Hall::Preferences)),
                    Some("project" | "reference") => (Memory::Semantic, Some(Hall::Facts)),
                    _ => (Memory::Semantic, None),
                }
        }
    }
    let stated = match place.kind {
        DocumentKind::Plain
            if context.has_extension(MARKDOWN) || context.has_extension(&["txt"]) =>
        {
            front_matter::date(text, context, parsed).or_else(|| front_matter::day_in_name(context))
        }
        DocumentKind::Plain => None,
        _ => front_matter::field(text, "modified").and_then(|it| context.time(&it.into(), parsed)),
    };
    let sections =
        if context.has_extension(MARKDOWN) { by_heading(text) } else { by_break(text, ENOUGH) };
    let entry = |text: &str| Entry {
        author: author.cloned(),
        memory: Some(memory),
        hall,
        ..section(voice, text, place, stated, context)
    };
    let mut document = empty(place);
    document.entries =
        sections.into_iter().filter(|section| !section.trim().is_empty()).map(entry).collect();
    let mut open = 0;
    for section in &mut document.entries {
        (section.open_spans, open) = (open, open_private_spans(open, &section.text));
    }
    if open > 0 {
        let depths = text.lines().scan(0, |open, line| {
            *open = open_private_spans(*open, line);
            Some(*open)
        });
        let line =
            depths.zip(2..).filter(|(open, _)| *open == 0).last().map_or(1, |(_, next)| next);
        parsed.remarks.push(format!(
            "a <private> tag is left open on line {line}, which hides the rest of the file"
        ));
    }
    document
}

/// A document that was converted. Each section is regarding its page, slide, cells or heading.
pub(crate) fn of_parts(
    parts: &[Part],
    place: &DocumentPlace,
    context: &FileContext,
    parsed: &mut Parsed,
) -> Conversation {
    let (mut document, mut open) = (empty(place), 0);
    let stated = front_matter::day_in_name(context);
    for part in parts {
        let citation = citation(part, open, &place.path);
        for text in by_break(&part.text, ENOUGH).into_iter().filter(|text| !text.trim().is_empty())
        {
            document.entries.push(Entry {
                regarding: Some(citation.clone()),
                open_spans: open,
                ..section(Voice::Document, text, place, stated, context)
            });
            open = open_private_spans(open, text);
        }
    }
    if open > 0 {
        parsed
            .remarks
            .push("a <private> tag is left open, which hides the rest of the file".to_owned());
    }
    let unread = parts.iter().filter_map(|part| match part.place {
        Place::Page(number) if part.has_gaps => Some(number.to_string()),
        _ => None,
    });
    let unread = unread.collect::<Vec<_>>().join(", ");
    parsed.remarks.extend((!unread.is_empty()).then(|| {
        let pages = brief(&unread, 60);
        format!("not all could be read on page {pages}; if that is scanned, run an OCR program such as `ocrmypdf`, and if the file is cut short, get it again")
    }));
    document
}

/// The place comes first, since a long citation is shown cut. `open` private spans precede the part.
fn citation(part: &Part, open: usize, path: &str) -> String {
    let is_public = |it: &str| Redactor::new(open, Unclosed::Hides).redact(&part.text).contains(it);
    match &part.place {
        Place::Page(number) => format!("page {number} of {path}"),
        Place::Slide(number) => format!("slide {number} of {path}"),
        Place::NotebookCell(number) => format!("cell {number} of {path}"),
        Place::Cells { sheet, range } if open == 0 => {
            format!("sheet {sheet}, cells {range} of {path}")
        }
        Place::Under { heading } if is_public(heading) => {
            format!("‘{}’ in {path}", brief(&mask(heading), 50))
        }
        Place::Cells { .. } | Place::Under { .. } | Place::Anywhere => path.to_owned(),
    }
}

fn section(
    voice: Voice,
    text: &str,
    place: &DocumentPlace,
    stated: Option<Time>,
    context: &FileContext,
) -> Entry {
    Entry {
        regarding: Some(place.path.clone()),
        paths: vec![place.path.clone()],
        memory: Some(Memory::Semantic),
        is_dated: stated.is_some(),
        ..unhosted(voice, text, stated.unwrap_or(context.modified))
    }
}

fn empty(place: &DocumentPlace) -> Conversation {
    let mut document = Conversation::document(&place.path);
    (document.folder, document.wing, document.room) =
        (place.folder.clone(), place.wing.clone(), Some(place.room.clone()));
    document.titles.push(Title::Host(place.path.clone()));
    document
}

/// For a file that should never have been filed.
pub(crate) fn disown(place: &DocumentPlace, parsed: &mut Parsed) {
    parsed.batch.conversations.push_mut(empty(place)).is_disowned = true;
}

pub(crate) const MARKDOWN: &[&str] = &["md", "markdown", "mdx", "mdc"];

/// A heading with nothing under it, and the front matter, stay with what follows.
fn by_heading(text: &str) -> Vec<&str> {
    let (mut starts, mut depth, mut has_body) = (vec![0], 0, false);
    for (event, range) in
        Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter()
    {
        match &event {
            Event::Start(Tag::Heading { .. }) if depth == 0 => {
                starts.extend(std::mem::take(&mut has_body).then_some(range.start));
            }
            Event::Start(Tag::MetadataBlock(_)) => {}
            Event::Start(_) if depth == 0 => has_body = true,
            _ => {}
        }
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    let ends = starts[1..].iter().copied().chain([text.len()]);
    starts
        .iter()
        .zip(ends)
        .flat_map(|(start, end)| by_break(&text[*start..end], TOO_MUCH / 2))
        .collect()
}

/// A break is a line at the margin after a blank one: a new paragraph, or a new definition.
fn by_break(text: &str, enough: usize) -> Vec<&str> {
    let (mut sections, mut start, mut at, mut was_blank) = (Vec::new(), 0, 0, false);
    // A key's lines are known for a secret only beside its markers.
    let mut is_in_key = false;
    for line in text.split_inclusive('\n') {
        let is_break = was_blank && !line.starts_with(char::is_whitespace);
        if at - start >= if is_break { enough } else { TOO_MUCH }
            && !line.trim().is_empty()
            && !is_in_key
        {
            sections.push(&text[start..at]);
            start = at;
        }
        if line.contains("PRIVATE KEY") {
            is_in_key = line.contains("-----BEGIN")
                && text[at + line.len()..].contains("-----END")
                && !line.contains("-----END");
        }
        (at, was_blank) = (at + line.len(), line.trim().is_empty());
    }
    sections.push(&text[start..]);
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_headings_begin_sections() {
        let sections = [
            "---\ntype: user\n---\n# Ferry\n\n## Build\n```sh\n# no heading\n```\n> # nor this\n\n",
            "Berths\n------\nNorth.\n",
        ];
        assert_eq!(by_heading(&sections.concat()), sections);
    }

    proptest::proptest! {
        #[test]
        fn sections_lose_nothing(text in "(#{1,2} é\n|```\n|---\r\n|\n| x{900}\n|é{700}\n){0,30}") {
            assert_eq!(by_heading(&text).concat(), text);
            assert_eq!(by_break(&text, ENOUGH).concat(), text);
        }
    }
}
