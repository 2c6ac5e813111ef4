//! Keeping slow work off the one thread that every agent shares.

/// The stack of a thread that may analyse code: one file's macros can call for another file to be read, and so on.
/// Only what is used of it takes memory.
pub const STACK_BYTES: usize = 64 << 20;

/// Runs slow or blocking work off the runtime's one thread, which every agent shares.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down and is about to drop this task.
        Err(Err(_)) => std::future::pending().await,
    }
}
