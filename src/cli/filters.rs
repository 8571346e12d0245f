use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use loci_palace::{Filter, Hall, Memory, UnknownWord, Voice};

use super::App;
use crate::sources::absolute;

/// A parser for one of the palace's closed sets of words, which lists them in the help.
pub(super) fn one_of<T>(words: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = UnknownWord> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters (repeat one to allow several values)")]
pub(super) struct Filters {
    /// In this project or person's wing
    #[arg(long, value_name = "NAME")]
    wing: Vec<String>,
    /// In a room of this name
    #[arg(long, value_name = "NAME")]
    room: Vec<String>,
    /// Also in the rooms that a tunnel joins to those
    #[arg(long, requires = "wing")]
    tunnels: bool,
    /// In this hall
    #[arg(long, value_parser = one_of::<Hall>(Hall::WORDS), ignore_case = true, value_delimiter = ',')]
    hall: Vec<Hall>,
    /// In this voice
    #[arg(long, value_parser = one_of::<Voice>(Voice::WORDS), ignore_case = true, value_delimiter = ',')]
    voice: Vec<Voice>,
    /// Of this kind of memory
    #[arg(long, value_parser = one_of::<Memory>(Memory::WORDS), ignore_case = true, value_delimiter = ',')]
    memory: Vec<Memory>,
    /// In this thread, by its id or its host's session id
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// By this person, model or kind of subagent
    #[arg(long, value_name = "NAME")]
    author: Vec<String>,
    /// Said in this program, such as claude-code
    #[arg(long, value_name = "NAME")]
    host: Vec<String>,
    /// Read from this transcript or document, or from one in this folder
    #[arg(long, value_name = "PATH")]
    source: Vec<PathBuf>,
    /// Tool calls on this file or folder, and their results
    #[arg(long, value_name = "PATH")]
    file: Vec<String>,
    /// Calls to this tool, and their results
    #[arg(long, value_name = "NAME")]
    tool: Vec<String>,
    /// Results of tools that failed
    #[arg(long)]
    failed: bool,
    /// Pinned
    #[arg(long)]
    pinned: bool,
    /// At least this sure, from 0 to 1; a drawer that does not say counts as certain
    #[arg(long, value_name = "X")]
    min_confidence: Option<f64>,
    /// Stated to be at most this sure
    #[arg(long, value_name = "X")]
    max_confidence: Option<f64>,
    /// Expired
    #[arg(long)]
    expired: bool,
    /// Due to expire before this time
    #[arg(long, value_name = "TIME")]
    expires_before: Option<String>,
    /// With a note on what would invalidate it
    #[arg(long)]
    conditional: bool,
    /// Said at or after this time, in your zone: 2025-03-14, yesterday, 2 weeks ago
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Said before this time
    #[arg(long, value_name = "TIME")]
    before: Option<String>,
}

impl Filters {
    pub(super) fn resolve(self, app: &App) -> Result<Filter> {
        let mut filter = Filter::default();
        filter.since = app.time("--since", self.since.as_deref())?;
        filter.before = app.time("--before", self.before.as_deref())?;
        filter.wings = self.wing;
        filter.rooms = self.room;
        filter.halls = self.hall;
        filter.voices = self.voice;
        filter.memories = self.memory;
        filter.thread = self.thread;
        filter.authors = self.author;
        filter.hosts = self.host;
        filter.files = self.file;
        filter.read_from =
            self.source.iter().map(|path| absolute(path).to_string_lossy().into_owned()).collect();
        filter.tools = self.tool;
        filter.failed = self.failed;
        filter.tunnels = self.tunnels;
        filter.pinned = self.pinned;
        filter.min_confidence = self.min_confidence;
        filter.max_confidence = self.max_confidence;
        filter.expired = self.expired;
        filter.expires_before = app.deadline("--expires-before", self.expires_before.as_deref())?;
        filter.conditional = self.conditional;
        Ok(filter)
    }
}
