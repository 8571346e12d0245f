//! Excel and OpenDocument workbooks: rows of values between tabs, in parts that name their cells.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{
    Data, Error, ExcelDateTime, OdsError, Reader, Sheets, XlsError, XlsxError, open_workbook,
};

use crate::part::{Part, Parts, Place};
use crate::unreadable::Unreadable;

/// A part ends with the row that brings it to this many bytes.
const ENOUGH: usize = 1000;

/// More empty cells than this between two values are written as this many.
const WIDEST_GAP: u32 = 50;

#[derive(Clone, Copy)]
pub(super) enum Workbook {
    Ods,
    Xls,
    Xlsb,
    Xlsx,
}

/// One that is not empty. Both numbers count from 0.
struct Cell {
    row: u32,
    column: u32,
    text: String,
}

impl Workbook {
    pub(super) fn read(self, path: &Path, parts: Parts) -> Result<(), Unreadable> {
        let mut sheets = self.open(path).map_err(unreadable)?;
        for name in sheets.sheet_names() {
            write(&name, &cells(&mut sheets, &name).map_err(unreadable)?, parts);
        }
        Ok(())
    }

    fn open(self, path: &Path) -> Result<Sheets<BufReader<File>>, Error> {
        Ok(match self {
            Self::Ods => Sheets::Ods(open_workbook(path)?),
            Self::Xls => Sheets::Xls(open_workbook(path)?),
            Self::Xlsb => Sheets::Xlsb(open_workbook(path)?),
            Self::Xlsx => Sheets::Xlsx(open_workbook(path)?),
        })
    }
}

fn cells(sheets: &mut Sheets<BufReader<File>>, name: &str) -> Result<Vec<Cell>, Error> {
    let mut cells = Vec::new();
    let mut keep = |(row, column), value: &Data| {
        let text = shown(value);
        cells.extend((!text.trim().is_empty()).then_some(Cell { row, column, text }));
    };
    if let Sheets::Xlsx(workbook) = sheets {
        // As a grid, two values in far corners would take gigabytes.
        let mut reader = match workbook.worksheet_cells_reader(name) {
            Err(XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
            reader => reader?,
        };
        while let Some(cell) = reader.next_cell()? {
            keep(cell.get_position(), &cell.get_value().clone().into());
        }
    } else {
        let grid = sheets.worksheet_range(name)?;
        let (top, left) = grid.start().unwrap_or_default();
        for (row, column, value) in grid.used_cells() {
            keep((top + row as u32, left + column as u32), value);
        }
    }
    Ok(cells)
}

fn write(sheet: &str, cells: &[Cell], parts: Parts) {
    let left = cells.iter().map(|cell| cell.column).min().unwrap_or_default();
    let mut rows = cells.chunk_by(|a, b| a.row == b.row).peekable();
    while let Some(&[Cell { row: first, .. }, ..]) = rows.peek().copied() {
        let (mut text, mut last, mut right) = (String::new(), first, left);
        while let Some(row) = rows.next_if(|_| text.len() < ENOUGH) {
            let mut at = left;
            for cell in row {
                let gap = cell.column.saturating_sub(at).min(WIDEST_GAP);
                text.extend(["\t".repeat(gap as usize), cell.text.clone()]);
                (at, last, right) = (cell.column, cell.row, right.max(cell.column));
            }
            text.push('\n');
        }
        let range = format!("{}{}:{}{}", column(left), first + 1, column(right), last + 1);
        parts(Part::new(Place::Cells { sheet: sheet.to_owned(), range }, &text));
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
        Data::DateTimeIso(time) => time.trim_end_matches("T00:00:00").replace('T', " "),
        Data::DurationIso(time) => time.replace(['P', 'T', 'S'], "").replace(['H', 'M'], ":"),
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
        Error::Xls(XlsError::Password) | Error::Ods(OdsError::Password) => Unreadable::Encrypted,
        Error::Ods(OdsError::CellLimitExceeded { max, .. }) => Unreadable::TooManyCells(max),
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
