//! Excel and OpenDocument workbooks: rows of values between tabs, in parts that name their cells.

use std::path::Path;

use calamine::{
    Data, Error, ExcelDateTime, OdsError, Range, Reader, XlsError, XlsbError, XlsxError,
};

use crate::part::{Part, Parts, Place};
use crate::unreadable::Unreadable;

/// A part ends with the row that brings it to this many bytes.
const ENOUGH: usize = 1000;

pub(super) fn read(path: &Path, parts: Parts) -> Result<(), Unreadable> {
    let mut workbook = calamine::open_workbook_auto(path).map_err(unreadable)?;
    for name in workbook.sheet_names() {
        sheet(&name, &workbook.worksheet_range(&name).map_err(unreadable)?, parts);
    }
    Ok(())
}

fn sheet(name: &str, cells: &Range<Data>, parts: Parts) {
    let Some(((top, left), (_, right))) = cells.start().zip(cells.end()) else { return };
    let line = |row: &[Data]| row.iter().map(shown).collect::<Vec<_>>().join("\t");
    let lines = cells.rows().map(line).zip(top + 1..);
    let mut lines = lines.filter(|(line, _)| !line.trim().is_empty());
    while let Some((line, first)) = lines.next() {
        let (mut text, mut last) = (line.trim_end().to_owned(), first);
        while text.len() < ENOUGH
            && let Some((line, number)) = lines.next()
        {
            text.extend(["\n", line.trim_end()]);
            last = number;
        }
        let range = format!("{}{first}:{}{last}", column(left), column(right));
        parts(Part { place: Place::Cells { sheet: name.to_owned(), range }, text });
    }
}

/// `A` for 0, and `AA` for 26.
fn column(index: u32) -> String {
    let before = (index / 26).checked_sub(1).map(column).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (index % 26) as u8))
}

fn shown(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) => shown_time(time),
        // A sheet shows 15 digits, and so 0.3 for the sum of 0.1 and 0.2.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        other => other.to_string(),
    }
}

fn shown_time(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64() * 86_400.0).round() as i64;
        let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
        return format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let whole = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
    whole.trim_end_matches(" 00:00:00").to_owned()
}

fn unreadable(error: Error) -> Unreadable {
    match error {
        Error::Xls(XlsError::Password)
        | Error::Xlsx(XlsxError::Password)
        | Error::Xlsb(XlsbError::Password)
        | Error::Ods(OdsError::Password) => Unreadable::Encrypted,
        other => Unreadable::damaged(other),
    }
}

#[cfg(test)]
mod tests {
    use calamine::ExcelDateTimeType::{DateTime, TimeDelta};

    use super::*;

    #[test]
    fn cells_are_named_and_shown_as_in_a_sheet() {
        assert_eq!([0, 25, 26, 701, 702].map(column), ["A", "Z", "AA", "ZZ", "AAA"]);
        let time = |days, kind| Data::DateTime(ExcelDateTime::new(days, kind, false));
        let cells = [
            Data::Float(0.1 + 0.2),
            time(45_730.0, DateTime),
            time(45_730.75, DateTime),
            time(0.3125, DateTime),
            time(1.5, TimeDelta),
        ];
        assert_eq!(
            cells.each_ref().map(shown),
            ["0.3", "2025-03-14", "2025-03-14 18:00:00", "7:30:00", "36:00:00"]
        );
    }
}
