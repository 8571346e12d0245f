//! One run of a hook: what each event saves, and what it answers.

mod saving;
mod waking;

use std::path::PathBuf;

use loci_palace::{
    Calendar, CatchUp, DrawerId, HintRequest, HookSettings, HookState, HookStep, Palace,
    REMINDER_MARK, Reminder, ThreadId, human_words, seems_to_have_failed,
};

use super::guard::{Log, failpoint};
use super::memo::{Arrival, Memo};
use super::wire::{Payload, Reply};
use super::{context, neighbours};
use crate::hosts::{Event, Files, Host, Protocol, project_folder};
use crate::location::Location;

const DIARY_ENTRIES: usize = 5;

/// In the place of an agent's name, for the rules that were recalled. A wake-up does not use those up.
const RULES: &str = " rules";

pub(super) struct Handler<'a> {
    host: &'static Host,
    location: &'a Location,
    hook_state: &'a HookState,
    payload: Payload,
    log: &'a Log,
    calendar: Calendar,
    settings: HookSettings,
    transcript: Option<PathBuf>,
}

impl<'a> Handler<'a> {
    pub(super) fn new(
        host: &'static Host,
        location: &'a Location,
        hook_state: &'a HookState,
        payload: Payload,
        log: &'a Log,
    ) -> Self {
        let mut settings = log.note(HookStep::Config, hook_state.settings()).unwrap_or_default();
        if host.hooks.protocol == Protocol::Plugin && settings.reminder == Reminder::Stop {
            settings.reminder = Reminder::Prompt;
        }
        let told =
            Payload::path(&payload.transcript_path).map(|told| neighbours::locate(told, host));
        let session = Some(payload.session()).filter(|id| !id.contains(['/', '\\', '.']));
        let transcript = told.or_else(|| Files::of(host).ok()?.transcript_of(session?));
        Self {
            host,
            location,
            hook_state,
            log,
            calendar: location.calendar(),
            settings,
            transcript,
            payload,
        }
    }

    /// A plugin may be enabled for one project alone, and so does not reach into the others.
    pub(super) fn for_plugin(mut self, is_plugin: bool) -> Self {
        if is_plugin {
            self.settings.catch_up = self.settings.catch_up.min(CatchUp::Project);
        }
        self
    }

    /// An event that this version does not know still saves.
    pub(super) fn answer(&self, event: Option<Event>) -> Reply {
        if event == Some(Event::AfterTool) {
            return self.after_tool();
        }
        if event == Some(Event::PreCompact) && self.has_nothing_new() {
            return Reply::default();
        }
        let saves = !matches!(event, Some(Event::SubagentStart | Event::FileRead));
        if saves {
            self.leave_jobs(event);
        }
        failpoint();
        let palace = self.location.create_with_short_wait();
        if saves {
            self.save(event, &palace);
        }
        if event == Some(Event::PreCompact)
            && !self.host.hooks.restarts_when_compacted
            && self.agent().is_empty()
        {
            self.memo(|memo| memo.due = Some(Arrival::Compacted));
        }
        let recall = |palace: &Palace| -> loci_palace::Result<_> {
            Ok(match event {
                Some(Event::SessionStart) => [self.start(palace)?, None],
                Some(Event::Prompt) => [self.wake_if_due(palace)?, self.hints(palace)?],
                Some(Event::SubagentStart) => [self.diary(palace)?, None],
                Some(Event::FileRead) => [self.last_change(palace)?, None],
                _ => [None, None],
            })
        };
        let recalled = match &palace {
            Ok(palace) => self.log.note(HookStep::Recall, recall(palace)),
            Err(_) if saves => None,
            Err(error) => self.log.note(HookStep::Recall, Err(error)),
        };
        let mut reply = Reply {
            context: recalled.into_iter().flatten().flatten().collect(),
            ..Reply::default()
        };
        match (event, palace.as_ref().ok()) {
            (Some(Event::Prompt), palace) => reply.context.extend(self.count_prompt(palace)),
            (Some(Event::Stop), Some(palace)) => reply.block = self.remind_at_stop(palace),
            _ => {}
        }
        // All is committed and the process is about to end. Freeing a model takes milliseconds.
        std::mem::forget(palace);
        reply
    }

