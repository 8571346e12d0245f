//! Reading a conversation turn by turn: what was asked, and what was answered.

use std::collections::HashSet;
use std::sync::LazyLock;

use loci_core::{
    Drawer, DrawerNo, Result, Step, Voice, brief, is_filler, is_stop_word, request, sentences,
    short_stem, telling_stems, words,
};
use loci_store::{Store, cards};
use regex::Regex;

/// How many prompts are tried for one that says what the work is.
const PROMPTS_TRIED: usize = 8;

/// What a conversation set out to do: its approved plan, or the first prompt that names a piece of work.
/// It comes with the words that do. Among `steps` in reverse, it is the last such prompt.
pub(crate) fn goal<'a>(
    store: &'a Store,
    steps: impl Iterator<Item = &'a Step> + Clone,
) -> Result<Option<(Drawer, String)>> {
    let mut first = None;
    for prompt in requests(store, steps.clone()).take(PROMPTS_TRIED) {
        let prompt = prompt?;
        let typed = typed_words(&prompt.text);
        let is_telling = |word: &String| !is_stop_word(word) && !is_filler(&short_stem(word));
        if request::count_words(&typed) >= 4 && words(&typed).filter(is_telling).count() >= 2 {
            return Ok(Some((prompt, typed)));
        }
        first = first.or(Some(prompt));
    }
    Ok(first.map(|prompt| {
        let text = brief(&prompt.text, usize::MAX);
        (prompt, text)
    }))
}

/// The plan that a conversation was started with, or the instructions that a subagent was.
pub(crate) fn brief_of(store: &Store, steps: &[Step]) -> Result<Option<(Drawer, String)>> {
    let Some(first) =
        steps.first().filter(|it| matches!(it.voice, Voice::Assistant | Voice::Prompt))
    else {
        return Ok(None);
    };
    let plan = cards::require(store, first.no)?;
    let text = without_markup(&plan.text);
    Ok((first.voice == Voice::Prompt || plan.text.trim_start().starts_with('#'))
        .then_some((plan, text)))
}

/// A prompt on one line, less the logs and the code that were pasted into it.
pub(crate) fn typed_words(prompt: &str) -> String {
    static PASTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:\s{3,}|\t|[$❯\[{}<|]|===|---|\S+:\d+|\d\d[:/-]|FAIL|[A-Z]\w*(?:Error|Exception)\b)").expect("it is valid")
    });
    let is_typed = |line: &&str| {
        let plain = line.chars().filter(|c| c.is_alphabetic() || *c == ' ').count();
        !PASTED.is_match(line) && 5 * plain >= 3 * line.chars().count()
    };
    let lines: Vec<&str> =
        prompt.split("```").step_by(2).flat_map(str::lines).filter(is_typed).collect();
    brief(&lines.join(" "), usize::MAX)
}

/// A reply on one line, with a colon for each heading.
pub(crate) fn without_markup(reply: &str) -> String {
    static BOLD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\*\*([^*\s][^*]*)\*\*").expect("it is valid"));

    let lines = reply.split("```").step_by(2).flat_map(str::lines).map(|line| {
        match line.trim_start_matches('#') {
            heading if heading.len() < line.len() => format!("{}:", heading.trim_end_matches(':')),
            _ => line.to_owned(),
        }
    });
    brief(&BOLD.replace_all(&lines.collect::<Vec<_>>().join(" "), "$1"), usize::MAX)
}

/// What words such as "the second one" are about, if they say too little alone: the call that they
/// answer, or the end of the reply, where that asks its question.
pub(crate) fn matter_of(
    store: &Store,
    drawer: &Drawer,
    words: &str,
    reply: Option<DrawerNo>,
) -> Result<Option<String>> {
    const TELLING: usize = 4;

    Ok(match (&drawer.card.regarding, reply) {
        _ if telling_stems(words).len() >= TELLING => None,
        (None, Some(reply)) => {
            sentences(&cards::require(store, reply)?.text).last().map(str::to_owned)
        }
        (regarding, _) => regarding.clone(),
    })
}

