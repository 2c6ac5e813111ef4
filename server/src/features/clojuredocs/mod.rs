//! ClojureDocs' examples, from its export: downloaded on first need, cached, and refreshed in the background.

mod answer;
mod download;
mod export;

pub use export::Export;

use crate::threads::blocking;
use anyhow::{Context, Result, anyhow};
use download::Download;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

const OFFICIAL: &str = "https://clojuredocs.org/clojuredocs-export.json";
const OLD: Duration = Duration::from_secs(7 * 24 * 3600);
/// How long a failed refresh is left alone.
const RETRY_AFTER: Duration = Duration::from_secs(3600);

pub struct ClojureDocs {
    source: Source,
    state: Mutex<State>,
}

enum Source {
    Url(String),
    File(PathBuf),
}

#[derive(Default)]
struct State {
    /// The export last read from disk, with its file's time and size.
    read: Option<((SystemTime, u64), Arc<Export>)>,
    download: Option<(Instant, Download)>,
}

impl ClojureDocs {
    pub fn from_environment() -> Self {
        let named =
            std::env::var_os("PILLION_CLOJUREDOCS").filter(|value| !value.is_empty()).unwrap_or(OFFICIAL.into());
        let source = match named.to_str() {
            Some(url) if url.starts_with("https://") || url.starts_with("http://") => Source::Url(url.into()),
            Some(text) => Source::File(text.strip_prefix("file://").unwrap_or(text).into()),
            None => Source::File(named.into()),
        };
        Self { source, state: Mutex::default() }
    }

    /// The export, or why there is none. Offline, that takes under three seconds.
    pub async fn export(&self) -> Result<Arc<Export>> {
        let url = match &self.source {
            Source::File(path) => return Ok(self.read(path).await?.1),
            Source::Url(url) => url,
        };
        let cache = cache_file(url);
        let cached = match &cache {
            Some(path) => self.read(path).await.ok(),
            None => None,
        };
        let download = {
            let mut state = self.state.lock();
            let is_due = match (&state.download, &cached) {
                (None, None) => true,
                (Some((_, last)), None) => last.has_failed(),
                (last, Some((saved, _))) => {
                    !saved.elapsed().is_ok_and(|age| age < OLD)
                        && last.as_ref().is_none_or(|(at, _)| at.elapsed() > RETRY_AFTER)
                }
            };
            if is_due {
                let known = cached.as_ref().map_or(0, |(_, export)| export.len());
                state.download = Some((Instant::now(), Download::start(url.clone(), cache, known)));
            }
            state.download.as_ref().map(|(_, download)| download.clone())
        };
        match cached {
            Some((_, export)) => Ok(export),
            None => download.context("no download was started")?.wait().await,
        }
    }

    /// Parses the file only when it has changed.
    async fn read(&self, path: &Path) -> Result<(SystemTime, Arc<Export>)> {
        let cannot = || format!("cannot read {}", path.display());
        let metadata = path.metadata().with_context(cannot)?;
        let stamp = (metadata.modified()?, metadata.len());
        if let Some((_, export)) = self.state.lock().read.as_ref().filter(|(was, _)| *was == stamp) {
            return Ok((stamp.0, export.clone()));
        }
        if !metadata.is_file() || metadata.len() > export::SIZE_LIMIT as u64 {
            return Err(anyhow!("it is not a file of at most {} MB", export::SIZE_LIMIT >> 20).context(cannot()));
        }
        let path = path.to_owned();
        let export = Arc::new(blocking(move || Export::parse(&std::fs::read(path)?)).await.with_context(cannot)?);
        self.state.lock().read = Some((stamp, export.clone()));
        Ok((stamp.0, export))
    }
}

/// Each address has a file of its own. Without a home folder there is no cache.
fn cache_file(url: &str) -> Option<PathBuf> {
    let hash = hex::encode(&Sha256::digest(url)[..4]);
    Some(crate::workspace::folders::cache().ok()?.join(format!("clojuredocs-{hash}.json")))
}
