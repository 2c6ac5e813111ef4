//! What a tool's handler is given.

use super::Services;
use crate::features::edit::Batch;
use crate::features::guard::Guard;
use crate::workspace::agents::Caller;
use crate::workspace::mode::Mode;
use anyhow::Result;
use std::sync::Arc;

#[derive(Clone)]
pub struct Call {
    pub services: Arc<Services>,
    /// The mode that the call was admitted in.
    pub mode: Mode,
    pub guard: Arc<Guard>,
    pub caller: Caller,
}

impl Call {
    /// Runs a batch of edits, within what the mode and the guard allow.
    pub async fn edit(&self, batch: Batch) -> Result<String> {
        let batch = Batch { may_evaluate: self.mode == Mode::Dev, protected: self.guard.protected_files(), ..batch };
        batch.run(&self.services.edits, &self.services.reloader, &self.services.repls, &self.caller).await
    }
}
