//! The files that a shell line plainly writes. It is read, never run, so a name that is computed is passed over.

use std::sync::LazyLock;

use loci_core::{Change, Edit, file_name, join_path};
use regex::Regex;

use super::shell::ShellCommand;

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

/// What one of a line's commands does to files.
pub fn edits_by(command: &ShellCommand, line: &str) -> Vec<Edit> {
    let arguments: Vec<&str> = command.words.iter().skip(1).map(String::as_str).collect();
    let path = |file: &str| join_path(&command.folder, file);
    let edit = |file: &str, change| Edit { path: path(file), change };
    let verb = if command.program() == "git" {
        arguments.first().copied()
    } else {
        Some(command.program())
    };
    let mut edits = match (verb, &targets(command.program(), &arguments, line)[..]) {
        (Some("mv"), [from, to]) => {
            let is_folder =
                to.ends_with('/') || *to == "." || (from.contains('.') && !to.contains('.'));
            let to = if is_folder {
                format!("{}/{}", to.trim_end_matches('/'), file_name(from))
            } else {
                (*to).to_owned()
            };
            vec![edit(from, Change::Delete), edit(&to, Change::MovedFrom(path(from)))]
        }
        (Some("mv"), [moved @ .., _]) | (Some("rm"), moved) => {
            moved.iter().map(|file| edit(file, Change::Delete)).collect()
        }
        (_, files) => files.iter().map(|file| edit(file, Change::Unknown)).collect(),
    };
    edits.extend(command.outputs.iter().map(|file| edit(file, Change::Unknown)));
    edits.retain(|edit| !edit.path.is_empty() && !edit.path.contains(['$', '`', '{']));
    edits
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tool_calls::shell_commands;

    fn written(line: &str, folder: &str) -> Vec<String> {
        let edits = shell_commands(line, folder).0.into_iter().flat_map(|it| edits_by(&it, line));
        edits.map(|edit| edit.path).collect()
    }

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
