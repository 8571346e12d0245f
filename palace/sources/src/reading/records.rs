//! The records on the lines of a log: telling their format, and handing them to its reader.

use std::io;

use loci_core::{LONGEST_TEXT, NotUnicode};

use crate::formats::{FileContext, Reader, Sample, Shape, records_on};
use crate::json::{self, describe_json_error};
use crate::lines::Line;
use crate::parsed::Parsed;
use crate::report::FileWarnings;

/// How many lines may go by before one shows the file's format.
const LINES_TO_RECOGNISE: usize = 100;

pub(super) const UNFINISHED: &str = "the last line is unfinished, and waits for the next run";

/// Returns how many bytes it used, which is none for a line that is still being written.
pub(super) fn read_line(
    line: &Line,
    number: u64,
    reader: &mut Reader,
    context: &FileContext,
    parsed: &mut Parsed,
    warnings: &mut FileWarnings,
) -> u64 {
    let number = &number.to_string();
    if line.is_too_long {
        warnings.note(
            number,
            Err(format!(
                "it has {} MB, and a line may have {}",
                line.bytes >> 20,
                LONGEST_TEXT >> 20
            )),
            parsed,
        );
        return if line.is_ended { line.bytes } else { 0 };
    }
    let text = json::mend_surrogates(&line.text);
    let records = records_on(&text);
    if !line.is_ended && records.last().is_none_or(Result::is_err) {
        if !records.is_empty() {
            warnings.add(number, UNFINISHED);
        }
        return 0;
    }
    // Text that is no JSON may begin like some, as a date does, and is one fault.
    let is_object =
        |record: &serde_json::Result<&str>| record.as_ref().is_ok_and(|it| it.starts_with('{'));
    let first_fault = records.iter().position(|record| !is_object(record));
    for (at, record) in records.iter().enumerate() {
        let outcome = match record {
            _ if !is_object(record) && first_fault != Some(at) => continue,
            Ok(record) if !line.is_valid && record.contains('\u{fffd}') => {
                Err(NotUnicode.to_string())
            }
            Ok(record) if record.starts_with('{') => reader.read(record, context, parsed),
            Ok(_) => Err("not a JSON object".to_owned()),
            Err(error) => Err(format!("not valid JSON ({})", describe_json_error(error))),
        };
        warnings.note(number, outcome, parsed);
    }
    line.bytes
}

pub(super) enum Start {
    Of(Reader),
    Empty,
    Unfinished,
    /// A chat is known by its first message, so without that, none of it can be filed.
    NotUnicode,
    Unknown,
}

pub(super) fn recognise(
    mut next: impl FnMut() -> io::Result<Option<Line>>,
    context: &FileContext,
) -> io::Result<Start> {
    let (mut reader, mut seen) = (None, 0);
    'lines: while seen < LINES_TO_RECOGNISE
        && let Some(line) = next()?
    {
        seen += usize::from(line.is_too_long);
        for record in records_on(&json::mend_surrogates(&line.text)) {
            if seen == 0 && !line.is_ended && record.as_ref().is_err_and(serde_json::Error::is_eof)
            {
                return Ok(Start::Unfinished);
            }
            seen += 1;
            let Ok(record) = record else { continue };
            reader = reader.or_else(|| {
                Reader::recognise(&Sample::new(record, context.path), Shape::has_lines)
            });
            if !line.is_valid && matches!(reader, Some(Reader::Chat(_))) {
                return Ok(Start::NotUnicode);
            }
            if reader.as_mut().is_some_and(|reader| reader.look_ahead(record, context)) {
                break 'lines;
            }
        }
    }
    Ok(reader.map_or(if seen == 0 { Start::Empty } else { Start::Unknown }, Start::Of))
}
