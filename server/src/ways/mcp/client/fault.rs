//! rmcp's failures in words that name the cause.

use anyhow::{Error, anyhow};
use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use std::fmt;

/// The program exited instead of answering the handshake.
#[derive(Debug)]
pub struct Ended(pub std::process::ExitStatus);

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it ended ({}) before it answered the handshake", self.0)
    }
}

impl std::error::Error for Ended {}

pub fn is_hang_up(error: &ClientInitializeError) -> bool {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => is_hang_up(fallback),
        _ => matches!(error, ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. }),
    }
}

pub fn of_handshake(error: ClientInitializeError) -> Error {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => of_handshake(*fallback),
        ClientInitializeError::TransportError { error, .. } => of_transport(error),
        ClientInitializeError::JsonRpcError(error) => anyhow!("it refused the handshake: {}", error.message),
        error => anyhow!("{error}"),
    }
}

pub fn of_request(error: ServiceError) -> Error {
    match error {
        ServiceError::McpError(error) => anyhow!("{} (code {})", error.message, error.code.0),
        ServiceError::TransportClosed => anyhow!("it ended before it answered, so the outcome is unknown"),
        ServiceError::TransportSend(error) if may_have_arrived(&error) => {
            anyhow!("{}, so the outcome is unknown", of_transport(error))
        }
        ServiceError::TransportSend(error) => of_transport(error),
        error => anyhow!("{error}"),
    }
}

fn may_have_arrived(error: &DynamicTransportError) -> bool {
    let error = error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>();
    matches!(error, Some(StreamableHttpError::Client(error)) if !error.is_connect())
}

fn of_transport(error: DynamicTransportError) -> Error {
    match error.error.downcast::<StreamableHttpError<reqwest::Error>>().map(|error| *error) {
        Ok(StreamableHttpError::AuthRequired(_)) => {
            anyhow!("HTTP 401: the token is missing or wrong. Send it in the header `Authorization: Bearer TOKEN`.")
        }
        // Only the end of reqwest's chain says what happened.
        Ok(StreamableHttpError::Client(error)) => {
            anyhow!("the request failed: {}", Error::from(error.without_url()).root_cause())
        }
        Ok(error) => anyhow!("{error}"),
        Err(error) => anyhow!("{error}"),
    }
}
