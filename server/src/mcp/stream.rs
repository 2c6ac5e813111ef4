//! MCP on a stream of lines, for one agent.

use super::handler::Handler;
use crate::access::Gate;
use rmcp::ServiceExt;
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncWrite};

/// Serves one agent until its stream ends. `name`, when given, wins over the client's own.
pub async fn serve<R, W>(gate: Arc<Gate>, name: Option<&str>, reader: R, writer: W)
where
    R: AsyncRead + Send + Unpin + 'static,
    W: AsyncWrite + Send + Unpin + 'static,
{
    let seat = gate.services.agents.join(name);
    if let Ok(running) = (Handler { gate, agent: seat.0.clone() }).serve((reader, writer)).await {
        let _ = running.waiting().await;
    }
}

pub async fn serve_stdio(gate: Arc<Gate>, name: Option<&str>) {
    let (reader, writer) = rmcp::transport::io::stdio_pipes();
    serve(gate, name, reader, writer).await;
}
