//! claude-mem's database. Only its prompts are the user's words; a model wrote the rest.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use loci_core::{Bookmark, Calendar, Conversation, DrawerId, Entry, ThreadId, Time, Title, Voice};
use serde_json::Value;

use super::bookmark::READERS_VERSION;
use super::{BATCH_ENTRIES, Miner};
use crate::discover::{absolute, without_tilde};
use crate::foreign_db::Database;
use crate::formats::{FORMAT, claude_code, hosted, is_observer, thread_id};
use crate::json::{self, Fields};
use crate::parsed::Parsed;
use crate::skip::Skip;

const FILE: &str = "claude-mem.db";
const VARIABLE: &str = "CLAUDE_MEM_DATA_DIR";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Table {
    /// An old one holds its first prompt itself.
    Sessions,
    Prompts,
    Observations,
    Summaries,
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Self::Sessions => "sdk_sessions",
            Self::Prompts => "user_prompts",
            Self::Observations => "observations",
            Self::Summaries => "session_summaries",
        }
    }
}

/// A host's session, and where its rows lie.
#[derive(Default)]
struct Session {
    project: Option<String>,
    title: Option<String>,
    host: Option<String>,
    is_observer: bool,
    rows: Vec<(Time, Table, i64)>,
}

/// Whether a source is a database of claude-mem that an older reader imported.
pub(super) fn is_outdated_database(path: &str, bookmark: &Bookmark) -> bool {
    path.ends_with(FILE) && bookmark.state != READERS_VERSION.to_string()
}

/// The database that `path` is or holds, by default the user's own.
pub fn locate_claude_mem(path: Option<&Path>) -> Result<PathBuf> {
    let usual = || {
        let folder = std::env::home_dir()?.join(".claude-mem");
        let settings = json::file(&folder.join("settings.json")).unwrap_or_default();
        Some(
            settings
                .owned(VARIABLE)
                .or(settings["env"].owned(VARIABLE))
                .map_or(folder, |moved| without_tilde(&moved)),
        )
    };
    let moved = std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let path = path.map(Path::to_owned).or(moved).or_else(usual).unwrap_or_default();
    let places = [path.clone(), path.join(FILE), path.join(".claude-mem").join(FILE)];
    let found = places.into_iter().find(|place| place.is_file());
    let file = found.with_context(|| {
        format!("found no {FILE} in {}; name the file or its folder", path.display())
    })?;
    Ok(absolute(&file))
}

pub fn read_claude_mem(file: &Path, miner: &mut Miner) -> Result<()> {
    let db = Database::copy_of(file)?;
    ensure!(
        db.has_table(Table::Sessions.name())?,
        "{} is not a database of claude-mem; name its {FILE}",
        file.display()
    );
    let (mut parsed, calendar) = (Parsed::default(), &miner.calendar.clone());
    let source = file.to_string_lossy().into_owned();
    let is_upgrade =
        miner.sink.bookmark(&source)?.is_some_and(|read| is_outdated_database(&source, &read));
    let mut flush = |mut parsed: Parsed| {
        (parsed.batch.source, parsed.batch.is_upgrade) = (source.clone(), is_upgrade);
        parsed.batch.to.state = READERS_VERSION.to_string();
        miner.sink.take(parsed.batch).map(|filed| miner.report.count(filed, parsed.skipped))
    };
    for (key, mut session) in sessions(&db, calendar)? {
        if session.is_observer {
            parsed.conversation(thread_id(&key), FORMAT, &key).is_disowned = true;
            parsed.skip(Skip::Injected);
            continue;
        }
        session.rows.sort();
        let has_prompts = session.rows.iter().any(|(_, table, _)| *table == Table::Prompts);
        session.rows.retain(|(_, table, _)| *table != Table::Sessions || !has_prompts);
        for &(at, table, no) in &session.rows {
            let row = db
                .rows(&format!("SELECT * FROM {} WHERE rowid = ?", table.name()), [no])?
                .pop()
                .unwrap_or_default();
            let id = DrawerId::hosted(FORMAT, &format!("{} {no} {}", table.name(), at.millis()), 0);
            match entry(table, &row, id, at) {
                Ok(entry) => session.thread(&key, &mut parsed).entries.push(entry),
                Err(why) => {
                    session.thread(&key, &mut parsed).disowned.push(hosted(
                        id,
                        Voice::User,
                        "",
                        at,
                    ));
                    parsed.skip(why);
                }
            }
            if parsed.entries() >= BATCH_ENTRIES {
                flush(std::mem::take(&mut parsed))?;
            }
        }
    }
    flush(parsed)?;
    miner.report.files += 1;
    Ok(())
}

