//! Stands in for methods that the services do not have yet. Their own take precedence as they arrive.
#![allow(dead_code, async_fn_in_trait)]

use super::protocol::Repl;
use crate::access::{Mode, Modes};
use tokio::sync::watch;

pub trait PendingRepls {
    fn watch(&self) -> watch::Receiver<Vec<Repl>> {
        watch::channel(Vec::new()).1
    }
    async fn refresh(&self) {}
    fn interrupt_all(&self) -> std::future::Ready<String> {
        std::future::ready("Not built yet.".to_owned())
    }
}

impl PendingRepls for crate::repl::Repls {}

pub trait PendingModes {
    fn base(&self) -> Mode;
}

impl PendingModes for Modes {
    fn base(&self) -> Mode {
        if self.get() == Mode::Dev { Mode::Inspect } else { self.get() }
    }
}
