//! Saves the files of a batch, all or none.
//!
//! Every new text is first written in full beside its file, so a full disk shows before anything has changed. Then
//! each trades places with its file. That keeps the old file whole, to be checked for a late save and to be put back.

use super::plan::FileChange;
use crate::workspace::{Workspace, folders};
use anyhow::{Context, Result, anyhow, ensure};
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tempfile::TempPath;

/// How long to wait for another process's batch.
const PATIENCE: Duration = Duration::from_secs(10);

/// Keeps other Pillion processes in the workspace waiting. Without it a clash is refused, and still loses nothing.
pub fn lock(workspace: &Workspace) -> Option<File> {
    let file = folders::private_file().write(true).open(workspace.state_folder().ok()?.join("edits.lock")).ok()?;
    let started = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    Some(file)
}

pub fn all(files: &[FileChange]) -> Result<()> {
    let mut saving = Saving::default();
    let saved = saving.stage(files).and_then(|()| saving.commit());
    saved.map_err(|error| saving.roll_back(error))
}

#[derive(Default)]
struct Saving<'f> {
    /// Each file with its spare, which holds the new text at first and the old once they have traded places.
    staged: Vec<(&'f FileChange, TempPath)>,
    /// How many of them are in place.
    committed: usize,
    new_folders: Vec<PathBuf>,
}

impl<'f> Saving<'f> {
    fn stage(&mut self, files: &'f [FileChange]) -> Result<()> {
        for file in files {
            let spare = self.write_spare(file).with_context(|| format!("cannot write {}", file.label))?;
            self.staged.push((file, spare));
        }
        // The check that counts comes after the swap. This one spares a watcher the sight of a batch that is undone.
        files.iter().try_for_each(|file| ensure_unchanged(file, &file.path))
    }

    fn write_spare(&mut self, file: &FileChange) -> Result<TempPath> {
        if file.old.is_some() {
            let metadata = file.path.metadata()?;
            ensure!(is_writable(&file.path, &metadata), "it is read-only");
            return Ok(write_beside(&file.path, file.new.as_bytes(), Some(&metadata))?);
        }
        let missing = Vec::from_iter(file.path.ancestors().skip(1).take_while(|folder| !folder.exists()));
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder)?;
            self.new_folders.push(folder.to_owned());
        }
        Ok(write_beside(&file.path, file.new.as_bytes(), None)?)
    }

    fn commit(&mut self) -> Result<()> {
        for (file, spare) in &mut self.staged {
            let placed = if file.old.is_some() { exchange(spare, &file.path) } else { place(spare, &file.path) };
            placed.with_context(|| format!("cannot write {}", file.label))?;
            self.committed += 1;
            ensure_unchanged(file, spare)?;
        }
        Ok(())
    }

    fn roll_back(mut self, error: anyhow::Error) -> anyhow::Error {
        let mut left = String::new();
        for (file, mut spare) in self.staged.drain(..).take(self.committed) {
            // A file that someone has saved since is theirs now.
            let is_undone = holds(&file.path, &file.new)
                && if file.old.is_some() { exchange(&mut spare, &file.path) } else { fs::remove_file(&file.path) }
                    .is_ok();
            if !is_undone {
                left += &format!("\n{} could not be put back.", file.label);
                if let Some(kept) = file.old.as_ref().and_then(|_| spare.keep().ok()) {
                    left += &format!(" Its earlier text is in {}", kept.display());
                }
            }
        }
        for folder in self.new_folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
        if left.is_empty() { anyhow!("Nothing was changed.\n{error:#}") } else { anyhow!("{error:#}{left}") }
    }
}

/// `place` is where the file's old text lies now.
fn ensure_unchanged(file: &FileChange, place: &Path) -> Result<()> {
    let is_unchanged = file.old.as_ref().is_none_or(|old| holds(place, old));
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

/// A synced file in the folder of `path`, with the owner and permissions of `like`, or else those of any new file.
fn write_beside(path: &Path, bytes: &[u8], like: Option<&Metadata>) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if like.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let (mut file, spare) = builder.prefix(".pillion-").tempfile_in(path.parent().unwrap_or(path))?.into_parts();
    file.write_all(bytes)?;
    if let Some(like) = like {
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
    let copy = write_beside(path, &fs::read(path)?, Some(&path.metadata()?))?;
    std::mem::replace(spare, copy).persist(path).map_err(|failed| {
        *spare = failed.path;
        failed.error
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(path: PathBuf, old: Option<&str>) -> FileChange {
        old.inspect(|old| fs::write(&path, old).unwrap());
        let (label, delta, findings) = (path.file_name().unwrap().display().to_string(), <_>::default(), Vec::new());
        FileChange { path, label, old: old.map(String::from), new: "new".to_owned(), delta, findings, is_broken: false }
    }

    #[test]
    fn what_is_saved_meanwhile_is_kept_and_the_batch_is_undone() {
        for (theirs, cause) in [("a.clj", "a.clj was changed by someone else"), ("z.clj", "cannot write z.clj")] {
            let folder = tempfile::tempdir().unwrap();
            let path = |name: &str| folder.path().join(name);
            let files =
                [change(path("a.clj"), Some("old")), change(path("b/c/d.clj"), None), change(path("z.clj"), None)];
            let mut saving = Saving::default();
            saving.stage(&files).unwrap();
            fs::write(path(theirs), "theirs").unwrap();

            let error = saving.commit().unwrap_err();
            let error = saving.roll_back(error).to_string();

            assert!(error.starts_with("Nothing was changed.") && error.contains(cause), "{error}");
            assert!(holds(&path(theirs), "theirs") && (theirs == "a.clj" || holds(&path("a.clj"), "old")));
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), if theirs == "a.clj" { 1 } else { 2 });
        }
    }
}
