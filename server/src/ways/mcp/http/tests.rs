//! The limits in time, shortened: at their real length a test would take minutes.

use super::exchange::{read, refuse};
use super::*;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

const LIMIT: Duration = Duration::from_millis(50);

/// All that a client hears which sends `bytes` and then stays silent, from a server that is slow to echo a body.
async fn heard_after(bytes: &str) -> String {
    let (mut client, server) = tokio::io::duplex(HEAD_LIMIT);
    client.write_all(bytes.as_bytes()).await.unwrap();
    let echo = service_fn(|request: http::Request<Incoming>| async {
        let body = read(request.into_body(), LIMIT).await;
        tokio::time::sleep(3 * LIMIT).await;
        Ok::<_, !>(body.map_or_else(refuse, |body| http::Response::new(Full::new(body).boxed())))
    });
    let served = protocol(LIMIT).serve_connection(TokioIo::new(server), echo);
    let _ = tokio::time::timeout(Duration::from_secs(60), served).await.expect("the server hangs up");
    let mut heard = String::new();
    client.read_to_string(&mut heard).await.unwrap();
    heard
}

#[tokio::test]
async fn a_connection_without_a_whole_request_is_closed() {
    assert_eq!(heard_after("").await, "");
    assert_eq!(heard_after("POST /mcp HTTP/1.1\r\nContent-").await, "");
}

#[tokio::test]
async fn a_call_may_outlast_the_idle_limit_which_then_starts_anew() {
    let heard = heard_after("POST /mcp HTTP/1.1\r\nContent-Length: 4\r\n\r\nping").await;
    assert!(heard.starts_with("HTTP/1.1 200") && heard.ends_with("ping"), "{heard}");
}

#[tokio::test]
async fn a_body_that_stalls_is_refused() {
    let heard = heard_after("POST /mcp HTTP/1.1\r\nContent-Length: 4\r\n\r\npi").await;
    assert!(heard.starts_with("HTTP/1.1 408") && heard.contains("The body took over"), "{heard}");
}
