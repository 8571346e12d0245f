//! What a manifest, a lock file's name or a toolchain file declares of its project.

mod cargo;
mod go;
mod node;
mod python;

use std::collections::BTreeSet;

use loci_core::{Declared, Relation, file_name};
use serde_json::Value;

use crate::{is_in, pattern};

/// A manifest under one of these is another project's, or only a tool's.
const FOREIGN_FOLDERS: &str = "__fixtures__ __tests__ bench benches benchmarks demo demos deps doc docs example examples external \
    fixture fixtures fuzz node_modules sample samples scratch site-packages template templates test test-data test_data testdata \
    tests third-party third_party tmp vendor vendored venv";

/// A kind of file, by its name.
struct Manifest {
    /// A `*` stands for anything.
    name: &'static str,
    /// None if the text is not such a file, as in the middle of a conflict.
    whole: fn(&str) -> Option<Vec<Declared>>,
    /// The dependencies that some lines plainly are, without their section's heading.
    part: fn(&str) -> Vec<Declared>,
}

const fn manifest(
    name: &'static str,
    whole: fn(&str) -> Option<Vec<Declared>>,
    part: fn(&str) -> Vec<Declared>,
) -> Manifest {
    Manifest { name, whole, part }
}

const MANIFESTS: &[Manifest] = &[
    manifest("Cargo.toml", cargo::whole, cargo::part),
    manifest("go.mod", go::whole, go::part),
    manifest("package.json", node::whole, node::part),
    manifest("pyproject.toml", python::project, python::part),
    manifest("Pipfile", python::pipfile, nothing),
    manifest("requirements*.txt", |text| Some(python::requirements(text)), python::requirements),
    manifest("*-requirements.txt", |text| Some(python::requirements(text)), python::requirements),
    manifest("requirements/*.txt", |text| Some(python::requirements(text)), python::requirements),
    manifest("composer.json", node::composer, nothing),
    manifest("Gemfile", |text| Some(gems(text)), gems),
    manifest("rust-toolchain*", |text| pinned("Rust", text), nothing),
    manifest(".nvmrc", |text| pinned("Node.js", text), nothing),
    manifest(".node-version", |text| pinned("Node.js", text), nothing),
    manifest(".python-version", |text| pinned("Python", text), nothing),
];

/// Each tells the package manager by being there.
const LOCK_FILES: [(&str, &str); 9] = [
    ("package-lock.json", "npm"),
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("uv.lock", "uv"),
    ("poetry.lock", "poetry"),
    ("pdm.lock", "pdm"),
    ("Gemfile.lock", "bundler"),
];

/// The names of all such files, as patterns.
pub fn file_names() -> impl Iterator<Item = &'static str> {
    MANIFESTS.iter().map(|manifest| manifest.name).chain(LOCK_FILES.map(|(name, _)| name))
}

fn kind(path: &str) -> Option<&'static Manifest> {
    MANIFESTS.iter().find(|manifest| {
        let mut parts = manifest.name.rsplit('/').zip(path.rsplit(['/', '\\']).chain([""]));
        parts.all(|(pattern, name)| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == pattern,
        })
    })
}

/// Whether a folder, from the project's top, holds the project's own code.
pub(crate) fn is_own_folder(folder: &str) -> bool {
    let is_foreign = |name: &str| {
        (name.starts_with('.') && name != ".") || is_in(FOREIGN_FOLDERS, &name.to_lowercase())
    };
    !loci_core::is_absolute(folder) && !folder.split('/').any(is_foreign)
}

/// Whether a path is that of a manifest of the project's own.
pub fn is_own(path: &str) -> bool {
    kind(path).is_some() && is_own_folder(&path[..path.len() - file_name(path).len()])
}

/// What the project's own lock file says by its name.
pub fn of_lock_file(path: &str) -> Option<Declared> {
    let (name, manager) = LOCK_FILES.iter().find(|(name, _)| *name == file_name(path))?;
    is_own_folder(&path[..path.len() - name.len()])
        .then(|| declared(Relation::PackageManager, manager, None))
}

pub fn read(path: &str, text: &str) -> Option<BTreeSet<Declared>> {
    Some((kind(path)?.whole)(text)?.into_iter().collect())
}

pub(crate) fn read_part(path: &str, text: &str) -> BTreeSet<Declared> {
    kind(path).into_iter().flat_map(|kind| (kind.part)(text)).collect()
}

fn declared(relation: Relation, name: &str, version: Option<&str>) -> Declared {
    let version = version.map(str::trim).filter(|version| !version.is_empty() && *version != "*");
    Declared { relation, name: name.to_owned(), version: version.map(str::to_owned) }
}

