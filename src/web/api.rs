//! The JSON API. Each route reads its parameters, calls [`Palace`] and answers with what that gives.

mod changing;
mod params;
mod reading;

use std::sync::Arc;

use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{self, MethodRouter};
use axum::{Json, Router};
use loci_palace::Palace;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::params::Params;
use super::error::ApiError;
use crate::pool::{IfMissing, Pool};

type Answer = anyhow::Result<Value>;

pub(super) fn routes(pool: Arc<Pool>) -> Router {
    Router::new()
        .route("/pulse", get(reading::pulse))
        .route("/status", get(reading::status))
        .route("/map", get(reading::map))
        .route("/search", get(reading::search))
        .route("/drawers", get(reading::drawers))
        .route("/drawers/{id}", get(reading::drawer))
        .route("/drawers/{id}/amend", post(changing::amend))
        .route("/threads", get(reading::threads))
        .route("/threads/{id}", get(reading::thread))
        .route("/threads/{id}/move", post(changing::move_thread))
        .route("/entities", get(reading::entities))
        .route("/facts", get(reading::facts))
        .route("/facts/end", post(changing::end_fact))
        .route("/diaries", get(reading::diaries))
        .route("/activity", get(reading::activity))
        .route("/forget", post(changing::forget))
        .route("/tidy", get(changing::plan))
        .route("/tidy/decide", post(changing::decide))
        .route("/tidy/apply", post(changing::apply))
        .route("/tidy/undo", post(changing::undo))
        .method_not_allowed_fallback(async || {
            ApiError::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this route takes another method; read with GET, and change with POST",
            )
        })
        .with_state(pool)
}

type Pairs = Vec<(String, String)>;
type InPath = Result<Path<Pairs>, PathRejection>;
type InQuery = Result<Query<Pairs>, QueryRejection>;

fn get(read: fn(&Palace, &mut Params) -> Answer) -> MethodRouter<Arc<Pool>> {
    routing::get(async move |State(pool), path: InPath, query: InQuery| {
        answer(pool, [path?.0, query?.0].concat(), read).await
    })
}

fn post<B: DeserializeOwned + Send + 'static>(
    change: fn(&Palace, &mut Params, B) -> Answer,
) -> MethodRouter<Arc<Pool>> {
    routing::post(
        async move |State(pool),
                    path: InPath,
                    query: InQuery,
                    body: Result<Json<B>, JsonRejection>| {
            let (Json(body), Query(query)) = (body?, query?);
            let work = move |palace: &Palace, params: &mut Params| {
                // A change takes its fields from the body, and is refused before it is made.
                Params::new(query, params.calendar.clone()).finish(Value::Null)?;
                change(palace, params, body)
            };
            answer(pool, path?.0, work).await
        },
    )
}

/// Does the work off the server's own threads, where a panic costs only this answer.
async fn answer(
    pool: Arc<Pool>,
    pairs: Pairs,
    work: impl FnOnce(&Palace, &mut Params) -> Answer + Send + 'static,
) -> Result<Json<Value>, ApiError> {
    let work = move || {
        let mut params = Params::new(pairs, pool.location.calendar());
        let answer = pool.with(IfMissing::ReadAsEmpty, |palace| work(palace, &mut params))?;
        params.finish(answer)
    };
    let crashed = |_| {
        ApiError::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "that crashed; `loci doctor --fix` cures a damaged index, and anything else is a bug in Loci",
        )
    };
    Ok(Json(tokio::task::spawn_blocking(work).await.map_err(crashed)??))
}
