//! `pillion balance`: bracket repair as a filter, and on files and folders.

use crate::features::brackets;
use crate::workspace::Decoded;
use crate::workspace::files::{self, Sort};
use crate::workspace::project::walk;
use anyhow::{Context, Result, anyhow};
use pillion_repair::{MAX_BYTES, Outcome, repair};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 valid or repaired, 1 declined (or, with --check, not valid), 2 misuse.")]
pub struct Args {
    /// Files, or folders to search for Clojure and EDN files; with none, stdin is repaired to stdout
    paths: Vec<PathBuf>,
    /// Save each repair, instead of only showing it
    #[arg(long, requires = "paths")]
    write: bool,
    /// Fail if anything needed repair
    #[arg(long)]
    check: bool,
}

/// The exit status. The worst of all files counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    Broken = 1,
    Misuse = 2,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let status = if self.paths.is_empty() {
            self.filter().unwrap_or_else(complain)
        } else {
            let files = self.paths.iter().flat_map(|path| files_at(path));
            files
                .map(|file| self.balance_file(&file?))
                .map(|status| status.unwrap_or_else(complain))
                .fold(Status::Fine, Status::max)
        };
        Ok(ExitCode::from(status as u8))
    }

    fn status(&self, outcome: &Outcome) -> Status {
        match outcome {
            Outcome::Valid { .. } => Status::Fine,
            Outcome::Repaired(_) if !self.check => Status::Fine,
            _ => Status::Broken,
        }
    }

    fn filter(&self) -> Result<Status> {
        let text = Decoded::read(io::stdin().lock(), MAX_BYTES as u64, 0).context("cannot read stdin")?;
        let outcome = repair(&text);
        let (output, words) = match &outcome {
            Outcome::Repaired(repair) if !self.check => (repair.text.as_str(), Some(brackets::list_changes(repair))),
            // What cannot be repaired comes back as it was, so an editor that filters its buffer loses nothing.
            _ => (&*text, findings(&text, &outcome)),
        };
        if !self.check {
            io::stdout().write_all(&text.encode(output, &[])?).and_then(|()| io::stdout().flush())?;
        }
        if let Some(words) = words {
            writeln!(io::stderr(), "{words}")?;
        }
        Ok(self.status(&outcome))
    }

    fn balance_file(&self, path: &Path) -> Result<Status> {
        let name = path.strip_prefix(".").unwrap_or(path).display();
        let text = files::read(path, Sort::Chosen).with_context(|| format!("cannot read {name}"))?;
        let outcome = repair(&text);
        let words = match &outcome {
            Outcome::Repaired(repair) if self.write => {
                brackets::save(path, &name.to_string(), &text, &repair.text)?;
                Some(format!("Repaired:\n{}", brackets::describe_repair(&text, repair)))
            }
            _ => findings(&text, &outcome),
        };
        if let Some(words) = words {
            writeln!(io::stdout(), "{name}: {words}")?;
        }
        Ok(self.status(&outcome))
    }
}

fn findings(text: &str, outcome: &Outcome) -> Option<String> {
    let is_clean = matches!(outcome, Outcome::Valid { notes } if notes.is_empty());
    (!is_clean).then(|| brackets::describe(text, outcome))
}

fn complain(error: anyhow::Error) -> Status {
    super::complain(&error);
    Status::Misuse
}

/// A file itself, whatever its name, or the source files in a folder, by the rules of the index.
fn files_at(path: &Path) -> Vec<Result<PathBuf>> {
    let Some(folder) = dunce::canonicalize(path).ok().filter(|real| real.is_dir()) else {
        return vec![Ok(path.to_owned())];
    };
    let mut listing = walk::list(&folder, files::has_clojure_syntax);
    listing.files.sort();
    let as_named = |file: &PathBuf| Ok(path.join(file.strip_prefix(&folder)?));
    let failures = listing.failures.into_iter().map(|failure| Err(failure.into()));
    let cut = listing.is_cut.then(|| Err(anyhow!("{} has too many files; name its sub-folders", path.display())));
    listing.files.iter().map(as_named).chain(failures).chain(cut).collect()
}
