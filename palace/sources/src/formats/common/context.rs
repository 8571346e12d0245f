//! What a reader may know about the file that it is reading.

use std::fs::File;
use std::path::Path;

use loci_core::{Calendar, Time};
use serde_json::Value;

use crate::formats::records_on;
use crate::json;
use crate::lines::Lines;
use crate::parsed::Parsed;

#[derive(Clone, Copy)]
pub(crate) struct FileContext<'a> {
    pub(crate) path: &'a Path,
    /// Stands in for the time of a record that has none, and follows none that has.
    pub(crate) modified: Time,
    pub(crate) calendar: &'a Calendar,
}

impl FileContext<'_> {
    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn stem(&self) -> String {
        self.name().split('.').next().unwrap_or_default().to_owned()
    }

    pub(crate) fn has_extension(&self, wanted: &[&str]) -> bool {
        wanted
            .iter()
            .any(|wanted| self.path.extension().unwrap_or_default().eq_ignore_ascii_case(wanted))
    }

    /// A JSON file of the host's, by its way from this one's folder; null if it cannot be read.
    pub(crate) fn beside(&self, name: &str) -> Value {
        json::file(&self.path.with_file_name(name)).unwrap_or_default()
    }

    /// The name of the folder that it lies in.
    pub(crate) fn folder_name(&self) -> String {
        self.path
            .parent()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// The last record of the file that holds `mark` and passes a test. A bookmark keeps no text, so
    /// what a record needs from an earlier run's is found again.
    pub(crate) fn find_record(
        &self,
        mark: &str,
        mut is_wanted: impl FnMut(&Value) -> bool,
    ) -> Option<Value> {
        let (mut lines, mut found) = (Lines::new(File::open(self.path).ok()?).ok()?, None);
        while let Ok(Some(line)) = lines.next_line() {
            let text =
                if line.text.contains(mark) { json::mend_surrogates(&line.text) } else { continue };
            let records = records_on(&text).into_iter().flatten().flat_map(json::value);
            found = records.filter(&mut is_wanted).last().or(found);
        }
        found
    }

    /// A record's time, with a remark if it has one that cannot be read.
    pub(crate) fn time(&self, stamp: &Value, parsed: &mut Parsed) -> Option<Time> {
        let stamp = Some(json::spelled(stamp)).filter(|stamp| !stamp.is_empty())?;
        let remark = |error| {
            parsed.remarks.push(format!("the timestamp {error}; filed under the time before it"))
        };
        self.calendar.parse(&stamp).map_err(remark).ok()
    }
}
