//! Messages in the bodies of HTTP requests.

use std::future::poll_fn;
use std::pin::Pin;
use std::time::Duration;

use axum::Json;
use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use super::batch;
use super::input::{Incoming, Refusal};

/// A client that is cut off while it sends never reads why. So a body that is too large is read to
/// its end, for as long as it keeps coming.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Passes on only a request that is within the limits.
pub(crate) async fn limit_request(
    State(most_bytes): State<usize>,
    request: Request,
    next: Next,
) -> Response {
    let ((mut parts, mut body), mut message) = (request.into_parts(), Incoming::new(most_bytes));
    message.expect(body.size_hint().lower().try_into().unwrap_or(usize::MAX));
    loop {
        let frame = poll_fn(|context| Pin::new(&mut body).poll_frame(context));
        match tokio::time::timeout(LONGEST_PAUSE, frame).await {
            Ok(Some(Ok(frame))) => frame.data_ref().into_iter().for_each(|part| message.push(part)),
            Ok(Some(Err(_))) if !message.is_too_large() => {
                return StatusCode::BAD_REQUEST.into_response();
            }
            Err(_) if !message.is_too_large() => {}
            _ => break,
        }
    }
    parts.headers.remove(header::CONTENT_LENGTH);
    let (status, answer) = match message.finish() {
        Ok(text) => match batch::split(
            &text,
            parts.headers.get("mcp-protocol-version").and_then(|it| it.to_str().ok()),
        ) {
            None => return next.run(Request::from_parts(parts, text.into())).await,
            Some(Ok(messages)) => return one_by_one(messages, parts, next).await,
            Some(Err(answer)) => (StatusCode::BAD_REQUEST, answer),
        },
        Err(Refusal { answer, is_for_size: true }) => (StatusCode::PAYLOAD_TOO_LARGE, answer),
        Err(Refusal { answer, .. }) if answer.get("result").is_some() => (StatusCode::OK, answer),
        Err(Refusal { answer, .. }) => (StatusCode::BAD_REQUEST, answer),
    };
    (status, Json(answer)).into_response()
}

/// Each answer comes alone or as an event of a stream, and all leave as one array.
async fn one_by_one(messages: Vec<Value>, parts: Parts, next: Next) -> Response {
    let mut answers = Vec::new();
    for message in messages {
        if let Some(refusal) = batch::check(&message) {
            answers.push(refusal);
            continue;
        }
        let response =
            next.clone().run(Request::from_parts(parts.clone(), message.to_string().into())).await;
        if !response.status().is_success() {
            return response;
        }
        let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        let lines = body
            .split(|byte| *byte == b'\n')
            .map(|line| line.strip_prefix(b"data:").unwrap_or(line));
        answers.extend(
            lines
                .filter_map(|line| serde_json::from_slice::<Value>(line).ok())
                .filter(|it| it.get("id").is_some()),
        );
    }
    if answers.is_empty() {
        StatusCode::ACCEPTED.into_response()
    } else {
        Json(answers).into_response()
    }
}
