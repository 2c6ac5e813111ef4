//! Whether the REPL at a port is the one of the project whose port file names it. A port file outlives its REPL and
//! is copied with its folder, so the port may be that of another project, clone or worktree.

use super::site::{Bare, Files, Mount, Site, TheirFile, Whereabouts, below, digest};
use crate::threads::blocking;
use crate::workspace::Workspace;
use crate::workspace::files::{self, Sort, has_clojure_syntax, is_edn};
use crate::workspace::project::{is_project, other_checkout, walk};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// How many source files are looked for at a REPL that runs elsewhere.
const SAMPLES: usize = 16;
/// How many folders above or below the project such a REPL may have been started.
const LEVELS: usize = 4;

/// That a port is the one of the project at `folder`.
#[derive(Clone, PartialEq)]
pub struct Claim {
    pub folder: PathBuf,
    pub port_file: Option<PathBuf>,
    /// It is only the port that babashka takes by default.
    pub is_guess: bool,
}

/// The error for a REPL that no claim holds for.
#[derive(Debug)]
pub struct Stranger {
    directory: PathBuf,
    project: PathBuf,
    was_guessed: bool,
}

impl std::error::Error for Stranger {}

impl std::fmt::Display for Stranger {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (directory, project) = (self.directory.display(), self.project.display());
        write!(f, "that REPL runs in {directory}, and is not the one of this project, {project}. ")?;
        f.write_str(match self.was_guessed {
            true => "Start babashka on another port, and write that port to .nrepl-port.",
            false => {
                "The port file is stale or was copied. If that REPL is meant, start Pillion with its port as `--port`."
            }
        })
    }
}

/// Which of the claims to one port holds, and the REPL's site. Nothing is defined in the REPL.
pub async fn settle(session: Bare<'_>, workspace: &Workspace, claims: &[Claim]) -> Result<(usize, Site)> {
    let was_guessed = claims.iter().all(|claim| claim.is_guess);
    let Some(whereabouts) = Whereabouts::ask(session).await? else {
        ensure!(!was_guessed, "that REPL does not say whose it is");
        return Ok((0, Site::default()));
    };
    let mut upheld = Vec::new();
    for (index, claim) in claims.iter().enumerate() {
        upheld.extend(claim.site(session, workspace, &whereabouts).await?.map(|site| (index, site)));
    }
    // The innermost project around its directory, or else the first.
    let rank = |(index, site): &(usize, Site)| {
        let folder = &claims[*index].folder;
        (site.here(&site.directory).starts_with(folder).then(|| folder.components().count()), claims.len() - index)
    };
    let stranger = || Stranger { directory: whereabouts.directory, project: claims[0].folder.clone(), was_guessed };
    Ok(upheld.into_iter().max_by_key(rank).ok_or_else(stranger)?)
}

impl Claim {
    /// The person's own word stands.
    fn is_word(&self) -> bool {
        self.port_file.is_none() && !self.is_guess
    }

    async fn site(&self, session: Bare<'_>, workspace: &Workspace, whereabouts: &Whereabouts) -> Result<Option<Site>> {
        let at_folder = Mount { there: whereabouts.directory.clone(), here: self.folder.clone() };
        if whereabouts.is_in(&self.folder) {
            // Only Linux can give one folder another path. On macOS the JVM composes a name that the disk has decomposed.
            let mount = at_folder.widened(workspace, whereabouts).filter(|_| cfg!(target_os = "linux"));
            return Ok(Some(Site::new(whereabouts, Files::Same, mount)));
        }
        let (is_local, is_word) = (whereabouts.is_in(&whereabouts.directory), self.is_word());
        let local = Site::new(whereabouts, Files::Same, None);
        if is_local && self.homes().any(|home| runs_for(workspace, &local, &home)) {
            return Ok(Some(local));
        }
        // On this machine, like files in another folder are another clone. Elsewhere they may be, too.
        if (is_local && !is_word) || self.is_guess {
            return Ok(None);
        }
        Ok(match self.look_for_files(session, workspace, whereabouts).await? {
            Some(site) => Some(site).filter(|site| is_word || runs_for(workspace, site, &self.folder)),
            None if is_local => Some(local),
            None => is_word.then(|| Site::new(whereabouts, Files::Copied, Some(at_folder))),
        })
    }

    /// The project, and the one that really has the port file, if the person has named or linked one from outside.
    fn homes(&self) -> impl Iterator<Item = PathBuf> {
        let real = self.port_file.as_ref().and_then(|file| dunce::canonicalize(file).ok());
        let outside = real.filter(|real| !real.starts_with(&self.folder));
        let home =
            outside.as_deref().and_then(|real| real.ancestors().find(|above| is_project(above)).or(real.parent()));
        [self.folder.clone()].into_iter().chain(home.map(Path::to_owned))
    }

    /// The site of a REPL that has this project's files around its directory.
    async fn look_for_files(
        &self,
        session: Bare<'_>,
        workspace: &Workspace,
        whereabouts: &Whereabouts,
    ) -> Result<Option<Site>> {
        let claim = self.clone();
        let samples = blocking(move || claim.samples()).await;
        let places = places(&whereabouts.directory, &self.folder);
        let paths = places.iter().flat_map(|(way, _)| samples.iter().map(|sample| below(way, &sample.relative)));
        let found = TheirFile::ask(session, &Vec::from_iter(paths)).await?;
        let likenesses = found.chunks(samples.len().max(1)).map(|found| Likeness::of(&samples, found));
        let convincing = likenesses.zip(places).filter(|(likeness, _)| likeness.convinces(self.is_word()));
        let best = convincing.rev().max_by_key(|(likeness, _)| (likeness.inherited, likeness.equal, likeness.present));
        Ok(best.map(|(likeness, (_, there))| {
            let mount = Mount { there, here: self.folder.clone() }.widened(workspace, whereabouts);
            Site::new(whereabouts, if likeness.is_copy { Files::Copied } else { Files::Mounted }, mount)
        }))
    }

