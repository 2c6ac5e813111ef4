//! The flags that say whose tools are meant.

use super::route::{Route, Way};
use crate::ways::cli::options::{Options, agent_name};
use crate::ways::control::Link;
use crate::ways::mcp::client::{Address, Named, Servers, read_servers_file};
use crate::ways::serve::summon;
use crate::workspace::mode::Steering;
use anyhow::{Context, Result, anyhow, bail};
use pillion_relay::rendezvous::Rendezvous;
use pillion_relay::summon;
use std::path::PathBuf;
use std::time::Duration;

/// This workspace's tools.
#[derive(clap::Args)]
pub struct Target {
    /// Run in this process, with no server. The flags of a server, such as --mode, need this
    #[arg(long)]
    standalone: bool,
    #[command(flatten)]
    options: Options,
}

impl Target {
    pub async fn open(&self) -> Result<Route> {
        // One name, so that a server gives successive commands one REPL session.
        let agent = agent_name().unwrap_or_else(|| "shell".to_owned());
        if self.standalone {
            let gate = self.options.open(Steering::Fixed)?;
            return Route::new(Way::InProcess { seat: gate.services.agents.join(Some(&agent)), gate });
        }
        if let Some(flag) = self.options.flags().first() {
            bail!("{} needs --standalone: a running server keeps the flags that it was started with", flag.display());
        }
        let workspace = self.options.place.nearest()?;
        let place = Rendezvous::of(workspace.root());
        if summon::is_allowed()
            && !place.is_held()
            && (self.options.place.cwd.is_some() || workspace.could_be_project())
        {
            summon(&workspace)
                .await
                .with_context(|| format!("no server is running for {}", workspace.root().display()))?;
        }
        let link = Link::open(&place).await;
        link.map_err(|error| anyhow!("{error:#}\nWith --standalone this command needs no server."))?;
        Route::new(Way::Server { place, agent })
    }
}

/// This workspace's tools, or those of other servers.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("others").args(["url", "command", "servers"]).conflicts_with_all(["standalone", "cwd"]))]
pub struct AnyTarget {
    #[command(flatten)]
    own: Target,
    /// The MCP server at this Streamable HTTP URL
    #[arg(long, help_heading = OTHERS)]
    url: Option<String>,
    /// A header for --url. ${VARIABLE} is filled in from the environment, which keeps a token off the command line
    #[arg(long, short = 'H', value_name = "NAME: VALUE", requires = "url", help_heading = OTHERS)]
    header: Vec<String>,
    /// The MCP server that this command starts, on stdio
    #[arg(long, value_name = "CMD", help_heading = OTHERS)]
    command: Option<String>,
    /// The servers in this file's `mcpServers`. Their tools are named SERVER__TOOL
    #[arg(long, value_name = "FILE", help_heading = OTHERS)]
    servers: Option<PathBuf>,
    /// How long each of them has to start, and to answer a call [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "others", value_parser = seconds, help_heading = OTHERS)]
    timeout: Option<Duration>,
}

const OTHERS: &str = "Other MCP servers";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

fn seconds(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).context("expected a number of seconds above 0")
}

impl AnyTarget {
    pub async fn open(&self) -> Result<Route> {
        let lone = |address| vec![Named { name: None, address }];
        let named = match (&self.url, &self.command, &self.servers) {
            (Some(url), ..) => {
                let headers: Option<Vec<_>> = self.header.iter().map(|header| header.split_once(':')).collect();
                lone(Address::http(url, headers.context("--header takes `NAME: VALUE`")?)?)
            }
            (_, Some(line), _) => lone(Address::command(line)?),
            (.., Some(file)) => read_servers_file(file)?,
            _ => return self.own.open().await,
        };
        if let Some(flag) = self.own.options.flags().first() {
            bail!("{} is for --standalone, and means nothing to another server", flag.display());
        }
        let client_name = agent_name().unwrap_or_else(|| "pillion".to_owned());
        Route::new(Way::Others(Servers::new(named, &client_name, self.timeout.unwrap_or(DEFAULT_TIMEOUT))))
    }
}
