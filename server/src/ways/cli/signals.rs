//! Hearing the system ask this process to end, so that it can clean up first.

use std::io;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// How long the cleaning up may take. The steps that end calls and a launched REPL have limits that add up to less.
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(15);

/// Fires at the first signal from this call on.
///
/// A thread of its own listens, and ends the process in the end, because ours may be stuck: in a write to a pipe that
/// nobody reads, for one.
pub fn asked_to_end() -> io::Result<CancellationToken> {
    let (asked, (report, listening)) = (CancellationToken::new(), std::sync::mpsc::channel());
    let token = asked.clone();
    let listen = move || -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        runtime.block_on(async {
            let signal = signal()?;
            let _ = report.send(());
            signal.await;
            io::Result::Ok(())
        })?;
        asked.cancel();
        std::thread::sleep(LONGEST_CLEAN_UP);
        std::process::exit(1)
    };
    let thread = std::thread::Builder::new().spawn(listen)?;
    if listening.recv().is_err() {
        thread.join().map_err(|_| io::Error::other("cannot listen for signals"))??;
    }
    Ok(token)
}

#[cfg(unix)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let hangup = (!is_under_nohup()).then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { hangup?.recv().await } => {}
        }
    })
}

/// Listening for a signal would undo its being ignored. Only Linux tells whether it is without unsafe code.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    const HANGUP: u128 = 1;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|signals| signals & HANGUP != 0)
}

#[cfg(windows)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_c, ctrl_close};
    let (mut interrupt, mut close) = (ctrl_c()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
        }
    })
}