    /// Source files from all over the project, its own build files and the port file.
    fn samples(&self) -> Vec<Sample> {
        let mut listing = walk::list(&self.folder, |path| has_clojure_syntax(path) && !is_edn(path));
        listing.files.retain(|file| !listing.build_files.contains(file));
        listing.files.sort();
        let sources = listing.files.iter().step_by(listing.files.len().div_ceil(SAMPLES).max(1));
        let build_files = listing.build_files.iter().filter(|file| file.parent() == Some(&self.folder));
        let all = sources.map(|file| (file, Kind::Source)).chain(build_files.map(|file| (file, Kind::Build)));
        let all = all.chain(self.port_file.iter().map(|file| (file, Kind::Port)));
        all.filter_map(|(file, kind)| Sample::of(&self.folder, file, kind)).collect()
    }
}

/// Whether a REPL was started in the project at `folder`, or for it from a folder above or from one of no project.
fn runs_for(workspace: &Workspace, site: &Site, folder: &Path) -> bool {
    let is_inside = |path: &Path| path.starts_with(folder) && other_checkout(workspace, folder, path).is_none();
    let (directory, classpath) = (site.here(&site.directory), site.classpath());
    // Another project may have this one on its classpath as a library.
    let is_elsewhere = directory.ancestors().any(is_project) || classpath.iter().any(|it| it.starts_with(&directory));
    let is_neutral = folder.starts_with(&directory) || !is_elsewhere;
    is_inside(&directory) || (is_neutral && classpath.iter().any(|entry| is_inside(entry)))
}

/// Where `folder` may be, seen from a REPL's `directory`: the way there, and the whole path.
fn places(directory: &Path, folder: &Path) -> Vec<(PathBuf, PathBuf)> {
    let above = directory.ancestors().take(LEVELS + 1).enumerate();
    let above = above.map(|(ups, there)| (format!("./{}", "../".repeat(ups)).into(), there.to_owned()));
    let tails = folder.ancestors().skip(1).take(LEVELS).filter_map(|top| folder.strip_prefix(top).ok());
    above.chain(tails.map(|tail| (tail.to_owned(), directory.join(tail)))).collect()
}

impl Mount {
    /// Takes in the folders above that go by the same names, as far as they matter. None if both paths are one.
    fn widened(mut self, workspace: &Workspace, whereabouts: &Whereabouts) -> Option<Self> {
        let is_below = |path: &Path, top: &Path| path != top && path.starts_with(top);
        while self.here.file_name() == self.there.file_name()
            && (is_below(&self.here, workspace.root()) || is_below(&self.there, &whereabouts.directory))
        {
            self.here.pop();
            self.there.pop();
        }
        (self.here != self.there).then_some(self)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Source,
    Build,
    Port,
}

struct Sample {
    relative: PathBuf,
    kind: Kind,
    digest: String,
    modified: SystemTime,
    changed: SystemTime,
}

impl Sample {
    fn of(folder: &Path, file: &Path, kind: Kind) -> Option<Self> {
        let (about, relative) = (file.metadata().ok()?, file.strip_prefix(folder).ok()?.to_owned());
        let (modified, changed) = (about.modified().ok()?, files::changed(&about)?);
        let digest =
            digest(files::read(file, if kind == Kind::Port { Sort::Chosen } else { Sort::Clojure }).ok()?.bytes());
        Some(Self { relative, kind, digest, modified, changed })
    }
}

/// A REPL tells times in ms, and some copies keep only whole seconds.
fn is_same_time(ours: SystemTime, theirs: SystemTime) -> bool {
    let is_coarse = theirs.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
    ours.duration_since(theirs).is_ok_and(|gap| gap < Duration::from_millis(if is_coarse { 1000 } else { 1 }))
}

/// How the files at one place compare with the samples.
#[derive(Default)]
struct Likeness {
    sources: usize,
    /// Of the sources, those that are there, and those with the same text.
    present: usize,
    equal: usize,
    /// The files with the same text and time, as in a mount or a copy of this very checkout, and in no other clone.
    inherited: usize,
    is_copy: bool,
    /// Whether the REPL has written a port file of its own since ours was written.
    is_outdated: bool,
}

impl Likeness {
    fn of(samples: &[Sample], found: &[Option<TheirFile>]) -> Self {
        let mut likeness = Self::default();
        for (ours, theirs) in samples.iter().zip(found) {
            let equal = theirs.as_ref().filter(|theirs| theirs.digest == ours.digest);
            likeness.inherited += usize::from(equal.is_some_and(|it| is_same_time(ours.modified, it.modified)));
            if ours.kind == Kind::Port {
                likeness.is_outdated = theirs.as_ref().is_some_and(|theirs| theirs.modified > ours.modified);
            } else if ours.kind == Kind::Source {
                likeness.sources += 1;
                likeness.present += usize::from(theirs.is_some());
                likeness.equal += usize::from(equal.is_some());
                likeness.is_copy |= !equal.is_some_and(|it| is_same_time(ours.changed, it.changed));
            }
        }
        likeness
    }

    fn convinces(&self, is_word: bool) -> bool {
        let is_clone = self.equal > 0 && 2 * self.present >= self.sources;
        self.inherited > 0 || (is_clone && !self.is_outdated) || (is_word && self.present > 0)
    }
}
