//! Starting a program so that all that it starts ends with it.

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use std::time::Duration;

/// How long a program's shutdown hooks get before it is killed.
const GRACE: Duration = Duration::from_secs(3);

/// A command and every process that it starts.
pub struct Tree {
    pub child: Box<dyn ChildWrapper>,
    /// Ends the tree when its stdin closes, which it does even if this process is killed.
    #[cfg(unix)]
    watchdog: tokio::process::Child,
}

impl Tree {
    #[cfg(unix)]
    pub fn spawn(command: tokio::process::Command) -> std::io::Result<Self> {
        let child = CommandWrap::from(command).wrap(process_wrap::tokio::ProcessSession).spawn()?;
        let mut watchdog = tokio::process::Command::new("/bin/sh");
        watchdog.args(["-c", r#"read -r _; kill -s TERM -- "-$0""#]).arg(child.id().unwrap_or(u32::MAX).to_string());
        let watchdog = watchdog
            .process_group(0)
            .stdin(std::process::Stdio::piped())
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::null())
            .spawn()?;
        Ok(Self { child, watchdog })
    }

    #[cfg(windows)]
    pub fn spawn(command: tokio::process::Command) -> std::io::Result<Self> {
        use process_wrap::tokio::{JobObject, KillOnDrop};
        Ok(Self { child: CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()? })
    }

    pub async fn end(mut self) {
        #[cfg(unix)]
        {
            let _ = self.child.signal(rustix::process::Signal::TERM.as_raw());
            let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
            let _ = self.watchdog.kill().await;
        }
        let _ = self.child.start_kill();
        let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
    }
}
