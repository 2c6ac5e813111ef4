//! Not built yet.

use crate::workspace::Workspace;

pub struct ClojureDocs;

impl ClojureDocs {
    pub fn new(_workspace: &Workspace) -> Self {
        Self
    }
}
