//! `go.mod`.

use loci_core::{Declared, Relation};

use super::declared;
use crate::pattern;

pub(super) fn whole(text: &str) -> Option<Vec<Declared>> {
    pattern!(r"(?m)^\s*module\s").find(text).filter(|_| !text.contains("<<<<<<<"))?;
    let version = pattern!(r"(?m)^go\s+(\S+)").captures(text);
    let mut all = part(text);
    all.extend(version.map(|it| declared(Relation::Toolchain, "Go", Some(&it[1]))));
    all.push(declared(Relation::WrittenIn, "Go", None));
    Some(all)
}

pub(super) fn part(text: &str) -> Vec<Declared> {
    let required =
        pattern!(r"(?ms)^(?:exclude|replace|retract)\s*\(.*?(?:^\)|\z)").replace_all(text, "");
    let modules = pattern!(r"(?m)^\s*(?:require\s+)?([\w.~/-]+)[ \t]+(v\d\S*)[ \t]*(//.*)?\r?$")
        .captures_iter(&required);
    let module = |found: regex::Captures| {
        let is_indirect = found.get(3).is_some_and(|comment| comment.as_str().contains("indirect"));
        let relation =
            if is_indirect { Relation::DependsIndirectlyOn } else { Relation::DependsOn };
        declared(relation, &found[1], Some(&found[2]))
    };
    modules.filter(|found| &found[1] != "retract").map(module).collect()
}
