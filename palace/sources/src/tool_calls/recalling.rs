//! Telling a call that only reads the palace, whose output must not be filed as a new memory.

use std::sync::LazyLock;

use regex::Regex;

/// The commands that print what the palace holds, or what opens it.
const RECALLING: &[&str] = &[
    "search", "show", "timeline", "list", "threads", "map", "export", "wake-up", "kg", "diary",
    "todo", "tunnel", "forget", "phrase", "--phrase",
];

/// Programs that only select from what is piped into them.
const FILTERS: &[&str] =
    &["head", "tail", "grep", "rg", "jq", "cut", "sort", "uniq", "cat", "less", "sed", "tr"];

/// `mcp__loci__search`; from a plugin, `mcp__plugin_loci_loci__search`; and as other hosts spell it.
/// MemPalace's tools count too, since Loci may be what serves them.
pub(crate) fn is_locis_tool(tool: &str) -> bool {
    let server = tool.strip_prefix("mcp__").unwrap_or(tool).split_once("__");
    let is_served = server.is_some_and(|(server, _)| {
        server == "loci" || (server.starts_with("plugin_") && server.ends_with("_loci"))
    });
    let is_led = ["mcp_loci_", "loci_", "loci-"].iter().any(|lead| tool.starts_with(lead));
    is_served || is_led || tool.contains("mempalace_")
}

/// For a host that leaves the server out of a tool's name. Loci's are then told by the lines that they print.
pub(crate) fn with_server(tool: &str, output: &str) -> String {
    const TOOLS: &str = "search timeline read why resume log facts diary_read todos tunnels remember record_fact \
        diary_write update_todos edit_tunnel forget";
    static ANSWER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[[0-9a-f]{10}\]|Nothing found\. Try other words|No such facts\. Try")
            .expect("it is valid")
    });
    let is_locis = TOOLS.split(' ').any(|it| it == tool) && ANSWER.is_match(output);
    if is_locis { format!("loci_{tool}") } else { tool.to_owned() }
}

/// Whether all that a shell line prints comes from the palace. If other commands print too, the
/// result is kept, since dropping it would lose their output.
pub(crate) fn only_recalls(line: &str) -> bool {
    let unquoted = unquote(line).replace(">&", ">").replace("||", ";");
    let pipelines = unquoted
        .split([';', '&', '\n'])
        .map(|pipeline| pipeline.split('|').map(words).collect::<Vec<_>>());
    let mut printing = pipelines
        .filter(|stages| {
            !matches!(stages[0].first(), None | Some(&("cd" | "export" | "echo" | "true")))
        })
        .peekable();
    printing.peek().is_some()
        && printing.all(|stages| {
            let is_loci =
                matches!(stages[0][0].rsplit(['/', '\\']).next(), Some("loci" | "loci.exe"));
            let only_filters = stages[1..]
                .iter()
                .all(|words| words.first().is_some_and(|program| FILTERS.contains(program)));
            is_loci && only_filters && stages[0].iter().any(|word| RECALLING.contains(word))
        })
}

/// A command's words, after any variables that it sets.
pub(crate) fn words(command: &str) -> Vec<&str> {
    command.split_whitespace().skip_while(|word| word.contains('=')).collect()
}

/// Removes quotes, and makes what they held part of one word.
fn unquote(line: &str) -> String {
    let mut quote = None;
    let unquoted = line.chars().filter_map(|c| match quote {
        None if c == '"' || c == '\'' => quote.replace(c),
        None => Some(c),
        Some(open) if c == open => {
            quote = None;
            None
        }
        Some(_) => Some(if " ;&|\n".contains(c) { '_' } else { c }),
    });
    unquoted.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recognises_recall_on_the_command_line() {
        for line in [
            "loci search \"what's a; b\" 2>&1",
            "cd app && LOCI_PALACE=/p ~/bin/loci --json show 3f | head",
            "\"/my tools/loci\" list",
        ] {
            assert!(only_recalls(line), "{line}");
        }
        for line in [
            "cargo test && loci search x",
            "loci search x & make",
            "loci list | python3 a.py",
            "grep 'loci search' README.md",
            "loci mine .",
            "cd loci",
            "",
        ] {
            assert!(!only_recalls(line), "{line}");
        }
    }
}
