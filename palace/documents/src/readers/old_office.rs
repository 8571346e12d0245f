//! Word, PowerPoint and Excel before 2007.

use std::path::Path;

use undoc::model::{Block, Paragraph, RevisionType, Table};
use undoc::{Error, FormatType};

use super::workbook::Workbook;
use crate::flow::{Element, Flow};
use crate::part::{Parts, Place};
use crate::raised;
use crate::unreadable::Unreadable;

pub(super) fn read(path: &Path, parts: Parts) -> Result<(), Unreadable> {
    let format = undoc::detect_format_from_path(path).map_err(unreadable)?;
    if format == FormatType::Xls {
        return Workbook::Xls.read(path, parts);
    }
    Flow::write(parts, |flow| {
        for (section, number) in
            undoc::parse_file(path).map_err(unreadable)?.sections.iter().zip(1..)
        {
            if format == FormatType::Ppt {
                flow.turn_to(Place::Slide(number));
            }
            for block in &section.content {
                match block {
                    Block::Paragraph(it) => paragraph(it, flow),
                    Block::Table(it) => table(it, flow),
                    // They come last, whatever they refer to.
                    Block::Note { content, .. } => {
                        flow.turn_to(Place::Anywhere);
                        content.iter().for_each(|it| paragraph(it, flow));
                    }
                    _ => {}
                }
            }
            for aside in [&section.notes, &section.header, &section.footer].into_iter().flatten() {
                aside.iter().for_each(|it| paragraph(it, flow));
            }
        }
        Ok(())
    })
}

fn paragraph(paragraph: &Paragraph, flow: &mut Flow) {
    let runs = paragraph.runs.iter().filter(|run| run.revision != RevisionType::Deleted);
    let mut text = String::new();
    for run in runs {
        let sign = if run.style.superscript { raised::sign_for(&run.text) } else { "" };
        text.extend([sign, &run.text, if run.line_break || run.page_break { "\n" } else { "" }]);
    }
    let element = if paragraph.is_heading() { Element::Heading } else { Element::Paragraph };
    flow.open(element);
    if !text.trim().is_empty() {
        flow.verbatim(text.trim_end());
    }
    flow.close(element);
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

fn unreadable(error: Error) -> Unreadable {
    match error {
        Error::Encrypted => Unreadable::Encrypted,
        other => Unreadable::damaged(other),
    }
}
