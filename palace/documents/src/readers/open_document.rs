//! OpenDocument texts and presentations, with their notes and comments.

use std::fs::File;
use std::io::read_to_string;
use std::path::Path;

use quick_xml::events::Event;
use quick_xml::{Error, Reader, escape};
use zip::ZipArchive;

use crate::flow::{Element, Flow};
use crate::part::{Parts, Place};
use crate::unreadable::Unreadable;

/// What was struck out, and what the program wrote.
const UNSAID: &[&str] = &[
    "dc:creator",
    "dc:date",
    "meta:creator-initials",
    "meta:date-string",
    "office:binary-data",
    "office:scripts",
    "text:note-citation",
    "text:page-number",
    "text:tracked-changes",
];

/// They stand in the middle of a sentence, and are written after its paragraph.
const ASIDES: &[&str] = &["office:annotation", "text:note-body"];

pub(super) fn read(path: &Path, parts: Parts) -> Result<(), Unreadable> {
    let file = File::open(path).map_err(Unreadable::damaged)?;
    let mut zip = ZipArchive::new(file).map_err(Unreadable::damaged)?;
    let mut member = |name| {
        read_to_string(zip.by_name(name).map_err(Unreadable::damaged)?).map_err(Unreadable::damaged)
    };
    if member("META-INF/manifest.xml").is_ok_and(|it| it.contains(":encryption-data")) {
        return Err(Unreadable::Encrypted);
    }
    let mut flow = Flow::new(parts);
    walk(&member("content.xml")?, &mut flow).map_err(Unreadable::damaged)?;
    flow.finish();
    Ok(())
}

fn walk(xml: &str, flow: &mut Flow) -> Result<(), Error> {
    let (mut reader, mut slides, mut asides) = (Reader::from_str(xml), 0, Vec::new());
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event()? {
            Event::Start(tag) => match tag.name().0 {
                name if UNSAID.contains(&name) => _ = reader.read_to_end(tag.name())?,
                name if ASIDES.contains(&name) => asides.push(reader.read_text(tag.name())?),
                "draw:page" => {
                    slides += 1;
                    flow.turn_to(Place::Slide(slides));
                }
                "text:s" => {
                    let count =
                        tag.try_get_attribute("text:c")?.and_then(|it| it.value.parse().ok());
                    flow.verbatim(&" ".repeat(count.unwrap_or(1_usize).min(200)));
                }
                "text:tab" => flow.verbatim("\t"),
                name => element(name).into_iter().for_each(|it| flow.open(it)),
            },
            Event::End(tag) => {
                element(tag.name().0).into_iter().for_each(|it| flow.close(it));
                if matches!(tag.name().0, "text:p" | "text:h") {
                    asides.drain(..).try_for_each(|aside| walk(&aside, flow))?;
                }
            }
            Event::Text(text) => flow.words(&text),
            Event::CData(text) => flow.verbatim(&text),
            Event::GeneralRef(name) => flow.verbatim(&escape::unescape(&format!("&{};", &*name))?),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn element(name: &str) -> Option<Element> {
    Some(match name {
        "text:h" => Element::Heading,
        "text:p" | "table:table" => Element::Paragraph,
        "text:line-break" | "svg:title" | "svg:desc" => Element::Line,
        "text:list-item" => Element::ListItem,
        "table:table-row" => Element::Row,
        "table:table-cell" | "table:covered-table-cell" => Element::Cell,
        _ => return None,
    })
}
