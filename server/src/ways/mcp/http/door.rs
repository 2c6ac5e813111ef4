//! Who may come in, judged by a request's headers alone: its host, its origin and its token.

use super::token::Token;
use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, HeaderName, StatusCode};
use std::net::IpAddr;

/// A status, and the words that go with it.
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn new(status: StatusCode, why: impl Into<String>) -> Self {
        Self(status, why.into())
    }
}

pub struct Door {
    pub token: Token,
    /// Whether the listener is beyond loopback.
    pub is_remote: bool,
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
}

impl Door {
    /// Keeps out web pages: those of other origins, and those whose own name has been pointed at this machine.
    pub fn check_site(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let Some(host) = only(headers, HOST).filter(|host| self.answers_to(host)) else {
            let why = "This Host is not allowed. The server can be started with --allow-host NAME.";
            return Err(Refusal::new(StatusCode::FORBIDDEN, why));
        };
        let is_own = |origin: &str| origin.strip_prefix("http://").is_some_and(|rest| rest.eq_ignore_ascii_case(host));
        let is_allowed =
            |origin: &str| is_own(origin) || self.origins.iter().any(|one| one.eq_ignore_ascii_case(origin));
        if headers.contains_key(ORIGIN) && !only(headers, ORIGIN).is_some_and(is_allowed) {
            let why = "This Origin is not allowed. The server can be started with --allow-origin ORIGIN.";
            return Err(Refusal::new(StatusCode::FORBIDDEN, why));
        }
        Ok(())
    }

    /// The port is left free, because a tunnel or a container's mapping changes it.
    fn answers_to(&self, host: &str) -> bool {
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
        let name = authority.host();
        // Only a name can be rebound.
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| self.is_remote || address.is_loopback())
            || self.hosts.iter().map(String::as_str).chain(["localhost"]).any(|one| one.eq_ignore_ascii_case(name))
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let credentials = only(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let why = match credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            Some((_, token)) if self.token.is(token.trim()) => return Ok(()),
            Some(_) => "The bearer token is wrong. A generated one is new at each start of the server.",
            None => "Send the header `Authorization: Bearer TOKEN`. The server said at its start where the token is.",
        };
        Err(Refusal::new(StatusCode::UNAUTHORIZED, why))
    }
}

/// A header's value, if it was sent exactly once.
fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
