//! Every filter, by its name. The command line's flags, the web API's parameters and the MCP tools'
//! arguments all come through this table, so a filter means the same in each.

use std::fmt::Display;
use std::str::FromStr;

use loci_core::{
    Calendar, Error, Filter, Hall, Memory, Result, Time, Todo, UnknownWord, Voice, bare_id,
};
use loci_sources::absolute;

/// One way to narrow a [`Filter`].
pub struct Condition {
    pub name: &'static str,
    pub takes: Takes,
    pub help: &'static str,
    set: fn(&mut Filter, Given) -> Result<()>,
}

/// What follows a filter's name.
#[derive(Debug, Clone, Copy)]
pub enum Takes {
    Nothing,
    /// One value, which the help calls by this word.
    One(&'static str),
    /// Any number, one of which must match.
    Several(&'static str),
    /// Likewise, of a closed set. They may be given with commas between them.
    Words(&'static [&'static str]),
}

#[derive(Clone, Copy)]
struct Given<'a>(&'a str, &'a Calendar);

macro_rules! conditions {
    ($($(#[doc = $help:literal])+ $name:ident: $takes:expr => |$filter:ident, $given:pat_param| $set:expr,)*) => {
        pub const CONDITIONS: &[Condition] = &[$(Condition {
            name: stringify!($name),
            takes: $takes,
            help: concat!($($help),+).trim_ascii(),
            set: |$filter, $given| {
                $set;
                Ok(())
            },
        }),*];
    };
}

conditions! {
    /// In this project or person's wing
    wing: Takes::Several("NAME") => |it, given| it.wings.push(given.0.into()),
    /// In a room of this name
    room: Takes::Several("NAME") => |it, given| it.rooms.push(given.0.into()),
    /// Also in the rooms that a tunnel joins to those
    tunnels: Takes::Nothing => |it, given| it.tunnels = given.flag()?,
    /// In this hall
    hall: Takes::Words(Hall::WORDS) => |it, given| it.halls.extend(given.words::<Hall>()?),
    /// In this voice
    voice: Takes::Words(Voice::WORDS) => |it, given| it.voices.extend(given.words::<Voice>()?),
    /// Of this kind of memory
    memory: Takes::Words(Memory::WORDS) => |it, given| it.memories.extend(given.words::<Memory>()?),
    /// Todos in this state
    todo: Takes::Words(Todo::WORDS) => |it, given| it.todos.extend(given.words::<Todo>()?),
    /// In this thread, by its id or its host's session id
    thread: Takes::One("ID") => |it, given| it.thread = Some(bare_id(given.0).into()),
    /// By this person, model or kind of subagent
    author: Takes::Several("NAME") => |it, given| it.authors.push(given.0.into()),
    /// Said in this program, such as claude-code
    host: Takes::Several("NAME") => |it, given| it.hosts.push(given.0.into()),
    /// Read from this transcript or document, or from one in this folder
    source: Takes::Several("PATH") => |it, given| it.read_from.push(given.path()),
    /// Tool calls on this file or folder, and their results
    file: Takes::Several("PATH") => |it, given| it.files.push(given.0.into()),
    /// Calls to this tool, and their results
    tool: Takes::Several("NAME") => |it, given| it.tools.push(given.0.into()),
    /// Results of tools that failed
    failed: Takes::Nothing => |it, given| it.failed = given.flag()?,
    /// Pinned
    pinned: Takes::Nothing => |it, given| it.pinned = given.flag()?,
    /// At least this sure, from 0 to 1; a drawer that does not say counts as certain
    min_confidence: Takes::One("X") => |it, given| it.min_confidence = given.number()?,
    /// Stated to be at most this sure
    max_confidence: Takes::One("X") => |it, given| it.max_confidence = given.number()?,
    /// Expired
    expired: Takes::Nothing => |it, given| it.expired = given.flag()?,
    /// Due to expire before this time
    expires_before: Takes::One("TIME") => |it, given| it.expires_before = given.deadline()?,
    /// With a note on what would invalidate it
    conditional: Takes::Nothing => |it, given| it.conditional = given.flag()?,
    /// Said at or after this time, in your zone: 2025-03-14, yesterday, 2 weeks ago
    since: Takes::One("TIME") => |it, given| it.since = given.time()?,
    /// Said before this time
    before: Takes::One("TIME") => |it, given| it.before = given.time()?,
}

impl Condition {
    /// One that takes nothing is given `true` or `false`. The error does not name the filter, since
    /// each front end spells that in its own way.
    pub fn apply(&self, filter: &mut Filter, value: &str, calendar: &Calendar) -> Result<()> {
        (self.set)(filter, Given(value, calendar))
    }
}

fn invalid(cause: impl Display) -> Error {
    Error::invalid(cause.to_string())
}

/// `true` or `1`, and `false` or `0`.
pub fn parse_flag(text: &str) -> Result<bool> {
    match text.trim().to_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        other => Err(invalid(format_args!("it is {other:?}; give true or false"))),
    }
}

impl Given<'_> {
    fn flag(self) -> Result<bool> {
        parse_flag(self.0)
    }

    fn words<T: FromStr<Err = UnknownWord>>(self) -> Result<Vec<T>> {
        self.0.split(',').map(|word| word.trim().parse().map_err(invalid)).collect()
    }

    fn number(self) -> Result<Option<f64>> {
        let text = self.0.trim();
        text.parse().map(Some).map_err(|_| invalid(format_args!("it is {text:?}; give a number")))
    }

    fn path(self) -> String {
        absolute(self.0.as_ref()).to_string_lossy().into_owned()
    }

    fn time(self) -> Result<Option<Time>> {
        self.1.parse(self.0).map(Some).map_err(invalid)
    }

    fn deadline(self) -> Result<Option<Time>> {
        self.1.parse_deadline(self.0).map(Some).map_err(invalid)
    }
}
