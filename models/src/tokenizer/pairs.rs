//! Byte-pair encoding from an index in a mapped file.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use memmap2::Mmap;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokenizers::{Result, Token};

/// No text holds these bytes. One begins the key of a pair, and the others are the keys of settings.
const PAIR: u8 = 0xff;
const SIZE: [u8; 1] = [0xfe];
const WHOLE_WORDS: [u8; 1] = [0xfd];

/// From each token to its id, and from each pair of ids to its rank and the id that it merges into.
pub(crate) struct Pairs(fst::Map<Tail>);

struct Tail(Mmap, usize);

impl AsRef<[u8]> for Tail {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1..]
    }
}

/// As `tokenizer.json` has it. A vocabulary with any of the options is left to the library.
#[derive(Deserialize)]
struct Stored {
    vocab: HashMap<String, u32>,
    merges: Vec<(String, String)>,
    #[serde(default)]
    ignore_merges: bool,
    #[serde(default)]
    byte_fallback: bool,
    unk_token: Option<String>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
}

/// A token within a word, while merging goes on.
#[derive(Clone, Copy)]
struct Piece {
    id: u32,
    /// The bytes at which it ends, and at which the one before it begins.
    end: usize,
    before: Option<usize>,
}

impl Pairs {
    /// None for any but a plain vocabulary of pairs.
    pub(super) fn index(model: &RawValue) -> Result<Option<Vec<u8>>> {
        let Ok(stored) = serde_json::from_str::<Stored>(model.get()) else { return Ok(None) };
        let options =
            [stored.unk_token, stored.continuing_subword_prefix, stored.end_of_word_suffix];
        if stored.byte_fallback || options.iter().flatten().any(|it| !it.is_empty()) {
            return Ok(None);
        }
        let Stored { vocab, merges, ignore_merges, .. } = stored;
        let id = |token: &str| vocab.get(token).copied().ok_or("it merges a token that it lacks");
        let mut entries =
            vec![(SIZE.to_vec(), vocab.len() as u64), (WHOLE_WORDS.to_vec(), ignore_merges.into())];
        entries
            .extend(vocab.iter().map(|(token, id)| (token.clone().into_bytes(), u64::from(*id))));
        for (rank, (left, right)) in (0..).zip(&merges) {
            let merged = u64::from(id(&format!("{left}{right}"))?);
            entries.push((pair(id(left)?, id(right)?).to_vec(), rank << 32 | merged));
        }
        // Of a pair that stands twice, the library keeps the later.
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
        entries.dedup_by(|a, b| a.0 == b.0);
        Ok(Some(fst::Map::from_iter(entries)?.into_fst().into_inner()))
    }

    pub(super) fn open(file: Mmap, start: usize) -> Result<Self> {
        Ok(Self(fst::Map::new(Tail(file, start))?))
    }

    pub(super) fn size(&self) -> usize {
        self.0.get(SIZE).unwrap_or(0) as usize
    }

    pub(super) fn id(&self, token: &str) -> Option<u32> {
        self.0.get(token).map(|id| id as u32)
    }

    /// Begins with its characters, and merges the best-ranked neighbours for as long as it can.
    pub(super) fn tokenize(&self, word: &str) -> Vec<Token> {
        let token = |id, start, end| Token::new(id, word[start..end].to_owned(), (start, end));
        if let Some(id) = self.id(word).filter(|_| self.0.get(WHOLE_WORDS) == Some(1)) {
            return vec![token(id, 0, word.len())];
        }
        // Each piece lies at its first byte.
        let (mut pieces, mut before) = (vec![None; word.len() + 1], None);
        for (start, letter) in word.char_indices() {
            let end = start + letter.len_utf8();
            pieces[start] = self.id(&word[start..end]).map(|id| Piece { id, end, before });
            before = Some(start);
        }
        let merger = |pieces: &[Option<Piece>], start: usize| {
            let left = pieces[start]?;
            Some(Reverse((self.0.get(pair(left.id, pieces[left.end]?.id))?, start)))
        };
        let mut waiting: BinaryHeap<_> =
            (0..word.len()).filter_map(|at| merger(&pieces, at)).collect();
        while let Some(best @ Reverse((merged, start))) = waiting.pop() {
            // Either piece may have gone into another since.
            if merger(&pieces, start) == Some(best)
                && let Some(left) = pieces[start]
                && let Some(Piece { end, .. }) = pieces[left.end].take()
            {
                pieces[start] = Some(Piece { id: merged as u32, end, ..left });
                pieces[end].iter_mut().for_each(|next| next.before = Some(start));
                waiting.extend(
                    left.before.into_iter().chain([start]).filter_map(|at| merger(&pieces, at)),
                );
            }
        }
        let placed = pieces.into_iter().enumerate();
        placed.filter_map(|(start, piece)| piece.map(|it| token(it.id, start, it.end))).collect()
    }
}

fn pair(left: u32, right: u32) -> [u8; 9] {
    let mut key = [PAIR; 9];
    key[1..].copy_from_slice(&(u64::from(left) << 32 | u64::from(right)).to_be_bytes());
    key
}
