//! One live connection to another server, in whichever revision it speaks.

use super::address::{Address, Program};
use super::{content, fault};
use crate::features::listing::Listing;
use crate::tools::Answer;
use crate::workspace::shell::HTTP_TOKEN_VARIABLE;
use crate::workspace::tree::Tree;
use anyhow::{Context, Result};
use http::StatusCode;
use parking_lot::Mutex;
use reqwest::{Url, redirect};
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Map, Value, json};
use std::net::IpAddr;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use tokio::time::timeout;

const PAGE_LIMIT: usize = 1000;
const REDIRECT_LIMIT: usize = 5;
const REQUESTS_AT_ONCE: usize = 64;
/// How long a server gets to end its session, and a program to exit by itself once its stdin has closed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    program: Option<Tree>,
    tools: Mutex<Vec<Listing>>,
    /// The calls that have not had their answer, whether running or given up on.
    unanswered: AtomicUsize,
}

impl Connection {
    pub async fn open(address: &Address, client_name: &str) -> Result<Self> {
        let client = Implementation::new(client_name, env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), client)
            .with_protocol_version(ProtocolVersion::V_2025_11_25);
        let either_era =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::V_2026_07_28], legacy_version: None };
        let connection = match address {
            Address::Http { url, headers } => {
                let config =
                    StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers.clone());
                let config = config.max_concurrent_requests(REQUESTS_AT_ONCE).reinit_on_expired_session(true);
                let transport = StreamableHttpClientTransport::with_client(http_client(url)?, config);
                let service = client.serve_with_lifecycle(transport, either_era).await.map_err(fault::of_handshake)?;
                Self { service, program: None, tools: Mutex::default(), unanswered: 0.into() }
            }
            Address::Program(program) => match Self::start(program, client.clone(), either_era).await {
                // Some older programs exit when the first request is not `initialize`.
                Err(error) if error.is::<fault::Ended>() => {
                    Self::start(program, client, ClientLifecycleMode::Initialize).await?
                }
                started => started?,
            },
        };
        // This is also what tells rmcp which arguments go into `Mcp-Param-*` headers.
        if let Err(error) = connection.list().await {
            connection.close().await;
            return Err(error.context("it does not list its tools"));
        }
        Ok(connection)
    }

    async fn start(program: &Program, client: ClientConfig, lifecycle: ClientLifecycleMode) -> Result<Self> {
        let mut tree = spawn(program).with_context(|| format!("cannot start {}", program.command))?;
        let pipes = tree.child.stdout().take().zip(tree.child.stdin().take()).context("it has no pipes")?;
        let error = match client.serve_with_lifecycle(pipes, lifecycle).await {
            Ok(service) => {
                return Ok(Self { service, program: Some(tree), tools: Mutex::default(), unanswered: 0.into() });
            }
            Err(error) => error,
        };
        let exit = timeout(GRACE, tree.child.wait()).await;
        tree.end().await;
        match exit {
            Ok(Ok(status)) if fault::is_hang_up(&error) => Err(fault::Ended(status).into()),
            _ => Err(fault::of_handshake(error)),
        }
    }

    pub fn is_open(&self) -> bool {
        !self.service.is_transport_closed()
    }

    /// Asks for the tools, through all their pages.
    pub async fn list(&self) -> Result<()> {
        if self.service.peer_info().is_some_and(|server| server.capabilities.tools.is_none()) {
            return Ok(());
        }
        let tools = self.service.list_all_tools_with_max_pages(PAGE_LIMIT).await.map_err(fault::of_request)?.items;
        *self.tools.lock() = serde_json::from_value(json!(tools))?;
        Ok(())
    }

    /// As they were last listed.
    pub fn tools(&self) -> Vec<Listing> {
        self.tools.lock().clone()
    }

    /// The name of the first tool that is meant.
    pub fn find(&self, is_meant: impl Fn(&str) -> bool) -> Option<String> {
        self.tools.lock().iter().find(|tool| is_meant(&tool.name)).map(|tool| tool.name.clone())
    }

    pub async fn call(&self, tool: String, input: Map<String, Value>) -> Result<Answer> {
        self.unanswered.fetch_add(1, Ordering::Relaxed);
        let result = self.service.call_tool(CallToolRequestParams::new(tool).with_arguments(input)).await;
        self.unanswered.fetch_sub(1, Ordering::Relaxed);
        result.map(content::answer).map_err(fault::of_request)
    }

    pub async fn close(mut self) {
        if self.unanswered.load(Ordering::Relaxed) > 0 {
            // rmcp sends a dropped call's cancellation from its own task, and closing would overtake it.
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        let _ = self.service.close_with_timeout(GRACE).await;
        if let Some(mut program) = self.program {
            let _ = timeout(GRACE, program.child.wait()).await;
            program.end().await;
        }
    }
}

fn spawn(program: &Program) -> Result<Tree> {
    // Windows runs `npx` only as `npx.cmd`.
    let found = cfg!(windows).then(|| which::which(&program.command).ok()).flatten();
    let mut command = tokio::process::Command::new(found.unwrap_or(program.command.clone().into()));
    command.args(&program.args).env_remove(HTTP_TOKEN_VARIABLE).envs(program.env.clone());
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    if let Some(folder) = &program.cwd {
        command.current_dir(dunce::canonicalize(folder).with_context(|| format!("its cwd {}", folder.display()))?);
    }
    Ok(Tree::spawn(command)?)
}

fn http_client(url: &Url) -> Result<reqwest::Client> {
    // The headers hold secrets, which are for the server that was named and no other.
    let own_redirects = redirect::Policy::custom(|attempt| {
        let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let stays = attempt.previous().iter().all(|from| from.origin() == attempt.url().origin());
        if keeps_body && stays && attempt.previous().len() <= REDIRECT_LIMIT {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let mut builder = crate::web::client().redirect(own_redirects);
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // A container may have no certificates, and reading them takes longer than a whole call.
        builder = builder.tls_certs_only([]);
    }
    Ok(builder.build()?)
}
