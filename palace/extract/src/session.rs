//! A conversation as what it did: the edits that went through, and the commands with how each ended.

use std::collections::HashMap;
use std::path::Path;

use loci_core::{
    Change, DrawerId, DrawerNo, Edit, Relation, Result, Step, Time, Voice, file_name, is_absolute,
    join_path,
};
use loci_sources::{Actions, SHELL_TOOL, ShellCommand, edits_by, shell_commands};
use serde_json::Value;

use crate::jobs::{Breadth, Job, job};
use crate::outcome::{Ending, Outcome, only_looks};
use crate::{manifests, pattern};

/// Output that is sent here is thrown away, or nearly.
const SCRATCH: [&str; 6] =
    ["/dev/", "/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", ".git/"];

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
    /// The folders that it cloned other projects into.
    clones: Vec<String>,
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

impl Command {
    pub fn has_passed(&self) -> bool {
        matches!(self.outcome, Outcome::Passed | Outcome::SeemsPassed)
    }

    pub(crate) fn job(&self) -> Option<Job> {
        job(&self.words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Whether it checks all that another does.
    pub fn covers(&self, other: &Self) -> bool {
        let is_as_broad = |(own, other): (Job, Job)| {
            own.relation == other.relation && own.breadth == Breadth::Whole
        };
        self.line() == other.line() || self.job().zip(other.job()).is_some_and(is_as_broad)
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
        self.commands
            .iter()
            .filter(|it| it.job().is_some_and(|job| job.relation != Relation::RunsWith))
    }

    pub fn lines(&self) -> Vec<String> {
        self.commands.iter().map(Command::line).collect()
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
        let mut session =
            Self { setting, steps, events: Vec::new(), surroundings, clones: Vec::new() };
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
        self.clones.extend(
            commands
                .iter()
                .filter_map(cloned_into)
                .map(|it| surroundings.relative(&it))
                .filter(|it| it != "."),
        );
        // Claude Code's shell stays where a command left it, within the project.
        if self.setting.host == "claude-code" && went_through && self.within(&end).is_some() {
            *here = end;
        }
        let writes = commands.iter().any(|command| !command.outputs.is_empty());
        if actions.is_background || (!writes && commands.iter().all(only_looks)) {
            return Ok(());
        }
        // Codex flags only a status that is not 0. A refusal has none, and many wordings.
        let states_status = self.setting.host == "codex"
            && call.voice == Voice::ToolCall
            && call.tool.as_deref() != Some("exec");
        let ending = result
            .zip(text()?)
            .and_then(|(result, text)| Ending::read(&text, result.is_error, states_status));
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

    pub(crate) fn is_in_a_clone(&self, path: &str) -> bool {
        self.clones.iter().any(|clone| Path::new(path).starts_with(clone))
    }

    fn within(&self, folder: &str) -> Option<String> {
        let folder =
            if folder.is_empty() { ".".to_owned() } else { self.surroundings.relative(folder) };
        Some(folder).filter(|it| {
            !is_absolute(it)
                && !it.starts_with("..")
                && !it.contains(['~', '$'])
                && !it.ends_with('-')
                && !self.is_in_a_clone(it)
        })
    }
}

fn cloned_into(command: &ShellCommand) -> Option<String> {
    command.words.iter().take(3).find(|it| *it == "clone")?;
    let last = command.words.iter().rfind(|it| !it.starts_with('-'))?;
    let is_address = last.contains(':') || last.ends_with(".git");
    Some(join_path(
        &command.folder,
        if is_address { file_name(last).trim_end_matches(".git") } else { last },
    ))
}
