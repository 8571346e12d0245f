//! What a hook files itself, and what it leaves to the worker.

use std::path::PathBuf;

use loci_palace::{HookStep, Palace, Scope};

use super::Handler;
use crate::hooks::neighbours;
use crate::hooks::wire::Payload;
use crate::hooks::worker::{self, CatchingUp, Jobs, start_worker};
use crate::hosts::{Event, Files, Transcripts};

/// How much a hook files itself before it leaves the rest to the worker: some tenths of a second.
const INLINE_BYTES: u64 = 8 << 20;

impl Handler<'_> {
    /// Whether the transcript is as long as when a hook last saw to it. One host asks before every
    /// request to its model.
    pub(super) fn has_nothing_new(&self) -> bool {
        let is_a_log = matches!(self.host.hooks.transcripts, Transcripts::Under(_));
        is_a_log && self.transcript_bytes().is_some_and(|bytes| bytes == self.peek().seen_bytes)
    }

    fn transcript_bytes(&self) -> Option<u64> {
        Some(self.transcript.as_ref()?.metadata().ok()?.len()).filter(|bytes| *bytes > 0)
    }

    fn transcripts(&self) -> Vec<(PathBuf, Scope)> {
        let scope = match self.host.hooks.transcripts {
            Transcripts::InDatabase => Scope::Session(self.payload.session().to_owned()),
            _ => Scope::All,
        };
        let files = self
            .transcript
            .iter()
            .cloned()
            .chain(Payload::path(&self.payload.agent_transcript_path));
        files.map(|file| (file, scope.clone())).collect()
    }

    /// Comes first, so that the work is done even if this process is killed.
    pub(super) fn leave_jobs(&self, event: Option<Event>) {
        let mut jobs = Jobs::default();
        jobs.transcripts.extend(self.transcripts());
        jobs.projects.extend(self.settings.commits.then(|| self.folder()));
        if event == Some(Event::SessionStart) {
            let (reach, mut hosts) = (self.settings.catch_up, self.settings.follow.clone());
            if let Transcripts::Under(_) = self.host.hooks.transcripts {
                let all = || {
                    Files::of(self.host)
                        .ok()
                        .filter(|_| !self.host.hooks.always_names_transcript)?
                        .transcripts()
                };
                jobs.sweeps.extend(self.transcript.clone().or_else(all).map(|near| (near, reach)));
            } else {
                hosts.push(self.host.name.to_owned());
            }
            jobs.histories.extend(hosts.into_iter().map(|host| CatchingUp {
                host,
                project: self.folder(),
                reach,
            }));
        }
        if let Some(event @ (Event::SessionStart | Event::Stop | Event::SessionEnd)) = event {
            self.log
                .note(HookStep::Index, worker::ask_for_sync(self.hook_state, event != Event::Stop));
        }
        self.log.note(HookStep::Index, start_worker(self.location, self.hook_state, jobs));
    }

    pub(super) fn save(&self, event: Option<Event>, palace: &loci_palace::Result<Palace>) {
        let (bytes, mut sources) =
            (self.transcript_bytes(), neighbours::with_subagents(&self.transcripts()));
        sources.extend(match (event, &self.transcript, self.host.hooks.transcripts) {
            (Some(Event::SessionEnd | Event::PreCompact), Some(own), Transcripts::Under(_)) => {
                neighbours::subagents_beside(own)
            }
            (Some(Event::SessionStart), Some(own), Transcripts::Under(_)) => {
                neighbours::latest_beside(own, self.settings.catch_up)
            }
            _ => Vec::new(),
        });
        let allowance = match event {
            Some(Event::PreCompact) => u64::MAX,
            // Someone is waiting to begin.
            Some(Event::SessionStart | Event::Prompt) => INLINE_BYTES / 8,
            _ => INLINE_BYTES,
        };
        let has_failed = std::cell::Cell::new(false);
        let saved =
            Palace::save(palace, self.hook_state, &self.calendar, &sources, allowance, &|step| {
                has_failed.set(has_failed.get() || step.1.is_err());
                self.log.record(step)
            });
        if let Some(bytes) = bytes.filter(|_| saved < allowance && !has_failed.get()) {
            self.memo(|memo| memo.seen_bytes = bytes);
        }
        self.check_transcript(event);
    }

    fn check_transcript(&self, event: Option<Event>) {
        // The host makes the file with the first message.
        let should_exist = match event {
            Some(Event::SessionStart | Event::Prompt) => false,
            _ if std::env::var_os("CLAUDE_CODE_SKIP_PROMPT_HISTORY").is_some() => false,
            Some(Event::SessionEnd) => self.peek().prompts > 0,
            _ => true,
        };
        match &self.transcript {
            None if event != Some(Event::SessionStart) && event != Some(Event::Prompt) && (should_exist || self.host.hooks.always_names_transcript) => self.log.fail(
                HookStep::Input,
                "its input named no transcript_path, so nothing was saved; check that the host keeps transcripts",
            ),
            Some(path) if should_exist && !path.is_file() => self.log.fail(
                HookStep::Transcript,
                format_args!(
                    "there is no transcript at {}; if the host was told to keep none, nothing can be saved",
                    path.display()
                ),
            ),
            _ => {}
        }
    }
}