pub(crate) fn successful_calls(steps: &[Step]) -> Vec<&Step> {
    let failed: HashSet<_> =
        steps.iter().filter(|step| step.is_error).filter_map(|step| step.reply_to).collect();
    steps
        .iter()
        .filter(|step| step.voice == Voice::ToolCall && !failed.contains(&step.id))
        .collect()
}

/// The prompts among `steps` that ask for something. An answer to the agent's question does not,
/// nor does a shell command or a setting such as `/model opus`.
pub(crate) fn requests<'a>(
    store: &'a Store,
    steps: impl Iterator<Item = &'a Step>,
) -> impl Iterator<Item = Result<Drawer>> {
    let is_request = |drawer: &Drawer| {
        let is_command =
            |command: &str| !command.starts_with('/') || request::count_words(&drawer.text) < 3;
        !drawer.card.regarding.as_deref().is_some_and(is_command) && request::is_real(&drawer.text)
    };
    steps
        .filter(|step| is_prompt(step))
        .map(|step| cards::require(store, step.no))
        .filter(move |read| read.as_ref().map_or(true, is_request))
}

/// The last prompt that is too slight to count as a request and was one all the same, unless a real
/// one came after it: "do it", or a "yes" or `/review` that set the agent to work.
pub(crate) fn last_nudge(store: &Store, steps: &[Step]) -> Result<Option<Drawer>> {
    for turn in turns(steps).rev().filter(|turn| is_prompt(&turn[0])) {
        if requests(store, turn.iter()).next().is_some() {
            break;
        }
        let prompt = cards::require(store, turn[0].no)?;
        let led_to = |voice| turn.iter().any(|step| step.voice == voice);
        let is_nudge = match &prompt.card.regarding {
            Some(command) => command.starts_with('/') && led_to(Voice::Assistant),
            None => request::is_businesslike(&prompt.text) || led_to(Voice::ToolCall),
        };
        if is_nudge {
            return Ok(Some(prompt));
        }
    }
    Ok(None)
}

fn is_prompt(step: &Step) -> bool {
    step.voice == Voice::User && step.reply_to.is_none()
}

/// Each prompt with what followed it.
fn turns(steps: &[Step]) -> impl DoubleEndedIterator<Item = &[Step]> {
    steps.chunk_by(|_, next| !is_prompt(next))
}

/// The last reply, unless it only returns a pleasantry: a few words after a prompt that asked for
/// nothing, with no work between.
pub(crate) fn final_reply(store: &Store, steps: &[Step]) -> Result<Option<Drawer>> {
    const COURTESY: usize = 200;

    let mut courtesy = None;
    for turn in turns(steps).rev() {
        let Some(reply) = turn.iter().rfind(|step| step.voice == Voice::Assistant) else {
            continue;
        };
        let reply = cards::require(store, reply.no)?;
        let did_work = turn.iter().any(|step| step.voice == Voice::ToolCall);
        if did_work || reply.text.len() > COURTESY || requests(store, turn.iter()).next().is_some()
        {
            return Ok(Some(reply));
        }
        courtesy = courtesy.or(Some(reply));
    }
    Ok(courtesy)
}

/// A longer reply just before the final one. An agent reports on its work, and may then be woken
/// to remark on a background task.
pub(crate) fn upstaged_by(last: &Drawer, store: &Store, steps: &[Step]) -> Result<Option<Drawer>> {
    let before = steps.iter().rev().skip_while(|step| step.id != last.card.id).skip(1);
    let run = before.take_while(|step| !matches!(step.voice, Voice::User | Voice::ToolCall));
    let replies = cards::get_all(
        store,
        run.filter(|step| step.voice == Voice::Assistant).take(8).map(|step| step.no),
    )?;
    Ok(replies
        .into_iter()
        .max_by_key(|reply| reply.text.len())
        .filter(|reply| reply.text.len() > last.text.len()))
}
