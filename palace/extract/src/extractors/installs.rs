//! Dependencies that a package manager was seen to add or remove, and which manager that was.

use loci_core::{Finding, Relation, Result};

use super::Extractor;
use crate::jobs::after;
use crate::manifests::is_own_folder;
use crate::session::{Run, Session};
use crate::timeline::package_key;
use crate::{is_in, pattern};

/// How a manager is started, its name, and its verbs for adding, for removing, and for installing what is listed.
const MANAGERS: [(&str, &str, [&str; 3]); 16] = [
    ("cargo", "cargo", ["add", "remove rm", ""]),
    ("npm", "npm", ["install i add", "uninstall remove rm un", "ci"]),
    ("pnpm", "pnpm", ["add install i up update", "remove rm uninstall un", ""]),
    ("yarn", "yarn", ["add up upgrade", "remove", "install"]),
    ("bun", "bun", ["add install i", "remove rm", ""]),
    ("uv pip", "uv", ["install", "uninstall", ""]),
    ("uv", "uv", ["add", "remove", "sync"]),
    ("poetry", "poetry", ["add", "remove", "install"]),
    ("pdm", "pdm", ["add", "remove", "install sync"]),
    ("pipenv", "pipenv", ["install", "uninstall", "sync"]),
    ("pip", "pip", ["install", "uninstall", ""]),
    ("pip3", "pip", ["install", "uninstall", ""]),
    ("go", "", ["get", "", ""]),
    ("bundle", "bundler", ["add", "remove", "install"]),
    ("composer", "composer", ["require", "remove", "install"]),
    ("deno", "deno", ["add", "remove", ""]),
];

/// With one of these, it is not this project's list that changes.
const ELSEWHERE: &str = "-g --global --location --user --system --break-system-packages --target -t --dry-run --no-save --help -h \
    --prefix -C --cwd --dir --directory --project --manifest-path --script";

/// Flags that take no value. What follows any other is not taken for a package.
const SWITCHES: &str = "-D -d -S -O -U -u -q -B -W --dev --save --save-dev --save-prod --save-optional --save-exact --save-peer --exact --build \
    --peer --upgrade --pre --quiet --silent --verbose --force --offline --locked --frozen --no-default-features --no-cache-dir --no-deps \
    --no-audit --no-fund --ignore-scripts --legacy-peer-deps --workspace-root";

pub(super) struct Installs;

impl Extractor for Installs {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for run in session.runs().filter(|run| !enters_another_environment(run)) {
            let is_at_home = |folder: &Option<String>| folder.as_deref().is_some_and(is_own_folder);
            for command in
                run.commands.iter().filter(|it| it.has_passed() && is_at_home(&it.folder))
            {
                let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
                let Some((manager, adds, packages)) = read(&words) else { continue };
                let found = |relation, name: &str| {
                    Finding::new(relation, name, run.at, vec![run.call, run.result])
                };
                if !manager.is_empty() {
                    findings.push(Finding {
                        key: ecosystem(manager).to_owned(),
                        ..found(Relation::PackageManager, manager)
                    });
                }
                for (name, asked) in packages {
                    let weight = u32::from(adds && asked != Some("none"));
                    let detail = version_in(&run.output, name)
                        .or(asked.filter(|it| it.contains(char::is_numeric)));
                    findings.push(Finding {
                        weight,
                        detail: detail.map(str::to_owned),
                        ..found(Relation::DependsOn, name)
                    });
                }
            }
        }
        Ok(findings)
    }
}

fn enters_another_environment(run: &Run) -> bool {
    let is_outside = |word: &String| word.starts_with(['/', '~']) && word.ends_with("/activate");
    run.commands.iter().any(|it| {
        it.words.iter().any(is_outside)
            || it.words.starts_with(&["conda".into(), "activate".into()])
    })
}

/// Of the managers of one, a project has one at a time.
fn ecosystem(manager: &str) -> &str {
    match manager {
        "npm" | "pnpm" | "yarn" | "bun" | "deno" => "node",
        "uv" | "poetry" | "pdm" | "pipenv" | "pip" => "python",
        other => other,
    }
}

type Package<'a> = (&'a str, Option<&'a str>);

