//! Memories as an agent is shown them: a line each, with the id that opens the whole.

use std::collections::HashSet;

use loci_palace::{
    Calendar, Card, Correction, Fact, Found, Hit, IdKind, IdTarget, Time, Todo, Voice, brief,
};

/// How much of a drawer a search or a listing quotes.
pub(crate) const LINE_CHARS: usize = 240;
pub(crate) const HINT_CHARS: usize = 280;

/// A drawer's id, date, place and voice, and whatever should colour its reading.
pub(crate) fn heading(card: &Card, calendar: &Calendar) -> String {
    let speaker = card
        .author
        .as_deref()
        .filter(|_| matches!(card.voice, Voice::User | Voice::Note | Voice::Diary));
    let subject = speaker
        .into_iter()
        .chain(card.tool.as_deref())
        .chain(card.paths.iter().map(String::as_str));
    let subject: String = subject.map(|detail| format!(" {}", brief(detail, 100))).collect();
    let flags = [
        (card.remote.is_some(), "remote"),
        (card.is_error, "failed"),
        (card.abandoned && !card.is_expired, "rewound"),
        (card.is_expired, "expired"),
        (card.todo == Some(Todo::Open), "to do"),
        (card.todo == Some(Todo::Done), "done"),
    ];
    let remarks = [
        card.teammate.as_ref().map(|name| format!("from teammate {name}")),
        card.confidence.map(|confidence| format!("confidence {confidence}")),
        card.expires_at.map(|time| format!("until {}", calendar.day(time))),
        card.invalidates_when
            .as_ref()
            .map(|condition| format!("void when {}", brief(condition, 100))),
        card.outdated.as_ref().map(|outdated| {
            let successor = outdated.superseded_by.as_ref();
            let successor = successor.map(|fact| format!(" by {}", brief(&fact.triple.object, 60)));
            format!(
                "OUTDATED {}{}",
                calendar.for_fact(outdated.ended_at),
                successor.unwrap_or_default()
            )
        }),
        card.corrected_by.as_ref().map(|it| format!("CORRECTED {}", correction(it, calendar))),
        card.revisited_by.as_ref().map(|it| format!("TAKEN UP AGAIN {}", later(it, calendar))),
        card.regarding.as_ref().map(|regarding| format!("re “{}”", brief(regarding, 80))),
    ];
    let flags = flags.into_iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag.to_owned());
    let remarks: String =
        flags.chain(remarks.into_iter().flatten()).map(|remark| format!(", {remark}")).collect();
    let Card { id, wing, room, voice, .. } = card;
    format!(
        "[{}] {} {wing}/{room} {voice}{subject}{remarks}",
        id.short(),
        calendar.day(card.said_at)
    )
}

pub(crate) fn correction(correction: &Correction, calendar: &Calendar) -> String {
    format!("by {} {}", correction.whose(), words(correction, calendar))
}

pub(crate) fn later(later: &Correction, calendar: &Calendar) -> String {
    if later.teammate.is_some() { correction(later, calendar) } else { words(later, calendar) }
}

/// To follow what it is said of.
pub(crate) fn from_teammate(teammate: Option<&String>) -> String {
    teammate.map(|name| format!(" from teammate {name}")).unwrap_or_default()
}

fn words(Correction { id, said_at, text, .. }: &Correction, calendar: &Calendar) -> String {
    format!("on {} [{}] “{}”", calendar.day(*said_at), id.short(), brief(text, LINE_CHARS))
}

/// On one line, so that nothing in the text can pass for another memory.
pub(crate) fn line(card: &Card, text: &str, most: usize, calendar: &Calendar) -> String {
    format!("{}: “{}”", heading(card, calendar), brief(text, most))
}

/// Quotes from the sentence at which the most of the query's words follow.
pub(crate) fn hit(hit: &Hit, most: usize, calendar: &Calendar) -> String {
    let text = hit.excerpt.as_str();
    let words_from = |start: usize| {
        let shown =
            hit.highlights.iter().filter(|word| word.start >= start && word.end <= start + most);
        shown.map(|word| text[word.clone()].to_lowercase()).collect::<HashSet<_>>().len()
    };
    let sentence_of = |word: usize| {
        let near = text.ceil_char_boundary(word.saturating_sub(most / 2));
        let lead = &text[near..word];
        let edge = [". ", "? ", "! ", "\n"]
            .iter()
            .filter_map(|edge| Some(lead.rfind(edge)? + edge.len()))
            .max();
        near + edge.or(lead.find(' ').filter(|_| near > 0)).unwrap_or(0)
    };
    let starts =
        hit.highlights.iter().map(|word| sentence_of(word.start)).filter(|_| text.len() > most);
    let start = starts.rev().chain([0]).max_by_key(|start| words_from(*start)).unwrap_or(0);
    let opening = if start > 0 || hit.range.start > 0 && hit.card.voice != Voice::ToolCall {
        "…"
    } else {
        ""
    };
    line(&hit.card, &format!("{opening}{}", text[start..].trim_start()), most, calendar)
}

pub(crate) fn hint(hint: &Hit, calendar: &Calendar) -> String {
    hit(hint, HINT_CHARS, calendar)
}

/// What must be known before a search's hits are read.
pub(crate) fn caveats(found: &Found) -> impl Iterator<Item = String> {
    let respelled = found.respelled.iter().map(|it| {
        format!("No drawer has “{}”, so “{}” was searched instead.", it.written, it.searched)
    });
    respelled.chain(found.weak.then(|| "Nothing matches well. These come nearest.".to_owned()))
}

/// What an id names, if that is no drawer.
pub(crate) fn subject(IdTarget { kind, id, summary, .. }: &IdTarget) -> String {
    let id = if *kind == IdKind::Fact { id.clone() } else { format!("{id:.10}") };
    format!("[{id}] {kind}: {}", brief(summary, LINE_CHARS))
}

/// When a fact held.
pub(crate) fn window(fact: &Fact, now: Time, calendar: &Calendar) -> String {
    match [fact.valid_from, fact.valid_to].map(|time| time.map(|time| calendar.for_fact(time))) {
        [Some(from), Some(to)] => format!("{from} to {to}"),
        [Some(from), None] if fact.valid_from > Some(now) => format!("from {from}"),
        [Some(from), None] => format!("since {from}"),
        [None, Some(to)] => format!("until {to}"),
        [None, None] => "start unknown".to_owned(),
    }
}

/// When a fact held, what followed it, and how sure it is.
pub(crate) fn standing(fact: &Fact, now: Time, calendar: &Calendar) -> String {
    let remarks = [
        fact.version.as_ref().map(|version| format!("version {version}")),
        Some(window(fact, now, calendar)),
        fact.replaced_by.as_ref().map(|object| format!("then {object}")),
        fact.confidence.map(|confidence| format!("confidence {confidence}")),
        fact.derived.then(|| {
            fact.commit
                .as_ref()
                .map_or("derived".to_owned(), |hash| format!("derived from commit {hash:.7}"))
        }),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
