//! Telling whether an export has all of its lines.
//!
//! Its first line says how many there are. An earlier release's does not, but its lines refer to
//! each other, and it has a first and a last.

use std::collections::HashSet;

use serde_json::Value;

use super::ExportLine;
use super::kinds::{AFTER_DRAWERS, BEFORE_DRAWERS};

/// A type of line, one of its fields, and the type of the line whose id that holds.
const REFERENCES: &[(&str, &str, &str)] = &[
    ("wing", "merged_into", "wing"),
    ("locator", "wing", "wing"),
    ("room", "wing", "wing"),
    ("room", "merged_into", "room"),
    ("thread", "room", "room"),
    ("record", "room", "room"),
    ("drawer", "thread", "thread"),
    ("tunnel", "one", "room"),
    ("tunnel", "other", "room"),
    ("evidence", "assertion", "assertion"),
    ("closure", "assertion", "assertion"),
    ("closure", "successor", "assertion"),
];

const NO_START: &str = "its beginning is missing";
const NO_END: &str = "it is cut short";

/// Whether an export has lines of this type.
pub fn is_known_type(kind: &str) -> bool {
    ["palace", "record", "drawer", "end"].contains(&kind)
        || BEFORE_DRAWERS.iter().chain(AFTER_DRAWERS).any(|known| known.name == kind)
}

/// It is shown each line of a file, which may hold several exports.
#[derive(Default)]
pub struct LineCheck {
    export: Export,
    gaps: Vec<String>,
}

#[derive(Default)]
struct Export {
    has_start: bool,
    /// The very first exports were of drawers alone, with nothing to check them by.
    has_more_than_drawers: bool,
    /// Such a line may be the one that others refer to, and is a fault of its own.
    has_unreadable: bool,
    promised: Option<u64>,
    lines: u64,
    /// Each a type and an id.
    present: HashSet<(&'static str, String)>,
    wanted: HashSet<(&'static str, String)>,
    /// The drawer that the last line was the record of.
    announced: Option<Value>,
    unpaired: usize,
}

impl LineCheck {
    /// With none for a line that cannot be read.
    pub fn call(&mut self, line: Option<&ExportLine>) {
        let kind = line.and_then(|line| line.get("type")?.as_str()).filter(|it| is_known_type(it));
        if kind == Some("palace") {
            self.close(false);
        }
        self.export.lines += 1;
        match kind.zip(line) {
            Some((kind, line)) => self.export.note(kind, line),
            None => self.export.has_unreadable = true,
        }
        if kind == Some("end") {
            self.close(true);
        }
    }

    pub fn gaps(mut self) -> Option<String> {
        self.close(false);
        self.gaps.dedup();
        (!self.gaps.is_empty()).then(|| self.gaps.join(", and "))
    }

    fn close(&mut self, has_end: bool) {
        let export = std::mem::take(&mut self.export);
        if !export.has_more_than_drawers {
            return;
        }
        self.gaps.extend((!export.has_start).then(|| NO_START.to_owned()));
        self.gaps.extend((!has_end).then(|| NO_END.to_owned()));
        let dangling = export.wanted.difference(&export.present).count() + export.unpaired;
        match export.promised {
            Some(promised) if promised > export.lines => {
                self.gaps.push(format!("it has {} of its {promised} lines", export.lines));
            }
            _ if dangling > 0 && export.has_start && has_end && !export.has_unreadable => {
                self.gaps.push(format!("it refers to {dangling} that it does not have"));
            }
            _ => {}
        }
    }
}

impl Export {
    fn note(&mut self, kind: &str, line: &ExportLine) {
        self.has_more_than_drawers |= kind != "drawer";
        if kind == "palace" {
            (self.has_start, self.promised) = (true, line.get("lines").and_then(Value::as_u64));
        }
        let drawer = line.get("id").filter(|_| kind == "drawer");
        self.unpaired += usize::from(self.announced.take().as_ref() != drawer);
        self.announced = line.get("drawer").filter(|_| kind == "record").cloned();

        let id = |field: &str| line.get(field).and_then(Value::as_str).map(str::to_owned);
        for &(from, field, to) in REFERENCES {
            if from == kind {
                self.wanted.extend(id(field).map(|id| (to, id)));
            }
            if to == kind {
                self.present.extend(id("id").map(|id| (to, id)));
            }
        }
    }
}
