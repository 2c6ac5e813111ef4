//! `pillion lint`: the findings of the `lint` tool, with no server.

use crate::features::lint::{Hooks, Level, Report, Request};
use crate::index::with_program_once;
use crate::threads::blocking;
use crate::workspace::Workspace;
use crate::workspace::project::root_for;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 no errors, 1 an error in the code, 2 misuse.")]
pub struct Args {
    /// Files or folders; default the working directory
    paths: Vec<PathBuf>,
    /// Also show what is unused, and findings in `(comment ...)`
    #[arg(long)]
    all: bool,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let here = Workspace::open(None)?;
        let reports = match self.reports(&here).await {
            Ok(reports) => reports,
            Err(error) => {
                log::error!("{error:#}");
                return Ok(ExitCode::from(2));
            }
        };
        let mut stdout = BufWriter::new(io::stdout().lock());
        for (path, finding) in reports.iter().flat_map(|report| &report.findings) {
            writeln!(stdout, "{}:{finding}", here.display(path))?;
        }
        stdout.flush()?;
        reports.iter().try_for_each(|report| writeln!(io::stderr(), "{}", report.summary()))?;
        Ok(ExitCode::from(u8::from(reports.iter().any(|report| report.count(Level::Error) > 0))))
    }

    async fn reports(self, here: &Workspace) -> Result<Vec<Report>> {
        let mut by_root = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
        for given in self.paths.iter().map(PathBuf::as_path).chain(self.paths.is_empty().then_some(Path::new("."))) {
            let path = dunce::canonicalize(given)
                .with_context(|| format!("there is no file or folder {}", given.display()))?;
            by_root.entry(root_for(&path, here.root()).to_owned()).or_default().push(path);
        }
        let mut reports = Vec::new();
        for (root, paths) in by_root {
            let (workspace, request) =
                (Workspace::open(Some(&root))?, Request { paths, with_info: self.all, hooks: Hooks::Withhold });
            let own = workspace.clone();
            let report = blocking(move || with_program_once(&own, |program| request.run(program))).await?;
            reports.push(report.with_kondo(&workspace).await);
        }
        Ok(reports)
    }
}
