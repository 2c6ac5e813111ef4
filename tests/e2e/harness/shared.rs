//! A fixture that is slow to make, such as a JVM, for tests that run one after another.

use parking_lot::Mutex;
use std::sync::{Arc, Weak};

pub type Lent<T> = tokio::sync::OwnedMutexGuard<T>;

/// It lives while some test has it or waits for it, so none is left running at the end.
pub struct Shared<T>(Mutex<Weak<tokio::sync::Mutex<T>>>);

impl<T> Shared<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Weak::new()))
    }

    /// The fixture, for this test alone until it is dropped.
    pub fn lend(&self, make: impl FnOnce() -> T) -> Lent<T> {
        let mut slot = self.0.lock();
        let fixture = slot.upgrade().unwrap_or_else(|| Arc::new(make().into()));
        *slot = Arc::downgrade(&fixture);
        drop(slot);
        fixture.blocking_lock_owned()
    }
}
