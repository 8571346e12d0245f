//! Loci's terms, in the shape that tantivy asks for.

use loci_core::terms;
use tantivy::Index;
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

pub(super) const NAME: &str = "loci";

pub(super) fn register(index: &Index) {
    index.tokenizers().register(NAME, Terms::default());
}

/// Its buffers are reused from one text to the next.
#[derive(Debug, Clone, Default)]
pub(super) struct Terms {
    /// The terms end to end, and where each ends.
    joined: String,
    ends: Vec<usize>,
    token: Token,
}

pub(super) struct Stream<'a> {
    joined: &'a str,
    start: usize,
    ends: std::slice::Iter<'a, usize>,
    token: &'a mut Token,
}

impl Tokenizer for Terms {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.joined.clear();
        self.ends.clear();
        terms(text, |term, _, _| {
            self.joined.push_str(term);
            self.ends.push(self.joined.len());
        });
        self.token.reset();
        Stream { joined: &self.joined, start: 0, ends: self.ends.iter(), token: &mut self.token }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let Some(&end) = self.ends.next() else { return false };
        self.joined[std::mem::replace(&mut self.start, end)..end].clone_into(&mut self.token.text);
        self.token.position = self.token.position.wrapping_add(1);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