    fn hints(&self, palace: &Palace) -> loci_palace::Result<Option<String>> {
        let Some(prompt) =
            self.human_words().filter(|_| self.settings.hints && self.host.takes_hints())
        else {
            return Ok(None);
        };
        let mut request = self.request(palace);
        // The prompt itself may have been filed, and so may a compaction's summary.
        request.occasion.is_under_way =
            palace.drawers().thread_length(request.thread)? > request.from + 2;
        let [mut rules, mut hints] = palace.hints().rules_and_hints(&prompt, &request)?;
        let new = self.give_as(RULES, rules.iter().map(|rule| rule.card.id).collect());
        rules.retain(|rule| new.contains(&rule.card.id));
        self.give(new.clone());

        let new = self.give(hints.iter().map(|hint| hint.card.id).collect());
        hints.retain(|hint| new.contains(&hint.card.id));
        Ok(context::hints(&[rules, hints].concat(), &self.calendar))
    }

    /// It follows every command, and nearly all of those pass, so it opens the palace only for one that has not.
    fn after_tool(&self) -> Reply {
        let (output, has_failed) = self.payload.command_output();
        let line = self
            .payload
            .tool_input
            .as_ref()
            .and_then(|input| input.command.text())
            .unwrap_or_default();
        let fix = || -> loci_palace::Result<_> {
            let palace = self.location.create_with_short_wait()?;
            let fix = palace.hints().fix_for(&output, &self.request(&palace))?;
            Ok(fix.filter(|fix| !self.give(vec![fix.failure.card.id]).is_empty()))
        };
        let is_due = self.settings.hints && (has_failed || seems_to_have_failed(line, &output));
        let fix = is_due.then(|| self.log.note(HookStep::Recall, fix())).flatten().flatten();
        let context = fix.iter().map(|fix| context::fix(fix, &self.calendar)).collect();
        Reply { context, event_name: self.payload.hook_event_name.0.clone(), ..Reply::default() }
    }

    fn diary(&self, palace: &Palace) -> loci_palace::Result<Option<String>> {
        let Some(agent) = self.payload.agent_type.text() else { return Ok(None) };
        let mut entries = palace.diaries().read(agent, 10 * DIARY_ENTRIES)?.items;
        entries.retain(|entry| !entry.card.is_expired);
        // This project's first, and within each, still the newest first.
        let wing = palace.places().wing_of(&self.folder())?;
        entries.sort_by_key(|entry| Some(&entry.card.wing) != wing.as_ref());
        entries.truncate(DIARY_ENTRIES);
        Ok(context::diary(&entries, &self.calendar))
    }

    fn last_change(&self, palace: &Palace) -> loci_palace::Result<Option<String>> {
        let file = self.payload.tool_input.as_ref().and_then(|input| input.file_path.text());
        let Some(file) = file.filter(|_| self.payload.tool_name.text() == Some("Read")) else {
            return Ok(None);
        };
        let change = palace.hints().last_change(file, &self.request(palace))?;
        let change = change.filter(|change| !self.give(vec![change.call.card.id]).is_empty());
        Ok(change.map(|change| context::change(&change, &self.calendar)))
    }

    /// Counts a human message, and gives the reminder if it was due before this one.
    fn count_prompt(&self, palace: Option<&Palace>) -> Option<String> {
        self.human_words()?;
        let filed = palace.map_or(0, |palace| self.filed_prompts(palace));
        let id = self.payload.prompt_id.0.clone();
        self.memo(|memo| {
            if id.is_some() && std::mem::replace(&mut memo.last_prompt, id.clone()) == id {
                return None;
            }
            let reminder =
                self.reminder(Reminder::Prompt, memo, filed).filter(|_| self.host.takes_hints());
            memo.prompts += 1;
            reminder
        })?
    }

