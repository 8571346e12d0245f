//! Text to vectors.

use tokenizers::Encoding;

use crate::bert::{Bert, Runtime};
use crate::encoder::{Sequence, Tokens};
use crate::error::{ModelError, Result};
use crate::legibility::{Legibility, legibility};
use crate::model::Model;
use crate::recipe::{Pooling, Recipe};
use crate::tokenizer::Tokenizer;

/// No text worth embedding averages more bytes a token, so no more than this is ever tokenised.
const MOST_BYTES_PER_TOKEN: usize = 12;
const USUAL_BYTES_PER_TOKEN: usize = 6;

/// `[CLS]`, `[SEP]`, and room for a cut word to tokenise differently on its own.
const RESERVED_TOKENS: usize = 6;

/// A loaded model. Its vectors have length 1, so their dot product is their cosine.
pub struct Embedder {
    bert: Bert,
    tokenizer: Tokenizer,
    recipe: Recipe,
    window: usize,
    /// How many of a passage's own tokens fit in the window.
    room: usize,
}

impl Embedder {
    pub fn load(model: &Model, runtime: Runtime) -> Result<Self> {
        let (tokenizer, bert) = model.load_parts(runtime)?;
        let mut embedder =
            Self { bert, tokenizer, recipe: model.recipe.clone(), window: model.window(), room: 0 };
        let prefix = embedder.tokenize(&embedder.recipe.passage_prefix, false)?.len();
        embedder.room = embedder.window.saturating_sub(prefix + RESERVED_TOKENS).max(1);
        Ok(embedder)
    }

    pub fn dimensions(&self) -> usize {
        self.bert.width()
    }

    /// How many threads it may use.
    pub fn threads(&self) -> usize {
        self.bert.threads()
    }

    /// How many bytes from the start of `text` the model can see as one passage.
    pub fn reach(&self, text: &str) -> Result<usize> {
        if text.len() < self.room {
            return Ok(text.len());
        }
        // Most texts fill the window well before the end of their head, and tokenising is not free.
        let head = self.head(text);
        for head in [&head[..head.floor_char_boundary(self.room * USUAL_BYTES_PER_TOKEN)], head] {
            let encoding = self.tokenizer.encode(head, false).map_err(ModelError::inference)?;
            match encoding.get_offsets().get(self.room) {
                Some((start, _)) => return Ok(head.floor_char_boundary(*start)),
                None if head.len() == text.len() => break,
                None => {}
            }
        }
        Ok(head.len())
    }

    /// How much of a text the model has words for.
    pub fn legibility(&self, text: &str) -> Result<Legibility> {
        let head = self.head(text);
        let lowered = self.recipe.lowercase.then(|| head.to_lowercase());
        legibility(&self.tokenizer, lowered.as_deref().unwrap_or(head))
    }

    /// The vector of a question. Text beyond the model's window is not seen.
    pub fn embed_query(&self, text: &str) -> Result<Vec<f32>> {
        Ok(self.embed(&self.recipe.query_prefix, &[text])?.concat())
    }

    /// The vectors of stored texts. Each is the same whatever it is embedded with.
    pub fn embed_passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.embed(&self.recipe.passage_prefix, texts)
    }

    fn head<'a>(&self, text: &'a str) -> &'a str {
        &text[..text.floor_char_boundary(self.window * MOST_BYTES_PER_TOKEN)]
    }

    fn tokenize(&self, text: &str, special_tokens: bool) -> Result<Encoding> {
        self.tokenizer.encode_fast(text, special_tokens).map_err(ModelError::inference)
    }

    fn embed(&self, prefix: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let unpooled = match self.recipe.pools_prefix || prefix.is_empty() {
            true => 0,
            false => 1 + self.tokenize(prefix, false)?.len(),
        };
        self.bert.run(
            texts,
            if matches!(self.recipe.pooling, Pooling::First) { Tokens::First } else { Tokens::All },
            |text| self.sequence(prefix, text),
            |tokens| self.pool(tokens, unpooled),
        )
    }

    fn sequence(&self, prefix: &str, text: &str) -> Result<Sequence> {
        let mut text = format!("{prefix}{}", self.head(text));
        if self.recipe.lowercase {
            text = text.to_lowercase();
        }
        let mut ids = self.tokenize(&text, true)?.get_ids().to_vec();
        if ids.len() > self.window {
            // The closing `[SEP]` stays.
            ids.drain(self.window - 1..ids.len() - 1);
        }
        Ok(Sequence { first_part: ids.len(), ids })
    }

    /// A mean needs no dividing, since the vector is then scaled to length 1.
    fn pool(&self, tokens: &[f32], unpooled: usize) -> Result<Vec<f32>> {
        let width = self.dimensions();
        let pooled = match self.recipe.pooling {
            Pooling::First => &tokens[..width],
            _ => &tokens[(unpooled * width).min(tokens.len() - width)..],
        };
        let (first, rest) = pooled.split_at(width);
        let mut vector = first.to_vec();
        for token in rest.chunks_exact(width) {
            let pairs = vector.iter_mut().zip(token);
            match self.recipe.pooling {
                Pooling::Max => pairs.for_each(|(most, number)| *most = most.max(*number)),
                _ => pairs.for_each(|(sum, number)| *sum += number),
            }
        }
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err(ModelError::inference("its weights give no usable vector"));
        }
        vector.iter_mut().for_each(|x| *x /= length);
        Ok(vector)
    }
}

impl Model {
    /// Its [`Embedder`], run in the usual way.
    pub fn load(&self) -> Result<Embedder> {
        Embedder::load(self, Runtime::default())
    }
}
