//! How much of a text a model has words for. What its vocabulary lacks is spelled out in pieces or
//! dropped, and texts that are read so get much the same vector.

use tokenizers::Tokenizer;

use crate::error::{ModelError, Result};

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
    for (&id, &(start, end)) in encoding.get_ids().iter().zip(encoding.get_offsets()) {
        let Some(piece) = text.get(start..end) else { continue };
        let letters: String = piece.chars().filter(|c| c.is_alphabetic()).collect();
        all += letters.len();
        let Some(token) = tokenizer.id_to_token(id).filter(|token| !UNKNOWN.contains(&&**token))
        else {
            continue;
        };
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
    let sample = '\u{4e00}'..'\u{4f00}';
    let known = sample.clone().filter(|c| tokenizer.token_to_id(&c.to_string()).is_some());
    known.count() > sample.count() / 4
}
