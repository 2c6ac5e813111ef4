//! What a file has besides its bytes: owner, permissions, extended attributes, ACL and hard links.

use std::io;
use std::path::Path;

pub use system::{are_alike, copy, has_other_names};

/// A rename needs no leave from the file itself, so that is asked for here.
pub fn is_writable(path: &Path) -> io::Result<bool> {
    let is_writable = !path.metadata()?.permissions().readonly();
    #[cfg(unix)]
    let is_writable = is_writable && rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    Ok(is_writable)
}

#[cfg(unix)]
mod system {
    use std::collections::BTreeMap;
    use std::ffi::OsString;
    use std::fs;
    use std::os::unix::fs::{MetadataExt, chown};
    use std::path::Path;

    /// As far as this user may. [`are_alike`] tells whether that was all.
    pub fn copy(from: &Path, to: &Path) {
        let Ok(metadata) = from.metadata() else { return };
        // Only root may give a file away, but its group can often be kept.
        let _ =
            chown(to, Some(metadata.uid()), Some(metadata.gid())).or_else(|_| chown(to, None, Some(metadata.gid())));
        let wanted = attributes(from);
        // A new file inherits its folder's default ACL, which the old one may not have.
        for inherited in attributes(to).keys().filter(|name| !wanted.contains_key(*name)) {
            let _ = xattr::remove(to, inherited);
        }
        for (name, value) in wanted {
            let _ = value.map(|value| xattr::set(to, name, &value));
        }
        let _ = fs::set_permissions(to, metadata.permissions());
        #[cfg(target_os = "macos")]
        let _ = exacl::getfacl(from, None).and_then(|entries| exacl::setfacl(&[to], &entries, None));
    }

    pub fn are_alike(one: &Path, other: &Path) -> bool {
        #[cfg(target_os = "macos")]
        if exacl::getfacl(one, None).ok() != exacl::getfacl(other, None).ok() {
            return false;
        }
        let rights = |path: &Path| path.metadata().ok().map(|found| (found.uid(), found.gid(), found.mode()));
        rights(one) == rights(other) && attributes(one) == attributes(other)
    }

    pub fn has_other_names(path: &Path) -> bool {
        path.metadata().is_ok_and(|metadata| metadata.nlink() > 1)
    }

    /// On Linux the ACL is among them.
    fn attributes(path: &Path) -> BTreeMap<OsString, Option<Vec<u8>>> {
        let names = xattr::list(path).into_iter().flatten();
        names.map(|name| (name.clone(), xattr::get(path, name).ok().flatten())).collect()
    }
}

/// Here no copy is taken to be like its original, so the original always stays the file.
#[cfg(not(unix))]
mod system {
    use std::path::Path;

    pub fn copy(_from: &Path, _to: &Path) {}

    pub fn are_alike(_one: &Path, _other: &Path) -> bool {
        false
    }

    pub fn has_other_names(_path: &Path) -> bool {
        false
    }
}