fn dependency(name: &str, version: Option<&str>) -> Declared {
    declared(Relation::DependsOn, name, version)
}

/// The entries of a table from names to versions, or to tables that have one.
fn dependencies(table: &Value) -> impl Iterator<Item = Declared> {
    let entries = table.as_object().into_iter().flatten();
    entries.map(|(name, value)| dependency(name, value.as_str().or(value["version"].as_str())))
}

fn toml(text: &str) -> Option<Value> {
    toml_edit::de::from_str(text).ok()
}

fn nothing(_: &str) -> Vec<Declared> {
    Vec::new()
}

fn pinned(toolchain: &str, text: &str) -> Option<Vec<Declared>> {
    let version =
        pattern!(r#"(?m)^\s*channel\s*=\s*["']([^"']+)|\A\s*v?([\w./*-]+)\s*\z"#).captures(text)?;
    Some(vec![declared(
        Relation::Toolchain,
        toolchain,
        version.get(1).or(version.get(2)).map(|it| it.as_str()),
    )])
}

fn gems(text: &str) -> Vec<Declared> {
    let gems = pattern!(r#"(?m)^\s*gem\s+["']([\w.-]+)["'](?:\s*,\s*["']([~<>=\d][^"']*))?"#)
        .captures_iter(text);
    gems.map(|gem| dependency(&gem[1], gem.get(2).map(|it| it.as_str()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(all: BTreeSet<Declared>) -> String {
        let all = all.into_iter().filter(|it| {
            it.relation != Relation::WrittenIn && it.relation != Relation::PackageManager
        });
        all.map(|it| format!("{} {}", it.name, it.version.unwrap_or_default()))
            .collect::<Vec<_>>()
            .join(",")
    }

    #[test]
    fn each_kind_is_read() {
        for (path, text, wanted) in [
            (
                "Cargo.toml",
                "[package]\nrust-version = '1.80'\n[dependencies]\nlog.workspace = true\nold = { package = 'new', version = '2' }\n\
                 [target.'cfg(unix)'.dev-dependencies]\nlibc = '0.2'\n[patch.crates-io]\nno = '1'",
                "libc 0.2,log ,old 2,Rust 1.80",
            ),
            (
                "go.mod",
                "module a\ngo 1.22\nrequire a.io/b v1.0.0\nrequire (\n\ta.io/c v2.1.0 // indirect\n)\nexclude (\n\ta.io/no v1.0.0\n)",
                "a.io/b v1.0.0,a.io/c v2.1.0,Go 1.22",
            ),
            (
                "web/package.json",
                r#"{"version":"1.0.0","devDependencies":{"@a/b":"^2"},"overrides":{"no":"1"},"engines":{"node":">=20"}}"#,
                "@a/b ^2,Node.js >=20",
            ),
            (
                "pyproject.toml",
                "[project]\ndependencies = ['Flask[async]>=3; os_name==\"x\"']\n[dependency-groups]\ndev = ['ruff', {include-group = 'a'}]\n\
                 [tool.poetry.group.t.dependencies]\nmypy = '^1'\n[build-system]\nrequires = ['no']",
                "Flask >=3,mypy ^1,ruff ",
            ),
            (
                "requirements-dev.txt",
                "# a\n-r b.txt\nsix==1.16.0 \\\n  --hash=x\n./local\nidna\ngit+https://a/b",
                "idna ,six ==1.16.0",
            ),
            (".nvmrc", "v20.1\n", "Node.js 20.1"),
        ] {
            assert_eq!(told(read(path, text).unwrap()), wanted, "{path}");
        }
        assert_eq!(read("package.json", "<<<<<<< HEAD"), None);
    }

    #[test]
    fn some_lines_give_only_what_is_plainly_a_dependency() {
        let cargo = "version = \"1.0.0\"\nedition = \"2021\"\nlog = \"0.4\"\nrand = { version = \"0.9\" }\nlto = \"fat\"";
        assert_eq!(told(read_part("Cargo.toml", cargo)), "log 0.4,rand 0.9");
        let node = "\"version\": \"1.0.0\",\n\"test\": \"vitest\",\n\"node\": \">=20\",\n\"zod\": \"^3.1.0\"";
        assert_eq!(told(read_part("package.json", node)), "zod ^3.1.0");
    }

    #[test]
    fn another_projects_manifest_is_not_its_own() {
        assert!(
            ["go.mod", "core/go.mod", ".nvmrc", "requirements/base.txt"].into_iter().all(is_own)
        );
        assert!(
            ![
                "/tmp/a/go.mod",
                "../b/go.mod",
                "examples/a/go.mod",
                "a/node_modules/b/package.json",
                "go.sum"
            ]
            .into_iter()
            .any(is_own)
        );
    }
}
