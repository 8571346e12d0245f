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
    "index.html",
    "icon.svg",
    "drawer.svg",
    "base.css",
    "views.css",
    "main.js",
    "api.js",
    "dom.js",
    "format.js",
    "dialogs.js",
    "drawer.js",
    "prose.js",
    "treemap.js",
    "charts.js",
    "views/map.js",
    "views/place.js",
    "views/search.js",
    "views/thread.js",
    "views/facts.js",
    "views/lists.js",
    "views/activity.js",
    "views/tidy.js",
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
