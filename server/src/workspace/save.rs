//! Saves files, all or none, and never over what someone else has saved.
//!
//! Every new text is first written in full beside its file, so a full disk shows before anything has changed. Then
//! each trades places with its file. That keeps the old file whole, to be checked for a late save and to be put back.

use crate::text::head;
use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::RwLock;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use tempfile::TempPath;

/// Shared by the saves that are under way.
static UNDER_WAY: RwLock<()> = RwLock::new(());
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

pub struct Change<'a> {
    /// Absolute, and no symlink.
    pub path: &'a Path,
    /// What messages call the file.
    pub label: &'a str,
    pub old: Old<'a>,
    pub new: &'a str,
}

/// What must be at a path for it to be saved.
#[derive(Clone, Copy)]
pub enum Old<'a> {
    /// A file with this text. Its owner and permissions are kept.
    Text(&'a str),
    /// Nothing. The file gets the usual permissions.
    Missing,
    /// Nothing. The file is made owner-only.
    MissingPrivate,
}

impl<'a> Old<'a> {
    fn text(self) -> Option<&'a str> {
        if let Old::Text(text) = self { Some(text) } else { None }
    }
}

/// Why nothing was saved.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    /// If not, the message names what could not be put back.
    pub is_undone: bool,
}

pub fn one(file: Change) -> Result<()> {
    all(&[file]).map_err(|failure| anyhow!(failure.message))
}

pub fn all(files: &[Change]) -> Result<(), Failure> {
    let _under_way = UNDER_WAY.read();
    let mut saving = Saving::default();
    let saved = saving.stage(files).and_then(|()| saving.commit());
    saved.map_err(|error| saving.roll_back(error))
}

/// For before the process exits. A save that has begun to replace files is waited for, and any other is given up.
pub fn close() {
    IS_CLOSED.store(true, Ordering::SeqCst);
    drop(UNDER_WAY.write());
}

#[derive(Default)]
struct Saving<'f> {
    /// Each file with its spare, which holds the new text at first and the old once they have traded places.
    staged: Vec<(&'f Change<'f>, TempPath)>,
    /// How many of them are in place.
    committed: usize,
    new_folders: Vec<PathBuf>,
}

impl<'f> Saving<'f> {
    fn stage(&mut self, files: &'f [Change]) -> Result<()> {
        for file in files {
            ensure!(!IS_CLOSED.load(Ordering::SeqCst), "Pillion is stopping");
            let spare = self.write_spare(file).with_context(|| format!("cannot write {}", file.label))?;
            self.staged.push((file, spare));
        }
        // The check that counts comes after the swap. This one spares a watcher the sight of a batch that is undone.
        files.iter().try_for_each(|file| ensure_unchanged(file, file.path))
    }

    fn write_spare(&mut self, file: &Change) -> Result<TempPath> {
        if let Old::Text(_) = file.old {
            let metadata = file.path.metadata()?;
            ensure!(is_writable(file.path, &metadata), "it is read-only");
            return Ok(write_beside(file.path, file.new.as_bytes(), Like::File(&metadata))?);
        }
        let missing = Vec::from_iter(file.path.ancestors().skip(1).take_while(|folder| !folder.exists()));
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder)?;
            self.new_folders.push(folder.to_owned());
        }
        let like = if let Old::Missing = file.old { Like::AnyNewFile } else { Like::Secret };
        Ok(write_beside(file.path, file.new.as_bytes(), like)?)
    }

    fn commit(&mut self) -> Result<()> {
        for (file, spare) in &mut self.staged {
            let placed = if file.old.text().is_some() { exchange(spare, file.path) } else { place(spare, file.path) };
            placed.with_context(|| format!("cannot write {}", file.label))?;
            self.committed += 1;
        }
        // Only now, so that a kill can split the batch for no longer than the renames take.
        self.staged.iter().try_for_each(|(file, spare)| ensure_unchanged(file, spare))
    }

    fn roll_back(mut self, error: anyhow::Error) -> Failure {
        let mut left = String::new();
        for (file, mut spare) in self.staged.drain(..).take(self.committed) {
            // A file that someone has saved since is theirs now.
            let is_undone = holds(file.path, file.new)
                && if file.old.text().is_some() { exchange(&mut spare, file.path) } else { fs::remove_file(file.path) }
                    .is_ok();
            if !is_undone {
                left += &format!("\n{} could not be put back.", file.label);
                if let Some(kept) = file.old.text().and_then(|_| spare.keep().ok()) {
                    left += &format!(" Its earlier text is in {}", kept.display());
                }
            }
        }
        for folder in self.new_folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
        Failure { message: format!("{error:#}{left}"), is_undone: left.is_empty() }
    }
}

