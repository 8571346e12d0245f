//! The tables that `loci eval fit` prints. A line has a signal's name, its weight as fitted to all the
//! examples, and then as fitted without each fold of them, so that a fold can be judged unseen.

/// Into how many parts the benchmarks' conversations are dealt.
pub const FOLDS: usize = 5;

/// For all the examples and then without each fold, a weight for each of `names`.
pub(crate) fn columns<const N: usize>(table: &str, names: [&str; N]) -> [[f32; N]; 1 + FOLDS] {
    let cell = |name: &str, column: usize| {
        let mut lines = table.lines().map(|line| line.split('\t'));
        lines.find(|cells| cells.clone().next() == Some(name))?.nth(1 + column)?.parse().ok()
    };
    std::array::from_fn(|column| names.map(|name| cell(name, column).unwrap_or(0.0)))
}

pub(crate) fn column(held_out: Option<usize>) -> usize {
    held_out.map_or(0, |fold| 1 + fold % FOLDS)
}
