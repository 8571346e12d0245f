//! Is it a human? Most text in the user's turn is not.

use std::borrow::Cow;
use std::sync::LazyLock;

use loci_palace::Voice;
use regex::Regex;
use serde_json::value::RawValue;

use super::threads::Thread;
use super::wire::{Attachment, Origin, Record};
use crate::sources::harvest::Skip;
use crate::sources::shell;

/// Elements that the host wraps its own text in. A person's words may follow or precede them.
const INJECTED: &[&str] = &[
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "user-prompt-submit-hook",
    "session-start-hook",
    "post-tool-use-hook",
    "bash-notification",
    "bash-exit-code",
    "tick",
    "fork-source",
    "forked-skill-launch",
    "remote-review",
    "remote-review-progress",
    "fetched-web-content",
];

/// How the elements open that hold another agent's or program's message.
const RELAYED: &[&str] = &[
    "<teammate-message",
    "<cross-session-message",
    "<agent-message",
    "<coordinator-relay",
    "<channel source=",
    "<slack-ping",
    "<slack-tag-message",
];

/// How text opens that is the host's from start to end. Where a person might open so too, all of it must match.
static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    let openings = [
        r"\[Request interrupted(?: by user|:)",
        r"\[(?:This turn ended before|Agent call interrupted|Your previous response (?:had|reached))",
        r"\[Tool call (?:did not complete|interrupted|result not in this copy|skipped):",
        "Caveat: The messages below were generated",
        r"(?:Stop|SubagentStop|TeammateIdle|TaskCreated|TaskCompleted|(?:Pre|Post)ToolUse(?::\S+)?) hook feedback:",
        r"Operation stopped by hook(?::|\s*$)",
        "UserPromptSubmit operation blocked by hook:",
        "Base directory for this skill:",
        r"Unknown (?:skill|command|slash command): \S+\s*$",
        r"Commands are in the form `/command \[args\]`\s*$",
        "This skill can only be invoked by Claude, not directly by users",
        r#"(?:Background agent ".*" was|\d+ background agents were) stopped by the user"#,
        "The previous response failed to produce a valid tool call",
        "Your tool call was malformed and could not be parsed",
        "The PermissionDenied hook indicated",
        r"Output token limit hit\. Resume directly",
        "Your response above was (?:cut off mid-stream|stopped by a safety classifier)",
    ];
    Regex::new(&format!("^(?:{})", openings.join("|"))).expect("it is valid")
});

/// The host's marks around what was pasted.
static PASTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?s)<pasted_content id="\w+">\r?\n(.*?)\r?\n</pasted_content id="\w+">(?:\s+\z)?"#,
    )
    .expect("it is valid")
});

const PLAN: &str = "Implement the following plan:";
const PLAN_TRAILERS: [&str; 2] = [
    "\n\nIf you need specific details from before exiting plan mode",
    "\n\nIf this plan can be broken down into multiple independent tasks",
];
const PLAN_FEEDBACK: &str = "\n\nUser feedback on this plan:";

/// Early versions do not flag the summary that follows a compaction.
const COMPACTED: &str = "This session is being continued from a previous conversation";

/// Whom a record's flags point to, before its text is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Speaker {
    Human,
    /// Only a command's arguments are a person's.
    Terminal,
    Agent,
    Summariser,
    Host,
}

impl Speaker {
    pub(super) fn of(record: &Record, thread: &Thread) -> Self {
        if record.is_compact_summary.is_true() {
            Self::Summariser
        } else if let Some(speaker) =
            Self::of_origin(record.origin.as_ref()).filter(|speaker| *speaker != Self::Human)
        {
            speaker
        } else if record.is_meta.is_true()
            || thread.is_compactor()
            || record.prompt_source.text() == Some("system")
        {
            Self::Host
        } else if thread.is_subagent() {
            Self::Agent
        } else {
            Self::Human
        }
    }

