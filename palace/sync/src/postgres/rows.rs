//! Drawers as the rows of the searchable tables, in the binary forms that `COPY` takes.

use std::collections::BTreeMap;

use loci_core::{DrawerRecord, Key, PassageRecord, enclosed, label, terms, weight};
use loci_store::Indexable;
use tokio_postgres::types::{ToSql, Type};

use super::session::Cell;

/// The widths that vectors are padded to, since an index needs a fixed one.
const WIDTHS: [usize; 4] = [384, 768, 1024, 2048];

/// A `tsvector` may have a megabyte, and 255 positions for a term. More occurrences would hardly count.
const MOST_TERM_BYTES: usize = 900_000;
const MOST_OCCURRENCES: u16 = 32;
const LONGEST_TERM: usize = 500;

/// PostgreSQL's text has no zero bytes.
pub(super) fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

pub(super) fn folded(name: &str) -> String {
    storable(&label(name))
}

/// None if no index is wide enough.
pub(super) fn width_for(numbers: usize) -> Option<usize> {
    WIDTHS.into_iter().find(|width| *width >= numbers)
}

pub(super) fn cell(value: impl ToSql + Send + Sync + 'static, kind: Type) -> Cell {
    (Box::new(value), kind)
}

pub(super) fn text(value: Option<impl ToString>) -> Cell {
    cell(value.map(|it| it.to_string()), Type::TEXT)
}

/// `COPY` sends no types, so what the client has none for goes as its bytes.
pub(super) fn uuid(key: Option<Key>) -> Cell {
    cell(key.map(Vec::from), Type::BYTEA)
}

pub(super) fn room_of(record: &DrawerRecord) -> String {
    folded(&record.place.value.spot.name)
}

pub(super) fn drawer(shelf: &str, record: &DrawerRecord) -> Vec<Cell> {
    let (mentions, name) =
        (&record.mentions.value, |name: &Option<String>| text(name.as_deref().map(folded)));
    vec![
        text(Some(shelf)),
        uuid(Some(record.id.0)),
        text(Some(room_of(record))),
        text(record.hall.value.hall),
        text(Some(record.voice)),
        text(Some(record.register)),
        name(&mentions.author),
        name(&record.host),
        name(&record.tool),
        uuid(record.thread.map(|thread| thread.0)),
        cell(record.position().map(i64::from), Type::INT8),
        cell(record.said_at.millis(), Type::INT8),
        text(Some(record.memory.value)),
        cell(record.confidence.value, Type::FLOAT8),
        cell(record.expiry.value.as_ref().map(|expiry| expiry.at.millis()), Type::INT8),
        cell(record.is_error, Type::BOOL),
        cell(record.invalidates_when.value.is_some(), Type::BOOL),
        cell(record.pinned.value, Type::BOOL),
        text(record.todo.value),
        cell(
            Vec::from_iter(mentions.paths.iter().map(|path| storable(&enclosed(path)))),
            Type::TEXT_ARRAY,
        ),
        text(record.teller.as_ref().map(|teller| folded(&teller.name))),
    ]
}

pub(super) fn record(shelf: &str, record: &DrawerRecord) -> Vec<Cell> {
    vec![
        text(Some(shelf)),
        uuid(Some(record.id.0)),
        cell(serde_json::to_vec(record).unwrap_or_default(), Type::BYTEA),
    ]
}

/// How many drawers and terms a wing gains or loses, and how many holders each term.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) drawers: i64,
    pub(super) terms: i64,
    pub(super) holders: BTreeMap<String, i32>,
}

pub(super) fn words(shelf: &str, record: &DrawerRecord, tally: &mut Tally) -> Vec<Cell> {
    let drawer = Indexable::of(record);
    let (view, mut counts, mut length) = (drawer.view(), BTreeMap::<String, u16>::new(), 0_i32);
    for text in drawer.labels().chain([view.text()]) {
        terms(text, |term, _, _| {
            length += 1;
            match counts.get_mut(term) {
                Some(count) => *count = MOST_OCCURRENCES.min(*count + 1),
                None if (1..=LONGEST_TERM).contains(&term.len()) && !term.contains('\0') => {
                    _ = counts.insert(term.to_owned(), 1)
                }
                None => {}
            }
        });
    }
    // Their number, and then each with a zero, the number of its positions, and those.
    let (mut vector, mut kept) = (vec![0; 4], 0);
    for (term, count) in counts {
        if vector.len() + 8 * kept as usize > MOST_TERM_BYTES {
            break;
        }
        vector.extend(
            term.bytes()
                .chain([0])
                .chain([count].into_iter().chain(1..=count).flat_map(u16::to_be_bytes)),
        );
        *tally.holders.entry(term).or_default() += 1;
        kept += 1_u32;
    }
    vector[..4].copy_from_slice(&kept.to_be_bytes());
    (tally.drawers, tally.terms) = (tally.drawers + 1, tally.terms + i64::from(length));
    let weight = weight(record.voice, record.register);
    vec![
        text(Some(shelf)),
        uuid(Some(record.id.0)),
        cell(weight, Type::FLOAT4),
        cell(length, Type::INT4),
        cell(vector, Type::BYTEA),
        text(Some(room_of(record))),
        cell(record.said_at.millis(), Type::INT8),
    ]
}

/// None if it is too wide, or has what is no number.
pub(super) fn passage(
    shelf: &str,
    of: &DrawerRecord,
    model: &str,
    PassageRecord { range, numbers, .. }: &PassageRecord,
) -> Option<Vec<Cell>> {
    const EXPONENT: u16 = 0x7c00;

    let halves = numbers.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair));
    let width = width_for(halves.len())
        .filter(|_| halves.clone().all(|half| half & EXPONENT != EXPONENT))?;
    let mut vector =
        Vec::from_iter([width as u16, 0].into_iter().chain(halves).flat_map(u16::to_be_bytes));
    vector.resize(4 + 2 * width, 0);
    Some(vec![
        text(Some(shelf)),
        uuid(Some(of.id.0)),
        text(Some(model)),
        cell(range.start.cast_signed(), Type::INT4),
        cell(range.end.cast_signed(), Type::INT4),
        cell(width as i32, Type::INT4),
        cell(vector, Type::BYTEA),
        text(Some(room_of(of))),
        cell(of.said_at.millis(), Type::INT8),
    ])
}
