//! The digest of each Clojure file of a workspace, taken before and after a shell command to see what it changed.
//!
//! A file is read only if its stamp has changed, and the workspace is walked only if a folder has other entries.

use super::memory::{Digest, Memory};
use crate::index::{Origin, Stamp};
use crate::threads::in_parallel;
use crate::workspace::files::{self, has_clojure_syntax};
use crate::workspace::project::walk;
use anyhow::Result;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::path::Path;
use std::time::SystemTime;

/// By a path inside the workspace: the stamp, if an equal one proves that nothing has changed, and the digest.
type Seen = FxHashMap<String, (Option<u64>, Digest)>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    folders: Seen,
    files: Seen,
}

fn stamp(path: &Path) -> Option<u64> {
    Stamp::of(path).filter(Stamp::is_settled).map(|stamp| FxBuildHasher.hash_one(stamp))
}

/// Of the entries of a folder that a walk takes notice of, in any order.
fn entries_digest(folder: &Path) -> Option<Digest> {
    let digests = folder.read_dir().ok()?.flatten().filter_map(|entry| {
        let name = entry.file_name();
        let is_noticed = entry.file_type().ok()?.is_dir() || name == ".gitignore" || has_clojure_syntax(&entry.path());
        is_noticed.then(|| xxhash_rust::xxh3::xxh3_64(name.as_encoded_bytes()))
    });
    Some(digests.fold(0, u64::wrapping_add))
}

impl Survey {
    /// The workspace at `root` as it is now. `memory` has each text afterwards.
    pub fn take(root: &Path, memory: &Memory) -> Result<Self> {
        let last = memory.survey(root);
        let mut survey = last.clone();
        if !survey.has_same_entries(root) {
            survey.walk(root);
        }
        let is_current = |name: &str, was: Option<u64>| was.is_some() && was == stamp(&root.join(name));
        let stale = Vec::from_iter(survey.files.iter().filter(|(name, (was, _))| !is_current(name, *was)));
        let read = in_parallel(&stale, |(name, _)| {
            let path = root.join(name);
            // A file that cannot be read counts as empty, so that it is tried again when it changes.
            let (stamp, text) = (stamp(&path), Origin::file(path).read().unwrap_or_default());
            anyhow::Ok(((*name).clone(), (stamp, memory.keep(&text)?)))
        });
        survey.files.extend(read.into_iter().collect::<Result<Vec<_>>>()?);
        if survey != last {
            // Marks and conversations may still need the texts that the survey lets go of.
            let dropped =
                last.files.iter().filter(|(name, (_, old))| survey.files.get(*name).is_none_or(|it| it.1 != *old));
            dropped.for_each(|(_, (_, old))| _ = memory.renew(*old));
            memory.set_survey(root, &survey)?;
        }
        Ok(survey)
    }

    pub fn into_digests(self) -> impl Iterator<Item = (String, Digest)> {
        self.files.into_iter().map(|(name, (_, digest))| (name, digest))
    }

    fn has_same_entries(&mut self, root: &Path) -> bool {
        !self.folders.is_empty()
            && self.folders.iter_mut().all(|(name, (was, entries))| {
                let folder = root.join(name);
                let was = std::mem::replace(was, stamp(&folder)).filter(|earlier| Some(*earlier) == *was);
                was.is_some() || entries_digest(&folder) == Some(*entries)
            })
    }

    fn walk(&mut self, root: &Path) {
        let (begun, listing) = (SystemTime::now(), walk::list(root, has_clojure_syntax));
        let name = |path: &Path| Some(path.strip_prefix(root).ok()?.to_str()?.to_owned());
        let folders = listing.folders.iter().filter_map(|folder| {
            let seen = (stamp(folder), entries_digest(folder)?);
            // The walk may have missed what was added meanwhile, so the next survey walks again.
            let is_missed = files::changed(&folder.metadata().ok()?)? >= begun;
            Some((name(folder)?, if is_missed { (None, !seen.1) } else { seen }))
        });
        self.folders = folders.collect();
        let files = listing.files.iter().filter_map(|path| name(path));
        self.files = files.map(|name| (name.clone(), self.files.get(&name).copied().unwrap_or_default())).collect();
    }
}
