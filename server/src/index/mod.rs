//! Not built yet.

use crate::workspace::Workspace;

pub struct Index;

impl Index {
    pub fn new(_workspace: &Workspace) -> Self {
        Self
    }
}
