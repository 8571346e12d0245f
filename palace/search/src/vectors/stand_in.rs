//! While a new model's vectors are being made, searches go on with an earlier model's.

use std::path::Path;

use loci_models::{Model, ModelSpec};
use loci_store::{Folder, Store, cards};
use rusqlite::OpenFlags;

use super::Vectors;

/// Vectors of palace format 5 do not name their model. It is nearly always one of these.
const UNNAMED: [&str; 2] = ["all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"];

/// The model on this machine that has embedded the most drawers, if that is not the `wanted` one.
pub fn stand_in(folder: &Folder, store: &Store, wanted: &ModelSpec) -> Option<Model> {
    let paths = Vectors::paths(folder);
    let named = |path: &Path| {
        let vectors = Vectors::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE).ok()?;
        Some(vectors.state().ok()?.model)
    };
    let unnamed = || UNNAMED.map(|name| ModelSpec::new(name, folder.path())).to_vec();
    let specs = paths.iter().filter_map(|path| named(path));
    let mut others: Vec<ModelSpec> =
        specs.flat_map(|it| it.map_or_else(unnamed, |it| vec![it])).collect();
    others.retain(|spec| spec != wanted);
    if others.is_empty() {
        return None;
    }
    let pending = |spec: &ModelSpec| {
        let model = Model::locate(spec).ok()?;
        Some((Vectors::open(folder, &model, store)?.count_pending(store).ok()?, model))
    };
    let own =
        pending(wanted).map(|(count, _)| count).or_else(|| cards::count_embeddable(store).ok());
    let own = own.filter(|count| *count > 0)?;
    let (fewest, model) = others.iter().filter_map(pending).min_by_key(|(count, _)| *count)?;
    (fewest < own).then_some(model)
}
