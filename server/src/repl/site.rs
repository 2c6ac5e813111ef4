//! Where a REPL runs: its directory and classpath, and how its files stand to the workspace's.
//!
//! A path "there" is one as the REPL has it, and a path "here" is the same file's as this machine has it.

use super::dialects::Driver;
use super::exchange;
use super::link::{PATIENCE, Repl};
use super::script::{Script, edn};
use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use pillion_nrepl::Session;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

const COPIES: &str = include_str!("copies.cljc");

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Files {
    /// It reads the very files of the workspace.
    #[default]
    Same,
    /// It seems to, through a file system that numbers them anew. A part may be missing from the mount.
    Mounted,
    Copied,
}

/// One folder under its two paths.
#[derive(Clone)]
pub(super) struct Mount {
    pub there: PathBuf,
    pub here: PathBuf,
}

#[derive(Default)]
pub struct Site {
    /// There. Empty for a REPL that could not say.
    pub directory: PathBuf,
    pub files: Files,
    mount: Option<Mount>,
    classpath: Mutex<Vec<PathBuf>>,
    is_replaced: AtomicBool,
}

/// What a REPL says of itself.
pub(super) struct Whereabouts {
    pub directory: PathBuf,
    #[cfg_attr(not(unix), expect(dead_code, reason = "it is a device and an inode"))]
    identity: String,
    classpath: Vec<PathBuf>,
}

/// A file as a REPL finds it.
pub struct TheirFile {
    pub modified: SystemTime,
    /// Unlike `modified`, a copy cannot take this over from its original.
    pub changed: SystemTime,
    pub digest: String,
}

pub fn digest(content: &[u8]) -> String {
    hex::encode(Sha256::digest(content))
}

/// A session in a REPL that may lack the runtime.
#[derive(Clone, Copy)]
pub(super) struct Bare<'a> {
    pub session: &'a Session,
    pub driver: &'static dyn Driver,
}

/// The string that `form` gives. Nothing if it throws.
async fn ask(Bare { session, driver }: Bare<'_>, form: &str) -> Result<Option<String>> {
    let returned = exchange::plain(session, driver.bare(form), PATIENCE).await?;
    let value = returned.value.and_then(|printed| pillion_syntax::edn::read(driver.bare_value(&printed)).ok());
    Ok(value.and_then(|value| Some(value.as_str()?.to_owned())))
}

impl Whereabouts {
    pub async fn ask(session: Bare<'_>) -> Result<Option<Self>> {
        let said = ask(session, include_str!("whereabouts.cljc")).await?.unwrap_or_default();
        let mut lines = said.split('\n');
        let (Some(directory), Some(identity)) = (lines.next(), lines.next()) else { return Ok(None) };
        let classpath = lines.filter(|entry| !entry.ends_with(".jar")).map(|entry| Path::new(directory).join(entry));
        Ok(Some(Self { directory: directory.into(), identity: identity.to_owned(), classpath: classpath.collect() }))
    }

    /// Whether it runs in this very folder of this machine, under whatever path.
    pub fn is_in(&self, folder: &Path) -> bool {
        #[cfg(unix)]
        if !self.identity.is_empty() {
            use std::os::unix::fs::MetadataExt;
            return folder.metadata().is_ok_and(|about| self.identity == format!("{}:{}", about.dev(), about.ino()));
        }
        dunce::canonicalize(&self.directory).is_ok_and(|real| dunce::canonicalize(folder).is_ok_and(|it| it == real))
    }
}

impl TheirFile {
    /// One for each of `paths`, in a session that may lack the runtime.
    pub(super) async fn ask(session: Bare<'_>, paths: &[String]) -> Result<Vec<Option<Self>>> {
        let said = ask(session, &format!("({COPIES} {})", edn(&json!({"paths": paths})))).await?;
        Self::read(&said.context("the REPL cannot tell of its files")?, paths)
    }

    fn read(said: &str, paths: &[String]) -> Result<Vec<Option<Self>>> {
        let time = |ms: &str| Some(SystemTime::UNIX_EPOCH + Duration::from_millis(ms.parse().ok()?));
        let files = Vec::from_iter(said.lines().map(|line| match Vec::from_iter(line.split(' '))[..] {
            [modified, changed, digest] => {
                Some(Self { modified: time(modified)?, changed: time(changed)?, digest: digest.to_owned() })
            }
            _ => None,
        }));
        ensure!(files.len() == paths.len(), "the REPL told of {} files, not of {}", files.len(), paths.len());
        Ok(files)
    }
}

