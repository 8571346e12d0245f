//! Merging a drawer's texts. None is lost unless it was erased, and no masked copy replaces its original.

use std::cmp::{Ordering, Reverse};

use super::drawer::{DrawerRecord, Earlier, Text};
use super::latest::{Latest, Version};
use crate::secrets::Seams;

impl Earlier {
    /// Nobody replaced it, so it is dated by its writing, which is the same on every machine.
    fn outrun(text: &Latest<Text>) -> Self {
        let written = Version { by_person: false, ..text.version };
        Self { written, replaced_at: written.time(), body: text.value.body.clone() }
    }

    fn was_outrun(&self) -> bool {
        self.replaced_at == self.written.time()
    }
}

impl DrawerRecord {
    fn texts(&self) -> impl Iterator<Item = &String> {
        self.earlier.iter().map(|earlier| &earlier.body).chain([&self.text.value.body])
    }

    /// Masks each of its texts. Returns whether there was anything to hide.
    pub(super) fn mask_texts(&mut self) -> bool {
        let earlier = self.earlier.iter_mut().map(|earlier| &mut earlier.body);
        earlier.chain([&mut self.text.value.body]).fold(false, |any, text| {
            let masked = self.seams.masked(text.clone());
            (std::mem::replace(text, masked) != *text) | any
        })
    }

    /// Masks the secrets that were found across its ends after this was written.
    pub fn heed_seams(&mut self, seams: &Seams) {
        let mut heeded = self.clone();
        if heeded.seams.add(seams) && heeded.mask_texts() {
            *self = Self { aliases: Vec::new(), ..heeded };
        }
    }

    /// Takes out the texts that were erased after this was written. `present` is the drawer as it is now.
    pub fn heed_erasure(&mut self, present: &Self) {
        let text = &self.text.value.body;
        let is_kept = text.is_empty() || present.is_same(text, &present.text.value.body);
        if self.erased < present.erased && !(is_kept && self.earlier.is_empty()) {
            (self.erased, self.earlier) = (present.erased, Vec::new());
            if !is_kept {
                self.text.withdraw();
                self.aliases.clear();
            }
        }
    }

    fn is_same(&self, one: &str, other: &str) -> bool {
        one == other || self.seams.is_mask(one, other) || self.seams.is_mask(other, one)
    }

    /// Whether its text was written by someone who had only a masked copy of the other's.
    pub fn is_edit_of_masked(&self, original: &Self) -> bool {
        let (edit, kept, seams) = (&self.text, &original.text.value.body, &original.seams);
        let is_copy = |base: &Earlier| {
            base.written.origin != edit.version.origin
                && original.texts().any(|text| seams.is_mask(&base.body, text))
        };
        edit.version.by_person
            && self.earlier.iter().any(is_copy)
            && seams.masked(kept.clone()) != *kept
            && !self.texts().any(|text| text == kept)
            && !original.is_same(&edit.value.body, kept)
    }

    pub(super) fn merge_texts(&mut self, theirs: &mut Self) {
        self.seams.add(&theirs.seams);
        theirs.seams.add(&self.seams);
        match theirs.erased.cmp(&self.erased) {
            Ordering::Less => {}
            Ordering::Equal if theirs.text == self.text && theirs.earlier == self.earlier => {}
            Ordering::Equal => {
                let theirs_wins =
                    match (theirs.is_edit_of_masked(self), self.is_edit_of_masked(theirs)) {
                        (true, false) => false,
                        (false, true) => true,
                        _ => theirs.text.beats(&self.text),
                    };
                let loser = self.choose_text(theirs, theirs_wins);
                theirs.earlier.push(Earlier::outrun(&loser));
                self.merge_earlier(std::mem::take(&mut theirs.earlier));
            }
            Ordering::Greater => {
                self.choose_text(theirs, true);
                (self.earlier, self.erased) = (std::mem::take(&mut theirs.earlier), theirs.erased);
            }
        }
    }

    /// Returns the one that loses. A masked copy and its original are one text.
    fn choose_text(&mut self, theirs: &Self, theirs_wins: bool) -> Latest<Text> {
        let mut loser = theirs.text.clone();
        if theirs_wins {
            std::mem::swap(&mut self.text, &mut loser);
        }
        if self.seams.is_mask(&self.text.value.body, &loser.value.body) {
            self.text.value.clone_from(&loser.value);
        }
        loser
    }

    fn merge_earlier(&mut self, mut all: Vec<Earlier>) {
        all.splice(..0, std::mem::take(&mut self.earlier));
        // What stands in for an erased text is none.
        all.retain(|text| !text.body.is_empty() || text.written != Version::default());
        // Of those that say the same, a true revision is kept, or else the last to be written.
        all.sort_by_key(|text| (text.was_outrun(), Reverse(text.written), text.replaced_at));
        let (present, mut kept) = (&self.text.value.body, Vec::<Earlier>::new());
        for text in all {
            let twin = kept.iter_mut().find(|kept| {
                (text.was_outrun() || kept.written == text.written)
                    && self.is_same(&kept.body, &text.body)
            });
            let is_present = text.was_outrun()
                || (text.written.clock, text.written.origin)
                    == (self.text.version.clock, self.text.version.origin);
            match twin {
                Some(kept) if self.seams.is_mask(&kept.body, &text.body) => kept.body = text.body,
                Some(_) => {}
                None if is_present && self.is_same(&text.body, present) => {}
                None => kept.push(text),
            }
        }
        kept.sort();
        self.earlier = kept;
    }
}
