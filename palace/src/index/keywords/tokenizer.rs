//! Loci's terms, in the shape that tantivy asks for.

use tantivy::Index;
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::text::terms;

pub(super) const NAME: &str = "loci";

pub(super) fn register(index: &Index) {
    index.tokenizers().register(NAME, Terms::default());
}

/// Its buffers are reused from one text to the next.
#[derive(Debug, Clone, Default)]
pub(super) struct Terms {
    /// Each term is followed by a space, which no term contains.
    joined: String,
    token: Token,
}

pub(super) struct Stream<'a> {
    terms: std::str::SplitTerminator<'a, char>,
    token: &'a mut Token,
}

impl Tokenizer for Terms {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.joined.clear();
        terms(text, |term, _, _| self.joined.extend([term, " "]));
        self.token.reset();
        Stream { terms: self.joined.split_terminator(' '), token: &mut self.token }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let Some(term) = self.terms.next() else { return false };
        term.clone_into(&mut self.token.text);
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
