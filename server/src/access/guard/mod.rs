//! Not built yet.

use super::Mode;
use crate::workspace::Workspace;
use anyhow::Result;
use std::path::Path;

pub struct Guard;

impl Guard {
    pub fn load(_workspace: &Workspace, _mode: Mode, _policy: Option<&Path>) -> Result<Self> {
        Ok(Self)
    }
}
