//! Not built yet.

use anyhow::{Result, bail};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Status {}

impl Status {
    pub async fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}

#[derive(clap::Args)]
pub struct Stop {}

impl Stop {
    pub async fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}

#[derive(clap::Args)]
pub struct Mode {}

impl Mode {
    pub async fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}

#[derive(clap::Args)]
pub struct Log {}

impl Log {
    pub async fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}
