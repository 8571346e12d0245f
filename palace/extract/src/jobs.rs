//! Telling from a command's words whether it builds, tests, lints or runs a project, and how much of it.

use loci_core::{Relation, file_name};

use crate::is_in;

/// They only start the command that follows them.
const LAUNCHERS: [&str; 15] = [
    "uv run",
    "poetry run",
    "pipenv run",
    "pdm run",
    "hatch run",
    "bundle exec",
    "pnpm exec",
    "yarn exec",
    "mise exec --",
    "npx",
    "bunx",
    "uvx",
    "python -m",
    "python3 -m",
    "py -m",
];

/// What follows these is the name of one of the project's own tasks.
const TASK_RUNNERS: [&str; 20] = [
    "npm run",
    "pnpm run",
    "yarn run",
    "bun run",
    "deno task",
    "mise run",
    "composer run",
    "npm",
    "pnpm",
    "yarn",
    "make",
    "just",
    "task",
    "rake",
    "composer",
    "gradle",
    "gradlew",
    "mvn",
    "mvnw",
    "manage.py",
];

const TOOLS: [(Relation, &[&str]); 4] = [
    (
        Relation::TestsWith,
        &[
            "cargo test",
            "cargo nextest run",
            "go test",
            "gotestsum",
            "pytest",
            "unittest discover",
            "unittest",
            "tox",
            "jest",
            "vitest run",
            "vitest",
            "mocha",
            "playwright test",
            "node --test",
            "bun test",
            "deno test",
            "rspec",
            "rails test",
            "phpunit",
            "ctest",
            "mix test",
            "swift test",
            "dotnet test",
            "flutter test",
            "dart test",
            "zig build test",
            "make check",
        ],
    ),
    (
        Relation::BuildsWith,
        &[
            "cargo build",
            "go build",
            "vite build",
            "next build",
            "swift build",
            "dotnet build",
            "mix compile",
            "zig build",
            "uv build",
            "poetry build",
            "mvn package",
        ],
    ),
    (
        Relation::LintsWith,
        &[
            "cargo clippy",
            "go vet",
            "golangci-lint run",
            "ruff check",
            "flake8",
            "pylint",
            "eslint",
            "biome check",
            "biome lint",
            "deno lint",
            "rubocop",
            "mix credo",
            "swiftlint",
        ],
    ),
    (
        Relation::RunsWith,
        &["cargo run", "go run", "swift run", "dotnet run", "flask run", "mix phx.server"],
    ),
];

/// With one of these a command does not do its job.
const IDLE_FLAGS: &str =
    "-h --help --version --no-run --collect-only --co --list -list --dry-run --listTests -c";

/// With one of these it does a part, or something besides.
const FILTERS: &str = "-run -k -m -p -t -g -bench -o --package --test --bin --example --lib --doc --filter --grep --testNamePattern --lf \
    -u --update --updateSnapshot --update-snapshots --snapshot-update --watch --coverage --cov";

/// Flags that take no value.
const SWITCHES: &str = "-v -vv -q -s -x -race -short -cover --verbose --quiet --release --workspace --all --all-targets --all-features \
    --locked --offline --fix --run --no-fail-fast --";

/// Operands that mean the whole project.
const EVERYTHING: &str = ". ./ ./... src src/ test test/ tests tests/";

/// How much of a project a command covers. It is a finding's weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    Part = 1,
    /// Such as `test:e2e`.
    Variant = 2,
    Whole = 3,
}

pub(crate) struct Job {
    pub(crate) relation: Relation,
    pub(crate) breadth: Breadth,
    /// How many of the command's words say how to do it again.
    pub(crate) length: usize,
}

/// The words after `opening`, if they begin with it.
pub(crate) fn after<'w, 'a>(words: &'w [&'a str], opening: &str) -> Option<&'w [&'a str]> {
    let mut rest = words;
    for (at, wanted) in opening.split(' ').enumerate() {
        let (word, more) = rest.split_first()?;
        // `.venv/bin/python3.12` is `python3`.
        let word = if at > 0 {
            word
        } else {
            file_name(word).split(".1").next()?.trim_end_matches(".exe")
        };
        rest = (word == wanted).then_some(more)?;
    }
    Some(rest)
}

/// The command that a launcher starts, or else the words as they are.
pub(crate) fn launched<'w, 'a>(words: &'w [&'a str]) -> &'w [&'a str] {
    let inner = match words {
        ["timeout", _, rest @ ..] => Some(rest),
        [python, script, ..] if python.starts_with("python") && script.ends_with("manage.py") => {
            Some(&words[1..])
        }
        _ => LAUNCHERS.iter().find_map(|launcher| after(words, launcher)),
    };
    inner.map_or(words, |inner| {
        launched(&inner[inner.iter().take_while(|word| word.starts_with('-')).count()..])
    })
}

