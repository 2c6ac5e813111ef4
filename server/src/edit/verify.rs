//! After a batch is written: loads it into the REPL, runs the tests that depend on it, and says how that went.

use super::Batch;
use super::plan::Plan;
use crate::agents::Caller;
use crate::services::Services;
use std::sync::Arc;

pub struct Verdict {
    pub headline: String,
    pub details: String,
}

fn skipped(why: &str) -> Verdict {
    Verdict { headline: format!("Linted, but not loaded or tested: {why}."), details: String::new() }
}

pub async fn run(_services: &Arc<Services>, _caller: &Caller, _batch: &Batch, _plan: Plan) -> Verdict {
    skipped("loading is not built yet")
}
