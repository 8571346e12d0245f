//! The JSON API. Each route reads its parameters, calls [`Palace`] and answers with what that gives.

mod changing;
mod history;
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

/// A route under `/api`, with what the manual says of it.
pub(crate) struct Route {
    pub(crate) method: &'static str,
    pub(crate) path: &'static str,
    pub(crate) about: &'static str,
    handler: fn() -> MethodRouter<Arc<Pool>>,
}

macro_rules! routes {
    ($($(#[doc = $about:literal])+ $method:ident $path:literal => $handler:path,)*) => {
        pub(crate) const ROUTES: &[Route] = &[$(Route {
            method: stringify!($method),
            path: $path,
            about: concat!($($about),+),
            handler: || $method($handler),
        }),*];
    };
}

routes! {
    /// `q`, filters, `limit`, `mode`, `by_thread`, `include_expired`, `rerank`, `remote`, `explain`.
    /// Answers as `loci search --json`.
    get "/search" => reading::search,
    /// Filters, `from`, `limit`. Answers with `drawers`, newest first, `from`, `total` and `warnings`.
    get "/drawers" => reading::drawers,
    /// One drawer, whole, with its `revisions`.
    get "/drawers/{id}" => reading::drawer,
    /// Any of `pinned`, `wing`, `room`, `hall` (or `"none"`) and `todo`. Answers with the drawer.
    post "/drawers/{id}/amend" => changing::amend,
    /// Filters, `from`, `limit`. Answers with `threads`, `from`, `total` and `warnings`.
    get "/threads" => reading::threads,
    /// `limit`, and `from` or `at` (a drawer to centre on). Answers with `thread`, its `drawers` in
    /// order, `from` and `total`.
    get "/threads/{id}" => reading::thread,
    /// `wing`, `room` or both. Answers with the thread.
    post "/threads/{id}/move" => changing::move_thread,
    /// `wings`; the `tunnels` that were added; `namesakes`, each a list of the rooms that one name joins.
    get "/map" => reading::map,
    /// `q` (part of a name), `limit`. Answers with `entities`, each with `name` and `assertions`, the
    /// most mentioned first.
    get "/entities" => reading::entities,
    /// `entity`, `as_of`, `known_at`, `limit`. Answers with `entity`; the `facts` that began last, of
    /// all time unless `as_of` is given; their `total`; and the `first` and `last` time in any.
    get "/facts" => reading::facts,
    /// `subject`, `predicate`, `object`, and `at`, by default now. Answers with the fact.
    post "/facts/end" => changing::end_fact,
    /// `path` (with any `:LINE`), `wing`, `limit`. Answers as `loci why --json`.
    get "/why" => history::why,
    /// `thread`, `wing`. Answers as `loci resume --json`.
    get "/resume" => history::resume,
    /// `since`, `before`, `branch`, `file`, `wing`, `limit`. Answers as `loci log --json`.
    get "/log" => history::log,
    /// `diaries`. Their entries are `/drawers?voice=diary&author=AGENT`.
    get "/diaries" => reading::diaries,
    /// Filters. Answers with `days`, each with `day` and `drawers`, in the server's zone, and `today`.
    get "/activity" => reading::activity,
    /// As `loci status --json`.
    get "/status" => reading::status,
    /// `pulse`, a number that changes with every write; `capture`; `now`. Cheap enough to poll.
    get "/pulse" => reading::pulse,
    /// `ids`. Without `"confirm": true` it only says what would go. Answers as `loci forget --json`.
    post "/forget" => changing::forget,
    /// As `loci tidy --json`, with `headings` for the kinds. It writes the plan's file.
    get "/tidy" => changing::plan,
    /// `ids`, and a `decision`: `accepted`, `rejected` or `open`. Answers with the same.
    post "/tidy/decide" => changing::decide,
    /// As `loci tidy --apply`.
    post "/tidy/apply" => changing::apply,
    /// As `loci tidy --undo`.
    post "/tidy/undo" => changing::undo,
}

pub(super) fn router(pool: Arc<Pool>) -> Router {
    ROUTES
        .iter()
        .fold(Router::new(), |router, route| router.route(route.path, (route.handler)()))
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