pub(crate) fn job(all: &[&str]) -> Option<Job> {
    let words = launched(all);
    let known = TOOLS.iter().find_map(|(relation, tools)| {
        Some((*relation, Breadth::Whole, tools.iter().find_map(|tool| after(words, tool))?))
    });
    let (relation, breadth, arguments) = known.or_else(|| task(words))?;
    if relation == Relation::RunsWith {
        // Go needs to be told the package. What follows is for the program.
        let package = arguments.first().filter(|_| words[0] == "go");
        let is_own = |package: &&str| {
            package.starts_with('.') && (!package.ends_with(".go") || package.ends_with("main.go"))
        };
        let length = all.len() - arguments.len() + usize::from(package.is_some());
        let is_plain =
            arguments.first().is_none_or(|first| *first == "--" || !first.starts_with('-'));
        return (is_plain && package.is_none_or(is_own)).then_some(Job {
            relation,
            breadth,
            length,
        });
    }
    let flag = |word: &&str| word.split('=').next().unwrap_or_default().to_owned();
    if arguments.iter().any(|word| is_in(IDLE_FLAGS, &flag(word))) {
        return None;
    }
    let takes_value =
        |word: &str| word.starts_with('-') && !word.contains('=') && !is_in(SWITCHES, word);
    let narrows = |(word, before): (&&str, &&str)| match word.starts_with('-') {
        true => is_in(FILTERS, &flag(word)),
        false => !is_in(EVERYTHING, word) && (!takes_value(before) || word.contains(['/', '.'])),
    };
    let is_part = arguments.iter().zip([&""].into_iter().chain(arguments)).any(narrows);
    Some(Job {
        relation,
        breadth: if is_part { Breadth::Part } else { breadth },
        length: all.len(),
    })
}

/// A task or a script of the project's, told by its name.
fn task<'w, 'a>(words: &'w [&'a str]) -> Option<(Relation, Breadth, &'w [&'a str])> {
    let (name, arguments) =
        match (TASK_RUNNERS.iter().find_map(|runner| after(words, runner)), words) {
            (Some([]), ["make"]) => ("build", &[][..]),
            (Some(rest), _) => {
                let mut rest = &rest[rest
                    .iter()
                    .take_while(|word| is_in("-s --silent -q --quiet", word))
                    .count()..];
                (*rest.split_off_first()?, rest)
            }
            (None, ["bash" | "sh", script, rest @ ..] | [script, rest @ ..])
                if script.contains('/') && !script.starts_with(['/', '~']) =>
            {
                (file_name(script).strip_suffix(".sh")?, rest)
            }
            _ => return None,
        };
    let (name, variant) = name.split_once([':', '-', '_']).unwrap_or((name, ""));
    let relation = match name {
        "test" | "tests" => Relation::TestsWith,
        "build" | "compile" => Relation::BuildsWith,
        "lint" | "clippy" => Relation::LintsWith,
        "dev" | "start" | "serve" | "runserver" | "run" if variant.is_empty() => Relation::RunsWith,
        _ => return None,
    };
    // `test-harness.sh` is no test.
    let is_kind = variant.is_empty() || words.len() > arguments.len() + 1;
    is_kind.then_some((
        relation,
        if variant.is_empty() { Breadth::Whole } else { Breadth::Variant },
        arguments,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_told_by_its_words() {
        for (line, wanted) in [
            ("cargo test --workspace", "tests_with Whole"),
            ("cargo test --release fares", "tests_with Part"),
            ("uv run --frozen pytest -n auto tests/", "tests_with Whole"),
            (".venv/bin/python3.12 -m pytest tests/test_fares.py", "tests_with Part"),
            ("go test ./... -run=Fare", "tests_with Part"),
            ("mise run test:ci", "tests_with Variant"),
            ("./scripts/test.sh", "tests_with Whole"),
            ("python manage.py test", "tests_with Whole"),
            ("pnpm lint", "lints_with Whole"),
            ("cargo clippy -- -D warnings", "lints_with Whole"),
            ("make", "builds_with Whole"),
            ("go run ./cmd/ferry status", "runs_with Whole"),
            ("go run /tmp/try.go", ""),
            ("pytest --version", ""),
            ("./test-harness.sh setup", ""),
            ("npm install test", ""),
        ] {
            let told = job(&line.split(' ').collect::<Vec<_>>());
            assert_eq!(
                told.map(|it| format!("{} {:?}", it.relation, it.breadth)).unwrap_or_default(),
                wanted,
                "{line}"
            );
        }
    }

    proptest::proptest! {
        #[test]
        fn any_words_can_be_told(line in "((npx|go|run|make|timeout|npm|test|-v|sh|a/test.sh|é.1) ){0,6}") {
            let words: Vec<&str> = line.split_whitespace().collect();
            proptest::prop_assert!(job(&words).is_none_or(|job| job.length <= words.len()));
        }
    }
}
