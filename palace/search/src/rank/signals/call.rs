//! How well a tool call matches a query that asks for a command.

use loci_core::Voice;

use super::words;
use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    words::value(at)
        .filter(|_| at.question.wants_a_command && at.candidate.meta.voice == Voice::ToolCall)
}
