//! The records on a database's pages, read without its header, its schema or the trees that lead to
//! them. SQLite itself gives up on everything under a damaged page.
//!
//! The layout is that of <https://www.sqlite.org/fileformat2.html>.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rusqlite::types::Value;

use crate::regular;

/// Every palace has SQLite's default.
const PAGE: usize = 4096;
const FILE_HEADER: usize = 100;
const LOG_HEADER: usize = 32;
const FRAME_HEADER: usize = 24;

const TABLE_LEAF: u8 = 13;
const TABLE_BRANCH: u8 = 5;
const INDEX_LEAF: u8 = 10;
const INDEX_BRANCH: u8 = 2;

/// A row of a table, or an entry of an index. A table without row numbers is stored as an index.
pub(super) struct Record {
    pub(super) row: Option<i64>,
    pub(super) values: Vec<Value>,
}

pub(super) struct Pages {
    file: File,
    /// The write-ahead log, and where in it each page's last committed copy lies.
    log: Option<(File, HashMap<u32, u64>)>,
    pub(super) count: u32,
}

fn number(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(
        bytes.get(at..at + length)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)),
    )
}

/// Takes a number of variable length off the front.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        number = number << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
    }
    Some(number << 8 | u64::from(*bytes.split_off_first()?))
}

impl Pages {
    pub(super) fn open(database: &Path, log: &Path) -> io::Result<Self> {
        let file = regular::open(database)?;
        let mut count = u32::try_from(file.metadata()?.len() / PAGE as u64).unwrap_or(u32::MAX);
        let log = regular::open(log).ok().map(|mut log| {
            let (mut header, mut frame) = ([0; LOG_HEADER], vec![0; FRAME_HEADER + PAGE]);
            let (mut committed, mut pending, mut at) =
                (HashMap::new(), Vec::new(), LOG_HEADER + FRAME_HEADER);
            // A frame with other salt is left over from before the last checkpoint.
            let has_header = log.read_exact(&mut header).is_ok();
            while has_header && log.read_exact(&mut frame).is_ok() && frame[8..16] == header[16..24]
            {
                let [page, pages_after_commit] =
                    [0, 4].map(|at| number(&frame, at, 4).unwrap_or(0) as u32);
                pending.push((page, at as u64));
                if pages_after_commit > 0 {
                    committed.extend(pending.drain(..));
                    count = pages_after_commit.min(count.saturating_add(committed.len() as u32));
                }
                at += frame.len();
            }
            (log, committed)
        });
        Ok(Self { file, log, count })
    }

    /// None if the disk cannot read it.
    fn page(&self, no: u32) -> Option<Vec<u8>> {
        let logged = self.log.as_ref().and_then(|(log, pages)| Some((log, *pages.get(&no)?)));
        let (mut file, at) =
            logged.unwrap_or((&self.file, u64::from(no.checked_sub(1)?) * PAGE as u64));
        let mut page = vec![0; PAGE];
        file.seek(SeekFrom::Start(at)).and_then(|_| file.read_exact(&mut page)).ok().map(|()| page)
    }

    /// Those of a page's records that are whole. Freed pages have none, since they are zeroed.
    pub(super) fn records(&self, no: u32) -> Vec<Record> {
        let Some(page) = self.page(no) else { return Vec::new() };
        let start = if no == 1 { FILE_HEADER } else { 0 };
        let (kind, cells) = (page[start], number(&page, start + 3, 2).unwrap_or(0));
        let (pointers, child) = match kind {
            TABLE_LEAF | INDEX_LEAF => (start + 8, 0),
            INDEX_BRANCH => (start + 12, 4),
            _ => return Vec::new(),
        };
        let record = |cell| {
            self.record(
                page.get(number(&page, pointers + 2 * cell, 2)? + child..)?,
                kind == TABLE_LEAF,
            )
        };
        (0..cells).filter_map(record).collect()
    }

    /// Visits the records that can be reached from this page, and returns whether that is all of them.
    pub(super) fn walk(&self, root: u32, mut meet: impl FnMut(Record)) -> bool {
        let (mut ahead, mut seen, mut is_whole) = (vec![root], HashSet::new(), true);
        let mut visit = |no: u32, ahead: &mut Vec<u32>| {
            let page = self.page(no).filter(|_| seen.insert(no))?;
            let (kind, cells, records) = (page[0], number(&page, 3, 2)?, self.records(no));
            let has_all = kind == TABLE_BRANCH || records.len() == cells;
            records.into_iter().for_each(&mut meet);
            match kind {
                TABLE_LEAF | INDEX_LEAF => {}
                TABLE_BRANCH | INDEX_BRANCH => {
                    ahead.push(number(&page, 8, 4)? as u32);
                    for cell in 0..cells {
                        ahead.push(number(&page, number(&page, 12 + 2 * cell, 2)?, 4)? as u32);
                    }
                }
                _ => return None,
            }
            has_all.then_some(())
        };
        while let Some(no) = ahead.pop() {
            is_whole &= visit(no, &mut ahead).is_some();
        }
        is_whole
    }

    fn record(&self, mut cell: &[u8], is_row: bool) -> Option<Record> {
        let length = usize::try_from(varint(&mut cell)?)
            .ok()
            .filter(|length| length / PAGE < self.count as usize)?;
        let row = if is_row { Some(varint(&mut cell)?.cast_signed()) } else { None };
        let (least, most) = (
            (PAGE - 12) * 32 / 255 - 23,
            if is_row { PAGE - 35 } else { (PAGE - 12) * 64 / 255 - 23 },
        );
        let here = match length {
            _ if length <= most => length,
            _ => Some(least + (length - least) % (PAGE - 4))
                .filter(|here| *here <= most)
                .unwrap_or(least),
        };
        let (mut payload, mut next) = (cell.get(..here)?.to_vec(), number(cell, here, 4));
        while payload.len() < length {
            let page = self.page(next? as u32)?;
            payload.extend(page[4..].iter().take(length - payload.len()));
            next = number(&page, 0, 4);
        }
        Some(Record { row, values: values(&payload)? })
    }
}

fn values(payload: &[u8]) -> Option<Vec<Value>> {
    let (mut kinds, mut body) =
        payload.split_at_checked(usize::try_from(varint(&mut { payload })?).ok()?)?;
    varint(&mut kinds)?;
    let mut values = Vec::new();
    while !kinds.is_empty() {
        let kind = usize::try_from(varint(&mut kinds)?).ok()?;
        let length = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0]
            .get(kind)
            .copied()
            .or_else(|| Some(kind.checked_sub(12)? / 2))?;
        let bytes = body.split_off(..length)?;
        values.push(match kind {
            0 => Value::Null,
            1..=6 => Value::Integer(
                bytes[1..].iter().fold(bytes[0].cast_signed().into(), |number, byte| {
                    number << 8 | i64::from(*byte)
                }),
            ),
            7 => Value::Real(f64::from_be_bytes(bytes.try_into().ok()?)),
            8 | 9 => Value::Integer(kind as i64 - 8),
            _ if kind % 2 == 0 => Value::Blob(bytes.to_vec()),
            _ => Value::Text(String::from_utf8_lossy(bytes).into_owned()),
        });
    }
    body.is_empty().then_some(values)
}