/// `place` is where the file's old text lies now.
fn ensure_unchanged(file: &Change, place: &Path) -> Result<()> {
    let is_unchanged = file.old.text().is_none_or(|old| holds(place, old));
    ensure!(is_unchanged, "{} was changed by someone else meanwhile. Try again.", file.label);
    Ok(())
}

fn holds(path: &Path, text: &str) -> bool {
    fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes())
}

/// A rename needs no leave from the file itself, so that is asked for here.
fn is_writable(path: &Path, metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err() {
        return false;
    }
    let _ = path;
    !metadata.permissions().readonly()
}

/// Whose owner and permissions a file gets.
#[derive(Clone, Copy)]
enum Like<'a> {
    File(&'a Metadata),
    AnyNewFile,
    Secret,
}

/// A synced file in the folder of `path`.
fn write_beside(path: &Path, bytes: &[u8], like: Like) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if let Like::AnyNewFile = like {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    // One that a kill leaves behind says whose it is.
    let prefix = format!(".pillion-{}.", head(&path.file_name().unwrap_or_default().to_string_lossy(), 100));
    let (mut file, spare) = builder.prefix(&prefix).tempfile_in(path.parent().unwrap_or(path))?.into_parts();
    file.write_all(bytes)?;
    if let Like::File(like) = like {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, but its group can often be kept.
            let _ =
                fchown(&file, Some(like.uid()), Some(like.gid())).or_else(|_| fchown(&file, None, Some(like.gid())));
        }
        file.set_permissions(like.permissions())?;
    }
    file.sync_all()?;
    Ok(spare)
}

/// Moves `spare` to `path`, unless something is there.
fn place(spare: &mut TempPath, path: &Path) -> io::Result<()> {
    let mut moved = TempPath::try_from_path(spare.to_path_buf())?;
    moved.disable_cleanup(true);
    Ok(moved.persist_noclobber(path)?)
}

/// Makes the two files trade places: in one step where the file system can, and elsewhere by way of a copy.
fn exchange(spare: &mut TempPath, path: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, &**spare, CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    let copy = write_beside(path, &fs::read(path)?, Like::File(&path.metadata()?))?;
    std::mem::replace(spare, copy).persist(path).map_err(|failed| {
        *spare = failed.path;
        failed.error
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change<'a>(path: &'a Path, old: Old<'a>) -> Change<'a> {
        old.text().inspect(|old| fs::write(path, old).unwrap());
        Change { path, label: path.file_name().unwrap().to_str().unwrap(), old, new: "new" }
    }

    #[test]
    fn what_is_saved_meanwhile_is_kept_and_the_batch_is_undone() {
        for (theirs, cause) in [("a.clj", "a.clj was changed by someone else"), ("z.clj", "cannot write z.clj")] {
            let folder = tempfile::tempdir().unwrap();
            let path = |name: &str| folder.path().join(name);
            let [a, d, z] = ["a.clj", "b/c/d.clj", "z.clj"].map(path);
            let files = [change(&a, Old::Text("old")), change(&d, Old::Missing), change(&z, Old::Missing)];
            let mut saving = Saving::default();
            saving.stage(&files).unwrap();
            fs::write(path(theirs), "theirs").unwrap();

            let error = saving.commit().unwrap_err();
            let failure = saving.roll_back(error);

            assert!(failure.is_undone && failure.message.contains(cause), "{failure:?}");
            assert!(holds(&path(theirs), "theirs") && (theirs == "a.clj" || holds(&path("a.clj"), "old")));
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), if theirs == "a.clj" { 1 } else { 2 });
        }
    }
}
