//! Where the system's events tell less than the whole truth.

use std::path::Path;

/// No watcher is sure to see a write that another machine makes.
#[cfg(target_os = "linux")]
pub fn is_local(root: &Path) -> bool {
    // NFS, 9p (WSL), FUSE and virtiofs (Docker Desktop, sshfs), CIFS, SMB2, VirtualBox, Ceph.
    const SHARED: [u32; 7] = [0x6969, 0x0102_1997, 0x6573_5546, 0xFF53_4D42, 0xFE53_4D42, 0x786F_4256, 0x00C3_6400];
    rustix::fs::statfs(root).is_ok_and(|system| !SHARED.contains(&(system.f_type as u32)))
}

#[cfg(target_os = "macos")]
pub fn is_local(root: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(root).is_ok_and(|system| system.f_flags & MNT_LOCAL != 0)
}

/// `root` is canonical, so on Windows a mapped drive has become the name of its share. The BSDs' watcher would take a
/// handle for each file.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn is_local(root: &Path) -> bool {
    use std::path::{Component, Prefix};
    let Some(Component::Prefix(prefix)) = root.components().next() else { return false };
    matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
}

/// Windows may report a path by its short name, such as `SHOPPI~1.CLJ`, which the index would not know.
pub fn may_be_short_name(path: &Path) -> bool {
    let has_mark = |name: &[u8]| name.len() <= 12 && name.windows(2).any(|it| it[0] == b'~' && it[1].is_ascii_digit());
    cfg!(windows) && path.iter().any(|name| has_mark(name.as_encoded_bytes()))
}
