//! Word and PowerPoint since 2007, with their notes and comments, and with tracked changes accepted.
//! `undoc` reads them too, but puts a slide's notes on another, and keeps text that was moved away.

use std::collections::{HashMap, HashSet};

use quick_xml::events::Event;

use crate::flow::{Element, Flow};
use crate::package::{self, Package, attribute, character, elements};
use crate::part::Place;
use crate::raised::is_above_line;
use crate::unreadable::Unreadable;

/// What was struck out or moved away, second copies for older programs, and settings.
const UNSAID: &[&str] =
    &["Fallback", "del", "moveFrom", "pPrChange", "rPrChange", "rt", "tabLst", "tabs"];

/// What a text's paragraphs refer to in its other files.
#[derive(Default)]
struct Referred {
    heading_styles: HashSet<String>,
    /// The XML of footnotes, endnotes and comments, by the element that refers to them and their id.
    asides: HashMap<(String, String), String>,
}

pub(super) fn read_text(
    package: &mut Package,
    main: &str,
    flow: &mut Flow,
) -> Result<(), Unreadable> {
    let (mut referred, mut margins) = (Referred::default(), Vec::new());
    for link in package.links(main)? {
        match &*link.kind {
            "styles" => referred.heading_styles = heading_styles(&package.text(&link.path)?)?,
            "footnotes" | "endnotes" | "comments" => {
                let name = link.kind.trim_end_matches('s');
                for (tag, aside) in elements(&package.text(&link.path)?, &[name])? {
                    let id = attribute(&tag, "id").unwrap_or_default();
                    referred.asides.insert((format!("{name}Reference"), id), aside);
                }
            }
            "header" | "footer" | "diagramData" | "chart" => {
                margins.push(package.text(&link.path)?)
            }
            _ => {}
        }
    }
    walk(&package.text(main)?, &mut referred, flow)?;
    flow.turn_to(Place::Anywhere);
    margins.iter().try_for_each(|xml| walk(xml, &mut Referred::default(), flow))
}

pub(super) fn read_slides(
    package: &mut Package,
    main: &str,
    flow: &mut Flow,
) -> Result<(), Unreadable> {
    let (presentation, slides) = (package.text(main)?, package.links(main)?);
    let list = elements(&presentation, &["sldIdLst"])?.into_iter().next().map(|(_, list)| list);
    for ((tag, _), number) in elements(&list.unwrap_or_default(), &["sldId"])?.iter().zip(1..) {
        let slide = slides.iter().find(|link| Some(&link.id) == attribute(tag, "id").as_ref());
        let slide = slide.ok_or_else(|| Unreadable::damaged(format!("it lacks slide {number}")))?;
        let mut more = package.links(&slide.path)?;
        more.retain(|it| matches!(&*it.kind, "diagramData" | "chart" | "notesSlide" | "comments"));
        flow.turn_to(Place::Slide(number));
        for link in [slide].into_iter().chain(&more) {
            walk(&package.text(&link.path)?, &mut Referred::default(), flow)?;
        }
    }
    Ok(())
}

/// A style's id is in its author's language, and its name in English.
fn heading_styles(xml: &str) -> Result<HashSet<String>, Unreadable> {
    let mut ids = HashSet::new();
    for (tag, style) in elements(xml, &["style"])? {
        let name = elements(&style, &["name"])?.first().and_then(|(tag, _)| attribute(tag, "val"));
        if name.is_some_and(|name| name.to_lowercase().starts_with("heading ")) {
            ids.extend(attribute(&tag, "styleId"));
        }
    }
    Ok(ids)
}

fn walk(xml: &str, referred: &mut Referred, flow: &mut Flow) -> Result<(), Unreadable> {
    let (mut reader, mut asides) = (package::reader(xml), Vec::new());
    // A text box has paragraphs inside another.
    let (mut paragraphs, mut is_in_text, mut columns) = (Vec::new(), false, 1);
    let mut bar = "/(";
    loop {
        match reader.read_event()? {
            Event::Start(tag) => match tag.local_name().into_inner() {
                name if UNSAID.contains(&name) => _ = reader.read_to_end(tag.name())?,
                "fld" if attribute(&tag, "type").is_some_and(|it| it == "slidenum") => {
                    reader.read_to_end(tag.name())?;
                }
                "p" => {
                    flow.open(Element::Paragraph);
                    paragraphs.push(Element::Paragraph);
                }
                "pStyle"
                    if attribute(&tag, "val")
                        .is_some_and(|it| referred.heading_styles.contains(&it)) =>
                {
                    flow.open(Element::Heading);
                    paragraphs.last_mut().into_iter().for_each(|it| *it = Element::Heading);
                }
                "numPr" if matches!(paragraphs.last(), Some(Element::Paragraph)) => {
                    flow.open(Element::ListItem);
                }
                "r" => flow.raise(false),
                // The first is PowerPoint's way, and the second Word's.
                "rPr" => {
                    flow.raise(attribute(&tag, "baseline").is_some_and(|it| is_above_line(&it)))
                }
                "vertAlign" => {
                    flow.raise(attribute(&tag, "val").is_some_and(|it| is_above_line(&it)))
                }
                "t" | "text" => is_in_text = true,
                "tab" => flow.verbatim("\t"),
                // The parts of an equation.
                "type" if attribute(&tag, "val").is_some_and(|it| it == "noBar") => {
                    bar = " choose ("
                }
                "num" => flow.verbatim("("),
                "den" => flow.verbatim(std::mem::replace(&mut bar, "/(")),
                "sup" => flow.verbatim("^("),
                "sub" => flow.verbatim("_("),
                "noBreakHyphen" => flow.verbatim("-"),
                "br" | "cr" => flow.open(Element::Line),
                "tr" => flow.open(Element::Row),
                "tc" => flow.open(Element::Cell),
                "gridSpan" => {
                    columns = attribute(&tag, "val").and_then(|it| it.parse().ok()).unwrap_or(1)
                }
                name if name.ends_with("Reference") => {
                    let key = (name.to_owned(), attribute(&tag, "id").unwrap_or_default());
                    asides.extend(referred.asides.remove(&key));
                }
                _ => {}
            },
            Event::End(tag) => match tag.local_name().into_inner() {
                "t" | "text" => is_in_text = false,
                "p" => {
                    paragraphs.pop().into_iter().for_each(|it| flow.close(it));
                    asides.drain(..).try_for_each(|aside| walk(&aside, referred, flow))?;
                }
                "tc" => {
                    (1..std::mem::replace(&mut columns, 1_u8))
                        .for_each(|_| flow.open(Element::Cell));
                    flow.close(Element::Cell);
                }
                "num" | "den" | "sup" | "sub" => flow.verbatim(")"),
                "tbl" | "cm" => flow.close(Element::Paragraph),
                _ => {}
            },
            Event::Text(text) if is_in_text => flow.verbatim(&text.xml10_content()),
            Event::GeneralRef(name) if is_in_text => flow.verbatim(&character(&name)?),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_of_an_equation_stay_apart() {
        let xml = "<p><f><num><r><t>1</t></r></num><den><r><t>2+n</t></r></den></f>\
            <sSup><e><r><t>×10</t></r></e><sup><r><t>6</t></r></sup></sSup></p>";
        let mut text = String::new();
        Flow::write(&mut |part| text += &part.text, |flow| {
            walk(xml, &mut Referred::default(), flow)
        })
        .unwrap();
        assert_eq!(text, "(1)/(2+n)×10^(6)");
    }
}
