//! Cursor's agent transcripts, which have no ids or tool results, and times only in their prompts.

use std::sync::LazyLock;

use loci_core::{Calendar, Entry, ThreadId, Time, Voice};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::common::{FileContext, blocks, unhosted};
use super::{Format, Recognise, Sample, Shape};
use crate::json::{self, Lenient, describe_json_error, parse_json, text_or_json};
use crate::parsed::Parsed;
use crate::project_dirs;
use crate::skip::Skip;
use crate::tool_calls::ToolInput;

/// Part of every id, so it can never change.
const FORMAT: &str = "cursor";

/// The host's mark for reasoning that it does not show.
const REDACTED: &str = "[REDACTED]";

/// How the prompts open that the host writes for itself.
const NOTICES: &[&str] = &[
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions in response to the",
    "The beginning of the above subagent result",
    "Your previous response was interrupted. Continue from where you left off.",
    "Execute the selected diff-tab",
];
const PLAN_REQUEST: &str = "Implement the plan as specified, it is attached for your reference. Do NOT edit the plan file itself.";

static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) <timestamp> (?: \w+, \s)? (?<day> \w+ \s \d+, \s \d{4}) ,? \s (?: at \s)? (?<clock> [\d:]+ (?: \s [AP]M)?)
        \s \( (?: UTC | GMT) (?: (?<sign> [-+−]) (?<hours> \d\d?) (?: : (?<minutes> \d\d))?)? \) </timestamp>";
    Regex::new(pattern).expect("it is valid")
});

/// An element of the host's, whose names have an underscore, unlike HTML's.
static CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\A\s*<(timestamp|rules|[a-z]+(?:_[a-z]+)+)[\s>]").expect("it is valid")
});

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cursor {
    thread: Option<ThreadId>,
    folder: Option<String>,
    /// That of the last prompt, which its replies take.
    #[serde(default)]
    last_time: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    role: Lenient<String>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: &'a RawValue,
}

/// What the person typed, which stands among the host's context.
pub(super) fn typed(text: &str) -> &str {
    let query =
        text.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
    query.map_or(text, |(query, _)| query.trim_matches(['\r', '\n']))
}

/// What is left of a prompt without all that is the host's.
fn own_words(text: &str) -> &str {
    let mut words = typed(text);
    while let Some(tag) = CONTEXT.captures(words).filter(|_| !text.contains("<user_query>"))
        && let Some((_, rest)) = words.split_once(&format!("</{}>", &tag[1]))
    {
        words = rest.trim_start();
    }
    let is_hosts = NOTICES.iter().any(|notice| words.starts_with(notice))
        || words.lines().take(3).any(|line| line.starts_with(PLAN_REQUEST));
    if is_hosts { "" } else { words }
}

fn stated_time(text: &str) -> Option<Time> {
    let found = TIMESTAMP.captures(text.split("<user_query>").next()?)?;
    let number = |name| found.name(name).and_then(|it| it.as_str().parse().ok()).unwrap_or(0_i64);
    let local = format!("{} {}", &found["day"], found["clock"].replace(char::is_whitespace, " "));
    let sign = if found.name("sign").is_some_and(|sign| sign.as_str() == "+") { 1 } else { -1 };
    let offset = sign * (number("hours") * 60 + number("minutes")) * 60_000;
    let time = Calendar::utc(Time::from_millis(0)).parse(&local).ok()?;
    Some(Time::from_millis(time.millis() - offset))
}

impl Recognise for Cursor {
    const SHAPE: Shape = Shape::HostLog;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["role", "message"]) && !sample.has(&["content"])
    }
}

impl Format for Cursor {
    fn thread(&self) -> Option<ThreadId> {
        self.thread
    }

