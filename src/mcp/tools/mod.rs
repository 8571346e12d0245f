//! The tools. Together their descriptions must stay small, since an agent pays for them.

mod facts;
mod forget;
mod history;
mod notes;
mod places;
mod recall;

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use loci_palace::UnknownWord;

use super::tool::Entry;

pub(super) fn all() -> Vec<Entry> {
    vec![
        Entry::of::<recall::Search>(),
        Entry::of::<recall::Timeline>(),
        Entry::of::<recall::Read>(),
        Entry::of::<history::Why>(),
        Entry::of::<history::Resume>(),
        Entry::of::<history::Log>(),
        Entry::of::<notes::Remember>(),
        Entry::of::<facts::Facts>(),
        Entry::of::<facts::RecordFact>(),
        Entry::of::<notes::DiaryRead>(),
        Entry::of::<notes::DiaryWrite>(),
        Entry::of::<notes::Todos>(),
        Entry::of::<notes::UpdateTodos>(),
        Entry::of::<places::Status>(),
        Entry::of::<places::Tunnels>(),
        Entry::of::<places::EditTunnel>(),
        Entry::of::<forget::Forget>(),
    ]
}

/// An argument that is one of the palace's closed sets of words.
fn word<T: FromStr<Err = UnknownWord>>(
    name: &'static str,
    text: Option<String>,
) -> Result<Option<T>> {
    text.map(|text| text.trim().parse()).transpose().context(name)
}

/// Refuses the arguments that were given and would have no effect in this `case`.
fn refuse_unused(case: &str, arguments: &[(&str, bool)]) -> Result<()> {
    let given: Vec<&str> =
        arguments.iter().filter(|(_, is_given)| *is_given).map(|(name, _)| *name).collect();
    ensure!(
        given.is_empty(),
        "{} would have no effect {case}; leave that out",
        given.join(" and ")
    );
    Ok(())
}
