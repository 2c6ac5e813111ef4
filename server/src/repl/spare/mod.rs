//! A throw-away JVM like a REPL's, which runs scripts. It opens no port, and ends when it is dropped.

mod recipe;

pub use recipe::Recipe;

use super::exchange::{Fate, Halt, Limits, Why};
use super::report::Report;
use super::{Kind, Repl, Script, Transcript};
use crate::workspace::tree::Tree;
use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

/// Evaluates forms from stdin, and calls the first that gives a function with the rest of that stream.
const BOOT: &str = "(let [in (clojure.lang.LineNumberingPushbackReader. \
    (java.io.InputStreamReader. System/in java.nio.charset.StandardCharsets/UTF_8))] \
    (loop [] (when-some [form (read {:eof nil :read-cond :allow} in)] \
    (let [value (eval form)] (if (fn? value) (value in) (recur))))))";
const LONGEST_LINE: u64 = 16 << 20;

pub struct Spare {
    tree: Option<Tree>,
    requests: mpsc::UnboundedSender<String>,
    lines: mpsc::Receiver<(Kind, String)>,
    /// What each reply starts with.
    token: String,
    scratch: Option<tempfile::TempDir>,
}

impl Spare {
    /// Returns at once. The JVM finds an empty user.clj, since the project's may start the app.
    pub fn start(repl: &Repl, recipe: &Recipe) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("pillion-").tempdir().context("cannot make a scratch folder")?;
        std::fs::write(scratch.path().join("user.clj"), "")?;
        let mut command = recipe.command(scratch.path())?;
        command.args(["clojure.main", "-e", BOOT]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut tree = Tree::spawn(command).context("cannot run the REPL's java")?;
        let ((sender, lines), (requests, mut waiting)) = (mpsc::channel(256), mpsc::unbounded_channel::<String>());
        tokio::spawn(forward(tree.child.stdout().take(), Kind::Stdout, sender.clone()));
        tokio::spawn(forward(tree.child.stderr().take(), Kind::Stderr, sender));
        let mut stdin = tree.child.stdin().take().context("it has no stdin")?;
        tokio::spawn(async move {
            while let Some(request) = waiting.recv().await
                && stdin.write_all(request.as_bytes()).await.is_ok()
            {}
        });
        let name = scratch.path().file_name().unwrap_or_default().to_string_lossy();
        let (token, runtime) = (format!("{name}:"), repl.driver().runtime());
        requests.send(format!("{runtime}{}\n(fn [in] (serve in \"{token}\"))\n", include_str!("serve.clj")))?;
        Ok(Self { tree: Some(tree), requests, lines, token, scratch: Some(scratch) })
    }

    /// As [`Repl::run_script`]. After a [`Halt`] it is of no more use.
    pub async fn run_script<T: DeserializeOwned>(
        &mut self,
        repl: &Repl,
        (script, args): (&Script, &Value),
        limits: &Limits<'_>,
        transcript: &mut Transcript,
    ) -> Result<T> {
        let _ = self.requests.send(script.call(args, true) + "\n");
        let report = match limits.wait_for(self.report(limits, transcript)).await {
            Ok(Some(report)) => serde_json::from_str::<Report>(&report)?,
            Ok(None) => {
                let words = "the fresh JVM ended, as it does when code calls System/exit.".to_owned();
                bail!(Halt { why: Why::ConnectionLost, fate: Fate::Unknown(words) })
            }
            Err(halt) => {
                self.kill().await;
                bail!(Halt { fate: Fate::Stopped, ..halt })
            }
        };
        match report.failure {
            Some(failure) => bail!("{}", failure.describe(repl)),
            None => serde_json::from_value(report.data).context("the JVM's answer has an unexpected shape"),
        }
    }

    /// Nothing if the JVM ends first.
    async fn report(&mut self, limits: &Limits<'_>, transcript: &mut Transcript) -> Option<String> {
        loop {
            let (kind, line) = self.lines.recv().await?;
            match line.strip_prefix(&self.token).and_then(|reply| reply.split_once(' ')) {
                Some(("report", report)) => return Some(report.to_owned()),
                Some((_, news)) => limits.progress.iter().for_each(|tell| tell(news.to_owned())),
                // A reply starts a line of its own.
                None if line == "\n" => {}
                None => transcript.push(kind, &line),
            }
        }
    }

    async fn kill(&mut self) {
        if let Some(mut tree) = self.tree.take() {
            let _ = tree.child.start_kill();
            tree.end().await;
        }
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        let (tree, scratch) = (self.tree.take(), self.scratch.take());
        // With no runtime left, the tree ends as it does when the server is killed.
        if let (Some(tree), Ok(runtime)) = (tree, tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                tree.end().await;
                drop(scratch);
            });
        }
    }
}

async fn forward(pipe: Option<impl AsyncRead + Unpin>, kind: Kind, lines: mpsc::Sender<(Kind, String)>) -> Option<()> {
    let mut pipe = BufReader::new(pipe?);
    loop {
        let mut line = Vec::new();
        (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).await.ok().filter(|length| *length > 0)?;
        lines.send((kind, String::from_utf8_lossy_owned(line))).await.ok()?;
    }
}
