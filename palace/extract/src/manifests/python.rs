//! `pyproject.toml`, `Pipfile` and lists of requirements.

use loci_core::{Declared, Relation};
use serde_json::Value;

use super::{declared, dependencies, dependency, toml};
use crate::pattern;

fn values(table: &Value) -> impl Iterator<Item = &Value> {
    table.as_object().into_iter().flat_map(|table| table.values())
}

pub(super) fn project(text: &str) -> Option<Vec<Declared>> {
    let manifest = toml(text)?;
    let (project, poetry) = (&manifest["project"], &manifest["tool"]["poetry"]);
    let lists = [&project["dependencies"], &manifest["tool"]["uv"]["dev-dependencies"]].into_iter();
    let lists = lists
        .chain(values(&project["optional-dependencies"]))
        .chain(values(&manifest["dependency-groups"]));
    let mut all: Vec<Declared> = lists
        .filter_map(Value::as_array)
        .flatten()
        .filter_map(|it| requirement(it.as_str()?))
        .collect();
    let tables = values(&poetry["group"]).chain([poetry]).map(|group| &group["dependencies"]);
    all.extend(
        tables
            .chain([&poetry["dev-dependencies"]])
            .flat_map(dependencies)
            .filter(|it| it.name != "python"),
    );
    let python = project["requires-python"].as_str().or(poetry["dependencies"]["python"].as_str());
    all.extend(python.map(|it| declared(Relation::Toolchain, "Python", Some(it))));
    // The file may hold no more than a linter's settings.
    all.extend(
        (project.is_object() || poetry.is_object())
            .then(|| declared(Relation::WrittenIn, "Python", None)),
    );
    Some(all)
}

pub(super) fn part(text: &str) -> Vec<Declared> {
    let listed = pattern!(r#"(?m)^\s*"([^"]+[<>=~]=[^"]+)",?\s*$"#).captures_iter(text);
    listed.filter_map(|it| requirement(&it[1])).collect()
}

pub(super) fn pipfile(text: &str) -> Option<Vec<Declared>> {
    let manifest = toml(text)?;
    let all =
        ["packages", "dev-packages"].into_iter().flat_map(|table| dependencies(&manifest[table]));
    Some(all.chain([declared(Relation::PackageManager, "pipenv", None)]).collect())
}

pub(super) fn requirements(text: &str) -> Vec<Declared> {
    let is_archive = |line: &str| {
        [".gz", ".whl", ".zip"].iter().any(|it| line.trim_end().ends_with(it))
            && !line.contains('@')
    };
    text.lines().filter(|line| !is_archive(line)).filter_map(requirement).collect()
}

/// As in `name[extra] >= 1; marker`.
fn requirement(line: &str) -> Option<Declared> {
    let found = pattern!(
        r"^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*\(?([<>=!~][^;#)\\]*)?(?:[;#@)\\]|$)"
    )
    .captures(line)?;
    Some(dependency(&found[1], found.get(2).map(|it| it.as_str())))
}