/// The manager, whether it adds, and each package with the version that was asked for.
fn read<'a>(words: &[&'a str]) -> Option<(&'static str, bool, Vec<Package<'a>>)> {
    let module = ["python -m", "python3 -m"].iter().find_map(|python| after(words, python));
    let (manager, [adding, removing, listed], rest) =
        MANAGERS.iter().find_map(|(start, name, verbs)| {
            Some((*name, verbs, after(module.unwrap_or(words), start)?))
        })?;
    let (verb, arguments) = rest.split_first()?;
    // An environment outside the project is another's.
    let is_elsewhere = (words[0].starts_with(['/', '~']) && words[0].contains("env"))
        || arguments
            .iter()
            .any(|word| is_in(ELSEWHERE, word.split('=').next().unwrap_or_default()));
    [adding, removing, listed].iter().find(|verbs| is_in(verbs, verb)).filter(|_| !is_elsewhere)?;
    let takes_value = |flag: &str| {
        let is_switch_here = matches!(
            (manager, flag),
            ("pnpm", "-w")
                | ("npm" | "pnpm" | "yarn" | "bun", "-E")
                | ("cargo", "--optional")
                | ("", "-v")
        );
        flag.starts_with('-') && !flag.contains('=') && !is_in(SWITCHES, flag) && !is_switch_here
    };
    let operands = arguments.iter().zip([&""].into_iter().chain(arguments));
    let operands = operands.filter(|(_, before)| !takes_value(before) && !is_in(listed, verb));
    let packages = operands.filter_map(|(word, _)| {
        let found = pattern!(
            r"^(@?[A-Za-z0-9][\w./-]*?)(?:/\.\.\.)?(?:\[.*\])?(?:[@:]([\w^~<>=.+-]*)|([<>=~!].*))?$"
        )
        .captures(word)?;
        let name = found.get(1)?.as_str();
        let is_file = pattern!(r"\.(?:whl|tgz|gz|zip|txt)$").is_match(name);
        let is_path = name.contains('/')
            && !name.starts_with('@')
            && !is_in("composer", manager)
            && !manager.is_empty();
        let version = found.get(2).or(found.get(3)).map(|it| it.as_str());
        (!is_file && !is_path && !is_in("pip setuptools wheel all go toolchain", name))
            .then_some((name, version))
    });
    Some((manager, !is_in(removing, verb), packages.collect()))
}

/// The version that a manager says it chose, as in `+ name 1.2.3` or `name v1.0.0 => v1.1.0`.
fn version_in<'a>(output: &'a str, name: &str) -> Option<&'a str> {
    let told = pattern!(
        r"(?m)^\s*(?:\+|Adding|installed|go: (?:added|upgraded|downgraded)|- Installing|Successfully installed) .*$"
    );
    let version = pattern!(r"^(?:[ @-]|==| \()(?:v\d\S* => )?(v?\d+(?:\.[\w+-]+)*)");
    told.find_iter(output).find_map(|line| {
        let (line, plain) = (line.as_str(), package_key(line.as_str()));
        let key = package_key(name);
        let mut places = plain.match_indices(&key).filter(|(at, _)| line[..*at].ends_with(' '));
        places
            .find_map(|(at, _)| Some(version.captures(&line[at + name.len()..])?.get(1)?.as_str()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_packages_of_this_project_are_read() {
        for (line, wanted) in [
            ("cargo add serde@1 -F derive log", "serde 1,log "),
            ("pnpm add -w -D @types/node@^20 ./local user/repo", "@types/node ^20"),
            ("python3 -m pip install -U pip flask[async]>=3 -r more.txt a.whl", "flask >=3"),
            ("go get -u a.io/b/...@v1.2.0 ./...", "a.io/b v1.2.0"),
            ("npm i --omit dev --loglevel error", ""),
            ("npm install -g typescript", ""),
            ("/tmp/venv/bin/pip install six", ""),
            ("cargo install just", ""),
            ("uv sync --extra dev", ""),
        ] {
            let packages =
                read(&line.split(' ').collect::<Vec<_>>()).map(|(.., all)| all).unwrap_or_default();
            let told: Vec<String> = packages
                .iter()
                .map(|(name, version)| format!("{name} {}", version.unwrap_or_default()))
                .collect();
            assert_eq!(told.join(","), wanted, "{line}");
        }
    }

    #[test]
    fn the_version_is_the_named_packages() {
        for output in [
            "+ ws 8.1.0",
            "Successfully installed aws-1.0 ws-8.1.0",
            " + ws-extra==2\n + ws==8.1.0",
            "  - Installing ws (8.1.0)",
        ] {
            assert_eq!(version_in(output, "ws"), Some("8.1.0"), "{output}");
        }
    }
}
