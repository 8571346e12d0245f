//! A conversation as what it did: the edits that went through, and the commands with how each ended.

use std::collections::HashMap;

use loci_core::{
    Change, DrawerId, DrawerNo, Edit, Relation, Result, Step, Time, Voice, is_absolute, join_path,
};
use loci_sources::{Actions, Joint, SHELL_TOOL, ShellCommand, edits_by, shell_commands};
use serde_json::Value;

use crate::jobs::job;
use crate::{errors, is_in, manifests, pattern};

/// Programs that only look, or move about. What they print proves nothing.
const LOOKERS: &str = "[ [[ ag awk cat cd column cut date df diff done du echo export fd fi file find for grep head jq less ls \
    lsof nl pgrep printf ps pushd pwd readlink rg sed set sleep sort stat tail tee test tr tree true type uniq wc which xxd";
const GIT_LOOKERS: &str = "blame branch cat-file diff grep log ls-files ls-tree reflog remote rev-list rev-parse show status";

/// Output that is sent here is thrown away, or nearly.
const SCRATCH: [&str; 6] =
    ["/dev/", "/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", ".git/"];

/// Of a longer output, only its two ends are looked at.
const OUTPUT_ENDS: usize = 16 << 10;

/// What a session needs from the palace, and from the project's folder.
pub trait Surroundings {
    /// With its secrets masked; none if it is gone.
    fn text(&self, drawer: DrawerNo) -> Result<Option<String>>;

    /// A path as the repository spells it. One outside it stays absolute.
    fn relative(&self, path: &str) -> String;

    /// The hash and subject of the first commit after `time` that added a text to a file, and its drawer.
    fn commit_adding(
        &self,
        path: &str,
        text: &str,
        time: Time,
    ) -> Option<(String, String, DrawerNo)>;
}

/// What a conversation is known by.
#[derive(Debug, Default)]
pub struct Setting {
    pub host: String,
    /// Empty if it is not known.
    pub folder: String,
    /// Its title and its branch.
    pub names: Vec<String>,
}

pub struct Session<'a> {
    pub setting: Setting,
    pub steps: &'a [Step],
    pub events: Vec<Event>,
    pub(crate) surroundings: &'a dyn Surroundings,
}

pub enum Event {
    Edited(Edited),
    Ran(Run),
    /// A manifest was read whole, so a later edit of it can be understood.
    Saw {
        path: String,
        text: String,
    },
}

#[derive(Debug, Clone)]
pub struct Edited {
    pub call: DrawerNo,
    pub at: Time,
    /// Relative to the project, if it lies in it.
    pub path: String,
    pub change: Change,
}

/// A shell line that ran to its end, and did more than look.
pub struct Run {
    pub call: DrawerNo,
    pub result: DrawerNo,
    pub at: Time,
    pub commands: Vec<Command>,
    pub output: String,
}

#[derive(Debug)]
pub struct Command {
    pub variables: Vec<String>,
    pub words: Vec<String>,
    /// Within the project, where `.` is its top; none if it is elsewhere.
    pub folder: Option<String>,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// A pipe hid its status, and may have cut its output. What is left tells of success.
    SeemsPassed,
    /// It, or one that it was chained to.
    Failed,
    Unknown,
}

impl Command {
    pub fn has_passed(&self) -> bool {
        matches!(self.outcome, Outcome::Passed | Outcome::SeemsPassed)
    }

    /// As it could be typed again at the top of the project.
    pub fn line(&self) -> String {
        let quoted = |word: &String| match word
            .contains(|c: char| c.is_whitespace() || "|&;()<>'\"".contains(c))
        {
            true => shlex::try_quote(word).map_or_else(|_| word.clone(), Into::into),
            false => word.clone(),
        };
        let words: Vec<String> = self.variables.iter().chain(&self.words).map(quoted).collect();
        match self.folder.as_ref().filter(|folder| *folder != ".") {
            Some(folder) => format!("cd {} && {}", quoted(folder), words.join(" ")),
            None => words.join(" "),
        }
    }
}

impl Run {
    pub fn has_failed(&self) -> bool {
        self.commands.iter().any(|command| command.outcome == Outcome::Failed)
    }

    /// Those of its commands that build, test or lint.
    pub fn checks(&self) -> impl Iterator<Item = &Command> {
        let is_a_check = |it: &&Command| {
            job(&it.words.iter().map(String::as_str).collect::<Vec<_>>())
                .is_some_and(|job| job.relation != Relation::RunsWith)
        };
        self.commands.iter().filter(is_a_check)
    }