impl Session {
    fn thread<'a>(&self, key: &str, parsed: &'a mut Parsed) -> &'a mut Conversation {
        let thread = parsed.conversation(thread_id(key), FORMAT, &format!("{FORMAT}-{key}"));
        thread.stands_in_for = Some(match self.host.as_deref() {
            None | Some("claude") => claude_code::thread_id(key),
            Some(host) => ThreadId::new(host, &[key]),
        });
        thread.wing.clone_from(&self.project);
        thread.titles = self.title.iter().cloned().map(Title::User).collect();
        thread
    }
}

/// By the host's id. Old databases name both kinds of id otherwise.
fn sessions(db: &Database, calendar: &Calendar) -> Result<BTreeMap<String, Session>> {
    let (mut sessions, mut keys) = (BTreeMap::<String, Session>::new(), HashMap::new());
    for table in [Table::Sessions, Table::Prompts, Table::Observations, Table::Summaries] {
        if !db.has_table(table.name())? {
            continue;
        }
        db.each(&format!("SELECT rowid AS row_no, * FROM {}", table.name()), [], |row| {
            let either = |new, old| row.owned(new).or(row.owned(old));
            let own = either("memory_session_id", "sdk_session_id");
            let key = either("content_session_id", "claude_session_id");
            let key = key
                .or_else(|| keys.get(own.as_ref()?).cloned())
                .or(own.clone())
                .unwrap_or_default();
            keys.extend(own.zip(Some(key.clone())));

            let session = sessions.entry(key).or_default();
            // A worktree's rows are marked so once it has been merged.
            let merged = row.owned("merged_into_project");
            session.project = merged.or(session.project.take()).or(row.owned("project"));
            let prompt = row.text("user_prompt").or(row.text("prompt_text")).unwrap_or_default();
            session.is_observer |=
                is_observer(session.project.as_deref().unwrap_or_default(), prompt);
            session.title = session.title.take().or(row.owned("custom_title"));
            session.host = session.host.take().or(row.owned("platform_source"));
            let stamps = ["created_at_epoch", "started_at_epoch", "created_at", "started_at"];
            let at =
                stamps.iter().find_map(|field| calendar.parse(&json::spelled(&row[field])).ok());
            let at = at
                .or(session.rows.last().map(|(before, ..)| *before))
                .unwrap_or(Time::from_millis(0));
            session.rows.extend(row["row_no"].as_i64().map(|no| (at, table, no)));
            Ok(())
        })?;
    }
    Ok(sessions)
}

fn entry(table: Table, row: &Value, id: DrawerId, at: Time) -> Result<Entry, Skip> {
    let listed = |field| {
        serde_json::from_str::<Vec<String>>(row.text(field).unwrap_or_default()).unwrap_or_default()
    };
    let paragraphs: Vec<String> = match table {
        Table::Sessions | Table::Prompts => {
            let prompt = row.text("prompt_text").or(row.text("user_prompt")).ok_or(Skip::Empty)?;
            let words = claude_code::human_words(prompt).ok_or(Skip::Injected)?;
            return Ok(hosted(id, Voice::User, words, at));
        }
        Table::Observations => {
            let facts: Vec<String> =
                listed("facts").iter().map(|fact| format!("- {fact}")).collect();
            let prose = ["title", "subtitle", "narrative", "text"]
                .iter()
                .filter_map(|field| row.owned(field));
            prose.chain((!facts.is_empty()).then(|| facts.join("\n"))).collect()
        }
        Table::Summaries => {
            let labels = ["Request", "Investigated", "Learned", "Completed", "Next steps", "Notes"];
            let labelled = |label: &&str| {
                Some(format!("{label}: {}", row.text(&label.to_lowercase().replace(' ', "_"))?))
            };
            labels.iter().filter_map(labelled).collect()
        }
    };
    if paragraphs.is_empty() {
        return Err(Skip::Empty);
    }
    let mut entry = hosted(id, Voice::Summary, paragraphs.join("\n\n"), at);
    entry.paths =
        ["files_modified", "files_edited", "files_read"].into_iter().flat_map(listed).collect();
    let about: Vec<String> = row.owned("type").into_iter().chain(listed("concepts")).collect();
    entry.regarding = (!about.is_empty()).then(|| about.join(", "));
    Ok(entry)
}
