//! One HTTP request: through the door, within the limits, then to rmcp.

use super::PATH;
use super::door::{Door, Refusal};
use super::sessions::Sessions;
use crate::tools::Gate;
use crate::ways::mcp::handler::Handler;
use crate::ways::mcp::identity::Visitor;
use http::header::{self, HeaderValue};
use http::{HeaderMap, Method, Request, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use pillion_relay::framing::{MAX_LINE, code, error_line};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::DropGuard;

/// How many connections that have shown the token may be open.
const CONNECTION_LIMIT: usize = 256;
const BODY_TIME: Duration = Duration::from_secs(30);
const SESSION_ID: &str = "mcp-session-id";

type Response = http::Response<BoxBody<Bytes, !>>;

/// A connection's place among those that have shown the token.
pub type Pass = OnceLock<OwnedSemaphorePermit>;

pub struct Site {
    door: Door,
    places: Arc<Semaphore>,
    sessions: Sessions,
    mcp: StreamableHttpService<Handler<Visitor>, LocalSessionManager>,
}

impl Site {
    /// Dropping the guard ends all sessions.
    pub fn open(gate: Arc<Gate>, door: Door) -> (Arc<Self>, DropGuard) {
        // The door checks Host and Origin, before anything else is looked at.
        let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        let config = config.with_json_response(true).with_sse_retry(None).with_max_request_body_bytes(MAX_LINE);
        let (ending, sessions) = (config.cancellation_token.clone().drop_guard(), Sessions::new());
        let handler = move || Ok(Handler { gate: gate.clone(), agent: Visitor::default() });
        let mcp = StreamableHttpService::new(handler, sessions.open.clone(), config);
        (Arc::new(Self { door, places: Arc::new(Semaphore::new(CONNECTION_LIMIT)), sessions, mcp }), ending)
    }

    pub async fn answer(&self, request: Request<Incoming>, pass: &Pass) -> Response {
        if let Err(refusal) = self.door.check_site(request.headers()) {
            return refuse(refusal);
        }
        let origin = request.headers().get(header::ORIGIN).cloned();
        let mut response = match origin {
            // A browser sends no token with its preflight.
            Some(_) if request.method() == Method::OPTIONS => preflight(request.headers()),
            _ => self.pass_on(request, pass).await.unwrap_or_else(refuse),
        };
        if let Some(origin) = origin {
            response.headers_mut().extend([
                (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
                (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static(SESSION_ID)),
                (header::VARY, HeaderValue::from_static("origin")),
            ]);
        }
        response
    }

    async fn pass_on(&self, request: Request<Incoming>, pass: &Pass) -> Result<Response, Refusal> {
        if request.uri().path().trim_end_matches('/') != PATH {
            return Err(Refusal::new(StatusCode::NOT_FOUND, format!("MCP is at {PATH}.")));
        }
        self.door.check_token(request.headers())?;
        if pass.get().is_none() {
            let full = |_| {
                Refusal::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    format!("{CONNECTION_LIMIT} connections are open, which is the limit."),
                )
            };
            let _ = pass.set(self.places.clone().try_acquire_owned().map_err(full)?);
        }
        let (head, body) = request.into_parts();
        let body = read(body, BODY_TIME).await?;
        if let Some(id) = session_id(&head.headers) {
            self.sessions.used(id);
        }
        let response = self.mcp.handle(Request::from_parts(head, Full::new(body))).await;
        if let Some(id) = session_id(response.headers()) {
            self.sessions.opened(id).await;
        }
        Ok(response)
    }
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers.get(SESSION_ID)?.to_str().ok()
}

pub(super) async fn read(body: Incoming, time: Duration) -> Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("The body is over the limit of {} MiB.", MAX_LINE >> 20))
    };
    if body.size_hint().lower() > MAX_LINE as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(time, Limited::new(body, MAX_LINE).collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(Refusal::new(StatusCode::BAD_REQUEST, format!("The body cannot be read: {error}."))),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("The body took over {} s to arrive.", time.as_secs()),
        )),
    }
}

fn preflight(asked: &HeaderMap) -> Response {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, DELETE"));
    if let Some(names) = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
    response
}

pub(super) fn refuse(Refusal(status, why): Refusal) -> Response {
    let mut response = Response::new(Full::from(error_line(None, code::INVALID_REQUEST, &why)).boxed());
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
    if status == StatusCode::UNAUTHORIZED {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"pillion\""));
    }
    response
}
