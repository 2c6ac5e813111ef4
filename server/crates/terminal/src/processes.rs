//! Finds and signals the processes of a pane.

#[derive(Debug, Clone, Copy)]
pub(crate) enum Signal {
    Urgent,
    Terminate,
    Kill,
}

struct Process {
    id: u32,
    parent: u32,
    group: u32,
}

/// Those of `roots` that are alive, with their descendants and the members of their process groups.
pub(crate) fn family(roots: &[u32]) -> Vec<u32> {
    let mut others = living();
    let mut family = Vec::new();
    loop {
        let before = family.len();
        others.retain(|process| {
            let related = [process.id, process.parent, process.group];
            let belongs = related.iter().any(|id| roots.contains(id) || family.contains(id));
            family.extend(belongs.then_some(process.id));
            !belongs
        });
        if family.len() == before {
            return family;
        }
    }
}

#[cfg(target_os = "linux")]
fn living() -> Vec<Process> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| read(entry.file_name().to_str()?.parse().ok()?)).collect()
}

#[cfg(target_os = "linux")]
fn read(id: u32) -> Option<Process> {
    let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    parse(id, String::from_utf8_lossy(&stat).rsplit_once(')')?.1)
}

#[cfg(not(target_os = "linux"))]
fn living() -> Vec<Process> {
    let listing = std::process::Command::new("ps").args(["-A", "-o", "pid=,state=,ppid=,pgid="]).output();
    let listing = listing.map_or_default(|output| String::from_utf8_lossy_owned(output.stdout));
    let lines = listing.lines().filter_map(|line| line.trim().split_once(' '));
    lines.filter_map(|(id, rest)| parse(id.parse().ok()?, rest)).collect()
}

/// Reads a state, a parent and a group. A zombie is as good as gone.
fn parse(id: u32, fields: &str) -> Option<Process> {
    let mut fields = fields.split_whitespace();
    fields.next().filter(|state| !state.starts_with('Z'))?;
    Some(Process { id, parent: fields.next()?.parse().ok()?, group: fields.next()?.parse().ok()? })
}

#[cfg(target_os = "linux")]
pub(crate) fn is_alive(id: u32) -> bool {
    read(id).is_some()
}

#[cfg(all(unix, not(target_os = "linux")))]
pub(crate) fn is_alive(id: u32) -> bool {
    pid(id).is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
}

#[cfg(not(unix))]
pub(crate) fn is_alive(_id: u32) -> bool {
    false
}

#[cfg(unix)]
fn pid(id: u32) -> Option<rustix::process::Pid> {
    rustix::process::Pid::from_raw(id.try_into().ok()?)
}

#[cfg(unix)]
pub(crate) fn signal(ids: &[u32], signal: Signal) {
    let signal = match signal {
        Signal::Urgent => rustix::process::Signal::URG,
        Signal::Terminate => rustix::process::Signal::TERM,
        Signal::Kill => rustix::process::Signal::KILL,
    };
    for pid in ids.iter().copied().filter_map(pid) {
        // It may have ended since it was listed.
        let _ = rustix::process::kill_process(pid, signal);
    }
}

#[cfg(not(unix))]
pub(crate) fn signal(_ids: &[u32], _signal: Signal) {}
