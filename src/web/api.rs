//! The JSON API. Each route reads its parameters, calls [`Palace`] and answers with what that gives.

mod changing;
mod facts;
mod history;
mod params;
mod reading;
mod tidying;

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
use crate::spelling::for_http;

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
    /// Any of `pinned`, `wing`, `room`, `hall` (or `"none"`), `todo`, `confidence` (or null) and `text`.
    /// With `seen_text` it is refused if the drawer has another. Answers with the drawer.
    post "/drawers/{id}/amend" => changing::amend,
    /// `text`, `wing`, and if you like `room`, `hall` and `"todo": true`. Answers as `loci add --json`.
    post "/notes" => changing::add_note,
    /// Filters, `from`, `limit`. Answers with `threads`, `from`, `total` and `warnings`.
    get "/threads" => reading::threads,
    /// `limit`, and `from` or `at` (a drawer to centre on). Answers with `thread`, its `drawers` in
    /// order, `from` and `total`.
    get "/threads/{id}" => reading::thread,
    /// `thread`. Answers with its `subagents` and `commits`.
    get "/offshoots" => history::offshoots,
    /// `wing`, `room` or both. Answers with the thread.
    post "/threads/{id}/move" => changing::move_thread,
    /// `wings`; the `tunnels` that were added; `namesakes`, each a list of the rooms that one name joins.
    get "/map" => reading::map,
    /// `q` (part of a name), `from`, `limit`. Answers with `entities`, each with `name` and `assertions`,
    /// the most mentioned first; the `titles` of those that are conversations, by name; `from`; and `has_more`.
    get "/entities" => facts::entities,
    /// `entity`, any `predicate`s, `as_of`, `known_at`, `from`, `limit`. Answers with `entity`; the `facts`
    /// that began last, each with an `id`, of all time unless `as_of` is given; their `total`; `titles`; and the
    /// `first` and `last` time in any.
    get "/facts" => facts::list,
    /// `subject`, `predicate`, `object`, and `at`, by default now. Answers with the fact.
    post "/facts/end" => facts::end,
    /// A `verdict` on just that fact: `confirm`, `retract`, `correct` with an `object`, or `end` with
    /// any `at`. It is refused if the fact has changed since it had that id. Answers with the fact.
    post "/facts/{id}/review" => facts::review,
    /// `wing`, any `kind`s, `from`, `limit`. Answers with `decisions`, newest first, each with what it
    /// `answers`, `rejected` and `amends`; `from` and `total`.
    get "/decisions" => history::decisions,
    /// `kind`, `text`. Retracts a decision, and answers with the note that takes its place.
    post "/decisions/{id}/correct" => changing::correct_decision,
    /// `wing`, `q` (part of a path), `from`, `limit`. Answers with the `files` that its conversations
    /// changed, `from` and `total`.
    get "/files" => history::files,
    /// `path` (with any `:LINE`), `wing`, `limit`. With `wing`, the path starts at that project's top.
    /// Answers as `loci why --json`.
    get "/why" => history::why,
    /// `thread`, `wing`. Answers as `loci resume --json`, with the `text` that it prints.
    get "/resume" => history::resume,
    /// `since`, `before`, `branch`, `file`, `wing`, `limit`. Answers as `loci log --json`.
    get "/log" => history::log,
    /// `diaries`. Their entries are `/drawers?voice=diary&author=AGENT`.
    get "/diaries" => reading::diaries,
    /// Filters. Answers with `days`, each with `day` and `drawers`, and `today`.
    get "/activity" => reading::activity,
    /// As `loci status --json`.
    get "/status" => reading::status,
    /// `pulse`, a number that changes with every write; `is_settling`, while what follows from those is
    /// being worked out; `capture`; `now`. Cheap enough to poll.
    get "/pulse" => reading::pulse,
    /// `ids`. Without `"confirm": true` it only says what would go. Answers as `loci forget --json`.
    post "/forget" => changing::forget,
    /// As `loci tidy --json`, with `headings` for the kinds. It writes the plan's file.
    get "/tidy" => tidying::plan,
    /// `ids`, and a `decision`: `accepted`, `rejected` or `open`. Answers with the same.
    post "/tidy/decide" => tidying::decide,
    /// As `loci tidy --apply`. With `seen`, a list of ids, it is refused unless just those are accepted.
    post "/tidy/apply" => tidying::apply,
    /// As `loci tidy --undo`. With `seen` it is refused unless that is the `id` of the plan's `last`.
    post "/tidy/undo" => tidying::undo,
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
            let (Json(body), Path(path), Query(query)) = (body?, path?, query?);
            let in_path = path.first().map(|(name, _)| name.clone());
            let work = move |palace: &Palace, params: &mut Params| {
                // A change takes its fields from the body, and is refused before it is made.
                params.refuse_all_but(in_path.as_deref())?;
                change(palace, params, body)
            };
            answer(pool, [path, query].concat(), work).await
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
        let calendar = pool.location.calendar();
        let mut params =
            Params::new(pairs, calendar).map_err(|error| ApiError::of(&error, for_http))?;
        let answer = pool.with(IfMissing::ReadAsEmpty, |palace| work(palace, &mut params));
        let answer = answer.and_then(|answer| params.refuse_all_but(None).map(|()| answer));
        answer.map_err(|error| ApiError::of(&error, params.spell))
    };
    let crashed = |_| {
        ApiError::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "that crashed; `loci doctor --fix` cures a damaged index, and anything else is a bug in Loci",
        )
    };
    Ok(Json(tokio::task::spawn_blocking(work).await.map_err(crashed)??))
}
