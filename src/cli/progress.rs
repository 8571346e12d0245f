//! Progress bars, on standard error and only if that is a terminal.

use std::mem::{Discriminant, discriminant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use loci_palace::Progress;

pub(super) enum Unit {
    Bytes,
    Items,
}

pub(super) fn bar(task: &'static str, unit: Unit, total: u64) -> ProgressBar {
    let template = match unit {
        Unit::Bytes => {
            "{prefix:.bold} {wide_bar:.cyan/dim} {decimal_bytes}/{decimal_total_bytes}, {eta} left"
        }
        Unit::Items => "{prefix:.bold} {wide_bar:.cyan/dim} {human_pos}/{human_len}, {eta} left",
    };
    let style = ProgressStyle::with_template(template)
        .expect("the template is valid")
        .progress_chars("━╸─");
    ProgressBar::new(total)
        .with_style(style)
        .with_prefix(task)
        .with_finish(ProgressFinish::AndClear)
}

/// Shows each of the palace's tasks in turn.
pub(super) fn bars() -> impl FnMut(Progress) {
    let mut shown: Option<(Discriminant<Progress>, ProgressBar)> = None;
    move |progress| {
        let (task, unit, done, total) = match progress {
            Progress::Upgrading { done, total } => ("Upgrading", Unit::Items, done, total),
            Progress::Filing { done, total } => ("Filing", Unit::Bytes, done, total),
            Progress::Rereading { done, total } => ("Reading again", Unit::Bytes, done, total),
            Progress::Keywords { done, total } => ("Indexing", Unit::Items, done, total),
            Progress::Deriving { done, total } => ("Deriving facts", Unit::Items, done, total),
            Progress::Commits { done } => ("Filing commits", Unit::Items, done, done + 1),
            Progress::Dreaming { done, total } => {
                ("Asking (safe to interrupt)", Unit::Items, done, total)
            }
            Progress::Download { done, total } => {
                ("Downloading the model", Unit::Bytes, done, total)
            }
            Progress::Embedding { done, total } => {
                ("Embedding (safe to interrupt)", Unit::Items, done, total)
            }
            Progress::Receiving { done, total } => ("Receiving", Unit::Items, done, total),
            Progress::Sending { done, total } => ("Sending", Unit::Items, done, total),
        };
        shown.take_if(|(kind, _)| *kind != discriminant(&progress));
        let (_, bar) =
            shown.get_or_insert_with(|| (discriminant(&progress), bar(task, unit, total)));
        bar.set_length(total);
        bar.set_position(done);
    }
}
