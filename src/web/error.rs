//! Errors as answers: a status, and `{"error": …}`.

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use loci_palace::{DateError, Error, GraphError, Hint, UnknownWord, mask};
use serde_json::json;

use crate::spelling::explain;

#[derive(Debug)]
pub(super) struct ApiError {
    status: StatusCode,
    message: String,
}

impl ApiError {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub(super) fn of(error: &anyhow::Error, spell: fn(Hint) -> &'static str) -> Self {
        let status = match error.downcast_ref() {
            Some(Error::NotFound(_) | Error::NoSuchDrawer(_) | Error::NoPalace(_)) => {
                StatusCode::NOT_FOUND
            }
            Some(Error::Invalid(_) | Error::AmbiguousId { .. } | Error::Graph(_)) => {
                StatusCode::BAD_REQUEST
            }
            Some(Error::Busy | Error::Replaced) => StatusCode::SERVICE_UNAVAILABLE,
            _ if error.is::<DateError>()
                || error.is::<UnknownWord>()
                || error.is::<GraphError>() =>
            {
                StatusCode::BAD_REQUEST
            }
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, explain(error, spell))
    }

    /// For someone who has followed a link.
    pub(super) fn as_page(&self) -> Response {
        match self.status {
            StatusCode::UNAUTHORIZED => {
                (self.status, Html(include_str!("app/locked.html"))).into_response()
            }
            _ => (self.status, format!("Loci: {}", self.message)).into_response(),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(json!({ "error": mask(&self.message) }))).into_response()
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for ApiError {
            fn from(rejection: $rejection) -> Self {
                Self::new(rejection.status(), rejection.body_text())
            }
        }
    )*};
}

from_rejections!(JsonRejection, PathRejection, QueryRejection);
