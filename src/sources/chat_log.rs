//! Chats that were copied into plain text or Markdown, with a label before each turn.

use std::sync::LazyLock;

use loci_palace::{Entry, Identity, ThreadId, Time, Voice};
use regex::Regex;

use super::document::MARKDOWN;
use super::harvest::Harvest;
use super::mempalace::DAY_MILLIS;
use super::{Context, chat, cursor};

/// How many lines of title and dates may come before the first turn.
const LONGEST_PREAMBLE: usize = 8;

/// `User: `, `**User:** `, `## User`, `You said:` or `[2025-03-14 09:30] Sam: `. A time may follow
/// the name in brackets instead.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^ (?: \x1b \[ [\d;]* m)* (?<heading> \#{1,4} \s+)? (?: [\[(] (?<before> \d [^\])]{3,34}) [\])] \s* )?
        (?<bold> \*\* | __ )? (?: \p{Extended_Pictographic} \S* \s)? (?<name> \p{L} [\w.'\s-]{0,30}?) (?: \s said)?
        (?: \*\* | __ )? (?: \s* [\[(] (?<after> \d [^\])]{3,34}) [\])] )?
        (?: (?<colon> [:：]) (?: \*\* | __ )? (?: \s+ | $) | (?: \*\* | __ )? \s* $ )";
    Regex::new(pattern).expect("it is valid")
});

struct Turn<'a> {
    voice: Voice,
    author: Option<&'a str>,
    stamp: Option<&'a str>,
    lines: Vec<&'a str>,
}

impl<'a> Turn<'a> {
    /// A line that opens a turn. Any name does if a time stands with it.
    fn opened_by(line: &'a str) -> Option<Self> {
        let found = LABEL.captures(line)?;
        let group = |name| found.name(name).map(|found| found.as_str());
        let (name, stamp) = (group("name")?.trim(), group("before").or(group("after")));
        group("colon").or(group("heading")).or(group("bold"))?;
        let (voice, author) = match name.to_lowercase().as_str() {
            "user" | "human" | "you" | "me" | "prompt" => (Voice::User, None),
            "assistant" | "ai" | "bot" | "response" => (Voice::Assistant, None),
            "system" => (Voice::Prompt, None),
            "tool" => (Voice::ToolResult, None),
            "trace" | "debug" | "info" | "notice" | "warn" | "warning" | "error" | "critical"
            | "fatal" => return None,
            "claude" | "chatgpt" | "gemini" | "copilot" | "codex" | "cursor" => {
                (Voice::Assistant, Some(name))
            }
            _ if group("before").is_some_and(|stamp| stamp.contains(':')) => {
                (Voice::User, Some(name))
            }
            _ => return None,
        };
        Some(Self { voice, author, stamp, lines: vec![&line[found.get_match().end()..]] })
    }

    fn of(voice: Voice) -> Self {
        Self { voice, author: None, stamp: None, lines: Vec::new() }
    }

    /// Without the blank lines and rules that part it from the next.
    fn text(&self) -> String {
        let is_said = |line: &&str| !matches!(line.trim(), "" | "---" | "***");
        let first = self.lines.iter().position(is_said).unwrap_or_default();
        let end = self.lines.iter().rposition(is_said).map_or(0, |last| last + 1);
        self.lines[first..end].join("\n")
    }
}

/// The preamble and the turns after it. Nothing in a code fence opens a turn.
fn labelled(text: &str) -> Vec<Turn<'_>> {
    let (mut turns, mut current, mut is_fenced) = (Vec::new(), Turn::of(Voice::Document), false);
    for line in text.lines() {
        match Turn::opened_by(line).filter(|_| !is_fenced) {
            Some(next) => turns.push(std::mem::replace(&mut current, next)),
            None => current.lines.push(line),
        }
        is_fenced ^= current.lines.last().is_some_and(|line| line.trim_start().starts_with("```"));
    }
    turns.push(current);
    turns
}

