//! Running text from the elements of a markup, in a part for each heading.

use std::mem::take;

use crate::part::{Part, Parts, Place};
use crate::raised;

#[derive(Clone, Copy)]
pub(crate) enum Element {
    Heading,
    Paragraph,
    Line,
    ListItem,
    Row,
    Cell,
}

/// What will stand between the text so far and the next, if any comes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Line,
    Paragraph,
}

pub(crate) struct Flow<'a> {
    parts: Parts<'a>,
    place: Place,
    text: String,
    gap: Gap,
    /// Nothing has been written since a part, a cell or a list's item began, so no gap is wanted.
    is_fresh: bool,
    row_has_cells: bool,
    /// Where the heading that is being written starts.
    heading: Option<usize>,
    /// A heading with nothing under it stays with what follows.
    has_body: bool,
    is_raised: bool,
    /// The last thing written was a word on the line itself.
    ends_unraised: bool,
}

impl<'a> Flow<'a> {
    pub(crate) fn write<E>(
        parts: Parts<'a>,
        text: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut flow = Self {
            parts,
            place: Place::Anywhere,
            text: String::new(),
            gap: Gap::None,
            is_fresh: true,
            row_has_cells: false,
            heading: None,
            has_body: false,
            is_raised: false,
            ends_unraised: false,
        };
        text(&mut flow).map(|()| flow.turn_to(Place::Anywhere))
    }

    /// Hands over what has been written, and goes on at another place.
    pub(crate) fn turn_to(&mut self, place: Place) {
        let (place, text) = (std::mem::replace(&mut self.place, place), take(&mut self.text));
        if !text.trim().is_empty() {
            (self.parts)(Part::new(place, &text));
        }
        (self.gap, self.is_fresh, self.heading, self.has_body) = (Gap::None, true, None, false);
        self.ends_unraised = false;
    }

    pub(crate) fn open(&mut self, element: Element) {
        match element {
            Element::Heading if !matches!(self.place, Place::Slide(_)) => {
                if self.has_body {
                    self.turn_to(Place::Anywhere);
                }
                self.leave(Gap::Paragraph);
                self.heading = Some(self.text.len());
            }
            Element::Heading | Element::Paragraph => self.leave(Gap::Paragraph),
            Element::Line => self.leave(Gap::Line),
            Element::ListItem => {
                self.begin_line();
                self.verbatim("- ");
                self.is_fresh = true;
            }
            Element::Row => {
                self.begin_line();
                self.row_has_cells = false;
            }
            Element::Cell => {
                if self.row_has_cells {
                    self.gap = Gap::None;
                }
                self.verbatim(if self.row_has_cells { "\t" } else { "" });
                (self.is_fresh, self.row_has_cells) = (true, true);
            }
        }
    }

    pub(crate) fn close(&mut self, element: Element) {
        match element {
            Element::Heading | Element::Paragraph => self.leave(Gap::Paragraph),
            Element::Line | Element::ListItem | Element::Row => self.leave(Gap::Line),
            Element::Cell => self.is_fresh = false,
        }
        if let Some(start) = self.heading.take_if(|_| matches!(element, Element::Heading)) {
            let heading = self.text[start..].trim();
            if !heading.is_empty() {
                self.place = Place::Under { heading: heading.replace('\u{ad}', "") };
            }
        }
    }

    /// Says whether what follows is a superscript.
    pub(crate) fn raise(&mut self, is_raised: bool) {
        self.is_raised = is_raised;
    }

    /// Writes text in which any run of white space is one space.
    pub(crate) fn words(&mut self, text: &str) {
        for (index, word) in text.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            if index > 0 {
                self.leave(Gap::Space);
            }
            if !word.is_empty() {
                self.verbatim(word);
            }
        }
    }

    pub(crate) fn verbatim(&mut self, text: &str) {
        self.text.push_str(match take(&mut self.gap) {
            Gap::None if self.is_raised && self.ends_unraised => raised::sign_for(text),
            Gap::None => "",
            Gap::Space => " ",
            Gap::Line => "\n",
            Gap::Paragraph => "\n\n",
        });
        self.text.push_str(text);
        self.ends_unraised = !self.is_raised && self.text.ends_with(|c: char| !c.is_whitespace());
        self.is_fresh = false;
        self.has_body |= self.heading.is_none();
    }

    fn leave(&mut self, gap: Gap) {
        if !self.is_fresh {
            self.gap = self.gap.max(gap);
        }
    }

    fn begin_line(&mut self) {
        self.gap = if self.text.is_empty() { Gap::None } else { Gap::Line };
    }
}
