//! The words of a shell line that may name files. It is no shell: it errs towards finding one, since
//! exclusions rest on it. `shell.rs` has a stricter reader, which must never name a file wrongly.

use std::sync::LazyLock;

use loci_core::is_absolute;
use regex::Regex;

/// What a typed shell command is regarding.
pub(crate) const SHELL_COMMAND: &str = "a shell command";

/// The tool that a typed shell command's output is filed under.
pub const SHELL_TOOL: &str = "Shell";

/// Their arguments are only text.
const PRINTERS: &[&str] = &["echo", "printf", "write-host", "write-output"];
/// Their first argument is a pattern or a program.
const MATCHERS: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag", "ack", "sed", "awk", "jq", "yq"];
/// What follows these is another shell line, or a program in some language.
const INLINE: &[&str] = &["-c", "-lc", "-ic", "-e", "--eval", "-command", "eval"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)(?:'[^']*'|"(?:\\.|[^"\\])*"|\\[ \t]|[^\s;&|<>()`'"])+|[;&|\n()`<>]"#)
        .expect("it is valid")
});

static HEREDOC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"[^<]<<-?\s*['"]?([A-Za-z_]\w*)"#).expect("it is valid"));

static QUOTED_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\(\s*\\?['"]([^\s'"\\]+)"#).expect("it is valid"));

/// Each relative to the folder that the line starts in.
pub(crate) fn shell_operands(line: &str) -> Vec<String> {
    let mut found = Vec::new();
    gather(line, 3, &mut found);
    found
}

fn gather(line: &str, depth: u8, found: &mut Vec<String>) {
    // As in `open('.env')`, whatever the language.
    found.extend(QUOTED_NAME.captures_iter(line).map(|name| name[1].to_owned()));
    let line = without_heredocs(line);
    let tokens: Vec<&str> = TOKEN.find_iter(&line).map(|token| token.as_str()).collect();
    let mut folder = String::new();
    for command in tokens.split(|token| token.len() == 1 && ";&|\n()`".contains(token)) {
        let command: Vec<String> = command
            .iter()
            .flat_map(|token| expand_braces(token))
            .map(|word| unquote(&word))
            .collect();
        let program = command.iter().find(|word| !word.contains('=') && *word != "git");
        let name =
            program.map_or("", |word| word.rsplit('/').next().unwrap_or(word)).to_lowercase();
        let (mut awaits_pattern, mut before) = (MATCHERS.contains(&&*name), "");
        for word in &command {
            let is_inline = INLINE.contains(&&*before.to_lowercase()) && !awaits_pattern;
            if depth > 0 && (is_inline || word.contains("$(") || word.contains('`')) {
                gather(word, depth - 1, found);
            }
            let is_file = match std::mem::replace(&mut before, word) {
                "<" | ">" | "-f" => true,
                _ if Some(word) == program => word.contains('/'),
                "-m" | "--message" => false,
                _ if word.starts_with('-') => true,
                _ => !PRINTERS.contains(&&*name) && !std::mem::take(&mut awaits_pattern),
            };
            if is_file && !word.contains('\n') && !word.contains("://") {
                // `--env-file=.env`, `HEAD:.env` and `-d @.env` name it too.
                let tails = word.match_indices(['=', ':', '@']).map(|(at, _)| &word[at + 1..]);
                let spellings = [word.as_str()].into_iter().chain(tails);
                found.extend(spellings.map(|path| path_within(&folder, path)));
            }
        }
        if let [cd, to] = &command[..]
            && matches!(cd.as_str(), "cd" | "pushd")
        {
            folder = path_within(&folder, to);
        }
    }
}

pub(super) fn path_within(folder: &str, path: &str) -> String {
    let path = path.replace("${HOME}/", "~/").replace("$HOME/", "~/");
    let is_rooted = is_absolute(&path) || path.starts_with('~');
    if is_rooted || folder.is_empty() || path.is_empty() {
        path
    } else {
        format!("{folder}/{path}")
    }
}

/// `.env{,.local}` is two words. Only the first pair of braces counts.
fn expand_braces(token: &str) -> Vec<String> {
    static BRACES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^([^'"{]*)\{([^'"{}]*,[^'"{}]*)\}(.*)$"#).expect("it is valid")
    });
    let Some((_, [head, list, tail])) = BRACES.captures(token).map(|found| found.extract()) else {
        return vec![token.to_owned()];
    };
    list.split(',').take(64).map(|part| format!("{head}{part}{tail}")).collect()
}

/// Their lines are data.
fn without_heredocs(line: &str) -> String {
    let (mut commands, mut end) = (String::new(), None);
    for line in line.split_inclusive('\n') {
        if end.is_some() {
            end.take_if(|mark| line.trim() == *mark);
        } else {
            commands.push_str(line);
            end = HEREDOC.captures(line).map(|found| found.extract::<1>().1[0]);
        }
    }
    commands
}

/// Other backslashes stay, since they part the folders on Windows.
fn unquote(token: &str) -> String {
    let mut quote = None;
    let unquoted = token.chars().filter(|c| match quote {
        None if matches!(c, '"' | '\'') => quote.replace(*c).is_some(),
        Some(open) if *c == open => quote.take().is_none(),
        _ => true,
    });
    unquoted.collect::<String>().replace("\\ ", " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_it(line: &str) -> bool {
        shell_operands(line).iter().any(|word| word == ".env" || word.ends_with("/.env"))
    }

    #[test]
    fn a_file_is_found_however_it_is_named() {
        for line in [
            "cat .env",
            "cat .env{,.local}",
            "cat {README,.env}",
            "grep -n KEY .env|head",
            "grep -e KEY .env",
            "cd app && . ./.env",
            "sort <'.env'",
            "echo A=1 >>.env",
            "echo \"is $(cat .env)\"",
            "bash -lc 'tail .env'",
            "docker run --env-file=.env app",
            "git show HEAD:.env",
            "python3 - <<E\nprint(open('.env').read())\nE",
        ] {
            assert!(names_it(line), "{line}");
        }
    }

    #[test]
    fn a_word_that_only_speaks_of_it_is_not() {
        for line in [
            "cat .env.example",
            "grep -rn .env src",
            "echo .env >> .gitignore",
            "git commit -m 'ignore .env'",
            "cat > notes.md <<'E'\nCopy .env first\nE\nls",
        ] {
            assert!(!names_it(line), "{line}");
        }
    }
}
