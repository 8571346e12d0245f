//! How each command of a shell line ended, as far as the line's result shows.

use loci_sources::{Joint, ShellCommand, shell_commands};
use serde_json::Value;

use crate::{errors, is_in, pattern};

/// Programs that only look, or move about. What they print proves nothing.
const LOOKERS: &str = "[ [[ ag awk cat cd column cut date df diff done du echo export fd fi file find for grep head jq less ls \
    lsof nl pgrep printf ps pushd pwd readlink rg sed set sleep sort stat tail tee test tr tree true type uniq wc which xxd";
const GIT_LOOKERS: &str = "blame branch cat-file diff grep log ls-files ls-tree reflog remote rev-list rev-parse show status";

/// Of a longer output, only its two ends are looked at.
const OUTPUT_ENDS: usize = 16 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// A pipe hid its status, and may have cut its output. What is left tells of success.
    SeemsPassed,
    /// It, or one that it was chained to.
    Failed,
    Unknown,
}

/// What a result says of its shell line.
pub(crate) struct Ending {
    pub(crate) output: String,
    /// Whether the line's status was 0; none if the host does not say.
    pub(crate) is_success: Option<bool>,
}

impl Ending {
    /// None if it was refused or broken off, or is still running.
    pub(crate) fn read(text: &str, is_error: bool, states_status: bool) -> Option<Self> {
        let wrapped: Option<Value> =
            text.starts_with('{').then(|| serde_json::from_str(text).ok()).flatten();
        let output = wrapped.as_ref().and_then(|it| it["output"].as_str()).unwrap_or(text);
        let cut = output.floor_char_boundary(OUTPUT_ENDS);
        let rest = output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_ENDS)).max(cut);
        let output = pattern!(r"\x1b\[[0-9;]*[A-Za-z]")
            .replace_all(&[&output[..cut], &output[rest..]].concat(), "")
            .into_owned();
        let is_unfinished = pattern!(
            r"(?m)\A(?:The user doesn't want|Permission (?:for|to) |<tool_use_error>|\[Request interrupted|\[Operation Cancelled|Command (?:was cancelled|timed out))|\A.{0,40}(?:rejected|aborted) by user|^(?:Command (?:running in|was .{0,20}) background|Process running with session ID|Script running with cell ID)"
        );
        let has_bad_status =
            pattern!(r"(?m)^(?:Exit Code: [1-9(]|Signal: [1-9A-Z])").is_match(&output);
        let has_status = wrapped.is_some_and(|it| it["metadata"]["exit_code"].is_number())
            || pattern!(r"(?m)^(?:Exit code: |Process exited with code )").is_match(&output);
        (!is_unfinished.is_match(&output) && (has_status || !states_status))
            .then_some(Self { output, is_success: Some(!is_error && !has_bad_status) })
    }

    /// How the command at `at` ended. A line's status is that of its last, and of all that `&&` joins to that.
    pub(crate) fn of(&self, commands: &[ShellCommand], at: usize) -> Outcome {
        let pipeline = commands[at..].iter().take_while(|it| it.joint == Joint::Pipe).count();
        let joints = commands[at + pipeline..].iter().rev().skip(1).map(|it| it.joint);
        let decides =
            pipeline == 0 && joints.into_iter().all(|it| matches!(it, Joint::And | Joint::Pipe));
        // Words of success may be a later command's.
        let later = commands
            .iter()
            .rposition(|it| !only_looks(it))
            .and_then(|last| commands.get(at + pipeline..last));
        let speaks_last = later.unwrap_or_default().iter().all(|it| it.joint == Joint::And);
        let filters = &commands[at + 1..commands.len().min(at + 1 + pipeline)];
        match self.is_success {
            _ if commands[at].is_conditional || commands[at].joint == Joint::Background => {
                Outcome::Unknown
            }
            Some(true) if decides => Outcome::Passed,
            Some(false) if decides => Outcome::Failed,
            _ if errors::shows_failure(&self.output) => Outcome::Failed,
            Some(false) => Outcome::Unknown,
            _ if !speaks_last || !errors::shows_success(&self.output) => Outcome::Unknown,
            _ if filters.iter().all(|it| is_in("tail tee cat", it.program())) => Outcome::Passed,
            _ => Outcome::SeemsPassed,
        }
    }
}

/// For a host that does not say how a line ended. A file that it only printed may hold any words.
pub fn seems_to_have_failed(line: &str, output: &str) -> bool {
    !shell_commands(line, "").0.iter().all(only_looks)
        && (errors::shows_failure(output)
            || (!errors::shows_success(output) && !errors::error_lines(output).is_empty()))
}

pub(crate) fn only_looks(command: &ShellCommand) -> bool {
    let mut arguments = command.words.iter().skip(1).map(String::as_str);
    match command.program() {
        "git" => arguments
            .find(|word| !word.contains(['/', '=']) && !word.starts_with('-'))
            .is_none_or(|verb| is_in(GIT_LOOKERS, verb)),
        "sed" => !arguments.any(|word| word.starts_with("-i")),
        program => program.is_empty() || is_in(LOOKERS, program),
    }
}
