//! Keeping slow work off the one thread that every agent shares.

use std::sync::atomic::{AtomicUsize, Ordering};

/// The stack of a thread that may analyse code: one file's macros can call for another file to be read, and so on.
/// Only what is used of it takes memory.
pub const STACK_BYTES: usize = 64 << 20;
const MOST_THREADS: usize = 4;
/// For fewer items, starting a thread costs more than it saves.
const FEWEST_TO_SHARE: usize = 8;

/// Runs slow or blocking work off the runtime's one thread, which every agent shares.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down and is about to drop this task.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// `work` for each item, in their order, on several cores. It blocks.
pub fn in_parallel<'i, T: Sync, R: Send>(items: &'i [T], work: impl Fn(&'i T) -> R + Sync) -> Vec<R> {
    if items.len() < FEWEST_TO_SHARE {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < items.len());
    let drain = || Vec::from_iter(std::iter::from_fn(take).map(|index| (index, work(&items[index]))));
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
    let mut results = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
        let others = Vec::from_iter((1..threads).filter_map(spawn));
        let mut results = drain();
        for thread in others {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
