//! `Cargo.toml`.

use loci_core::{Declared, Relation};

use super::{declared, dependencies, dependency, toml};
use crate::{is_in, pattern};

pub(super) fn whole(text: &str) -> Option<Vec<Declared>> {
    let manifest = toml(text)?;
    let targets = manifest["target"].as_object().into_iter().flat_map(|all| all.values());
    let tables =
        [&manifest, &manifest["workspace"]].into_iter().chain(targets).flat_map(|holder| {
            ["dependencies", "dev-dependencies", "build-dependencies"].map(|table| &holder[table])
        });
    let least = [&manifest["package"], &manifest["workspace"]["package"]]
        .map(|it| it["rust-version"].as_str());
    let mut all: Vec<Declared> = tables.flat_map(dependencies).collect();
    all.extend(
        least.into_iter().flatten().map(|it| declared(Relation::Toolchain, "Rust", Some(it))),
    );
    all.extend([
        declared(Relation::WrittenIn, "Rust", None),
        declared(Relation::PackageManager, "cargo", None),
    ]);
    Some(all)
}

pub(super) fn part(text: &str) -> Vec<Declared> {
    let entries =
        pattern!(r#"(?m)^([\w-]+)\s*=\s*(?:\{.*\bversion\s*=\s*)?"([~^=<>]*\s*\d[^"]*)""#)
            .captures_iter(text);
    let entries = entries.filter(|it| {
        !is_in("version edition rust-version resolver opt-level tag rev name description", &it[1])
    });
    entries.map(|it| dependency(&it[1], Some(&it[2]))).collect()
}
