//! The files that a shell line plainly writes. It is read, never run, so a name that is computed is passed over.

use std::sync::LazyLock;

use loci_core::join_path;
use regex::Regex;
use serde_json::Value;

use super::input::patched;
use super::script::{ScriptPart, script_parts};

/// A comment, an operator, or a word with its quotes.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"(?:"(?:[^"\\]|\\(?s:.))*"|'[^']*'|\\(?s:.)|[^\s"'\\;&|<>()])+"#;
    Regex::new(&format!(r"#.*|<<<|<<-?|[\d&]?>[>|&]?|[<;&|()\n]|{word}")).expect("it is valid")
});

/// What an inline script in Python or JavaScript writes to: a string, or a variable.
static SCRIPT_TARGET: LazyLock<Regex> = LazyLock::new(|| {
    let target = r#"('[^'\n]+'|"[^"\n]+"|\w+)"#;
    let ways = format!(
        r#"\bopen\({target},\s*(?:mode=)?['"][wa]|{target}\)?\.write_(?:text|bytes)\(|\b(?:write|append)FileSync\({target}"#
    );
    Regex::new(&ways).expect("it is valid")
});

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(\w+)\s*=\s*(?:(?:pathlib\.)?Path\()?['"]([^'"\n]+)['"]"#).expect("it is valid")
});

static DIFFED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\+\+\+ (?:b/)?([^\t\r\n]+)").expect("it is valid"));

/// Words that come before the program's name.
const PREFIXES: [&str; 10] =
    ["sudo", "env", "time", "command", "if", "then", "else", "do", "{", "!"];

/// Shells are followed into one another no deeper than this.
const DEEPEST: usize = 3;

/// A program with its arguments, and the files that its output is sent to.
#[derive(Default)]
struct Command {
    words: Vec<String>,
    outputs: Vec<String>,
}

/// `folder` is where the line starts, and may be empty.
pub(super) fn written(line: &str, folder: &str) -> Vec<String> {
    written_within(line, folder.to_owned(), DEEPEST)
}

fn written_within(line: &str, mut folder: String, depth: usize) -> Vec<String> {
    let mut files = Vec::new();
    for Command { words, outputs } in commands(line) {
        let is_prefix = |word: &&str| PREFIXES.contains(word) || word.contains('=');
        let words: Vec<&str> = words.iter().map(String::as_str).skip_while(is_prefix).collect();
        let (program, arguments) = words.split_first().unwrap_or((&"", &[]));
        match (program.rsplit('/').next().unwrap_or_default(), arguments) {
            ("cd", [to]) => folder = join_path(&folder, to),
            ("sh" | "bash" | "zsh", [.., flag, inner]) if flag.ends_with('c') && depth > 0 => {
                files.extend(written_within(inner, folder.clone(), depth - 1));
            }
            (program, _) => {
                let named = targets(program, arguments, line).into_iter();
                files.extend(named.map(|file| join_path(&folder, file)));
            }
        }
        files.extend(outputs.iter().map(|file| join_path(&folder, file)));
    }
    files.retain(|file| !file.is_empty() && !file.contains(['$', '`', '{']));
    files
}

fn commands(line: &str) -> Vec<Command> {
    let (mut commands, mut command) = (Vec::new(), Command::default());
    let (mut rest, mut operator, mut delimiters) = (line, "", Vec::<String>::new());
    while let Some(token) = TOKEN.find(rest) {
        rest = &rest[token.end()..];
        match token.as_str() {
            end @ (";" | "&" | "|" | "(" | ")" | "\n") => {
                commands.push(std::mem::take(&mut command));
                // The text of a here-document is no command.
                for delimiter in delimiters.extract_if(.., |_| end == "\n") {
                    let mut lines = rest.split_inclusive('\n');
                    lines.find(|line| line.trim() == delimiter);
                    rest = &rest[rest.len() - lines.map(str::len).sum::<usize>()..];
                }
                operator = "";
            }
            comment if comment.starts_with('#') => {}
            sign if sign.chars().all(|c| "<>&|-0123456789".contains(c))
                && sign.contains(['<', '>']) =>
            {
                operator = sign;
            }
            quoted => {
                let Some(word) = shlex::split(quoted).and_then(|mut words| words.pop()) else {
                    continue;
                };
                match std::mem::take(&mut operator) {
                    "" => command.words.push(word),
                    "<<" | "<<-" => delimiters.push(word),
                    // In `[[ a > b ]]` it compares.
                    ">" | ">>" | ">|" | "1>" | "1>>"
                        if !command.words.iter().any(|word| word == "[[") =>
                    {
                        command.outputs.push(word);
                    }
                    _ => {}
                }
            }
        }
    }
    commands.push(command);
    commands
}

