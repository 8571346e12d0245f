//! Names of wings and rooms: checking those given, deriving others, and comparing them.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::error::{Error, Result};
use crate::private::redact;
use crate::secrets::mask;
use crate::text::{brief, fold, is_stop_word, stem};

const LONGEST_NAME: usize = 200;
const MOST_WORDS: usize = 5;
const LONGEST_DERIVED_NAME: usize = 48;

/// Branches that say where work lands, not what it is about.
const TRUNKS: &[&str] = &[
    "main",
    "master",
    "trunk",
    "default",
    "head",
    "dev",
    "develop",
    "development",
    "staging",
    "production",
    "prod",
    "stable",
    "next",
    "release",
    "gh-pages",
    "wip",
    "tmp",
    "temp",
    "test",
    "patch",
];

/// Words that begin half of all titles, and so tell no two topics apart.
const CHORES: &[&str] = &[
    "add",
    "fix",
    "implement",
    "updat",
    "improv",
    "creat",
    "make",
    "set",
    "use",
    "new",
    "issu",
    "bug",
    "featur",
    "feat",
    "work",
];

/// Stems that programmers abbreviate, with the abbreviation.
const ABBREVIATIONS: &[(&str, &str)] = &[
    ("authent", "auth"),
    ("configur", "config"),
    ("databas", "db"),
    ("depend", "dep"),
    ("document", "doc"),
    ("environ", "env"),
    ("kubernet", "k8s"),
    ("perform", "perf"),
    ("postgresql", "postgr"),
    ("repositori", "repo"),
];

/// A name that the user gave, as it will be shown.
pub fn checked_name(name: &str) -> Result<String> {
    let name = mask(&redact(name)).trim().to_owned();
    let fault = match &name {
        name if label(name).is_empty() => "is empty",
        name if name.chars().any(char::is_control) => "holds a control character",
        name if name.chars().count() > LONGEST_NAME => "is over 200 characters long",
        _ => return Ok(name),
    };
    Err(Error::invalid(format!(
        "the name {:?} {fault}; give a short, printable name",
        brief(&name, 40)
    )))
}

/// The form in which names are compared: `My Project`, `my_project` and `my-project` are one.
pub fn label(name: &str) -> String {
    let lower: String = name.nfkc().flat_map(char::to_lowercase).collect();
    let words = lower
        .split(|c: char| c.is_whitespace() || c == '_' || c == '-')
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    let is_gap = |c: char| !c.is_alphanumeric() && !is_combining_mark(c);
    text.split(is_gap).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// A room's name from a title: its first few telling words, joined by dashes.
pub fn of_title(title: &str) -> Option<String> {
    let mut name = String::new();
    for word in words(title).filter(|word| !is_stop_word(word)).take(MOST_WORDS) {
        if name.is_empty() {
            name = word.chars().take(LONGEST_DERIVED_NAME / 2).collect();
        } else if name.chars().count() + word.chars().count() < LONGEST_DERIVED_NAME {
            name = format!("{name}-{word}");
        } else {
            break;
        }
    }
    Some(name).filter(|name| !name.is_empty())
}

/// A room's name from a branch, if it describes the work: `fix/1699-stop-recording` gives
/// `stop-recording`.
pub fn of_branch(branch: &str, folder: &str) -> Option<String> {
    let whole = label(branch);
    let last = whole.rsplit('/').next().unwrap_or_default();
    // The host makes up the names of its worktrees' branches.
    if whole.starts_with("worktree")
        || folder.split(['/', '\\']).any(|component| label(component) == last)
    {
        return None;
    }
    let is_reference = |word: &str| {
        let digits = word.chars().filter(char::is_ascii_digit).count();
        digits >= 3 || digits == word.trim_start_matches('v').len()
    };
    let mut words: Vec<String> = words(last).collect();
    // A ticket, as in `abc-123-login`.
    if words.len() > 1 && words[0].len() <= 5 && words[1].chars().all(|c| c.is_ascii_digit()) {
        words.remove(0);
    }
    words.retain(|word| !is_reference(word) && word != "x");
    let name = of_title(&words.join(" "))?;
    (!TRUNKS.contains(&name.as_str()) && !gist(&name).is_empty()).then_some(name)
}

/// A word's stem, or how programmers abbreviate that.
pub fn short_stem(word: &str) -> String {
    let stem = stem(&fold(word)).into_owned();
    ABBREVIATIONS
        .iter()
        .find(|(long, _)| *long == stem)
        .map_or(stem, |(_, short)| (*short).to_owned())
}

/// What a name is about, whatever its word order, endings and abbreviations.
pub fn gist(name: &str) -> Vec<String> {
    let mut stems: Vec<String> = words(name)
        .filter(|word| !is_stop_word(word))
        .map(|word| short_stem(&word))
        .filter(|stem| !CHORES.contains(&stem.as_str()))
        .collect();
    stems.sort();
    stems.dedup();
    stems
}

/// For what has no topic.
pub const GENERAL: &str = "general";

pub const DIARY: &str = "diary";

pub const TODO: &str = "todo";

/// Notes in this room are told with the decisions that were only said.
pub const DECISIONS: &str = "decisions";

/// Where a repository's commits are filed.
pub const COMMITS: &str = "commits";

/// Where tidying puts working memory that has expired.
pub const ATTIC: &str = "attic";

/// Whether a room's label says what it is about, and is not one that any wing may have.
pub fn is_topic(label: &str) -> bool {
    ![GENERAL, DIARY, TODO, ATTIC, COMMITS].contains(&label)
}

/// The wing that holds what applies everywhere. No project may take its name.
pub const PERSONAL: &str = "personal";

/// Says that a name is unknown, with the nearest known one.
pub fn no_such(noun: &str, name: &str, known: &[String]) -> String {
    let wanted = label(name);
    let likeness = |known: &String| match label(known) {
        known if known.contains(&wanted) => 1.0,
        known => strsim::jaro_winkler(&known, &wanted),
    };
    let scored = known.iter().map(|known| (likeness(known), known));
    match scored.filter(|(likeness, _)| *likeness > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, near)) => format!("no {noun} is called {name:?}; did you mean {near:?}?"),
        None => format!("no {noun} is called {name:?}."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_descriptive_branches_name_rooms() {
        let name = |branch| of_branch(branch, "/work/ferry-worktrees/ferry-qx");
        for branch in [
            "main",
            "Master",
            "gh-pages",
            "worktree-109",
            "ferry-qx",
            "issue-12",
            "release/2.4.x",
            "v1.2",
            "patch-1",
            "4f9a2c17",
        ] {
            assert_eq!(name(branch), None, "{branch}");
        }
        assert_eq!(name("fix/1699-stop-recording").unwrap(), "stop-recording");
        assert_eq!(name("sam/ABC-123_oauth2_login").unwrap(), "oauth2-login");
    }

    #[test]
    fn titles_become_short_names() {
        assert_eq!(of_title("Move the timetable to SQLite!").unwrap(), "move-timetable-sqlite");
        assert_eq!(of_title("…"), None);
    }

    #[test]
    fn names_of_like_meaning_share_a_gist() {
        assert_eq!(gist("auth-migration"), gist("Fix migrating the authentication"));
        assert_ne!(gist("auth-migration"), gist("db-migration"));
    }
}
