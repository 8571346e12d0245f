//! Finding a text that is to be forgotten, as it is stored, secrets and all.

use loci_core::{DrawerNo, Result, View, Voice};

use crate::codec;
use crate::db::Store;
use crate::selection::Selection;
use crate::sql::Queries;

/// Where a text stands among the selected drawers.
#[derive(Debug, Default)]
pub struct TextMatches {
    /// In their text, now or before.
    pub in_text: Vec<DrawerNo>,
    /// How many others have it in another case.
    pub in_other_case: u64,
}

pub fn find(
    store: &Store,
    selection: &Selection,
    wanted: &str,
    ignores_case: bool,
) -> Result<TextMatches> {
    let sql = format!(
        "SELECT d.no, d.voice, d.tool, t.codec, t.body, EXISTS (SELECT 1 FROM revisions WHERE drawer = d.no)
         FROM drawers d JOIN texts t ON t.drawer = d.no WHERE {}",
        selection.sql()
    );
    // Through upper case, so that `ß` meets `SS` and a final `ς` meets `σ`.
    let (mut sightings, upper) = (TextMatches::default(), wanted.to_uppercase());
    let mut statement = store.db.prepare(&sql)?;
    let mut rows = statement.query(selection.params())?;
    while let Some(row) = rows.next()? {
        let (no, voice, tool): (DrawerNo, Voice, Option<String>) = row.try_into()?;
        let mut texts = vec![codec::text(row)?];
        if row.get(5)? {
            let sql = "SELECT codec, body FROM revisions WHERE drawer = ?";
            texts.extend(store.db.rows(sql, [no], codec::text)?);
        }
        let any = |test: &dyn Fn(&str) -> bool| {
            texts.iter().any(|it| test(it) || test(View::new(voice, tool.as_deref(), it).text()))
        };
        let is_in_any_case = any(&|text| text.to_uppercase().contains(&upper));
        if is_in_any_case && (ignores_case || any(&|text| text.contains(wanted))) {
            sightings.in_text.push(no);
        } else {
            sightings.in_other_case += u64::from(is_in_any_case);
        }
    }
    Ok(sightings)
}

/// The fields on the selected drawers' cards that pass a test, each with its drawer.
pub fn mentions_where(
    store: &Store,
    selection: &Selection,
    test: &dyn Fn(&str) -> bool,
) -> Result<Vec<(DrawerNo, String)>> {
    let sql = format!(
        "SELECT d.no, concat_ws(char(0), t.regarding, iif(d.voice = 'diary', NULL, d.author), d.invalidates_when,
                                (SELECT group_concat(path, char(0)) FROM paths WHERE drawer = d.no))
         FROM drawers d JOIN texts t ON t.drawer = d.no WHERE {}",
        selection.sql()
    );
    let (mut statement, mut found) = (store.db.prepare(&sql)?, Vec::new());
    let mut rows = statement.query(selection.params())?;
    while let Some(row) = rows.next()? {
        let (no, fields): (DrawerNo, String) = row.try_into()?;
        found.extend(fields.split('\0').filter(|it| test(it)).map(|it| (no, it.to_owned())));
    }
    Ok(found)
}