    /// A prompt typed in the middle of a turn is an attachment, and is never repeated as a message.
    pub(super) fn of_queued<'a>(attachment: &Attachment<'a>) -> Option<(Self, &'a RawValue)> {
        let prompt =
            attachment.prompt.filter(|_| attachment.kind.text() == Some("queued_command"))?;
        let is_prompt = attachment.command_mode.text().is_none_or(|mode| mode == "prompt")
            && !attachment.is_meta.is_true();
        let speaker = Self::of_origin(attachment.origin.as_ref()).unwrap_or(if is_prompt {
            Self::Human
        } else {
            Self::Host
        });
        Some((speaker, prompt))
    }

    fn of_origin(origin: Option<&Origin>) -> Option<Self> {
        Some(match origin?.kind.text()? {
            "human" => Self::Human,
            "peer" | "coordinator" | "channel" => Self::Agent,
            _ => Self::Host,
        })
    }
}

/// What a piece of text in the user's turn is.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Speech<'a> {
    Said(Voice, Cow<'a, str>),
    /// A slash command's arguments, or a shell command.
    Typed {
        text: &'a str,
        command: &'a str,
    },
    /// The output of a shell command that the user typed.
    ShellOutput,
    /// A background agent's result.
    Report(&'a str),
    Skipped(Skip),
}

pub(super) fn interpret(text: &str, speaker: Speaker) -> Speech<'_> {
    if text.trim().is_empty() {
        return Speech::Skipped(Skip::Empty);
    }
    let opening = after_injected(text).trim_start();
    let opens_with = |name: &str| {
        opening.strip_prefix('<').is_some_and(|rest| rest.starts_with(name))
            && opening.contains(&format!("</{name}>"))
    };
    let is_person = matches!(speaker, Speaker::Human | Speaker::Terminal);
    let typed = |name, command| match inside(opening, name) {
        Some(text) if is_person && !text.trim().is_empty() => Speech::Typed { text, command },
        _ => Speech::Skipped(Skip::Injected),
    };

    if speaker == Speaker::Summariser
        || (speaker == Speaker::Human && opening.starts_with(COMPACTED))
    {
        Speech::Said(Voice::Summary, text.into())
    } else if opens_with("task-notification") {
        inside(opening, "result").map_or(Speech::Skipped(Skip::Injected), Speech::Report)
    } else if opens_with("command-name") || opens_with("command-message") {
        typed("command-args", inside(opening, "command-name").unwrap_or("a slash command"))
    } else if opens_with("bash-input") {
        typed("bash-input", shell::COMMAND)
    } else if opens_with("user-memory-input") {
        typed("user-memory-input", "a memory")
    } else if opens_with("bash-stdout") || opens_with("bash-stderr") {
        Speech::ShellOutput
    } else if RELAYED.iter().any(|tag| opening.starts_with(tag) && opening.contains("</")) {
        Speech::Said(Voice::Prompt, text.into())
    } else if opening.is_empty() || NOTICE.is_match(opening) {
        Speech::Skipped(Skip::Injected)
    } else {
        match speaker {
            // The host's own rehearsal, to warm its cache.
            Speaker::Agent if text == "Warmup" => Speech::Skipped(Skip::Injected),
            Speaker::Human => Speech::Said(Voice::User, as_typed(after_injected(text))),
            Speaker::Agent => Speech::Said(Voice::Prompt, without_reminders(after_injected(text))),
            _ => Speech::Skipped(Skip::Injected),
        }
    }
}

/// The agent's plan and what the user said of it, if the text is the host's request to carry one out.
/// `recorded` is the record's own copy of the plan, which early versions lack.
pub(super) fn approved_plan<'a>(
    text: &'a str,
    recorded: Option<&'a str>,
) -> Option<(&'a str, &'a str)> {
    let rest = after_injected(text).strip_prefix(PLAN)?;
    let end = PLAN_TRAILERS.iter().filter_map(|trailer| rest.rfind(trailer)).min();
    let plan = recorded.or_else(|| Some(rest[..end?].trim_start()))?;
    let after = rest.split_once(plan.trim()).map_or(rest, |(_, after)| after);
    let feedback = after.split_once(PLAN_FEEDBACK).map(|(_, feedback)| feedback);
    // Whatever else was added to it is a person's.
    Some((plan, feedback.unwrap_or(if end.is_none() && after != rest { after } else { "" }).trim()))
}

