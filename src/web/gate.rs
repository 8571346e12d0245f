//! Who may ask, and what a browser may do with the answer.
//!
//! Loopback keeps other machines out. The token keeps out this machine's other users, and the Host
//! and Origin checks the pages that its browser has open.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::error::ApiError;
use super::opener::Opener;
use super::{MCP, MOST_BODY_BYTES};

const SHORTEST_TOKEN: usize = 16;

/// Scripts, styles and requests only from here, no frames, and no markup made from strings.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";

const ON_EVERY_ANSWER: &[(&str, &str)] = &[
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    // What is forgotten must not live on in the browser's cache.
    ("cache-control", "no-store"),
];

/// Safe in a link and in a header as it is.
pub(crate) struct Token(String);

impl Token {
    /// `LOCI_TOKEN`, else a random one.
    pub(crate) fn from_environment() -> Result<Self> {
        let Some(given) = std::env::var_os("LOCI_TOKEN").filter(|token| !token.is_empty()) else {
            let mut bytes = [0; 16];
            getrandom::fill(&mut bytes)
                .map_err(|error| anyhow!("no random numbers for a token: {error}"))?;
            return Ok(Self(format!("{:032x}", u128::from_be_bytes(bytes))));
        };
        let token = given.to_string_lossy().into_owned();
        ensure!(
            token.len() >= SHORTEST_TOKEN
                && token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
            "LOCI_TOKEN must be {SHORTEST_TOKEN} or more letters, digits, dashes and underscores; unset it for a random one"
        );
        Ok(Self(token))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

pub(super) struct Gate {
    pub(super) token: Token,
    pub(super) port: u16,
    pub(super) opener: Opener,
    /// Opens the app's own files and nothing else, since a browser sends a cookie to every port of a host.
    cookie: String,
}

/// Hashes are compared in constant time.
fn is_same(given: &str, secret: &str) -> bool {
    blake3::hash(given.as_bytes()) == blake3::hash(secret.as_bytes())
}

impl Gate {
    pub(super) fn new(token: Token, port: u16) -> Self {
        let pass = blake3::Hash::from(blake3::derive_key("loci web files", token.0.as_bytes()));
        Self { token, port, opener: Opener::default(), cookie: format!("loci-{port}={pass}") }
    }

    fn is_own(&self, authority: &str) -> bool {
        let (host, port) = authority.split_once(':').unwrap_or((authority, "80"));
        (host == "127.0.0.1" || host.eq_ignore_ascii_case("localhost"))
            && port == self.port.to_string()
    }

    /// Whether the token came in the link.
    fn check(&self, request: &Request) -> Result<bool, ApiError> {
        let all = |name| {
            request
                .headers()
                .get_all(name)
                .into_iter()
                .map(|value| value.to_str().unwrap_or_default())
        };
        let target = request.uri().authority().map(|authority| authority.as_str());
        if all(header::HOST).next().is_none()
            || !all(header::HOST).chain(target).all(|host| self.is_own(host))
        {
            return Err(ApiError::new(
                StatusCode::FORBIDDEN,
                "that Host is not this server; use the link that `loci serve` printed",
            ));
        }
        if !all(header::ORIGIN)
            .all(|origin| origin.strip_prefix("http://").is_some_and(|it| self.is_own(it)))
        {
            return Err(ApiError::new(
                StatusCode::FORBIDDEN,
                "pages of another Origin may not use this server",
            ));
        }

        let is_token = |given: &str| is_same(given, self.token.as_str());
        let query = request.uri().query().unwrap_or_default();
        let is_linked =
            query.split('&').filter_map(|pair| pair.strip_prefix("token=")).any(is_token);
        let is_borne = all(header::AUTHORIZATION)
            .filter_map(|value| value.split_once(' '))
            .any(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && is_token(token.trim()));
        let has_cookie = || {
            all(header::COOKIE)
                .flat_map(|all| all.split(';'))
                .any(|it| is_same(it.trim(), &self.cookie))
        };
        if !(is_linked || is_borne || (super::assets::has(request.uri().path()) && has_cookie())) {
            return Err(ApiError::new(
                StatusCode::UNAUTHORIZED,
                "the token is missing or wrong; open the link that `loci serve` printed, or send `Authorization: Bearer TOKEN`",
            ));
        }

        self.opener.notice(query);

        // A body that does not say its length is capped as it is read, and MCP answers in its own form.
        if request.uri().path() != MCP
            && all(header::CONTENT_LENGTH)
                .any(|length| length.parse().is_ok_and(|length: usize| length > MOST_BODY_BYTES))
        {
            let message =
                format!("a request may have {} KB at most; send less", MOST_BODY_BYTES >> 10);
            return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        Ok(is_linked)
    }
}

pub(super) async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let accept = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let is_for_a_person = accept.is_some_and(|accept| accept.starts_with("text/html"));
    let (mut response, is_linked) = match gate.check(&request) {
        Ok(is_linked) => (next.run(request).await, is_linked),
        Err(fault) if is_for_a_person => (fault.as_page(), false),
        Err(fault) => (fault.into_response(), false),
    };
    let headers = response.headers_mut();
    for (name, value) in ON_EVERY_ANSWER {
        headers.insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    // Not `Strict`, or a link from another site would find the user locked out. It outlives the browser's
    // session as the page's own copy of the token does, and is worth nothing once the token has changed.
    if is_linked
        && let Ok(cookie) =
            format!("{}; Path=/; Max-Age=31536000; HttpOnly; SameSite=Lax", gate.cookie).parse()
    {
        headers.insert(header::SET_COOKIE, cookie);
    }
    response
}
