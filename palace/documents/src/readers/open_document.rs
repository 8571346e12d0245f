//! OpenDocument texts and presentations, with their notes and comments.

use std::collections::HashSet;

use quick_xml::events::Event;

use crate::flow::{Element, Flow};
use crate::package::{self, Package, attribute, character, elements};
use crate::part::Place;
use crate::raised::is_above_line;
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

pub(super) fn read(package: &mut Package, flow: &mut Flow) -> Result<(), Unreadable> {
    if package.text("META-INF/manifest.xml").is_ok_and(|it| it.contains(":encryption-data")) {
        return Err(Unreadable::Encrypted);
    }
    let content = package.text("content.xml")?;
    let styles =
        if package.has("styles.xml") { package.text("styles.xml")? } else { String::new() };
    let raised = &raised_styles(&content)? | &raised_styles(&styles)?;
    walk(&content, &raised, flow)?;
    // Those of slides hold only samples.
    if content.contains("<office:text") {
        flow.turn_to(Place::Anywhere);
        let margins =
            ["header", "header-first", "header-left", "footer", "footer-first", "footer-left"];
        for (_, margin) in elements(&styles, &margins)? {
            walk(&margin, &raised, flow)?;
        }
    }
    Ok(())
}

/// The names of those that make a superscript.
fn raised_styles(xml: &str) -> Result<HashSet<String>, Unreadable> {
    let mut names = HashSet::new();
    for (tag, style) in elements(xml, &["style"])? {
        let properties = elements(&style, &["text-properties"])?;
        let position = properties.first().and_then(|(tag, _)| attribute(tag, "text-position"));
        if position.is_some_and(|it| is_above_line(&it)) {
            names.extend(attribute(&tag, "name"));
        }
    }
    Ok(names)
}

fn walk(xml: &str, raised: &HashSet<String>, flow: &mut Flow) -> Result<(), Unreadable> {
    let (mut reader, mut slides, mut asides) = (package::reader(xml), 0, Vec::new());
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
                    let count = attribute(&tag, "c").and_then(|it| it.parse().ok());
                    flow.verbatim(&" ".repeat(count.unwrap_or(1_usize).min(200)));
                }
                "text:span"
                    if attribute(&tag, "style-name").is_some_and(|it| raised.contains(&it)) =>
                {
                    flow.raise(true)
                }
                "text:tab" => flow.verbatim("\t"),
                name => element(name).into_iter().for_each(|it| flow.open(it)),
            },
            Event::End(tag) if tag.name().0 == "text:span" => flow.raise(false),
            Event::End(tag) => {
                element(tag.name().0).into_iter().for_each(|it| flow.close(it));
                if matches!(tag.name().0, "text:p" | "text:h") {
                    asides.drain(..).try_for_each(|aside| walk(&aside, raised, flow))?;
                }
            }
            Event::Text(text) => flow.words(&text),
            Event::CData(text) => flow.verbatim(&text),
            Event::GeneralRef(name) => flow.verbatim(&character(&name)?),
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