    pub fn lines(&self) -> Vec<String> {
        self.commands.iter().map(Command::line).collect()
    }
}

/// What a result says of its shell line.
struct Ending {
    output: String,
    /// Whether the line's status was 0; none if the host does not say.
    is_success: Option<bool>,
}

impl Ending {
    /// None if it was refused or broken off, or is still running.
    fn read(text: &str, is_error: bool) -> Option<Self> {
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
        let has_bad_status = pattern!(r"(?m)^Exit Code: [1-9]").is_match(&output);
        (!is_unfinished.is_match(&output))
            .then_some(Self { output, is_success: Some(!is_error && !has_bad_status) })
    }

    /// How the command at `at` ended. A line's status is that of its last, and of all that `&&` joins to that.
    fn of(&self, commands: &[ShellCommand], at: usize) -> Outcome {
        let pipeline = commands[at..].iter().take_while(|it| it.joint == Joint::Pipe).count();
        let joints = commands[at + pipeline..].iter().rev().skip(1).map(|it| it.joint);
        let decides =
            pipeline == 0 && joints.into_iter().all(|it| matches!(it, Joint::And | Joint::Pipe));
        let filters = &commands[at + 1..commands.len().min(at + 1 + pipeline)];
        match self.is_success {
            _ if commands[at].is_conditional || commands[at].joint == Joint::Background => {
                Outcome::Unknown
            }
            Some(true) if decides => Outcome::Passed,
            Some(false) if decides => Outcome::Failed,
            _ if errors::shows_failure(&self.output) => Outcome::Failed,
            Some(false) => Outcome::Unknown,
            _ if !errors::shows_success(&self.output) => Outcome::Unknown,
            _ if filters.iter().all(|it| is_in("tail tee cat", it.program())) => Outcome::Passed,
            _ => Outcome::SeemsPassed,
        }
    }
}

/// For a host that does not say how a line ended. A file that it only printed may hold any words.
pub fn seems_to_have_failed(line: &str, output: &str) -> bool {
    !shell_commands(line, "").0.iter().all(only_looks) && errors::shows_failure(output)
}

fn only_looks(command: &ShellCommand) -> bool {
    let mut arguments = command.words.iter().skip(1).map(String::as_str);
    match command.program() {
        "git" => arguments
            .find(|word| !word.contains(['/', '=']) && !word.starts_with('-'))
            .is_none_or(|verb| is_in(GIT_LOOKERS, verb)),
        "sed" => !arguments.any(|word| word.starts_with("-i")),
        program => program.is_empty() || is_in(LOOKERS, program),
    }
}

impl<'a> Session<'a> {
    pub fn read(
        setting: Setting,
        steps: &'a [Step],
        surroundings: &'a dyn Surroundings,
    ) -> Result<Self> {
        let results = steps.iter().filter(|step| step.voice == Voice::ToolResult);
        let results: HashMap<DrawerId, &Step> =
            results.filter_map(|step| Some((step.reply_to?, step))).collect();
        let mut here = setting.folder.clone();
        let mut session = Self { setting, steps, events: Vec::new(), surroundings };
        for step in steps {
            let (result, text) = (results.get(&step.id).copied(), || surroundings.text(step.no));
            match (step.voice, step.tool.as_deref()) {
                (Voice::ToolCall, Some(tool)) if Actions::are_possible(tool) => {
                    let actions = Actions::read(tool, &text()?.unwrap_or_default());
                    session.take(step, result, actions, &mut here)?;
                }
                (Voice::ToolCall, Some("Read")) => {
                    session.take_reading(&text()?.unwrap_or_default(), result)?
                }
                (Voice::User, _)
                    if result.is_some_and(|it| it.tool.as_deref() == Some(SHELL_TOOL)) =>
                {
                    let actions =
                        Actions { lines: text()?.into_iter().collect(), ..Actions::default() };
                    session.take(step, result, actions, &mut here)?;
                }
                _ => {}
            }
        }
        Ok(session)
    }

    pub fn edits(&self) -> impl DoubleEndedIterator<Item = &Edited> {
        self.events
            .iter()
            .filter_map(|event| if let Event::Edited(it) = event { Some(it) } else { None })
    }

    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &Run> {
        self.events
            .iter()
            .filter_map(|event| if let Event::Ran(it) = event { Some(it) } else { None })
    }

