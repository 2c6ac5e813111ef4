//! The flags of `pillion serve --http`.

use anyhow::{Context, Result, ensure};
use http::uri::Authority;
use reqwest::Url;
use std::net::{Ipv4Addr, SocketAddr};

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP")]
pub struct Flags {
    /// Also serve MCP over HTTP, on PORT or IP:PORT [default: a free port of 127.0.0.1]. The bearer token is taken
    /// from PILLION_HTTP_TOKEN, or generated
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "0", value_parser = address)]
    pub(super) http: Option<SocketAddr>,
    /// Let ADDR be one that other machines can reach
    #[arg(long, requires = "http")]
    pub(super) allow_remote: bool,
    /// Accept this name in Host, such as host.docker.internal
    #[arg(long, value_name = "NAME", requires = "http", value_delimiter = ',', value_parser = host)]
    pub(super) allow_host: Vec<String>,
    /// Accept requests from the web pages of this origin, such as https://app.example.com
    #[arg(long, value_name = "ORIGIN", requires = "http", value_delimiter = ',', value_parser = origin)]
    pub(super) allow_origin: Vec<String>,
}

fn address(text: &str) -> Result<SocketAddr> {
    let port = text.strip_prefix("localhost:").unwrap_or(text.trim_prefix(':'));
    let on_loopback = port.parse().map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    on_loopback.or_else(|_| text.parse()).ok().context("expected PORT or IP:PORT, such as 7800 or 127.0.0.1:7800")
}

fn host(text: &str) -> Result<String> {
    let is_name = text.parse::<Authority>().is_ok_and(|authority| authority.host() == text) && !text.contains('*');
    ensure!(is_name, "expected one whole name, with no scheme or port");
    Ok(text.to_owned())
}

/// As a browser sends it: in lower case, and without a default port.
fn origin(text: &str) -> Result<String> {
    let is_bare = |url: &Url| matches!(url.path(), "" | "/") && url.query().is_none() && !text.contains('*');
    let url = Url::parse(text).ok().filter(|url| url.has_host() && is_bare(url));
    let url = url.context("expected one whole origin, such as https://app.example.com or http://localhost:3000")?;
    let port = url.port().map_or_default(|port| format!(":{port}"));
    Ok(format!("{}://{}{port}", url.scheme(), url.host_str().unwrap_or_default()))
}
