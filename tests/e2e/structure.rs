//! What the compiler does not keep of the structure. Cargo refuses a cycle between crates, but not
//! one between a crate's modules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const MOST_METHODS: usize = 40;

/// Each crate's files: the top-level module that each is part of, and its code without its tests.
fn crates() -> BTreeMap<String, Vec<(String, String)>> {
    let (root, mut crates) = (Path::new(env!("CARGO_MANIFEST_DIR")), BTreeMap::<_, Vec<_>>::new());
    for entry in
        ["src", "palace", "graph", "models"].iter().flat_map(|it| WalkDir::new(root.join(it)))
    {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
        if let Some((folder, file)) = name.strip_suffix(".rs").and_then(|it| it.split_once("src/"))
        {
            let text = std::fs::read_to_string(&path).unwrap();
            assert!(text.starts_with("//!"), "{name} does not say what it is for");
            let code = text.lines().take_while(|line| *line != "#[cfg(test)]");
            let code: Vec<&str> = code.filter(|line| !line.trim().starts_with("//")).collect();
            let module = file.split('/').next().unwrap().to_owned();
            crates.entry(folder.to_owned()).or_default().push((module, code.join("\n")));
        }
    }
    assert!(crates.len() > 5);
    crates
}

#[test]
fn no_top_level_module_is_part_of_a_cycle() {
    let [paths, exports, words] =
        [r"crate::(\w+|\{[^;]*)", r"pub use (?:self::)?(\w+)::([^;]*)", r"\w+"]
            .map(|it| Regex::new(it).unwrap());
    for (name, files) in crates() {
        let (root, files): (Vec<_>, Vec<_>) =
            files.iter().partition(|it| it.0 == "lib" || it.0 == "main");
        // What is named through the crate's root belongs to the module that it came from.
        let mut owners: BTreeMap<&str, &str> = files.iter().map(|it| (&*it.0, &*it.0)).collect();
        for (_, [module, items]) in exports.captures_iter(&root[0].1).map(|it| it.extract()) {
            words
                .find_iter(items)
                .for_each(|item| _ = owners.entry(item.as_str()).or_insert(module));
        }
        let mut needs: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (module, code) in files {
            let named = paths.find_iter(code).flat_map(|path| words.find_iter(path.as_str()));
            let others = named.filter_map(|it| owners.get(it.as_str())).filter(|it| *it != module);
            needs.entry(module).or_default().extend(others);
        }
        while let Some(&leaf) =
            needs.keys().find(|it| needs[*it].iter().all(|it| !needs.contains_key(it)))
        {
            needs.remove(leaf);
        }
        assert!(needs.is_empty(), "{name}src has a cycle among {needs:?}");
    }
}

#[test]
fn no_type_has_too_many_methods() {
    let blocks = Regex::new(r"(?ms)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{$(.*?)^\}").unwrap();
    let method = Regex::new(r"(?m)^    (pub\S* )?(const |async )?fn ").unwrap();
    for (name, files) in crates() {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for (_, [kind, body]) in
            files.iter().flat_map(|it| blocks.captures_iter(&it.1)).map(|it| it.extract())
        {
            *counts.entry(kind).or_default() += method.find_iter(body).count();
        }
        let most = counts.iter().max_by_key(|(_, count)| **count).unwrap();
        assert!(*most.1 <= MOST_METHODS, "{name}src: {most:?}");
    }
}
