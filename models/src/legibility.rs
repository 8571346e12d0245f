//! How much of a text a model has words for. What its vocabulary lacks is spelled out in pieces or
//! dropped, and texts that are read so get much the same vector.

use crate::error::{ModelError, Result};
use crate::tokenizer::Tokenizer;

const UNKNOWN: [&str; 2] = ["[UNK]", "<unk>"];

/// Two shares of a text's letters, each from 0 to 1 and counted in bytes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Legibility {
    /// Those in a script that the model reads. It spells any other out letter by letter.
    pub script: f32,
    /// Those in words that it knows whole. Few are, in jargon or in another language.
    pub words: f32,
}

/// That of a text which is read in full.
impl Default for Legibility {
    fn default() -> Self {
        Self { script: 1.0, words: 1.0 }
    }
}

pub(crate) fn legibility(tokenizer: &Tokenizer, text: &str) -> Result<Legibility> {
    let encoding = tokenizer.encode(text, false).map_err(ModelError::inference)?;
    let reads_ideographs = !text.is_ascii() && has_ideographs(tokenizer);
    let (mut script, mut words, mut all) = (0, 0, 0);
    let unknown = UNKNOWN.map(|token| tokenizer.token_to_id(token));
    let tokens = encoding.get_ids().iter().zip(encoding.get_tokens());
    let mut seen = 0;
    for ((&id, token), &(start, end)) in tokens.zip(encoding.get_offsets()) {
        // A token may begin with a space, and several may share a letter's bytes.
        let Some(piece) = text.get(start.max(seen)..end).map(str::trim_start) else { continue };
        let (start, letters) = (end - piece.len(), piece.replace(|c: char| !c.is_alphabetic(), ""));
        (all, seen) = (all + letters.len(), end);
        if unknown.contains(&Some(id)) {
            continue;
        }
        let is_whole = !text[..start].ends_with(char::is_alphabetic)
            && !text[end..].starts_with(char::is_alphabetic);
        if letters.is_ascii() || is_whole || reads_ideographs || letters.chars().count() > 1 {
            script += letters.len();
        }
        // Without its accents it may be some other word.
        if is_whole && token.to_lowercase().contains(&letters.to_lowercase()) {
            words += letters.len();
        }
    }
    let share = |part: usize| if all == 0 { 1.0 } else { part as f32 / all as f32 };
    Ok(Legibility { script: share(script), words: share(words) })
}

/// Whether it was made for scripts in which one character is a word. An English vocabulary has a
/// few ideographs too, from names.
fn has_ideographs(tokenizer: &Tokenizer) -> bool {
    let (sample, unknown) = ('\u{4e00}'..'\u{4e80}', UNKNOWN.map(|it| tokenizer.token_to_id(it)));
    let Ok(encoding) = tokenizer.encode(sample.clone().collect::<String>(), false) else {
        return false;
    };
    let tokens: Vec<_> = encoding.get_offsets().iter().zip(encoding.get_ids()).collect();
    // One that it lacks is unknown, or several tokens of bytes.
    let is_known =
        |same: &&[(_, &u32)]| matches!(same, [(_, id)] if !unknown.contains(&Some(**id)));
    tokens.chunk_by(|a, b| a.0 == b.0).filter(is_known).count() > sample.count() * 3 / 8
}
