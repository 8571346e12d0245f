//! `package.json`, and Composer's file, which is much like it.

use loci_core::{Declared, Relation};
use serde_json::Value;

use super::{declared, dependencies, dependency};
use crate::{is_in, pattern};

pub(super) fn whole(text: &str) -> Option<Vec<Declared>> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    let tables = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
    let mut all: Vec<Declared> =
        tables.iter().flat_map(|table| dependencies(&manifest[table])).collect();
    let is_typed = all.iter().any(|it| it.name == "typescript");
    all.extend(is_typed.then(|| declared(Relation::WrittenIn, "TypeScript", None)));
    all.extend(
        manifest["engines"]["node"]
            .as_str()
            .map(|it| declared(Relation::Toolchain, "Node.js", Some(it))),
    );
    let manager = manifest["packageManager"].as_str().and_then(|it| it.split('@').next());
    all.extend(manager.map(|name| declared(Relation::PackageManager, name, None)));
    Some(all)
}

pub(super) fn part(text: &str) -> Vec<Declared> {
    let entries =
        pattern!(r#""(@?[a-z0-9][\w./-]*)"\s*:\s*"((?:[~^]|[<>]=?)\d[^"]*|\d+\.\d+\.\d[^" ]*)""#)
            .captures_iter(text);
    let entries = entries.filter(|it| !is_in("version node npm pnpm yarn bun vscode", &it[1]));
    entries.map(|it| dependency(&it[1], Some(&it[2]))).collect()
}

pub(super) fn composer(text: &str) -> Option<Vec<Declared>> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    let all =
        ["require", "require-dev"].into_iter().flat_map(|table| dependencies(&manifest[table]));
    // The others are PHP itself, and its extensions.
    Some(
        all.filter(|it| it.name.contains('/'))
            .chain([declared(Relation::WrittenIn, "PHP", None)])
            .collect(),
    )
}
