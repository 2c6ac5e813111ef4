//! Saves files, all or none, and never over what someone else has saved.
//!
//! Every new text is first written in full to a spare file beside its own, so a full disk shows before anything has
//! changed. Then each spare trades places with its file. That keeps the old file whole, to be checked for a late save
//! and to be put back. A record of the batch lets the next process settle one that was killed.

pub mod history;
mod record;
mod swap;
mod traits;

use super::Workspace;
use crate::text::{count, shorten};
use crate::threads::in_parallel;
use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::RwLock;
use record::{Phase, Record};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use swap::Swap;

/// Shared by the saves that are under way.
static UNDER_WAY: RwLock<()> = RwLock::new(());
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

pub struct Change<'a> {
    /// Absolute, and no symlink.
    pub path: &'a Path,
    /// What messages call the file.
    pub label: &'a str,
    pub old: Old<'a>,
    pub new: &'a [u8],
}

/// What must be at a path for it to be saved.
#[derive(Clone, Copy)]
pub enum Old<'a> {
    /// A file with these bytes. All else about it is kept.
    Bytes(&'a [u8]),
    /// A file with these bytes, which is removed.
    Removed(&'a [u8]),
    /// Nothing. The file gets the permissions and attributes of this one.
    MissingLike(&'a Path),
    /// Nothing. The file gets the usual permissions.
    Missing,
    /// Nothing. The file is made owner-only.
    MissingPrivate,
}

/// Why nothing was saved.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    /// If not, the message names what could not be put back.
    pub is_undone: bool,
}

pub fn one(file: Change) -> Result<()> {
    let notes = all(&[file]).map_err(|failure| anyhow!(failure.message))?;
    notes.iter().for_each(|note| log::warn!("{note}"));
    Ok(())
}

/// Gives a note for each file that is saved, but lost a hard link or an attribute by it.
pub fn all(files: &[Change]) -> Result<Vec<String>, Failure> {
    let _under_way = UNDER_WAY.read();
    let swaps = Vec::from_iter(files.iter().map(Swap::of));
    let mut batch = Batch { record: Record::begin(&swaps), swaps };
    let placed = batch.stage(files).and_then(|()| batch.place());
    batch.end(placed)
}

/// Completes or undoes each batch that a killed process left in the workspace, and says what it did.
pub fn recover(workspace: &Workspace) -> Vec<String> {
    let _under_way = UNDER_WAY.read();
    let recover = |(record, mut swaps): (Record, Vec<Swap>)| {
        swaps.iter_mut().for_each(|swap| swap.label = workspace.display(&swap.path));
        let labels = shorten(&Vec::from_iter(swaps.iter().map(|swap| swap.label.as_str())).join(", "), 500);
        let killed = format!("Pillion was killed while it saved {} ({labels}).", count(swaps.len(), "file"));
        let mut batch = Batch { record, swaps };
        let placed = batch.resume();
        match batch.end(placed) {
            Ok(notes) => [vec![format!("{killed} That batch is now complete.")], notes].concat().join("\n"),
            Err(failure) if failure.is_undone => format!("{killed} That batch is now undone: {}", failure.message),
            Err(failure) => format!("{killed} That batch is undone only in part: {}", failure.message),
        }
    };
    Record::abandoned(workspace.root()).map(recover).collect()
}

/// For before the process exits. A save that has begun to replace files is waited for, and any other is given up.
pub fn close() {
    IS_CLOSED.store(true, Ordering::SeqCst);
    drop(UNDER_WAY.write());
}

struct Batch {
    swaps: Vec<Swap>,
    record: Record,
}

impl Batch {
    fn stage(&mut self, files: &[Change]) -> Result<()> {
        let stage = |(swap, file): &(&Swap, &Change)| {
            ensure!(!IS_CLOSED.load(Ordering::SeqCst), "Pillion is stopping");
            swap.stage(file).with_context(|| format!("cannot write {}", file.label))
        };
        in_parallel(&Vec::from_iter(self.swaps.iter().zip(files)), stage).into_iter().collect::<Result<()>>()?;
        // The check that counts comes after the swap. This one spares a watcher the sight of a batch that is undone.
        self.swaps.iter().try_for_each(|swap| swap.ensure_old_at(&swap.path))?;
        // The few steps of a lone file need no record that outlasts a power cut, and it would double the wait.
        self.record.enter(Phase::Placing, files.len() > 1)
    }

    fn place(&mut self) -> Result<()> {
        let waiting = Vec::from_iter(self.swaps.iter().filter(|swap| swap.is_waiting()));
        for swap in &waiting {
            swap.place().with_context(|| format!("cannot write {}", swap.label))?;
        }
        self.swaps.iter().try_for_each(Swap::ensure_placed)?;
        self.record.enter(Phase::Placed, false)
    }

    /// Goes on from where the process was killed, unless someone has since changed a file that it had not reached.
    fn resume(&mut self) -> Result<()> {
        ensure!(self.record.phase != Phase::Staging, "it had not yet changed a file.");
        if self.record.phase == Phase::Placed {
            return Ok(());
        }
        for swap in &self.swaps {
            swap.mend_exchange();
        }
        for swap in &self.swaps {
            if swap.is_waiting() { swap.ensure_old_at(&swap.path) } else { swap.ensure_placed() }?;
        }
        self.place()
    }

    /// Clears the spares away, after putting the old files back if the batch was not `placed`.
    fn end(self, placed: Result<()>) -> Result<Vec<String>, Failure> {
        let Err(error) = placed else { return Ok(self.swaps.iter().filter_map(Swap::finish).collect()) };
        let may_be_placed = self.record.phase != Phase::Staging;
        let left = Vec::from_iter(self.swaps.iter().filter_map(|swap| swap.undo(may_be_placed)));
        self.swaps.iter().for_each(Swap::remove_new_folders);
        Err(Failure { is_undone: left.is_empty(), message: [vec![format!("{error:#}")], left].concat().join("\n") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    fn change<'a>(path: &'a Path, old: Old<'a>) -> Change<'a> {
        Change { path, label: path.file_name().unwrap().to_str().unwrap(), old, new: b"new" }
    }

    /// Saves `theirs` between the staging of a batch and its placing. Gives the failure, and each file left.
    fn saved_meanwhile(theirs: &str) -> (Failure, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let [a, d, z] = ["a.clj", "b/c/d.clj", "z.clj"].map(|name| folder.path().join(name));
        fs::write(&a, "old").unwrap();
        let files = [change(&a, Old::Bytes(b"old")), change(&d, Old::Missing), change(&z, Old::Missing)];
        let mut batch = Batch { swaps: files.iter().map(Swap::of).collect(), record: Record::default() };
        batch.stage(&files).unwrap();
        fs::write(folder.path().join(theirs), "theirs").unwrap();

        let placed = batch.place();
        let failure = batch.end(placed).unwrap_err();

        let show = |file: fs::DirEntry| format!("{:?} {}", file.file_name(), fs::read_to_string(file.path()).unwrap());
        let mut left = Vec::from_iter(fs::read_dir(folder.path()).unwrap().flatten().map(show));
        left.sort();
        (failure, left)
    }

    #[test]
    fn a_file_that_is_saved_meanwhile_is_kept_and_the_batch_is_undone() {
        let (failure, left) = saved_meanwhile("a.clj");
        assert!(failure.is_undone && failure.message.contains("a.clj was changed by someone else"), "{failure:?}");
        assert_eq!(left, ["\"a.clj\" theirs"]);
    }

    #[test]
    fn a_removed_file_comes_back_when_the_batch_is_undone() {
        let folder = tempfile::tempdir().unwrap();
        let [a, z] = ["a.clj", "z.clj"].map(|name| folder.path().join(name));
        fs::write(&a, "old").unwrap();
        let files = [change(&a, Old::Removed(b"old")), change(&z, Old::MissingLike(&a))];
        let mut batch = Batch { swaps: files.iter().map(Swap::of).collect(), record: Record::default() };
        batch.stage(&files).unwrap();
        fs::write(&z, "theirs").unwrap();
        let placed = batch.place();
        assert!(batch.end(placed).unwrap_err().is_undone);
        assert_eq!((fs::read_to_string(&a).unwrap().as_str(), fs::read_dir(&folder).unwrap().count()), ("old", 2));
    }

    #[test]
    fn a_file_that_is_created_meanwhile_is_kept_and_the_batch_is_undone() {
        let (failure, left) = saved_meanwhile("z.clj");
        assert!(failure.is_undone && failure.message.contains("cannot write z.clj"), "{failure:?}");
        assert_eq!(left, ["\"a.clj\" old", "\"z.clj\" theirs"]);
    }
}
