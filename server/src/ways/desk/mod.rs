//! `pillion editor --plugin`: all that an editor's plugin would otherwise decide for itself.
//!
//! One desk runs beside each editor, with or without a server. It finds each file's project, weighs the settings, asks
//! for consent, starts or joins servers and follows files. The plugin shows what it is told, and passes on what the
//! person does. docs/control-protocol.md describes what they exchange.

mod changes;
mod commands;
mod editor;
mod files;
mod permission;
mod project;
mod remembered;
mod server;
mod settings;

use crate::ways::control::protocol;
use crate::workspace::{Workspace, unsaved};
use anyhow::{Context, Result, ensure};
use commands::{Command, Request};
use editor::Editor;
use files::OpenFile;
use pillion_relay::framing::{Lines, TooLong, request_id};
use serde::Deserialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, watch};

/// Jumping to a definition opens files in these, which are not the person's projects.
const LIBRARIES: [&str; 3] = [".gitlibs", ".m2", "node_modules"];

struct Desk {
    editor: Rc<Editor>,
    projects: Vec<Opened>,
    files: watch::Sender<Vec<OpenFile>>,
    unsaved: Option<unsaved::List>,
}

struct Opened {
    /// What events call it.
    key: String,
    root: PathBuf,
    inbox: mpsc::UnboundedSender<Request>,
}

/// Serves the plugin on stdin and stdout until it leaves. `home` is the plugin's own state folder.
pub async fn run(home: PathBuf) -> Result<()> {
    let (outbox, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
    let editor = Rc::new(Editor::new(home, outbox));
    let mut desk = Desk { editor, projects: Vec::new(), files: watch::Sender::default(), unsaved: None };
    let write = async {
        let mut stdout = tokio::io::stdout();
        while let Some(line) = lines.recv().await {
            stdout.write_all(&line).await?;
            stdout.flush().await?;
        }
        Ok(())
    };
    let both = async {
        tokio::select! {
            () = desk.read() => Ok(()),
            written = write => written,
        }
    };
    tokio::task::LocalSet::new().run_until(both).await
}

impl Desk {
    async fn read(&mut self) {
        let (mut stdin, mut lines) = (BufReader::new(tokio::io::stdin()), Lines::default());
        while let Ok(bytes @ [_, ..]) = stdin.fill_buf().await {
            let (complete, count) = (lines.push(bytes), bytes.len());
            stdin.consume(count);
            complete.into_iter().for_each(|line| self.take(line));
        }
    }

    fn take(&mut self, line: Result<Vec<u8>, TooLong>) {
        let id = line.as_ref().map_or_else(|too_long| too_long.id.clone(), |line| request_id(line)).map(|id| json!(id));
        let routed = line.map_err(anyhow::Error::from).and_then(|line| self.route(&line, id.clone()));
        if let Err(error) = routed {
            self.editor.answer(None, id, Err(error));
        }
    }

    fn route(&mut self, line: &[u8], id: Option<serde_json::Value>) -> Result<()> {
        #[derive(Deserialize)]
        struct Address {
            path: Option<PathBuf>,
            #[serde(default)]
            exact: bool,
        }
        let (command, Address { path, exact }) = (protocol::parse(line)?, serde_json::from_slice(line)?);
        match command {
            Command::Files { files } => self.hold(files),
            Command::Output(_) | Command::Cancel { .. } => {
                for project in &self.projects {
                    let _ = project.inbox.send(Request { id: None, command: command.clone() });
                }
            }
            Command::Close {} => {
                self.projects.retain(|project| Some(Path::new(&project.key)) != path.as_deref());
                self.editor.projects.set(self.projects.len());
            }
            command => {
                let (path, is_passing) = (path.context("`path` is missing")?, matches!(command, Command::Open {}));
                let is_library = path.iter().any(|part| LIBRARIES.iter().any(|library| part == *library));
                match (!is_passing || exact || !is_library).then(|| self.project(&path, exact)) {
                    Some(Ok(project)) => {
                        let _ = project.inbox.send(Request { id, command });
                        return Ok(());
                    }
                    Some(Err(error)) if !is_passing => return Err(error),
                    _ => {}
                }
            }
        }
        self.editor.answer(None, id, Ok(json!({})));
        Ok(())
    }

    /// The project that `path` is in, or with `exact` the one whose folder it is. It is opened if need be.
    fn project(&mut self, path: &Path, exact: bool) -> Result<&Opened> {
        let given = path.to_string_lossy().into_owned();
        if let Some(known) = self.projects.iter().position(|project| project.key == given) {
            return Ok(&self.projects[known]);
        }
        let (key, workspace) = if exact { (given, Workspace::open(Some(path))?) } else { self.around(path)? };
        let known = self.projects.iter().position(|project| project.key == key).unwrap_or_else(|| {
            let (inbox, requests) = mpsc::unbounded_channel();
            self.projects.push(Opened { key: key.clone(), root: workspace.root().to_owned(), inbox });
            self.editor.projects.set(self.projects.len());
            let project = project::Project::new(self.editor.clone(), key, workspace);
            tokio::task::spawn_local(project.run(requests, self.files.subscribe()));
            self.projects.len() - 1
        });
        Ok(&self.projects[known])
    }

    /// Plugins show the innermost open project that holds a file, so a command never means one further out.
    fn around(&self, path: &Path) -> Result<(String, Workspace)> {
        let real = files::real(path);
        let here = Workspace::open(real.ancestors().find(|folder| folder.is_dir()))?;
        let found = here.enclosing();
        let holding = self.projects.iter().filter(|it| real.starts_with(&it.root) && it.root.starts_with(found.root()));
        if let Some(open) = holding.max_by_key(|project| project.root.as_os_str().len()) {
            return Ok((open.key.clone(), Workspace::open(Some(&open.root))?));
        }
        ensure!(!found.holds_home(), "{} is in no project. Open a file of one first.", path.display());
        Ok((found.root().to_string_lossy().into_owned(), found))
    }

    fn hold(&mut self, mut files: Vec<OpenFile>) {
        files.iter_mut().for_each(|file| file.real = files::real(&file.path));
        let unsaved = Vec::from_iter(files.iter().filter(|file| file.unsaved).map(|file| file.real.as_path()));
        // The new list is there before the old one goes. A server that is joined is told as well, so it needs neither.
        self.unsaved = (!unsaved.is_empty()).then(|| unsaved::List::publish(&unsaved)).and_then(Result::ok);
        self.files.send_replace(files);
    }
}