    fn take(
        &mut self,
        call: &Step,
        result: Option<&Step>,
        actions: Actions,
        here: &mut String,
    ) -> Result<()> {
        let surroundings = self.surroundings;
        let text = || result.map_or(Ok(None), |result| surroundings.text(result.no));
        let start = if actions.folder.is_empty() {
            here.clone()
        } else {
            join_path(here, &actions.folder.replace('\\', "/"))
        };
        // Cursor records no results, and Codex does not flag a patch that it could not apply.
        let went_through = result.map_or(self.setting.host == "cursor", |result| !result.is_error);
        let is_refused = || {
            let refusal =
                pattern!(r"\A.{0,40}(?:verification failed|(?:rejected|aborted) by user)");
            Result::<bool>::Ok(
                self.setting.host == "codex" && text()?.is_some_and(|text| refusal.is_match(&text)),
            )
        };
        if went_through && !actions.edits.is_empty() && !is_refused()? {
            actions.edits.into_iter().for_each(|edit| self.take_edit(call, edit, here));
        }

        let line = actions.lines.join("\n");
        let (commands, end) = shell_commands(&line, &start);
        // Claude Code's shell stays where a command left it, within the project.
        if self.setting.host == "claude-code" && went_through && self.within(&end).is_some() {
            *here = end;
        }
        let writes = commands.iter().any(|command| !command.outputs.is_empty());
        if actions.is_background || (!writes && commands.iter().all(only_looks)) {
            return Ok(());
        }
        let ending =
            result.zip(text()?).and_then(|(result, text)| Ending::read(&text, result.is_error));
        let Some((result, mut ending)) = result.zip(ending) else { return Ok(()) };
        // What a person types, and what a script runs, has no status of its own on record.
        ending.is_success.take_if(|it| {
            *it && (call.voice == Voice::User || call.tool.as_deref() == Some("exec"))
        });
        if went_through && ending.is_success != Some(false) {
            for edit in
                commands.iter().filter(|it| !it.is_conditional).flat_map(|it| edits_by(it, &line))
            {
                let path = self.surroundings.relative(&edit.path);
                if !SCRATCH.iter().any(|it| path.starts_with(it))
                    && !path.contains('*')
                    && path != "."
                {
                    self.take_edit(call, edit, "");
                }
            }
        }
        let doers = commands.iter().enumerate().filter(|(_, command)| !only_looks(command));
        let commands = doers.map(|(at, command)| Command {
            variables: command.variables.clone(),
            words: command.words.clone(),
            folder: self.within(&command.folder),
            outcome: ending.of(&commands, at),
        });
        let commands = commands.collect();
        self.events.push(Event::Ran(Run {
            call: call.no,
            result: result.no,
            at: result.said_at,
            commands,
            output: ending.output,
        }));
        Ok(())
    }

    fn take_edit(&mut self, call: &Step, Edit { path, change }: Edit, folder: &str) {
        let relative =
            |path: &str| self.surroundings.relative(&join_path(folder, &path.replace('\\', "/")));
        let change = match change {
            Change::MovedFrom(old) => Change::MovedFrom(relative(&old)),
            change => change,
        };
        let path = relative(&path);
        self.events.push(Event::Edited(Edited { call: call.no, at: call.said_at, path, change }));
    }

    fn take_reading(&mut self, input: &str, result: Option<&Step>) -> Result<()> {
        let input: Value = serde_json::from_str(input).unwrap_or_default();
        let is_whole = input["offset"].is_null() && input["limit"].is_null();
        let path = self.surroundings.relative(input["file_path"].as_str().unwrap_or_default());
        if let Some(result) =
            result.filter(|it| !it.is_error && is_whole && manifests::is_own(&path))
            && let Some(text) = self.surroundings.text(result.no)?
        {
            let text =
                loci_core::View::new(Voice::ToolResult, Some("Read"), &text).text.into_owned();
            self.events.push(Event::Saw { path, text });
        }
        Ok(())
    }

    fn within(&self, folder: &str) -> Option<String> {
        let folder =
            if folder.is_empty() { ".".to_owned() } else { self.surroundings.relative(folder) };
        Some(folder).filter(|it| {
            !is_absolute(it)
                && !it.starts_with("..")
                && !it.contains(['~', '$'])
                && !it.ends_with('-')
        })
    }
}
