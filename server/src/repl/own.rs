//! `repl: "new"`: a REPL that Pillion starts for agents, one for each project, and ends when it ends itself.

use super::choice::{self, Wanted};
use super::launch::{Launch, Start};
use super::starter::Starter;
use super::{Repl, Repls, discovery};
use crate::threads::blocking;
use crate::workspace::Workspace;
use crate::workspace::agents::Caller;
use crate::workspace::mode::Mode;
use crate::workspace::project::Project;
use crate::workspace::terminal::Terminal;
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Its name at the root. A sub-project's is `api/new`.
pub const NAME: &str = "new";

#[derive(Clone)]
pub struct Own {
    pub folder: PathBuf,
    pub launch: Arc<Launch>,
    pub caveat: Option<String>,
}

/// The sub-project that `name` gives, which is empty for the bare name. None if it is another REPL's name.
pub fn folder_in(name: &str) -> Option<&str> {
    if name == NAME { Some("") } else { name.strip_suffix(NAME)?.strip_suffix('/') }
}

impl Repls {
    /// The REPL of ours for the project that is meant, started if it does not run.
    pub(super) async fn own(&self, named: &str, wanted: Wanted<'_>, caller: &Caller) -> Result<Arc<Repl>> {
        let folder = self.own_folder(named, wanted.files).await?;
        let started = self.search.own.lock().iter().find(|own| own.folder == folder).cloned();
        let at = |port: Option<u16>| self.search.live().into_iter().find(|repl| Some(repl.address.port) == port);
        let repl = match started.as_ref().and_then(|own| at(own.launch.port())) {
            Some(repl) => repl,
            None => {
                let launch = self.start_own(&folder).await?;
                self.await_launch(&launch, caller).await?;
                at(launch.port()).context("the new REPL ended as soon as it was up")?
            }
        };
        choice::choose(&[repl], Wanted { name: None, ..wanted })
    }

    /// A run that has ended is not repeated, since the build files or the PATH may have been mended since.
    async fn start_own(&self, folder: &Path) -> Result<Arc<Launch>> {
        let (mode, workspace) = (self.output.mode(), &self.search.workspace);
        ensure!(mode == Mode::Dev, "starting a REPL runs the project's code, which the `{mode}` mode does not allow");
        let _alone = self.starting.lock().await;
        let is_under_way = |own: &&Own| own.folder == folder && own.launch.state().borrow().ended.is_none();
        if let Some(own) = self.search.own.lock().iter().find(is_under_way) {
            return Ok(own.launch.clone());
        }
        let terminal = Terminal::open(folder).await;
        let starter = Starter::of(&Project::read(workspace, folder), &terminal).context("no REPL was started")?;
        if starter.writes_port_file
            && let Some(theirs) = self.refresh().await.iter().find(|repl| repl.folder == folder)
        {
            bail!("no REPL was started, as it would replace the port file of `{}`. Use that one.", theirs.name);
        }
        let Starter { program, arguments, title, caveat, .. } = starter;
        let launch = Launch::start(workspace, title, Start::Program { terminal, program, arguments }, &self.output);
        let mut all = self.search.own.lock();
        all.retain(|own| own.folder != folder);
        all.push(Own { folder: folder.to_owned(), launch: launch.clone(), caveat });
        Ok(launch)
    }

    /// The project that was named, else the one around the files, else the only one that could be meant.
    async fn own_folder(&self, named: &str, files: &[PathBuf]) -> Result<PathBuf> {
        let workspace = self.search.workspace.clone();
        let is_project = |folder: &Path| Workspace::open(Some(folder)).is_ok_and(|it| it.has_build_file());
        if !named.is_empty() {
            let folder = workspace.resolve(named)?;
            ensure!(is_project(&folder), "{named} has no build file, so no REPL was started there");
            return Ok(folder);
        }
        let around = files.first().and_then(|file| Workspace::open(file.parent()).ok()).map(|it| it.project_root());
        if let Some(project) = around.filter(|it| it.root().starts_with(workspace.root()) && it.has_build_file()) {
            return Ok(project.root().to_owned());
        }
        let root = workspace.root().to_owned();
        if let [only] = &self.search.own.lock()[..] {
            return Ok(only.folder.clone());
        }
        if workspace.has_build_file() {
            return Ok(root);
        }
        let folders = blocking(move || discovery::project_folders(&root).all).await;
        match &Vec::from_iter(folders.into_iter().filter(|folder| is_project(folder)))[..] {
            [] => Ok(workspace.root().to_owned()),
            [only] => Ok(only.clone()),
            several => {
                let names = several.iter().map(|folder| format!("`{}/{NAME}`", workspace.display(folder)));
                let names = crate::text::shorten(&Vec::from_iter(names).join(", "), 2000);
                bail!("the workspace has several projects. Pass `repl` as one of: {names}")
            }
        }
    }
}