/// The same where the user's lines begin with `> `, and the replies with nothing.
fn quoted(text: &str) -> Vec<Turn<'_>> {
    let (mut turns, mut current, mut is_fenced) = (Vec::new(), Turn::of(Voice::Document), false);
    for line in text.lines() {
        let quote = line.strip_prefix("> ").or((line == ">").then_some("")).filter(|_| !is_fenced);
        is_fenced ^= line.trim_start().starts_with("```");
        let voice = if quote.is_some() { Voice::User } else { Voice::Assistant };
        if voice != current.voice {
            turns.push(std::mem::replace(&mut current, Turn::of(voice)));
        }
        current.lines.push(quote.unwrap_or(line));
    }
    turns.push(current);
    turns
}

/// How likely a text is to be a document that only looks like a chat.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    /// No document is wanted.
    None,
    Some,
    /// It lies in a project.
    Great,
}

/// Returns false if the text is no chat.
pub(super) fn read(text: &str, doubt: Doubt, context: &Context, harvest: &mut Harvest) -> bool {
    let count = |turns: &[Turn], voice| {
        turns.iter().filter(|turn| turn.voice == voice && !turn.text().is_empty()).count()
    };
    let text = &*text.replace("\r\n", "\n").replace('\r', "\n");
    let mut turns = labelled(text);
    let (prompts, replies) = (count(&turns, Voice::User), count(&turns, Voice::Assistant));
    let mut people = turns.iter().filter_map(|turn| turn.author);
    let is_between_people = people.next().is_some_and(|first| people.any(|other| other != first));
    let preamble = turns[0].lines.iter().filter(|line| !line.trim().is_empty()).count();
    let fewest = if doubt == Doubt::Great { 2 } else { 1 };
    if preamble > LONGEST_PREAMBLE || prompts < fewest || (replies < fewest && !is_between_people) {
        if doubt == Doubt::Great || (doubt == Doubt::Some && context.has_extension(MARKDOWN)) {
            return false;
        }
        turns = quoted(text.trim_start());
        if !text.trim_start().starts_with("> ")
            || count(&turns, Voice::User).min(count(&turns, Voice::Assistant)) < 2
        {
            return false;
        }
    }

    let (name, mut last_time, mut entries) = (context.name(), None, Vec::new());
    for turn in &turns {
        let time = turn.stamp.and_then(|stamp| time(stamp, last_time, context, harvest));
        last_time = time.or(last_time);
        let text = turn.text();
        let text = if turn.voice == Voice::User { cursor::typed(&text) } else { &text };
        if !text.is_empty() {
            let identity = Identity::Unhosted { role: turn.voice.to_string(), timed_in: None };
            let entry = entries.push_mut(Entry::new(
                identity,
                turn.voice,
                text,
                last_time.unwrap_or(context.modified),
            ));
            entry.author = turn.author.map(str::to_owned);
            harvest.carry_private_spans(0, std::slice::from_mut(entry));
        }
    }
    if let [preamble, first, ..] = &mut entries[..]
        && preamble.voice == Voice::Document
    {
        preamble.said_at = first.said_at;
    }
    // Many chats open with the same greeting. The rest of an answer may still be coming.
    let said = entries.iter().filter(|entry| matches!(entry.voice, Voice::User | Voice::Assistant));
    let opening = said.take(2).map(|entry| entry.text.lines().next().unwrap_or_default());
    let thread =
        ThreadId::new(chat::FORMAT, &std::iter::once(&*name).chain(opening).collect::<Vec<_>>());
    harvest.conversation(thread, chat::FORMAT, &name).entries.extend(entries);
    true
}

/// A time of day alone is the next such after the turn before, or else on the day of the file.
fn time(stamp: &str, last: Option<Time>, context: &Context, harvest: &mut Harvest) -> Option<Time> {
    let stamp = stamp.replace(char::is_whitespace, " ");
    let is_clock = stamp.split(':').next().is_some_and(|hour| hour.len() <= 2);
    let day = is_clock.then(|| context.calendar.day(last.unwrap_or(context.modified)));
    let time =
        context.time(&format!("{} {stamp}", day.unwrap_or_default()).trim().into(), harvest)?;
    let is_past_midnight =
        is_clock && last.is_some_and(|last| last.millis() - time.millis() > DAY_MILLIS / 2);
    Some(Time::from_millis(time.millis() + if is_past_midnight { DAY_MILLIS } else { 0 }))
}