/// A prompt without the host's reminders, and its marks around what was pasted.
fn as_typed(text: &str) -> Cow<'_, str> {
    let (mut typed, mut from) = (String::new(), 0);
    for paste in PASTED.captures_iter(text) {
        typed.extend([&without_reminders(&text[from..paste.get_match().start()]), &paste[1]]);
        from = paste.get_match().end();
    }
    match without_reminders(&text[from..]) {
        whole if from == 0 => whole,
        rest => (typed + &rest).into(),
    }
}

/// From the first opening tag to the last closing one, since the content may quote either.
fn inside<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{name}>"))?.1.rsplit_once(&format!("</{name}>"))?.0)
}

/// What follows the injected elements at the start of `text`; all of it if there are none.
fn after_injected(mut text: &str) -> &str {
    loop {
        let element = |name: &&str| {
            let content =
                text.trim_start().strip_prefix('<')?.strip_prefix(*name)?.strip_prefix('>')?;
            Some(content.split_once(&format!("</{name}>"))?.1)
        };
        match INJECTED.iter().find_map(element) {
            // The indentation of what follows is the person's.
            Some(rest) => text = rest.trim_start_matches(' ').trim_start_matches(['\r', '\n']),
            None => return text,
        }
    }
}

/// Removes the reminders that the host adds to a prompt, which open a line or end the text. One
/// inside a sentence or a code block is the person quoting it.
fn without_reminders(text: &str) -> Cow<'_, str> {
    const OPEN: &str = "<system-reminder>";
    const CLOSE: &str = "</system-reminder>";

    if !text.contains(OPEN) {
        return text.into();
    }
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, element)) = rest.split_once(OPEN)
        && let Some((content, after)) = element.split_once(CLOSE)
    {
        kept.push_str(before);
        let is_added = before.ends_with('\n') || after_injected(after).trim().is_empty();
        if is_added && kept.matches("```").count().is_multiple_of(2) {
            kept.truncate(kept.trim_end().len());
            rest = if after.trim().is_empty() { "" } else { after };
        } else {
            kept.extend([OPEN, content, CLOSE]);
            rest = after;
        }
    }
    (kept + rest).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_persons_words_are_kept_without_the_hosts() {
        for (text, words) in [
            ("  spaced \r\n", "  spaced \r\n"),
            ("<ide_selection>x</ide_selection>\nwhy?", "why?"),
            (
                "why?\n\n<system-reminder>a</system-reminder><system-reminder>b</system-reminder>\n",
                "why?",
            ),
            ("one\n<system-reminder>a</system-reminder>\ntwo", "one\ntwo"),
            (
                "is <system-reminder>a</system-reminder> yours?",
                "is <system-reminder>a</system-reminder> yours?",
            ),
            ("<command-name> is a tag, right?", "<command-name> is a tag, right?"),
            ("Unknown command: why does it say that?", "Unknown command: why does it say that?"),
            ("a <pasted_content id=\"1f\">\nb\n</pasted_content id=\"1f\"> c", "a b c"),
            ("what is <pasted_content id=\"1f\">?", "what is <pasted_content id=\"1f\">?"),
            ("Caveat: I have not tested this", "Caveat: I have not tested this"),
            ("Stop hook feedback is too noisy", "Stop hook feedback is too noisy"),
            ("<system-reminder>a</system-reminder>\n    indented", "    indented"),
        ] {
            assert_eq!(interpret(text, Speaker::Human), Speech::Said(Voice::User, words.into()));
        }
    }

    #[test]
    fn the_hosts_words_are_skipped_without_any_flag() {
        for text in [
            "<local-command-stdout></local-command-stdout>",
            "<command-name>/clear</command-name>\n<command-args></command-args>",
            "[Request interrupted by user for tool use]",
            "<task-notification><status>done</status></task-notification>\nRead the output file.",
            "Stop hook feedback:\nkeep going",
        ] {
            assert_eq!(interpret(text, Speaker::Human), Speech::Skipped(Skip::Injected), "{text}");
        }
    }
}
