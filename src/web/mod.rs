//! `loci serve`: the web app, its JSON API and MCP over HTTP, for this machine alone.

mod api;
mod assets;
mod error;
mod gate;
mod markdown;
mod opener;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, StatusCode};
use axum::response::Response;
use axum::routing::any_service;
use axum::{Router, middleware};

pub(crate) use self::api::{ROUTES, Route};
use self::gate::Gate;
pub(crate) use self::gate::Token;
use crate::location::Location;
use crate::mcp::limit_request;
use crate::pool::Pool;

/// "LOCI" on a telephone's keys.
pub(crate) const USUAL_PORT: u16 = 5624;

const MOST_BODY_BYTES: usize = 1 << 20;

const MCP: &str = "/mcp";

/// A server that has its port, and does not answer yet.
pub(crate) struct WebServer {
    listener: TcpListener,
    gate: Gate,
    location: Location,
}

impl WebServer {
    pub(crate) fn bind(location: Location, port: Option<u16>, token: Token) -> Result<Self> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let wanted = port.unwrap_or(USUAL_PORT);
        let listener = match bind(wanted) {
            Err(error) if port.is_none() && error.kind() == ErrorKind::AddrInUse => bind(0),
            listener => listener,
        }
        .map_err(|error| {
            anyhow::anyhow!(
                "cannot listen on port {wanted}: {error}; choose another with --port, or 0 for any"
            )
        })?;
        let gate = Gate::new(token, listener.local_addr()?.port());
        Ok(Self { listener, gate, location })
    }

    pub(crate) fn port(&self) -> u16 {
        self.gate.port
    }

    pub(crate) fn token(&self) -> &str {
        self.gate.token.as_str()
    }

    pub(crate) fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port())
    }

    pub(crate) fn link(&self) -> String {
        format!("{}/?token={}", self.origin(), self.token())
    }

    /// Opens the app in the user's browser.
    pub(crate) fn open_browser(&self) -> std::io::Result<()> {
        self.gate.opener.open(&self.link())
    }

    /// Answers until the process is stopped. Every write is a transaction, so that may be at any time.
    pub(crate) fn serve(self) -> Result<()> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        self.listener.set_nonblocking(true)?;
        runtime.block_on(async {
            let pool = Arc::new(Pool::new(self.location));
            let routes = Router::new()
                .nest("/api", api::router(Arc::clone(&pool)))
                .route(
                    MCP,
                    any_service(crate::mcp::over_http(pool))
                        .layer(middleware::from_fn_with_state(MOST_BODY_BYTES, limit_request))
                        .layer(middleware::map_response(closed)),
                )
                .fallback(assets::serve)
                .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
                .layer(middleware::from_fn_with_state(Arc::new(self.gate), gate::admit));
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes)
                .await
                .context("the server failed")
        })
    }
}

/// The MCP library ends a session with 202, which the official client logs as a failure.
async fn closed(method: Method, mut response: Response) -> Response {
    if method == Method::DELETE && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    response
}
