//! The user's own folders, where Pillion keeps what does not belong in a repository.

use super::Workspace;
use anyhow::{Context, Result};
use directories::ProjectDirs;
use sha2::{Digest, Sha256};
use std::fs::{DirBuilder, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

/// In a workspace's state folder, whose name does not lead back to it: the workspace's path.
const ROOT_FILE: &str = "root";

fn user_folders() -> Result<ProjectDirs> {
    ProjectDirs::from("", "", "pillion").context("cannot find the user's home folder; set HOME")
}

/// Shared by all workspaces. It may not exist yet.
pub fn cache() -> Result<PathBuf> {
    Ok(user_folders()?.cache_dir().to_owned())
}

/// The records of the saves that are under way, or were killed. It may not exist yet.
pub fn saves() -> Result<PathBuf> {
    Ok(state()?.join("saves"))
}

/// Each open editor's list of files with unsaved changes. It may not exist yet.
pub fn unsaved() -> Result<PathBuf> {
    Ok(state()?.join("unsaved"))
}

/// Shared by all workspaces. It may not exist yet.
pub fn state() -> Result<PathBuf> {
    let folders = user_folders()?;
    Ok(folders.state_dir().unwrap_or(folders.data_local_dir()).to_owned())
}

impl Workspace {
    /// A short name that tells this workspace from every other: `shop-1a2b3c4d5e6f`.
    pub fn id(&self) -> String {
        let name = self.root().file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(20).collect();
        let digest = Sha256::digest(self.root().as_os_str().as_encoded_bytes());
        let hash = hex::encode(&digest[..6]);
        format!("{name}-{hash}").trim_start_matches('-').to_owned()
    }

    /// This workspace's owner-only folder in the user's state folder, created if need be.
    pub fn state_folder(&self) -> Result<PathBuf> {
        let folder = self.state_path()?;
        create_private(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }

    /// Puts it among [`Self::registered`].
    pub fn register(&self) -> Result<()> {
        let file = self.state_folder()?.join(ROOT_FILE);
        let mut file = private_file().write(true).truncate(false).open(file)?;
        Ok(file.write_all(self.root().as_os_str().as_encoded_bytes())?)
    }

    /// The folders that this user's servers have run in, and may still.
    pub fn registered() -> Result<Vec<PathBuf>> {
        #[cfg(unix)]
        let path_of = <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec;
        #[cfg(not(unix))]
        let path_of = String::from_utf8_lossy_owned;
        let folders = state()?.join("workspaces").read_dir().into_iter().flatten().flatten();
        let names = folders.filter_map(|folder| std::fs::read(folder.path().join(ROOT_FILE)).ok());
        Ok(names.filter(|name| !name.is_empty()).map(|name| path_of(name).into()).collect())
    }

    /// Whether anything is kept there, such as a journal.
    pub fn has_state(&self) -> bool {
        self.state_path().is_ok_and(|folder| folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()))
    }

    pub(super) fn state_path(&self) -> Result<PathBuf> {
        Ok(state()?.join("workspaces").join(self.id()))
    }
}

/// Creates `folder` and its parents, owner-only.
pub fn create_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Options that create a missing file owner-only.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}
