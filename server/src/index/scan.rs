//! Keeps the snapshot equal to the disk: by events where they can be trusted, else by a walk at each look-up.

use super::file::{Origin, SourceFile, Stamp};
use super::snapshot::Snapshot;
use super::watch::{Method, Watch};
use crate::threads::in_parallel;
use crate::workspace::Workspace;
use crate::workspace::files::{is_source, is_source_or_edn};
use crate::workspace::project::walk::{Listing, list};
use crate::workspace::project::{Projects, Tool};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) struct Scanner {
    workspace: Workspace,
    snapshot: Arc<Snapshot>,
    /// Each source file, with its stamp if an equal one proves that the file is as it was read.
    stamps: HashMap<PathBuf, Option<Stamp>>,
    folders: HashSet<PathBuf>,
    /// What the projects were read from: the build files that the walk found, and each piece of evidence with its stamp.
    build_files: BTreeSet<PathBuf>,
    evidence: HashMap<PathBuf, Option<Stamp>>,
    /// Whether equal stamps prove that the projects are as they were read.
    is_evidence_settled: bool,
    watching: Watching,
}

enum Watching {
    /// To be started by the next walk, if it pays.
    Due,
    Active(Watch),
    Impossible,
}

impl Scanner {
    pub fn new(workspace: Workspace) -> Self {
        let (snapshot, stamps, folders, build_files, evidence) = Default::default();
        Self {
            workspace,
            snapshot,
            stamps,
            folders,
            build_files,
            evidence,
            is_evidence_settled: false,
            watching: Watching::Due,
        }
    }

    pub fn refresh(&mut self, mut changed: Vec<PathBuf>, to_be_sure: bool) -> Arc<Snapshot> {
        if let Watching::Active(watch) = &mut self.watching {
            let events = watch.take_changes(to_be_sure);
            let may_differ = |path: &Path, stamp| !self.is_evidence_settled || Stamp::of(path) != stamp;
            let unheard = self.evidence.iter().filter(|(path, stamp)| watch.misses(path) && may_differ(path, **stamp));
            changed.extend(unheard.map(|(path, _)| path.clone()));
            // A folder that was moved or replaced takes its watch with it.
            if events.as_ref().is_none_or(|paths| paths.iter().any(|path| self.folders.contains(path))) {
                self.watching = Watching::Due;
            }
            changed.extend(events.into_iter().flatten());
        }
        self.is_evidence_settled &= changed.iter().all(|path| Tool::of(path).is_none());
        let needs_walk =
            !matches!(self.watching, Watching::Active(_)) || changed.iter().any(|path| self.reshapes(path));
        let mut stale: HashSet<_> = changed.into_iter().filter(|path| self.stamps.contains_key(path)).collect();
        if needs_walk {
            let files = self.walk();
            let is_current =
                |path: &PathBuf| self.stamps.get(path).is_some_and(|&was| was.is_some() && was == Stamp::of(path));
            stale.retain(|path| files.contains(path));
            stale.extend(files.iter().filter(|path| !is_current(path)).cloned());
            for (path, _) in self.stamps.extract_if(|path, _| !files.contains(path)) {
                Arc::make_mut(&mut self.snapshot).remove(&path);
            }
        }
        self.read(Vec::from_iter(stale));
        self.snapshot.clone()
    }

    /// Whether a change at `path` may alter which files there are, or whose they are.
    fn reshapes(&self, path: &Path) -> bool {
        if Tool::of(path).is_some() || path.ancestors().take(2).any(|it| self.evidence.contains_key(it)) {
            return true;
        }
        let kind = path.symlink_metadata().map(|metadata| metadata.file_type());
        if self.stamps.contains_key(path) || self.snapshot.edn_files.contains(path) {
            return !kind.is_ok_and(|kind| kind.is_file());
        }
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        matches!(name, ".gitignore" | ".ignore" | ".git")
            || (!name.starts_with('.') && kind.is_ok_and(|kind| kind.is_dir() || is_source_or_edn(path)))
    }