/// The files that a program changes. `line` is the whole, which holds any script or diff that it is fed.
fn targets<'a>(program: &str, arguments: &[&'a str], line: &'a str) -> Vec<&'a str> {
    let has_flag = |letter: char, long: &str| {
        arguments.iter().filter_map(|word| word.strip_prefix('-')).any(|flag| {
            // After another capital, as in `-Mstrict`, comes its value.
            let mut letters =
                flag.chars().take_while(|c| matches!(c, 'a'..='z' | '0'..='9' | 'E' | 'R'));
            flag.starts_with(long) || letters.any(|c| c.eq_ignore_ascii_case(&letter))
        })
    };
    let operands = |valued: &[&str]| -> Vec<&'a str> {
        let previous = std::iter::once(&"").chain(arguments);
        let is_operand = |(word, before): &(&&str, &&str)| {
            !word.is_empty() && !word.starts_with('-') && !valued.contains(before)
        };
        arguments.iter().zip(previous).filter(is_operand).map(|(word, _)| *word).collect()
    };
    let diffed = || DIFFED.captures_iter(line).map(|found| found.extract::<1>().1[0]);
    match (program.to_lowercase().as_str(), arguments) {
        ("tee" | "touch" | "mv" | "truncate", _) => operands(&["-s", "-d", "-t", "-r"]),
        // A whole tree that is removed is mostly a build's.
        ("rm", _) if !has_flag('r', "-recursive") => operands(&[]),
        ("cp", _) => operands(&[]).pop().into_iter().collect(),
        ("sed" | "gsed" | "perl", _) if has_flag('i', "-in-place") => {
            let scripted = ["-e", "-f", "--expression"];
            let has_script = arguments.iter().any(|word| scripted.contains(word));
            operands(&scripted).into_iter().skip(usize::from(!has_script)).collect()
        }
        ("git", [verb @ ("mv" | "rm"), rest @ ..]) => targets(verb, rest, line),
        ("git", ["apply", ..]) if !arguments.contains(&"--check") => diffed().collect(),
        ("patch", _) if !arguments.contains(&"--dry-run") => {
            diffed().chain(operands(&["-i", "-d", "-p"]).into_iter().take(1)).collect()
        }
        ("set-content" | "add-content" | "out-file", _) => {
            operands(&["-Value", "-Encoding"]).into_iter().take(1).collect()
        }
        (name, _) if name.starts_with("python") || name == "node" => script_targets(line),
        _ => Vec::new(),
    }
}

fn script_targets(script: &str) -> Vec<&str> {
    let targets = SCRIPT_TARGET.captures_iter(script).filter_map(|found| {
        let target = found.iter().skip(1).flatten().next()?;
        if target.as_str().starts_with(['"', '\'']) {
            return Some(target.as_str().trim_matches(['"', '\'']));
        }
        let earlier = ASSIGNMENT.captures_iter(&script[..target.start()]);
        let [_, path] =
            earlier.map(|it| it.extract().1).filter(|[name, _]| *name == target.as_str()).last()?;
        Some(path)
    });
    targets.collect()
}

fn patched_in(patch: &str, folder: &str) -> Vec<String> {
    patched(patch).map(|file| join_path(folder, &file)).collect()
}

/// For a tool that takes a shell line or a patch.
pub fn written_by_input(text: &str) -> Vec<String> {
    let Ok(input) = serde_json::from_str::<Value>(text) else { return patched_in(text, "") };
    let folder = ["workdir", "dir_path", "directory"].iter().find_map(|key| input[key].as_str());
    let line =
        match ["command", "cmd", "input"].iter().find_map(|key| input.get(key)).unwrap_or(&input) {
            Value::Array(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).ok(),
            line => line.as_str().map(str::to_owned),
        };
    written_by_line(&line.unwrap_or_default(), folder.unwrap_or_default())
}

pub fn written_by_script(text: &str) -> Vec<String> {
    let files = script_parts(text).flat_map(|part| match part {
        ScriptPart::Field("cmd" | "command", line)
        | ScriptPart::Variable("cmd" | "command", line) => written_by_line(&line, ""),
        ScriptPart::Field(_, text) | ScriptPart::Variable(_, text) => patched_in(&text, ""),
        ScriptPart::Tool(_) => Vec::new(),
    });
    files.collect()
}

/// A patch is not read as commands, since its lines may look like any.
fn written_by_line(line: &str, folder: &str) -> Vec<String> {
    let (before, rest) = line.split_once("*** Begin Patch").unwrap_or((line, ""));
    let (patch, after) = rest.split_once("*** End Patch").unwrap_or((rest, ""));
    [patched_in(patch, folder), written(&format!("{before}{after}"), folder)].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_told_from_what_is_read() {
        for (line, files) in [
            ("sed -i 's/a > b/c/' a.rs 'b c.rs'", "a.rs,b c.rs"),
            ("sed -Ei '' -e s/a/b/ a.rs && perl -0pi -e 's/x/y/' b.pl", "a.rs,b.pl"),
            ("sed -n 1,5p a.rs | grep -i '>' # > no", ""),
            ("cat > a.md <<'EOF'\n> it's quoted\nrm b\nEOF\necho x >>b.md", "a.md,b.md"),
            ("cd src && X=1 sudo tee -a ../a <in 2>&1; cp x y 2>err", "a,src/y"),
            ("bash -lc \"git mv a b\"; rm -rf target; rm -f c > $LOG", "a,b,c"),
            ("git apply <<EOF\n--- a/x.c\n+++ b/x.c\nEOF", "x.c"),
            (
                "python3 - <<E\np='a.py'\nopen('no').read()\nopen(p,'w')\nPath(\"b\").write_text(s)\nE",
                "a.py,b",
            ),
            ("if [[ 2 > 1 ]]; then git commit -m \"a -> b\"; fi", ""),
        ] {
            assert_eq!(written(line, "").join(","), files, "{line}");
        }
    }

    proptest::proptest! {
        #[test]
        fn any_line_can_be_read(line in "(sed |-i |sh -c |python |open\\(|<<|[é\"'\\\\>;\n a.#/])*") {
            written(&line, "a");
        }
    }
}
