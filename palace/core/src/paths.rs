//! Paths as transcripts spell them, which may be those of another system.

use crate::text::fold;

/// A path in the form in which paths are compared, between slashes.
pub fn enclosed(path: &str) -> String {
    format!("/{}/", fold(path).replace('\\', "/").trim_start_matches("./").trim_matches('/'))
}

/// On any system.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.get(1..2) == Some(":")
}

/// A path from `folder`, without `.` and `..`.
pub fn join_path(folder: &str, path: &str) -> String {
    let is_rooted = is_absolute(path) || path.starts_with('~') || folder.is_empty();
    let whole = if is_rooted { path.to_owned() } else { format!("{folder}/{path}") };
    let mut parts: Vec<&str> = Vec::new();
    for part in whole.split('/').filter(|part| *part != ".") {
        if part != ".." || parts.pop_if(|last| !["", ".."].contains(last)).is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}
