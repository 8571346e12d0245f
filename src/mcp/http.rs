//! Messages in the bodies of HTTP requests.

use std::future::poll_fn;
use std::pin::Pin;
use std::time::Duration;

use axum::Json;
use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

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
        Ok(text) => return next.run(Request::from_parts(parts, text.into())).await,
        Err(Refusal { answer, is_for_size: true }) => (StatusCode::PAYLOAD_TOO_LARGE, answer),
        Err(Refusal { answer, .. }) if answer.get("result").is_some() => (StatusCode::OK, answer),
        Err(Refusal { answer, .. }) => (StatusCode::BAD_REQUEST, answer),
    };
    (status, Json(answer)).into_response()
}