    /// Finds the source files, and has every folder watched from before it was listed.
    fn walk(&mut self) -> HashSet<PathBuf> {
        if let (Watching::Due, Some(method)) = (&self.watching, Method::for_workspace(self.stamps.len())) {
            self.watching = Watch::start(self.workspace.root(), method).map_or(Watching::Impossible, Watching::Active);
            self.folders.insert(self.workspace.root().to_owned());
            self.watch_new_folders();
        }
        let mut listing = self.list();
        // While a build keeps making folders this could go on; the watch then starts afresh at the next look-up.
        for round in 0.. {
            if !self.watch_new_folders() {
                break;
            }
            listing = self.list();
            if round == 2 {
                self.watching = Watching::Due;
            }
        }
        let (sources, edn): (Vec<_>, Vec<_>) = listing.files.into_iter().partition(|path| is_source(path));
        let edn_files = Arc::new(BTreeSet::from_iter(edn));
        if (&edn_files, listing.is_cut) != (&self.snapshot.edn_files, self.snapshot.is_cut) {
            let snapshot = Arc::make_mut(&mut self.snapshot);
            (snapshot.edn_files, snapshot.is_cut) = (edn_files, listing.is_cut);
        }
        sources.into_iter().collect()
    }

    /// Lists the files, brings the projects up to date, and notes the folders to watch.
    fn list(&mut self) -> Listing {
        let mut listing = list(self.workspace.root(), is_source_or_edn);
        self.read_projects(std::mem::take(&mut listing.build_files));
        self.folders = std::mem::take(&mut listing.folders);
        // Of another checkout, only what a project depends on is the workspace's.
        let is_left_out = |path: &&Path| listing.checkouts.iter().any(|checkout| path.starts_with(checkout));
        for path in self.snapshot.projects.paths().filter(is_left_out) {
            let needed = list(path, is_source_or_edn);
            listing.files.extend(needed.files);
            self.folders.extend(needed.folders);
            self.folders.extend(path.parent().map(Path::to_owned));
        }
        self.folders.extend(listing.checkouts.iter().cloned());
        // A dependency's build file may be ignored by git, or outside the workspace.
        let holders =
            self.evidence.keys().filter_map(|path| if Tool::of(path).is_some() { path.parent() } else { Some(path) });
        self.folders.extend(holders.filter(|folder| folder.is_dir()).map(Path::to_owned));
        listing
    }

    fn read_projects(&mut self, build_files: BTreeSet<PathBuf>) {
        let is_unchanged = || self.evidence.iter().all(|(path, stamp)| Stamp::of(path) == *stamp);
        if self.is_evidence_settled && build_files == self.build_files && is_unchanged() {
            return;
        }
        // The root's build file counts even if git ignores it.
        let folders = build_files.iter().filter_map(|file| file.parent()).chain([self.workspace.root()]);
        let projects = Projects::read(&self.workspace, folders.map(Path::to_owned));
        self.evidence = projects.evidence.iter().map(|path| (path.clone(), Stamp::of(path))).collect();
        self.is_evidence_settled = self.evidence.values().flatten().all(Stamp::is_settled);
        self.build_files = build_files;
        Arc::make_mut(&mut self.snapshot).projects = Arc::new(projects);
    }

    fn watch_new_folders(&mut self) -> bool {
        let Watching::Active(watch) = &mut self.watching else { return false };
        watch.add(&self.folders).unwrap_or_else(|_| {
            self.watching = Watching::Impossible;
            false
        })
    }

    fn read(&mut self, paths: Vec<PathBuf>) {
        let read = |path: &PathBuf| {
            let stamp = Stamp::of(path).filter(Stamp::is_settled);
            (path.clone(), stamp, self.parse_if_changed(path).transpose())
        };
        for (path, stamp, parsed) in in_parallel(&paths, read) {
            if let Some(parsed) = parsed {
                let snapshot = Arc::make_mut(&mut self.snapshot);
                snapshot.remove(&path);
                match parsed {
                    Ok(file) => snapshot.insert(file),
                    Err(error) => {
                        let reason = format!("{} is not indexed: {error}", self.workspace.display(&path));
                        snapshot.unread.insert(path.clone(), reason);
                    }
                }
            }
            self.stamps.insert(path, stamp);
        }
    }

    fn parse_if_changed(&self, path: &Path) -> Result<Option<SourceFile>> {
        let origin = Origin::file(path.to_owned());
        let text = origin.read()?;
        if self.snapshot.file(path).is_some_and(|known| known.has_content(&text)) {
            return Ok(None);
        }
        SourceFile::parse(origin, self.workspace.display(path), &text).map(Some)
    }
}
