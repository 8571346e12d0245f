//! Codex's `exec` tool takes JavaScript that calls the other tools. What it gives them stands in its strings.

use std::sync::LazyLock;

use regex::Regex;

pub(super) const EXEC: &str = "exec";

static STRING: LazyLock<Regex> = LazyLock::new(|| {
    let string = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\(?s:.))*`"#;
    Regex::new(&format!(r#"(?:["']?(\w+)["']?\s*[:=]\s*)?({string})"#)).expect("it is valid")
});

/// Each string in a script, with the field or variable that it is given to, if any.
pub(super) fn strings(script: &str) -> impl Iterator<Item = (&str, String)> {
    STRING.captures_iter(script).filter_map(|found| {
        let (name, quoted) =
            (found.get(1).map_or("", |name| name.as_str()), found.get(2)?.as_str());
        Some((name, unescaped(&quoted[1..quoted.len() - 1])))
    })
}

fn unescaped(text: &str) -> String {
    let mut chars = text.chars();
    let next = || match chars.next()? {
        '\\' => chars.next().map(|c| match c {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            other => other,
        }),
        c => Some(c),
    };
    std::iter::from_fn(next).collect()
}