impl Site {
    pub(super) fn new(whereabouts: &Whereabouts, files: Files, mount: Option<Mount>) -> Self {
        let site = Self { directory: whereabouts.directory.clone(), files, mount, ..Self::default() };
        *site.classpath.lock() = whereabouts.classpath.iter().map(|entry| site.here(entry)).collect();
        site
    }

    /// With symlinks resolved, as the workspace's paths are.
    pub fn here(&self, there: &Path) -> PathBuf {
        // Code that was sent from the workspace has its path here.
        let is_here = |mount: &Mount| there.starts_with(&mount.here) && !mount.there.starts_with(&mount.here);
        let mount = self.mount.as_ref().filter(|mount| !is_here(mount));
        let mapped = mount.and_then(|mount| Some(mount.here.join(there.strip_prefix(&mount.there).ok()?)));
        let path = mapped.unwrap_or_else(|| there.to_owned());
        if path.is_absolute() { dunce::canonicalize(&path).unwrap_or(path) } else { path }
    }

    pub fn there(&self, here: &Path) -> String {
        let mapped =
            self.mount.as_ref().and_then(|mount| Some(below(&mount.there, here.strip_prefix(&mount.here).ok()?)));
        mapped.unwrap_or_else(|| here.to_string_lossy().into_owned())
    }

    /// Whether it has the workspace's very files, under the same paths.
    pub fn is_local(&self) -> bool {
        self.files == Files::Same && self.mount.is_none() && self.directory.is_dir()
    }

    /// The folders of its classpath, here, in their order.
    pub fn classpath(&self) -> Vec<PathBuf> {
        self.classpath.lock().clone()
    }

    /// Notes a folder that has joined the classpath since the REPL started, and says whether that is news.
    pub fn learn(&self, folder: &Path) -> bool {
        let mut classpath = self.classpath.lock();
        let is_news = !classpath.iter().any(|known| known == folder);
        classpath.extend(is_news.then(|| folder.to_owned()));
        is_news
    }

    /// Whether another process has been found at the REPL's port.
    pub(super) fn is_replaced(&self) -> bool {
        self.is_replaced.load(Ordering::Relaxed)
    }

    /// What to know of a REPL that does not simply run in the workspace.
    pub fn describe(&self, root: &Path) -> Option<String> {
        let directory = self.directory.display();
        match self.files {
            _ if self.directory.as_os_str().is_empty() => Some("could not say where it runs".to_owned()),
            Files::Copied => Some(format!("runs in {directory}, on a copy of the files")),
            _ if self.mount.is_some() => Some(format!("runs in {directory}, with the files mounted")),
            _ => (!self.here(&self.directory).starts_with(root)).then(|| format!("runs in {directory}")),
        }
    }
}

/// With forward slashes, which every system takes.
pub(super) fn below(folder: &Path, relative: &Path) -> String {
    folder.join(relative).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Repl {
    /// A connection can outlast its listener, as when a tunnel is pointed elsewhere, so a new one may reach a stranger.
    pub(super) async fn ensure_same_process(&self, new: &Session) -> Result<()> {
        let keeps_sessions = self.driver().keeps_sessions();
        let is_same = if keeps_sessions { self.anchor.is_known_to(new).await? } else { self.anchor.is_open() };
        self.site.is_replaced.fetch_or(!is_same, Ordering::Relaxed);
        ensure!(is_same, "another REPL has its port now. Nothing was run; the next call looks again");
        Ok(())
    }

    /// A path that the REPL gave, as answers show it.
    pub fn display(&self, there: &Path) -> String {
        self.workspace.display(&if self.site.mount.is_some() { self.site.here(there) } else { there.to_owned() })
    }

    /// One for each of `paths`, which are there.
    pub async fn files(&self, paths: &[String]) -> Result<Vec<Option<TheirFile>>> {
        static SCRIPT: Script = Script::new(COPIES);
        match self.runs_scripts() {
            true => TheirFile::read(&self.query::<String>(&SCRIPT, json!({"paths": paths})).await?, paths),
            // The JVM that compiles for a build reads its files.
            false => TheirFile::ask(Bare { session: &self.anchor, driver: self.driver() }, paths).await,
        }
    }
}
