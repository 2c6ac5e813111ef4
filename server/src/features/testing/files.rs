//! The files besides the project's code that a test's result may depend on.

use crate::features::reload::{Code, digest};
use crate::workspace::files::changed;
use crate::workspace::project::walk;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A classpath with more files than this is taken to have changed.
const MOST_FILES: usize = 100_000;

/// What a JVM's classpath has that is not in its [`Code`], each with the time of its last change.
pub struct Resources(Vec<(PathBuf, SystemTime)>);

fn dated(path: PathBuf) -> Option<(PathBuf, SystemTime)> {
    let time = changed(&path.metadata().ok().filter(|about| about.is_file())?)?;
    Some((path, time))
}

impl Resources {
    /// It blocks.
    pub fn of(classpath: &[PathBuf], code: &Code) -> Self {
        let walk = |entry: &PathBuf| {
            let real = dunce::canonicalize(entry).unwrap_or_else(|_| entry.clone());
            ignore::WalkBuilder::new(real).standard_filters(false).hidden(true).follow_links(true).build()
        };
        let paths = classpath.iter().flat_map(walk).flatten().map(|entry| entry.into_path());
        let mut files = Vec::from_iter(paths.filter(|path| code.at(path).is_none()).filter_map(dated).take(MOST_FILES));
        files.sort();
        files.extend((files.len() == MOST_FILES).then(|| (classpath[0].clone(), SystemTime::now())));
        Self(files)
    }

    pub fn digest(&self) -> u64 {
        digest(&self.0)
    }

    /// One that a JVM which `started` then may have in an older version. Classes and data readers are read once, and
    /// a library may keep anything.
    pub fn changed_since(&self, started: SystemTime, has_library: bool) -> Option<&Path> {
        let is_read_once = |path: &Path| {
            path.extension().is_some_and(|it| it == "class" || it == "jar")
                || path.file_stem() == Some("data_readers".as_ref())
        };
        let mut newer = self.0.iter().filter(|(_, time)| *time > started).map(|(path, _)| path.as_path());
        newer.find(|path| has_library || is_read_once(path))
    }

    /// A digest of these and of the other files in the project's `folder`, which a test may open by their paths. It blocks.
    pub fn with_data(&self, folder: &Path, code: &Code) -> u64 {
        let mut files = walk::list(folder, |_| true).files;
        files.retain(|path| code.at(path).is_none());
        files.sort();
        digest((&self.0, Vec::from_iter(files.into_iter().filter_map(dated))))
    }
}