    fn read(
        &mut self,
        record: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let Record { role, message } =
            serde_json::from_str(record).map_err(|error| describe_json_error(&error))?;
        let Some((role, message)) = role.text().zip(message) else {
            return self.other(record, context, parsed);
        };
        let is_subagent = context.path.parent().is_some_and(|folder| folder.ends_with("subagents"));
        let speaker = match role.to_lowercase().as_str() {
            "user" if is_subagent => Voice::Prompt,
            "user" => Voice::User,
            "assistant" => Voice::Assistant,
            _ => return Err(format!("the role {role:?} is not user or assistant")),
        };
        let content =
            message.get().starts_with('{').then(|| parse_json::<Message>(message)).flatten();
        let blocks = blocks(content.map_or(message, |message| message.content));
        let texts =
            blocks.iter().filter(|_| speaker != Voice::Assistant).flat_map(|it| it.text.text());
        self.last_time = texts.filter_map(stated_time).next_back().or(self.last_time);
        let entry = |voice, text: &str| self.entry(voice, text, context);
        // Each has the text that its id has always come from, even if less of that is kept now.
        let (mut entries, mut unknown) = (Vec::new(), Vec::new());
        for block in blocks {
            let mut keep = |written: &str, kept: &str| {
                let entry = entries.push_mut(entry(speaker, kept));
                entry.as_written = (kept != written).then(|| written.to_owned());
            };
            match (block.text.text(), block.input, block.attachment()) {
                (Some(REDACTED), ..) => parsed.skip(Skip::Empty),
                (Some(text), ..) if speaker == Voice::Assistant => {
                    keep(text, text.trim_end().strip_suffix(REDACTED).map_or(text, str::trim_end))
                }
                (Some(text), ..) => keep(typed(text), own_words(text)),
                (_, Some(input), _) => {
                    let tool = block.name.text().unwrap_or("unknown");
                    let text = text_or_json(input);
                    match ToolInput::read(tool, &text) {
                        ToolInput { recalls: true, .. } => parsed.skip(Skip::Recalled),
                        ToolInput { paths, operands, .. } => {
                            let call = entries.push_mut(entry(Voice::ToolCall, &text));
                            (call.tool, call.paths, call.operands) =
                                (Some(tool.to_owned()), paths, operands);
                        }
                    }
                }
                (.., Some(marker)) => entries.push(entry(Voice::Document, &marker)),
                _ => {
                    let (kind, value) =
                        (block.kind.text().unwrap_or_default(), json::value(block.raw)?);
                    unknown.extend(parsed.unknown(kind, &value, |voice, text| entry(voice, &text)));
                }
            }
        }
        parsed.drop_reminders(&mut entries);
        entries.extend(unknown);
        self.add(entries, context, parsed);
        Ok(())
    }
}

impl Cursor {
    fn entry(&self, voice: Voice, text: &str, context: &FileContext) -> Entry {
        let mut entry = unhosted(voice, text, self.last_time.unwrap_or(context.modified));
        entry.is_dated = self.last_time.is_some();
        entry
    }

    /// A record that is no message.
    fn other(
        &mut self,
        record: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let record = json::value(record)?;
        match record["type"].as_str().unwrap_or_default() {
            "turn_ended" => parsed.skip(Skip::Bookkeeping),
            kind => {
                let entry =
                    parsed.unknown(kind, &record, |voice, text| self.entry(voice, &text, context));
                self.add(entry.into_iter().collect(), context, parsed);
            }
        }
        Ok(())
    }

    fn add(&mut self, mut entries: Vec<Entry>, context: &FileContext, parsed: &mut Parsed) {
        parsed.carry_private_spans(0, &mut entries);
        let Some(first) = entries.first() else { return };
        let name = context.stem();
        if let Some(project) = project(context).filter(|_| self.folder.is_none()) {
            let mut paths = entries.iter().flat_map(|entry| &entry.paths);
            let on_disk = self.thread.is_none().then(|| project_dirs::on_disk(&project)).flatten();
            self.folder =
                on_disk.or_else(|| paths.find_map(|path| project_dirs::above(&project, path)));
        }
        let opening = first.as_written.as_ref().unwrap_or(&first.text);
        let thread = *self.thread.get_or_insert_with(|| ThreadId::new(FORMAT, &[&name, opening]));
        let (hosts, said): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|it| it.text.is_empty());
        hosts.iter().for_each(|_| parsed.skip(Skip::Injected));
        let conversation = parsed.conversation(thread, FORMAT, &name);
        conversation.folder.clone_from(&self.folder);
        conversation.entries.extend(said);
        conversation.disowned.extend(hosts);
    }
}

/// The flattened name of its project's folder.
fn project(context: &FileContext) -> Option<String> {
    let transcripts =
        context.path.ancestors().find(|folder| folder.ends_with("agent-transcripts"))?;
    Some(transcripts.parent()?.file_name()?.to_string_lossy().into_owned())
}
