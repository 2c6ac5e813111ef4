//! Not built yet.

use crate::workspace::Workspace;
use std::path::PathBuf;

/// Where the REPLs of a workspace come from.
#[derive(Clone, Default)]
pub enum Source {
    #[default]
    Search,
    PortFile(PathBuf),
    Address(String, u16),
    Launch {
        command: String,
        port_file: Option<PathBuf>,
    },
}

pub struct Repls;

impl Repls {
    pub fn new(_workspace: &Workspace, _source: Source) -> Self {
        Self
    }

    pub async fn shut_down(&self) {}
}
