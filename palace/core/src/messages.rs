//! Warnings and errors as data. A next step that differs between front ends is a [`Hint`], which each
//! spells in its own way. One that only a person at a shell can take is written out as its command.

use std::fmt;
use std::ops::Deref;

use serde::{Serialize, Serializer};

/// Something that the reader of a message can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    FileSomething,
    FindIds,
    Show,
    ListPlaces,
    ListThreads,
    ListDiaries,
    ListTodos,
    ListTunnels,
    ListFacts,
    RunDoctor,
    RunIndex,
    Supersede,
    Since,
    Before,
    OrRaiseLimit,
    RaiseLimit,
    ReachLess,
}

impl Hint {
    /// As the command line spells it, which is also how it is logged and stored.
    pub fn command(self) -> &'static str {
        match self {
            Self::FileSomething => "`loci mine` or `loci add`",
            Self::FindIds => "`loci search` and `loci list` print ids",
            Self::Show => "`loci show`",
            Self::ListPlaces => "`loci map`",
            Self::ListThreads => "`loci threads`",
            Self::ListDiaries => "`loci diary list`",
            Self::ListTodos => "`loci todo list`",
            Self::ListTunnels => "`loci tunnel list`",
            Self::ListFacts => "`loci kg timeline`",
            Self::RunDoctor => "`loci doctor --fix`",
            Self::RunIndex => "`loci index`",
            Self::Supersede => "supersede it, or declare the predicate single or multi",
            Self::Since => "--since",
            Self::Before => "--before",
            Self::OrRaiseLimit => ", or raise --limit",
            Self::RaiseLimit => "raise --limit",
            Self::ReachLess => "raise --limit, or lower --hops",
        }
    }
}

/// Words for a person or an agent, with hints among them. Build one with [`message!`](crate::message).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Message(Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Piece {
    Text(String),
    Hint(Hint),
}

/// Format strings, with a [`Hint`] or a whole [`Message`] between each two.
#[macro_export]
macro_rules! message {
    ($first:literal $(, $piece:expr, $text:literal)* $(,)?) => {
        $crate::Message::from(format!($first))$(.then($piece).then(format!($text)))*
    };
}

impl Message {
    #[must_use]
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// The text, with each hint as `spell` has it.
    pub fn render(&self, spell: impl Fn(Hint) -> &'static str) -> String {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Hint(hint) => spell(*hint),
        });
        pieces.collect()
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Piece::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Hint> for Message {
    fn from(hint: Hint) -> Self {
        Self(vec![Piece::Hint(hint)])
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.render(Hint::command))
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What an operation that succeeded still has to say, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Warnings(Vec<Message>);

impl Warnings {
    pub fn push(&mut self, warning: impl Into<Message>) {
        self.0.push(warning.into());
    }
}

impl Deref for Warnings {
    type Target = [Message];

    fn deref(&self) -> &[Message] {
        &self.0
    }
}

impl<T: Into<Message>> Extend<T> for Warnings {
    fn extend<I: IntoIterator<Item = T>>(&mut self, warnings: I) {
        self.0.extend(warnings.into_iter().map(Into::into));
    }
}

impl<T: Into<Message>> FromIterator<T> for Warnings {
    fn from_iter<I: IntoIterator<Item = T>>(warnings: I) -> Self {
        Self(warnings.into_iter().map(Into::into).collect())
    }
}

impl IntoIterator for Warnings {
    type Item = Message;
    type IntoIter = std::vec::IntoIter<Message>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Warnings {
    type Item = &'a Message;
    type IntoIter = std::slice::Iter<'a, Message>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
