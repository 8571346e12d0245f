//! The app's files, which are part of the binary. They are served as written, with no build step.

use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use super::error::ApiError;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("app/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "actions/drawers.js",
    "actions/verdicts.js",
    "api.js",
    "base.css",
    "dialog.js",
    "dom.js",
    "drawer.js",
    "drawer.svg",
    "fact.js",
    "floor.js",
    "format.js",
    "history.css",
    "history.js",
    "icon.svg",
    "index.html",
    "main.js",
    "marks.js",
    "parts.js",
    "prose.js",
    "treemap.js",
    "tunnels.js",
    "views.css",
    "views/activity.js",
    "views/facts.js",
    "views/file.js",
    "views/lists.js",
    "views/map.js",
    "views/place.js",
    "views/project.js",
    "views/project/decisions.js",
    "views/project/dependencies.js",
    "views/project/files.js",
    "views/project/log.js",
    "views/project/overview.js",
    "views/project/work.js",
    "views/room.js",
    "views/search.js",
    "views/thread.js",
    "views/tidy.js",
    "views/todos.js",
    "visit.js",
    "web.js",
];

fn find(path: &str) -> Option<&'static (&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    FILES.iter().find(|(name, _)| *name == wanted)
}

pub(super) fn has(path: &str) -> bool {
    find(path).is_some()
}

pub(super) async fn serve(method: Method, uri: Uri) -> Result<Response, ApiError> {
    let (name, content) = find(uri.path())
        .filter(|_| method == Method::GET || method == Method::HEAD)
        .ok_or_else(|| {
            ApiError::new(
                StatusCode::NOT_FOUND,
                format!("there is no route {method} {}; the app is at /", uri.path()),
            )
        })?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    Ok(([(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))], *content).into_response())
}
