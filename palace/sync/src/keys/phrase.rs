//! A recovery phrase: the 32 bytes of an age identity, as 24 words of BIP 39's list.

use std::fmt;
use std::io::{self, Read, Write};
use std::str::FromStr;

use age::pq::Identity;
use bech32::{Bech32, Hrp};
use bip39::Mnemonic;
use loci_core::{Error, Result, id};
use serde::{Deserialize, Serialize};

const WORDS: usize = 24;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Phrase(Mnemonic);

impl Phrase {
    /// How a file that age has encrypted begins.
    pub const FILE_MARK: &[u8] = b"age-encryption.org/";

    pub(crate) fn generate() -> Self {
        Self(
            Mnemonic::from_entropy(&[id::random(), id::random()].concat())
                .expect("32 bytes make 24 words"),
        )
    }

    pub(crate) fn identity(&self) -> Identity {
        let key = bech32::encode_upper::<Bech32>(
            Hrp::parse_unchecked("age-secret-key-pq-"),
            &self.0.to_entropy(),
        );
        key.ok().and_then(|key| key.parse().ok()).expect("any 32 bytes are an identity")
    }

    pub fn encrypt(&self, plain: impl Read, to: impl Write) -> io::Result<()> {
        super::encrypt(&[Box::new(self.identity().to_public())], plain, to)
    }

    /// None if it was encrypted for another. Reading fails where it was altered or cut.
    pub fn decrypt<R: Read>(&self, from: R) -> Option<impl Read + use<R>> {
        age::Decryptor::new(from).ok()?.decrypt(std::iter::once(&self.identity() as _)).ok()
    }
}

/// In any case, and with numbers or any marks between the words. An error never repeats one.
impl FromStr for Phrase {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_lowercase();
        let words =
            Vec::from_iter(text.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()));
        let fault = match Mnemonic::parse(words.join(" ")) {
            _ if words.len() != WORDS => format!("has {} words, and not {WORDS}", words.len()),
            Ok(mnemonic) => return Ok(Self(mnemonic)),
            Err(bip39::Error::UnknownWord(nth)) => format!("has a mistake in word {}", nth + 1),
            Err(_) => "has a word that is wrong or out of place".to_owned(),
        };
        Err(Error::invalid(format!("the recovery phrase {fault}; give it as Loci printed it")))
    }
}

impl TryFrom<String> for Phrase {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Phrase> for String {
    fn from(phrase: Phrase) -> Self {
        phrase.0.to_string()
    }
}

/// So that no log has it.
impl fmt::Debug for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Phrase")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_read_however_it_was_written_down() {
        let phrase = Phrase::generate();
        let text = String::from(phrase.clone());
        let listed = text
            .split(' ')
            .zip(1..)
            .map(|(word, nth)| format!("{nth}. {},\r\n", word.to_uppercase()));
        assert_eq!(
            format!("\u{feff}{}", listed.collect::<String>()).parse::<Phrase>().unwrap(),
            phrase
        );
        let fault = |text: String| text.parse::<Phrase>().unwrap_err().to_string();
        assert!(fault(format!("{text} zoo")).contains("has 25 words"));
        assert!(fault(format!("qq{text}")).contains("in word 1;"));
    }
}
