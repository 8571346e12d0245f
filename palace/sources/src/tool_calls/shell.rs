//! A shell line as the commands that it would run. It is read, and never run.

use std::sync::LazyLock;

use loci_core::join_path;
use regex::Regex;

/// A comment, an operator, or a word with its quotes.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"(?:"(?:[^"\\]|\\(?s:.))*"|'[^']*'|\\(?s:.)|[^\s"'\\;&|<>()])+"#;
    Regex::new(&format!(r"#.*|&&|\|\||<<<|<<-?|[\d&]?>[>|&]?|[<;&|()\n]|{word}"))
        .expect("it is valid")
});

/// Words that come before the program's name, and do not change what it does.
const PREFIXES: [&str; 6] = ["sudo", "env", "time", "command", "exec", "{"];

/// Likewise, but after these a line's success no longer tells the command's.
const CONDITIONS: [&str; 7] = ["if", "then", "else", "elif", "do", "while", "!"];

/// Shells are followed into one another no deeper than this.
const DEEPEST: usize = 3;

#[derive(Debug, Clone, Default)]
pub struct ShellCommand {
    /// The assignments before it, such as `CI=1`.
    pub variables: Vec<String>,
    /// The program and its arguments.
    pub words: Vec<String>,
    /// Where it runs, after any `cd`.
    pub folder: String,
    /// The files that its output is sent to.
    pub outputs: Vec<String>,
    /// What joins it to the next.
    pub joint: Joint,
    /// Whether it may not have run, or may have been meant to fail.
    pub is_conditional: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Joint {
    /// `;`, a line break, or the end.
    #[default]
    Then,
    And,
    Or,
    Pipe,
    Background,
}

impl ShellCommand {
    /// Without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| loci_core::file_name(word))
    }
}

/// The commands of a line that starts in `folder`, which may be empty, and the folder that it ends in.
pub fn shell_commands(line: &str, folder: &str) -> (Vec<ShellCommand>, String) {
    let mut parser = Parser { folder: folder.to_owned(), ..Parser::default() };
    parser.read(line, DEEPEST);
    (parser.commands, parser.folder)
}

#[derive(Default)]
struct Parser {
    commands: Vec<ShellCommand>,
    folder: String,
    /// The folders that the open subshells began in.
    outer: Vec<String>,
}

impl Parser {
    fn read(&mut self, line: &str, depth: usize) {
        let (mut rest, mut operator, mut delimiters) = (line, "", Vec::<String>::new());
        let mut command = ShellCommand::default();
        while let Some(token) = TOKEN.find(rest) {
            rest = &rest[token.end()..];
            match token.as_str() {
                end @ (";" | "&" | "&&" | "|" | "||" | "(" | ")" | "\n") => {
                    self.finish(std::mem::take(&mut command), end, depth);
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
                    let word = shlex::split(quoted).and_then(|mut words| words.pop());
                    // A backslash at the end of a line is no word.
                    let Some(word) = word.filter(|_| quoted != "\\\n") else { continue };
                    match std::mem::take(&mut operator) {
                        "" => command.take(word),
                        "<<" | "<<-" => delimiters.push(word),
                        // In `[[ a > b ]]` it compares.
                        ">" | ">>" | ">|" | "1>" | "1>>" if command.program() != "[[" => {
                            command.outputs.push(word);
                        }
                        _ => {}
                    }
                }
            }
        }
        self.finish(command, ";", depth);
    }

    fn finish(&mut self, mut command: ShellCommand, end: &str, depth: usize) {
        command.folder.clone_from(&self.folder);
        command.is_conditional |= self.commands.last().is_some_and(|last| last.joint == Joint::Or);
        match (command.program(), command.words.get(1..).unwrap_or_default()) {
            ("cd" | "pushd", to) => {
                self.folder = join_path(&self.folder, to.last().map_or("~", |to| to))
            }
            ("sh" | "bash" | "zsh", [.., flag, inner]) if flag.ends_with('c') && depth > 0 => {
                self.read(inner, depth - 1);
                self.folder.clone_from(&command.folder);
                command.words.clear();
            }
            _ => {}
        }
        if !command.words.is_empty() || !command.outputs.is_empty() {
            self.commands.push(command);
        }
        let joint = match end {
            "&&" => Joint::And,
            "||" => Joint::Or,
            "|" => Joint::Pipe,
            "&" => Joint::Background,
            "(" => return self.outer.push(self.folder.clone()),
            ")" => return self.outer.pop().into_iter().for_each(|outer| self.folder = outer),
            _ => return,
        };
        self.commands.last_mut().into_iter().for_each(|last| last.joint = joint);
    }
}

impl ShellCommand {
    fn take(&mut self, word: String) {
        match word.as_str() {
            _ if !self.words.is_empty() => self.words.push(word),
            prefix if PREFIXES.contains(&prefix) => {}
            condition if CONDITIONS.contains(&condition) => self.is_conditional = true,
            assignment if assignment.contains('=') => self.variables.push(word),
            _ => self.words.push(word),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_has_its_folder_and_its_joint() {
        let (commands, end) =
            shell_commands("(cd web && CI=1 npm test) \\\n | tail || make\ncd a", "/p");
        let told: Vec<String> = commands
            .iter()
            .map(|it| {
                format!("{} {} {:?} {}", it.folder, it.words.join(" "), it.joint, it.is_conditional)
            })
            .collect();
        let wanted = [
            "/p cd web And false",
            "/p/web npm test Pipe false",
            "/p tail Or false",
            "/p make Then true",
            "/p cd a Then false",
        ];
        assert_eq!((told, end.as_str()), (wanted.map(String::from).to_vec(), "/p/a"));
    }
}
