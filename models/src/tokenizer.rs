//! Text to tokens, by the model's `tokenizer.json`.
//!
//! Parsing a vocabulary of many languages takes half a second, so one of byte pairs is prepared as an
//! index that is searched where it lies. The library does everything else, and other kinds of vocabulary.

mod pairs;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokenizers::models::TrainerWrapper;
use tokenizers::models::bpe::BpeTrainer;
use tokenizers::{
    AddedToken, DecoderWrapper, ModelWrapper, NormalizerWrapper, PostProcessorWrapper,
    PreTokenizerWrapper, Token, TokenizerBuilder, TokenizerImpl,
};

use self::pairs::Pairs;
use crate::error::{ModelError, Result};
use crate::prepared::Prepared;

pub(crate) type Tokenizer = TokenizerImpl<
    Vocabulary,
    NormalizerWrapper,
    PreTokenizerWrapper,
    PostProcessorWrapper,
    DecoderWrapper,
>;

/// Without the file's own limits, which are those of training and often below the model's window.
#[derive(Serialize, Deserialize)]
struct Parts<'a> {
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    post_processor: Option<PostProcessorWrapper>,
    /// None if it is prepared.
    #[serde(borrow)]
    model: Option<&'a RawValue>,
}

pub(crate) fn load(path: &Path, prepared: &Prepared) -> Result<Tokenizer> {
    let damaged = |cause| ModelError::damaged(path, cause);
    read(prepared.map("tokenizer", || prepare(path).map_err(damaged))?).map_err(damaged)
}

/// The parts as JSON, and after them any index.
fn prepare(path: &Path) -> tokenizers::Result<Vec<u8>> {
    let file = std::fs::read(path)?;
    let mut parts: Parts = serde_json::from_slice(&file)?;
    let index = Pairs::index(parts.model.ok_or("it has no vocabulary")?)?;
    parts.model.take_if(|_| index.is_some());
    Ok([serde_json::to_vec(&parts)?, index.unwrap_or_default()].concat())
}

fn read(prepared: Mmap) -> tokenizers::Result<Tokenizer> {
    let mut values = serde_json::Deserializer::from_slice(&prepared).into_iter();
    let Parts { added_tokens, normalizer, pre_tokenizer, post_processor, model } =
        values.next().ok_or("it is empty")??;
    let (parsed, start) = (model.map(|it| serde_json::from_str(it.get())), values.byte_offset());
    let vocabulary = match parsed {
        Some(parsed) => Vocabulary::Parsed(parsed?),
        None => Vocabulary::Pairs(Pairs::open(prepared, start)?),
    };
    let mut tokenizer = TokenizerBuilder::new()
        .with_model(vocabulary)
        .with_normalizer(normalizer)
        .with_pre_tokenizer(pre_tokenizer)
        .with_post_processor(post_processor)
        .build()?;
    tokenizer.add_tokens(added_tokens)?;
    Ok(tokenizer)
}

pub(crate) enum Vocabulary {
    Pairs(Pairs),
    Parsed(Box<ModelWrapper>),
}

/// Only as far as encoding needs it.
impl tokenizers::Model for Vocabulary {
    type Trainer = TrainerWrapper;

    fn tokenize(&self, word: &str) -> tokenizers::Result<Vec<Token>> {
        match self {
            Self::Pairs(pairs) => Ok(pairs.tokenize(word)),
            Self::Parsed(model) => model.tokenize(word),
        }
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        match self {
            Self::Pairs(pairs) => pairs.id(token),
            Self::Parsed(model) => model.token_to_id(token),
        }
    }

    fn get_vocab_size(&self) -> usize {
        match self {
            Self::Pairs(pairs) => pairs.size(),
            Self::Parsed(model) => model.get_vocab_size(),
        }
    }

    fn id_to_token(&self, _: u32) -> Option<String> {
        None
    }

    fn get_vocab(&self) -> HashMap<String, u32> {
        HashMap::new()
    }

    fn save(&self, _: &Path, _: Option<&str>) -> tokenizers::Result<Vec<PathBuf>> {
        Err("it can only encode".into())
    }

    fn get_trainer(&self) -> TrainerWrapper {
        BpeTrainer::default().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Model, ModelSpec};

    #[test]
    fn the_index_gives_the_tokens_that_the_library_gives() {
        let model = Model::fetch(&ModelSpec::default(), &mut |_| {}).unwrap();
        let path = model.folder.join(crate::hub::TOKENIZER);
        let own = load(&path, &model.prepared).unwrap();
        assert!(matches!(own.get_model(), Vocabulary::Pairs(_)));
        let library = tokenizers::Tokenizer::from_file(path).unwrap();
        let odd = [
            "",
            "a\tb <|end|> [MASK]",
            "Кошка спит. 明日の会議は三時からです。🚢🚢 बिल्ली",
            &"=a".repeat(900),
            &"o".repeat(3001),
        ];
        for text in
            odd.into_iter().chain([include_str!("tokenizer/pairs.rs"), include_str!("pins.tsv")])
        {
            let (ours, theirs) =
                (own.encode(text, true).unwrap(), library.encode(text, true).unwrap());
            assert_eq!(
                (ours.get_ids(), ours.get_offsets()),
                (theirs.get_ids(), theirs.get_offsets())
            );
        }
    }
}
