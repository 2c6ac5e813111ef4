//! One download of the export, which goes on in the background when its caller stops waiting.

use super::export::{Export, SIZE_LIMIT};
use crate::threads::blocking;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::watch;

/// A caller gives up after this long without a byte.
const SILENCE: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(300);

/// Nothing while it runs. Each chunk that arrives is signalled as a change.
type Outcome = Option<Result<Arc<Export>, String>>;

#[derive(Clone)]
pub(super) struct Download(watch::Receiver<Outcome>);

impl Download {
    /// `known` is how many vars the cache has now.
    pub fn start(url: String, cache: Option<PathBuf>, known: usize) -> Self {
        let (sender, receiver) = watch::channel(None);
        tokio::spawn(async move {
            let outcome = match fetch(&url, &sender).await {
                Ok(bytes) => blocking(move || accept(&bytes, cache.as_deref(), known)).await,
                Err(error) => Err(error),
            };
            sender.send_replace(Some(outcome.map_err(|error| format!("the download failed: {error:#}"))));
        });
        Self(receiver)
    }

    pub fn has_failed(&self) -> bool {
        matches!(*self.0.borrow(), Some(Err(_)))
    }

    pub async fn wait(mut self) -> Result<Arc<Export>> {
        let started = Instant::now();
        loop {
            if let Some(outcome) = self.0.borrow_and_update().clone() {
                return outcome.map_err(|why| anyhow!(why));
            }
            ensure!(started.elapsed() < LONGEST_WAIT, "the download is still running; ask again shortly");
            if !matches!(tokio::time::timeout(SILENCE, self.0.changed()).await, Ok(Ok(()))) {
                bail!("its server has not answered yet; the download goes on in the background");
            }
        }
    }
}

async fn fetch(url: &str, progress: &watch::Sender<Outcome>) -> Result<Vec<u8>> {
    let client =
        blocking(|| crate::web::client().timeout(LONGEST_DOWNLOAD).read_timeout(Duration::from_secs(30)).build());
    // The address may hold a password, so it stays out of the errors.
    let sent = client.await?.get(url).send().await.and_then(reqwest::Response::error_for_status);
    let (mut response, mut bytes) = (sent.map_err(reqwest::Error::without_url)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        bytes.extend_from_slice(&chunk);
        ensure!(bytes.len() <= SIZE_LIMIT, "it is over the limit of {} MB", SIZE_LIMIT >> 20);
        progress.send_replace(None);
    }
    Ok(bytes)
}

/// Replaces the cache, whole and at once, with a download that is sound.
fn accept(bytes: &[u8], cache: Option<&Path>, known: usize) -> Result<Arc<Export>> {
    let export = Export::parse(bytes)?;
    ensure!(export.len() * 2 >= known, "it has {} vars where the cache has {known}", export.len());
    // A cache that cannot be written costs the next process a download, and this one nothing.
    let _ = cache.map(|path| save(bytes, path));
    Ok(Arc::new(export))
}

fn save(bytes: &[u8], path: &Path) -> Result<()> {
    let folder = path.parent().context("the cache has no folder")?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
