//! Codex's `exec` tool takes JavaScript that calls the other tools. What it gives them stands in its strings.

use std::sync::LazyLock;

use regex::Regex;

pub const SCRIPT_TOOL: &str = "exec";

/// What a script shows without being run.
pub enum ScriptPart<'a> {
    /// A string, with the key that it is the value of.
    Field(&'a str, String),
    /// Any other, with the variable that it is given to, or else with an empty name.
    Variable(&'a str, String),
    /// A tool that is called, with an empty name if that is computed.
    Tool(&'a str),
}

static PART: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xs) (?: ["']? (?<name> \w+) ["']? \s* (?: (?<colon> :) | =) \s*)?
                           (?<string> "(?: \\. | [^"\\\n])*" | '(?: \\. | [^'\\\n])*' | `(?: \\. | [^`\\])*`)
                         | \b tools (?: \. (?<tool> \w+) | \[)"#;
    Regex::new(pattern).expect("it is valid")
});

pub fn script_parts(script: &str) -> impl Iterator<Item = ScriptPart<'_>> {
    PART.captures_iter(script).map(|found| {
        let group = |name| found.name(name).map_or("", |it| it.as_str());
        match (group("string"), group("colon")) {
            ("", _) => ScriptPart::Tool(group("tool")),
            (literal, "") => ScriptPart::Variable(group("name"), unescaped(literal)),
            (literal, _) => ScriptPart::Field(group("name"), unescaped(literal)),
        }
    })
}

/// The value of a JavaScript string, near enough.
fn unescaped(literal: &str) -> String {
    serde_json::from_str(literal).unwrap_or_else(|_| {
        let plain = |piece: &str| {
            piece.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r").replace('\\', "")
        };
        literal[1..literal.len() - 1].split("\\\\").map(plain).collect::<Vec<_>>().join("\\")
    })
}
