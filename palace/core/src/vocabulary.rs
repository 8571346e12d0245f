//! The closed sets of words. Each is spelled the same in the database, in JSON and in flags.

/// A word outside its set.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{word:?} is not one of {}", known.join(", "))]
pub struct UnknownWord {
    pub word: String,
    pub known: &'static [&'static str],
}

#[macro_export]
macro_rules! word_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        $vis enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// Every value's spelling.
            $vis const WORDS: &[&str] = &[$($word),*];

            /// This value's spelling.
            $vis fn as_str(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownWord;

            fn from_str(word: &str) -> std::result::Result<Self, Self::Err> {
                $(if word.eq_ignore_ascii_case($word) {
                    return Ok(Self::$variant);
                })*
                Err($crate::UnknownWord { word: word.to_owned(), known: Self::WORDS })
            }
        }

        impl $crate::rusqlite::types::ToSql for $name {
            fn to_sql(&self, slot: $crate::rusqlite::types::Assign) -> $crate::rusqlite::Result<()> {
                slot.assign_transient_text(self.as_str())
            }
        }

        impl $crate::rusqlite::types::FromSql for $name {
            fn column_result(value: $crate::rusqlite::types::ValueRef<'_>) -> $crate::rusqlite::types::FromSqlResult<Self> {
                value.as_str()?.parse().map_err($crate::rusqlite::types::FromSqlError::other)
            }
        }
    };
}

/// The tools that change the file that they are given.
pub const EDITORS: &[&str] = &[
    "Edit",
    "MultiEdit",
    "Write",
    "NotebookEdit",
    "apply_patch",
    "write_file",
    "replace",
    "StrReplace",
    "edit",
    "write",
    "create",
    "multiedit",
    "editor",
    "edit_file",
    "create_file",
    "replace_string_in_file",
    "insert_edit_into_file",
    "editedExistingFile",
    "newFileCreated",
    "appliedDiff",
    "create_new_file",
    "edit_existing_file",
    "single_find_and_replace",
    "multi_edit",
];

word_enum! {
    pub enum Voice {
        /// Words that a human typed or chose, and nothing else.
        User = "user",
        /// An agent's reply.
        Assistant = "assistant",
        /// An agent's reasoning.
        Thinking = "thinking",
        ToolCall = "tool_call",
        ToolResult = "tool_result",
        /// A summary written by a host or another tool.
        Summary = "summary",
        /// One agent, or a program, instructing another agent.
        Prompt = "prompt",
        Note = "note",
        Diary = "diary",
        /// A file, or the marker left by an attachment.
        Document = "document",
    }
}

word_enum! {
    /// What kind of memory a drawer holds, across all rooms.
    pub enum Hall {
        /// Decisions and standing truths.
        Facts = "facts",
        /// What happened or was done.
        Events = "events",
        /// What was found out.
        Discoveries = "discoveries",
        /// What someone likes or wants as a rule.
        Preferences = "preferences",
        /// Recommendations and warnings.
        Advice = "advice",
    }
}

word_enum! {
    /// What a person settled with a message.
    pub enum DecisionKind {
        /// It is meant to hold beyond the work in hand.
        Rule = "rule",
        Choice = "choice",
        /// It turns down what an agent did or proposed.
        Correction = "correction",
        /// It puts work off.
        Deferral = "deferral",
    }
}

word_enum! {
    pub enum Memory {
        /// Something that was said or happened at a time.
        Episodic = "episodic",
        /// Something that is so.
        Semantic = "semantic",
        /// How to do something.
        Procedural = "procedural",
        /// Needed only for the work in hand.
        Working = "working",
    }
}

word_enum! {
    pub enum Todo {
        Open = "open",
        Done = "done",
    }
}

word_enum! {
    /// How a drawer reads, which decides whether it is embedded, and how soon.
    pub enum Register {
        /// A person's words, and notes.
        Human = "human",
        /// Replies, summaries, documents, and the plans and reports inside tool traffic.
        Prose = "prose",
        /// Thinking and other tool traffic: most of the bytes, found by keyword alone.
        Traffic = "traffic",
    }
}

impl Voice {
    /// A drawer's author, if that is someone whom a query could name. Models' names have numbers.
    pub fn speaker(self, author: Option<&str>) -> Option<&str> {
        author.filter(|name| match self {
            Self::Assistant => !name.contains(|c: char| c.is_ascii_digit()),
            _ => self.register() == Register::Human,
        })
    }

    pub fn register(self) -> Register {
        match self {
            Self::User | Self::Note | Self::Diary => Register::Human,
            Self::Assistant | Self::Summary | Self::Prompt | Self::Document => Register::Prose,
            Self::Thinking | Self::ToolCall | Self::ToolResult => Register::Traffic,
        }
    }
}

word_enum! {
    /// How complete a copy of a text is. A poorer copy never replaces a better one.
    pub enum Fidelity {
        /// Only its beginning.
        Preview = "preview",
        /// Put together from another record of it.
        Recovered = "recovered",
        Whole = "whole",
    }
}

word_enum! {
    /// Who gave a thread its title, from least to most say.
    pub enum TitleKind {
        Host = "host",
        User = "user",
        /// What forgetting has left of it, which may be nothing. Its transcript cannot bring more back.
        Final = "final",
    }
}

/// How much a match counts, from 0 to 1. Most of a transcript is tool traffic, which holds every
/// word somewhere.
pub fn weight(voice: Voice, register: Register) -> f32 {
    match (register, voice) {
        (Register::Human, _) => 1.0,
        (Register::Prose, Voice::Prompt) => 0.65,
        (Register::Prose, _) => 0.8,
        (Register::Traffic, _) => 0.5,
    }
}
