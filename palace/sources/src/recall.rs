//! Telling Loci's own output, which must not be filed as a new memory.

use loci_core::{Entry, Recollection, Voice};
use serde::{Deserialize, Serialize};

/// Opens the reminder of the hooks, which some hosts record as if the user had typed it.
pub const REMINDER_MARK: &str = "Loci reminder, after ";

/// A wake-up and some pages of hits.
const MOST_CITED: usize = 64;

/// Follows the memories that a conversation was last shown, and whether its turn has drawn on anything else.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Recalls {
    turn: Recollection,
    has_worked: bool,
}

impl Recalls {
    /// Takes one record: Loci's own output in it, and its entries.
    pub(super) fn follow(&mut self, recalled: &str, entries: &mut [Entry]) {
        for id in cited(recalled) {
            self.turn.cited.retain(|known| known != id);
            self.turn.cited.push(id.to_owned());
        }
        self.turn.cited.drain(..self.turn.cited.len().saturating_sub(MOST_CITED));
        for entry in entries {
            match entry.voice {
                Voice::User | Voice::Prompt if entry.reply_to.is_none() => {
                    self.has_worked = false;
                    self.turn.prompt = entry.hosted_id();
                }
                // The host loads a tool's definition this way before its first use.
                Voice::ToolCall => self.has_worked |= entry.tool.as_deref() != Some("ToolSearch"),
                Voice::Assistant if !self.has_worked && !self.turn.cited.is_empty() => {
                    entry.recollection = Some(self.turn.clone());
                }
                _ => {}
            }
        }
    }
}

/// The ids in Loci's output, which are ten digits long or whole.
fn cited(output: &str) -> impl Iterator<Item = &str> {
    let words = output.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| {
        matches!(word.len(), 10 | 32) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// Whether a text is, or holds, a wake-up or a hint.
pub(crate) fn is_locis_output(text: &str) -> bool {
    text.contains("Loci") && cited(text).next().is_some()
}

/// How the prompts of `loci dream` open. A conversation that has one is Loci talking to itself, and is not filed.
pub const DREAM_MARK: &str = "[loci dream] ";
