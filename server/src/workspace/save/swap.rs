//! One file of a batch and its spare, which holds the new text at first and the old once they have traded places.
//!
//! Each step goes by what the two files hold, so that another process can take over after any of them.

use super::{Change, Old, traits};
use crate::text::head;
use crate::workspace::folders;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use xxhash_rust::xxh3::xxh3_128;

/// The digest of a file's bytes, or None where there is no file.
type Content = Option<u128>;

#[derive(Serialize, Deserialize)]
pub struct Swap {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    #[serde(skip)]
    pub label: String,
    /// Tells the spare from any other.
    tag: u64,
    old: Content,
    new: Content,
    /// How many of the folders above the file the batch makes.
    new_folders: usize,
}

impl Swap {
    pub fn of(file: &Change) -> Self {
        Self {
            path: file.path.to_owned(),
            label: file.label.to_owned(),
            tag: RandomState::new().hash_one(file.path),
            old: if let Old::Bytes(bytes) | Old::Removed(bytes) = file.old { Some(xxh3_128(bytes)) } else { None },
            new: (!matches!(file.old, Old::Removed(_))).then(|| xxh3_128(file.new)),
            new_folders: file.path.ancestors().skip(1).take_while(|folder| !folder.exists()).count(),
        }
    }

    fn spare(&self) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.path.with_file_name(format!(".pillion-{}.{:016x}", head(&name, 100), self.tag))
    }

    /// Holds the old file for a moment, where two files cannot trade places in one step.
    fn aside(&self) -> PathBuf {
        self.spare().with_added_extension("old")
    }

    /// Writes the spare, and syncs it.
    pub fn stage(&self, file: &Change) -> Result<()> {
        if self.old.is_some() {
            ensure!(traits::is_writable(&self.path)?, "it is read-only");
        } else if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder)?;
        }
        if self.new.is_none() {
            return Ok(());
        }
        let mut options = if let Old::Missing = file.old { File::options() } else { folders::private_file() };
        let mut spare = options.write(true).create_new(true).open(self.spare())?;
        spare.write_all(file.new)?;
        match file.old {
            Old::Bytes(_) => traits::copy(&self.path, &self.spare()),
            Old::MissingLike(other) => traits::copy(other, &self.spare()),
            _ => {}
        }
        Ok(spare.sync_all()?)
    }

    pub fn is_waiting(&self) -> bool {
        content(&self.spare()) == self.new
    }

    pub fn ensure_old_at(&self, place: &Path) -> Result<()> {
        self.ensure_untouched(content(place) == self.old)
    }

    /// The spare must not hold a late save, nor the file be back at its old text. Other changes build on the batch.
    pub fn ensure_placed(&self) -> Result<()> {
        self.ensure_old_at(&self.spare())?;
        self.ensure_untouched(self.old == self.new || content(&self.path) != self.old)
    }

    fn ensure_untouched(&self, is_untouched: bool) -> Result<()> {
        ensure!(is_untouched, "{} was changed by someone else meanwhile. Try again.", self.label);
        Ok(())
    }

    pub fn place(&self) -> io::Result<()> {
        if self.new.is_none() {
            return fs::rename(&self.path, self.spare());
        }
        if self.old.is_some() {
            return self.exchange();
        }
        let mut spare = tempfile::TempPath::try_from_path(self.spare())?;
        spare.disable_cleanup(true);
        Ok(spare.persist_noclobber(&self.path)?)
    }

    /// Clears up once the whole batch is in place. Says so if the file has lost anything.
    pub fn finish(&self) -> Option<String> {
        self.mend_exchange();
        let spare = self.spare();
        if self.new.is_none() {
            let _ = fs::remove_file(spare);
            // Only the folders that it leaves empty go.
            let _ = self.path.ancestors().skip(1).try_for_each(fs::remove_dir);
            return None;
        }
        let is_missed = traits::has_other_names(&spare)
            || (!traits::are_alike(&spare, &self.path) && self.old.is_some() && content(&spare) == self.old);
        let failure = if is_missed { self.keep_original().err() } else { None };
        let _ = fs::remove_file(spare);
        failure.map(|why| {
            format!("{} is saved, but may have lost its hard links or attributes ({why}). Check them.", self.label)
        })
    }

    /// Where no copy can stand in for the old file, that gets the new text too, out of sight, and takes its place again.
    fn keep_original(&self) -> Result<()> {
        let (spare, text) = (self.spare(), fs::read(&self.path)?);
        let is_untouched = Some(xxh3_128(&text)) == self.new && [self.old, self.new].contains(&content(&spare));
        ensure!(is_untouched, "it was changed meanwhile");
        let mut original = File::options().write(true).open(&spare)?;
        original.write_all(&text)?;
        original.set_len(text.len() as u64)?;
        original.sync_all()?;
        self.take_new_out()
    }

    /// Puts back what was there and clears up, or says why not. A file that someone has saved since is theirs now.
    pub fn undo(&self, may_be_placed: bool) -> Option<String> {
        let (spare, now) = (self.spare(), content(&self.path));
        let kept = content(&spare);
        let is_as_before = !may_be_placed || kept == self.new || (now == self.old && [None, now].contains(&kept));
        let put_back = || match (self.old, self.new) {
            (None, _) => Ok(fs::remove_file(&self.path)?),
            (_, None) => Ok(fs::rename(&spare, &self.path)?),
            _ => self.take_new_out(),
        };
        if is_as_before || (now == self.new && put_back().is_ok()) {
            let _ = fs::remove_file(spare);
            return None;
        }
        let earlier = kept.map_or_default(|_| format!(" Its earlier text is in {}", spare.display()));
        Some(format!("{} could not be put back.{earlier}", self.label))
    }

    /// Only those that are empty go.
    pub fn remove_new_folders(&self) {
        for folder in self.path.ancestors().skip(1).take(self.new_folders) {
            let _ = fs::remove_dir(folder);
        }
    }

    /// Puts the spare in the place of the new text, and of no other.
    fn take_new_out(&self) -> Result<()> {
        ensure!(self.spare().exists(), "its spare is gone");
        self.exchange()?;
        let is_untouched = self.is_waiting();
        if !is_untouched {
            self.exchange()?;
        }
        self.ensure_untouched(is_untouched)
    }

    /// Makes the file and its spare trade places, in a way that watchers take for a save.
    fn exchange(&self) -> io::Result<()> {
        if !exchange_at_once(&self.path, &self.spare()) {
            let set_aside = fs::hard_link(&self.path, self.aside());
            let set_aside = set_aside.or_else(|_| fs::copy(&self.path, self.aside()).map(drop));
            let replaced = set_aside.and_then(|()| fs::rename(self.spare(), &self.path));
            self.mend_exchange();
            replaced?;
        }
        // For those that watch only for writes, or go by the time of the last one.
        let _ = File::options().write(true).open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
        Ok(())
    }

    /// Ends an exchange in several steps, whichever it has come to.
    pub fn mend_exchange(&self) {
        let (aside, spare) = (self.aside(), self.spare());
        if aside.exists() {
            let _ = if spare.exists() { fs::remove_file(aside) } else { fs::rename(aside, spare) };
        }
    }
}

/// The order of the two names matters. Linux reports the first as moved away and then as arrived, which is how an
/// editor's save looks. It reports the second as arrived and then as moved away, and VS Code takes that for nothing.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange_at_once(watched: &Path, spare: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, watched, CWD, spare, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange_at_once(_watched: &Path, _spare: &Path) -> bool {
    false
}

/// What cannot be read, or is no plain file, gets a digest that no text has.
fn content(path: &Path) -> Content {
    let bytes = path.symlink_metadata().ok()?.is_file().then(|| fs::read(path).ok()).flatten();
    Some(bytes.map_or(0, |bytes| xxh3_128(&bytes)))
}

/// serde refuses a path that is not UTF-8, but takes any `OsString`.
mod any_path {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use std::path::{Path, PathBuf};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        std::ffi::OsString::deserialize(deserializer).map(PathBuf::from)
    }
}
