//! Word and PowerPoint, with their notes, and with tracked changes accepted.

use std::path::Path;

use undoc::model::{Block, Paragraph, RevisionType, Table};
use undoc::{Error, FormatType};

use crate::flow::{Element, Flow};
use crate::part::{Parts, Place};
use crate::unreadable::Unreadable;

pub(super) fn read(path: &Path, parts: Parts) -> Result<(), Unreadable> {
    let document = undoc::parse_file(path).map_err(|error| match error {
        Error::Encrypted => Unreadable::Encrypted,
        other => Unreadable::damaged(other),
    })?;
    let mut flow = Flow::new(parts);
    for (section, number) in document.sections.iter().zip(1..) {
        if matches!(document.format, FormatType::Pptx | FormatType::Ppt) {
            flow.turn_to(Place::Slide(number));
        }
        for block in &section.content {
            match block {
                Block::Paragraph(it) => paragraph(it, &mut flow),
                Block::Table(it) => table(it, &mut flow),
                Block::Note { content, .. } => {
                    content.iter().for_each(|it| paragraph(it, &mut flow))
                }
                _ => {}
            }
        }
        for aside in [&section.notes, &section.header, &section.footer].into_iter().flatten() {
            aside.iter().for_each(|it| paragraph(it, &mut flow));
        }
    }
    flow.finish();
    Ok(())
}

fn paragraph(paragraph: &Paragraph, flow: &mut Flow) {
    let runs = paragraph.runs.iter().filter(|run| run.revision != RevisionType::Deleted);
    let text: String = runs
        .flat_map(|run| [&*run.text, if run.line_break || run.page_break { "\n" } else { "" }])
        .collect();
    let element = if paragraph.is_heading() {
        Element::Heading
    } else if paragraph.is_list_item() {
        Element::ListItem
    } else {
        Element::Paragraph
    };
    flow.put(element, text.trim_end());
}

fn table(outer: &Table, flow: &mut Flow) {
    for row in &outer.rows {
        flow.open(Element::Row);
        for cell in &row.cells {
            flow.open(Element::Cell);
            cell.content.iter().for_each(|it| paragraph(it, flow));
            cell.nested_tables.iter().for_each(|it| table(it, flow));
            flow.close(Element::Cell);
        }
    }
    flow.close(Element::Paragraph);
}
