//! Which hall a message belongs in.

use crate::probe::{Meaning, Probe, probe};
use crate::vocabulary::{Hall, Voice};

const PROBE: Probe<6> = probe!("halls");

/// The probe's classes, in its order.
pub const CLASSES: [Option<Hall>; 6] = [
    None,
    Some(Hall::Facts),
    Some(Hall::Events),
    Some(Hall::Discoveries),
    Some(Hall::Preferences),
    Some(Hall::Advice),
];

/// Who the probe is told has spoken. What tools and hosts say is in no hall.
pub fn speaker(voice: Voice) -> Option<&'static str> {
    match voice {
        Voice::User | Voice::Note | Voice::Diary => Some("person"),
        Voice::Assistant => Some("agent"),
        _ => None,
    }
}

/// The hall that a message belongs in, by its words alone.
pub fn classify(voice: Voice, text: &str) -> Option<Hall> {
    classify_by_meaning(voice, text, None)
}

pub fn classify_by_meaning(voice: Voice, text: &str, meaning: Option<&Meaning>) -> Option<Hall> {
    let chances = PROBE.judge(text, speaker(voice)?, meaning);
    CLASSES.into_iter().zip(chances).max_by(|a, b| a.1.total_cmp(&b.1))?.0
}

/// What a person says in reply to an agent's question or call is a wish, or else a decision.
pub fn classify_reply(text: &str) -> Hall {
    classify(Voice::User, text).filter(|hall| *hall == Hall::Preferences).unwrap_or(Hall::Facts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hall_has_its_wording() {
        for (voice, text, hall) in [
            (Voice::User, "OK, we'll go with SQLite.", Some(Hall::Facts)),
            (Voice::Assistant, "Done. I've tagged 2.1 and pushed it.", Some(Hall::Events)),
            (
                Voice::Assistant,
                "The root cause is a stale lock. Let me remove it.",
                Some(Hall::Discoveries),
            ),
            (Voice::Note, "I prefer tabs.", Some(Hall::Preferences)),
            (Voice::Assistant, "I’d recommend pinning the version.", Some(Hall::Advice)),
            (Voice::User, "Do you prefer tabs?", None),
            (Voice::Assistant, "Let me find the root cause.", None),
            (Voice::ToolResult, "I prefer tabs.", None),
        ] {
            assert_eq!(classify(voice, text), hall, "{text}");
        }
    }
}
