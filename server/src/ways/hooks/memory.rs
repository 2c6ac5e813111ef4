//! What hooks remember from one event to the next, in the user's cache folder. Any of it may be deleted at any time.
//!
//! `texts` has files' texts by their digests. `surveys` has the digests of each workspace as it was last seen, `calls`
//! those from before a tool ran, and `conversations` those from before an agent's first change.

use super::survey::Survey;
use crate::workspace::folders::{self, create_private, private_file};
use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_hours(24);
const WEEK: Duration = Duration::from_hours(7 * 24);

pub type Digest = u64;

pub fn digest(text: &str) -> Digest {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// How files were before a tool ran. One that it lacks did not exist.
#[derive(Serialize, Deserialize)]
pub struct Mark {
    /// With this, `files` are all of that workspace, by their paths inside it.
    pub root: Option<PathBuf>,
    pub files: FxHashMap<String, Digest>,
}

pub enum Claimed {
    Mark(Mark),
    /// The hook is set up twice, and the other has this call.
    Taken,
    /// No hook ran before the tool.
    Unmarked,
}

/// Files, each with the digest of an earlier text, or nothing if it did not exist.
pub type Earlier = BTreeMap<PathBuf, Option<Digest>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Conversation {
    /// What the agent has changed since its changes were last tested.
    pub untested: Earlier,
    /// The files that it has left unreadable, as they were before that.
    pub unreadable: Earlier,
    /// Whether it was sent back at its last stop.
    pub was_sent_back: bool,
}

pub struct Memory(PathBuf);

impl Memory {
    pub fn open() -> Result<Self> {
        Ok(Self(folders::cache()?.join("hooks")))
    }

    fn file(&self, shelf: &str, key: Digest) -> PathBuf {
        self.0.join(shelf).join(format!("{key:016x}"))
    }

    /// Whole or not at all, as several hooks may run at once.
    fn write(&self, shelf: &str, key: Digest, bytes: &[u8]) -> Result<()> {
        let folder = self.0.join(shelf);
        let write = || {
            create_private(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(bytes)?;
            file.persist(self.file(shelf, key)).map(drop).map_err(io::Error::from)
        };
        write().with_context(|| format!("cannot write in {}", folder.display()))
    }

    pub fn keep(&self, text: &str) -> Result<Digest> {
        let key = digest(text);
        if !self.renew(key) {
            self.write("texts", key, text.as_bytes())?;
        }
        Ok(key)
    }

    /// Has a text kept for another week, and says whether it is there.
    pub fn renew(&self, key: Digest) -> bool {
        let file = File::options().write(true).open(self.file("texts", key));
        file.and_then(|file| file.set_modified(SystemTime::now())).is_ok()
    }

    pub fn text(&self, key: Digest) -> Option<String> {
        fs::read_to_string(self.file("texts", key)).ok().filter(|text| digest(text) == key)
    }

    pub fn survey(&self, root: &Path) -> Survey {
        read(&self.file("surveys", digest(&root.to_string_lossy()))).unwrap_or_default()
    }

    pub fn set_survey(&self, root: &Path, survey: &Survey) -> Result<()> {
        self.write("surveys", digest(&root.to_string_lossy()), &serde_json::to_vec(survey)?)
    }

    pub fn set_mark(&self, call: Digest, mark: &Mark) -> Result<()> {
        self.sweep();
        self.write("calls", call, &serde_json::to_vec(mark)?)
    }

    /// Takes the mark of a call, and leaves it empty.
    pub fn claim(&self, call: Digest) -> Result<Claimed> {
        let Ok(mut file) = File::options().read(true).write(true).open(self.file("calls", call)) else {
            return Ok(Claimed::Unmarked);
        };
        let mark = read_locked(&mut file)?;
        file.set_len(0)?;
        Ok(mark.map_or(Claimed::Taken, Claimed::Mark))
    }

    /// True once for each key, also among hooks that run at the same moment.
    pub fn is_first(&self, key: Digest) -> bool {
        let made = create_private(&self.0.join("calls")).and_then(|()| File::create_new(self.file("calls", key)));
        !made.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }

    pub fn has_conversation(&self, key: Digest) -> bool {
        self.file("conversations", key).exists()
    }

    /// Runs `change` while no other hook has this conversation.
    pub fn with_conversation<T>(&self, key: Digest, change: impl FnOnce(&mut Conversation) -> T) -> Result<T> {
        self.sweep();
        create_private(&self.0.join("conversations"))?;
        let mut file = private_file().read(true).write(true).open(self.file("conversations", key))?;
        let mut conversation = read_locked(&mut file)?.unwrap_or_default();
        let result = change(&mut conversation);
        let bytes = serde_json::to_vec(&conversation)?;
        file.rewind()?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)?;
        Ok(result)
    }

    /// Once a day, deletes what has not been used for a while.
    fn sweep(&self) {
        let is_older = |path: &Path, age| {
            let modified = path.metadata().and_then(|metadata| metadata.modified());
            modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|elapsed| elapsed > age))
        };
        let swept = self.0.join("swept");
        if swept.exists() && !is_older(&swept, DAY) || fs::write(&swept, "\n").is_err() {
            return;
        }
        let all = |shelf| self.0.join(shelf).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for (shelf, age) in [("calls", DAY), ("conversations", WEEK), ("surveys", WEEK)] {
            all(shelf).filter(|path| is_older(path, age)).for_each(|path| drop(fs::remove_file(path)));
        }
        let surveyed = all("surveys").filter_map(|path| read::<Survey>(&path)).flat_map(Survey::into_digests);
        let needed = FxHashSet::from_iter(surveyed.map(|(_, key)| self.file("texts", key)));
        let unused = all("texts").filter(|path| !needed.contains(path) && is_older(path, WEEK));
        unused.for_each(|path| drop(fs::remove_file(path)));
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// The lock holds until the file is closed.
fn read_locked<T: DeserializeOwned>(file: &mut File) -> io::Result<Option<T>> {
    let mut bytes = Vec::new();
    file.lock()?;
    file.read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes).ok())
}