    /// It cannot loop: it blocks only once the memo says that it has, and never in a turn that
    /// was itself continued by a hook.
    fn remind_at_stop(&self, palace: &Palace) -> Option<String> {
        if self.settings.reminder != Reminder::Stop || !self.payload.may_continue() {
            return None;
        }
        let filed = self.filed_prompts(palace);
        self.memo(|memo| self.reminder(Reminder::Stop, memo, filed))?
    }

    /// Messages typed in the middle of a turn fire no hook, so the transcript may know of more.
    fn reminder(&self, way: Reminder, memo: &mut Memo, filed: u64) -> Option<String> {
        memo.prompts = memo.prompts.max(filed);
        let (every, since) =
            (self.settings.remind_every, memo.prompts.saturating_sub(memo.reminded_at));
        (self.settings.reminder == way && every > 0 && since >= every).then(|| {
            memo.reminded_at = memo.prompts;
            context::reminder(since, way, self.host.name)
        })
    }

    fn filed_prompts(&self, palace: &Palace) -> u64 {
        palace.drawers().count_prompts(self.thread(palace)).unwrap_or(0)
    }

    /// None for a prompt that the host made up.
    fn human_words(&self) -> Option<String> {
        let is_typed = matches!(self.payload.source.text(), None | Some("user" | "sdk"))
            && self.agent().is_empty();
        let prompt = self
            .payload
            .prompt
            .text()
            .filter(|prompt| is_typed && !prompt.starts_with(REMINDER_MARK));
        human_words(prompt?)
    }

    fn folder(&self) -> PathBuf {
        let stated = self.payload.folder();
        stated
            .clone()
            .filter(|_| !self.host.hooks.has_moving_folder)
            .unwrap_or_else(|| project_folder(stated))
    }

    /// The transcript has the last word, as a resumed session may write on under its old id.
    fn thread(&self, palace: &Palace) -> ThreadId {
        let filed = self.transcript.as_deref().and_then(|path| palace.sources().thread_of(path));
        filed.unwrap_or_else(|| ThreadId::new(self.host.name, &[self.payload.session()]))
    }

    fn request(&self, palace: &Palace) -> HintRequest {
        let (mut request, mut memo) =
            (HintRequest::new(self.folder(), self.thread(palace)), self.peek());
        request.from = memo.compacted_at;
        request.given = memo.given.remove(self.agent()).unwrap_or_default();
        request
    }

    /// Notes drawers as shown, and returns those that had not been. Without a memo that is none,
    /// since nothing could keep them from being shown again and again.
    fn give(&self, drawers: Vec<DrawerId>) -> Vec<DrawerId> {
        self.give_as(self.agent(), drawers)
    }

    fn give_as(&self, agent: &str, mut drawers: Vec<DrawerId>) -> Vec<DrawerId> {
        if drawers.is_empty() {
            return drawers;
        }
        let new = self.memo(|memo| {
            let given = memo.given.entry(agent.to_owned()).or_default();
            drawers.retain(|drawer| !given.contains(drawer));
            given.extend(&drawers);
            drawers
        });
        new.unwrap_or_default()
    }

    fn agent(&self) -> &str {
        self.payload.agent_id.text().unwrap_or_default()
    }

    fn memo<T>(&self, change: impl FnOnce(&mut Memo) -> T) -> Option<T> {
        let changed = self.hook_state.memo(&format!("session {}", self.payload.session()), change);
        changed.map_err(|error| self.log.fail(HookStep::Recall, error)).ok()
    }

    fn peek(&self) -> Memo {
        self.hook_state.peek(&format!("session {}", self.payload.session()))
    }
}
