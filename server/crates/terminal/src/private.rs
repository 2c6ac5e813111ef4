//! Files and folders that only this user can open.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use crate::Error;

pub(crate) fn options() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600);
    options
}

pub(crate) fn write(path: &Path, text: &str) -> io::Result<()> {
    options().write(true).create(true).truncate(true).open(path)?.write_all(text.as_bytes())
}

pub(crate) fn create_folder(path: &Path) -> Result<(), Error> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)?;
    check_folder(path)
}

/// Refuses a link, and a folder that someone else could have filled, such as one that came with a repository.
pub(crate) fn check_folder(path: &Path) -> Result<(), Error> {
    let metadata = path.symlink_metadata()?;
    let private = metadata.is_dir();
    #[cfg(unix)]
    let private = private && metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o077 == 0;
    if private { Ok(()) } else { Err(Error::NotPrivate(path.to_owned())) }
}
