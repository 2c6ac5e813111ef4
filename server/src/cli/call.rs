//! Not built yet.

use anyhow::{Result, bail};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Eval {}

impl Eval {
    pub async fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}

#[derive(clap::Args)]
pub struct Call {}

impl Call {
    pub async fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}

#[derive(clap::Args)]
pub struct Tools {}

impl Tools {
    pub async fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}
