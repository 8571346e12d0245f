//! Chats that were copied into plain text or Markdown, with a label before each turn.

use std::sync::LazyLock;

use loci_core::{DAY_MILLIS, ThreadId, Time, Voice};
use regex::Regex;

use super::common::{FileContext, front_matter, unhosted};
use super::document::MARKDOWN;
use super::{chat, cursor};
use crate::parsed::Parsed;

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
    // A field of front matter may be called `user` or `prompt`. A chat may open with a rule, too.
    let matter: Vec<&str> = front_matter::of(text).lines().collect();
    let is_chat = matter
        .iter()
        .find(|line| !matches!(line.trim(), "" | "---"))
        .is_some_and(|first| Turn::opened_by(first).is_some());
    for (number, line) in text.lines().enumerate() {
        let is_matter = number < matter.len() && !is_chat;
        match Turn::opened_by(line).filter(|_| !is_fenced && !is_matter) {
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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub(crate) enum Doubt {
    /// No document is wanted.
    None,
    Some,
    /// It lies in a project.
    Great,
    /// It was filed as one.
    WasDocument,
}

pub(crate) fn has_labels(text: &str) -> bool {
    labelled(text).len() > 2
}

/// Whether nothing but front matter and a title stands before the turns, as in an exporter's file. A
/// guide says something before it quotes an exchange.
fn is_exported(text: &str, turns: &[Turn], exchanges: usize) -> bool {
    let matter = front_matter::of(text);
    let rest = turns[0].lines.iter().skip(matter.lines().count()).map(|line| line.trim());
    let mut rest = rest.filter(|line| !matches!(*line, "" | "---") && !line.starts_with("<!--"));
    let names_its_chat = ["model", "create_time", "conversation_id", "source", "url"]
        .iter()
        .any(|name| front_matter::field(text, name).is_some());
    !matter.is_empty()
        && rest.next().is_none_or(|line| line.starts_with("# ") && rest.next().is_none())
        && (exchanges > 1 || names_its_chat)
}

/// Returns false if the text is no chat.
pub(crate) fn read(text: &str, doubt: Doubt, context: &FileContext, parsed: &mut Parsed) -> bool {
    let count = |turns: &[Turn], voice| {
        turns.iter().filter(|turn| turn.voice == voice && !turn.text().is_empty()).count()
    };
    let text = &*text.replace("\r\n", "\n").replace('\r', "\n");
    let mut turns = labelled(text);
    let (prompts, replies) = (count(&turns, Voice::User), count(&turns, Voice::Assistant));
    let mut people = turns.iter().filter_map(|turn| turn.author);
    let is_between_people = people.next().is_some_and(|first| people.any(|other| other != first));
    let preamble = turns[0].lines.iter().filter(|line| !line.trim().is_empty()).count();
    // A guide says something before it quotes an exchange.
    let is_prose = |line: &&str| {
        !line.starts_with('#')
            && line.trim_end().ends_with(['.', ':'])
            && line.split_whitespace().count() > 4
    };
    let is_introduced = doubt > Doubt::None && turns[0].lines.iter().any(is_prose);
    let fewest = if doubt == Doubt::Great || is_introduced { 2 } else { 1 };
    let opens_as_chat = match preamble > LONGEST_PREAMBLE {
        true => is_exported(text, &turns, prompts.min(replies)),
        false => doubt != Doubt::WasDocument,
    };
    if !opens_as_chat || prompts < fewest || (replies < fewest && !is_between_people) {
        if doubt > Doubt::Some || (doubt == Doubt::Some && context.has_extension(MARKDOWN)) {
            return false;
        }
        turns = quoted(text.trim_start());
        if !text.trim_start().starts_with("> ")
            || count(&turns, Voice::User).min(count(&turns, Voice::Assistant)) < 2
        {
            return false;
        }
    }

    let (name, mut entries) = (context.name(), Vec::new());
    let mut last_time = front_matter::date(text, context, parsed);
    // A time of day alone takes its day from the file's time, which a copy changes.
    let mut is_dated = last_time.is_some();
    for turn in &turns {
        let time = turn.stamp.and_then(|stamp| time(stamp, last_time, context, parsed));
        last_time = time.or(last_time);
        is_dated |= time.is_some() && !turn.stamp.is_some_and(is_clock);
        let text = turn.text();
        let text = if turn.voice == Voice::User { cursor::typed(&text) } else { &text };
        if !text.is_empty() {
            let entry =
                entries.push_mut(unhosted(turn.voice, text, last_time.unwrap_or(context.modified)));
            (entry.author, entry.is_dated) = (turn.author.map(str::to_owned), is_dated);
            parsed.carry_private_spans(0, std::slice::from_mut(entry));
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
    parsed.conversation(thread, chat::FORMAT, &name).entries.extend(entries);
    true
}

fn is_clock(stamp: &str) -> bool {
    stamp.split(':').next().is_some_and(|hour| hour.len() <= 2)
}

/// A time of day alone is the next such after the turn before, or else on the day of the file.
fn time(
    stamp: &str,
    last: Option<Time>,
    context: &FileContext,
    parsed: &mut Parsed,
) -> Option<Time> {
    let stamp = stamp.replace(char::is_whitespace, " ");
    let is_clock = is_clock(&stamp);
    let day = is_clock.then(|| context.calendar.day(last.unwrap_or(context.modified)));
    let time =
        context.time(&format!("{} {stamp}", day.unwrap_or_default()).trim().into(), parsed)?;
    let is_past_midnight =
        is_clock && last.is_some_and(|last| last.millis() - time.millis() > DAY_MILLIS / 2);
    Some(Time::from_millis(time.millis() + if is_past_midnight { DAY_MILLIS } else { 0 }))
}
