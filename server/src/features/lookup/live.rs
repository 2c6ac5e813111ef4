//! Asks a REPL, if one is there, what it has loaded. Nothing that a caller sent is evaluated or resolved.

use crate::index::{Index, Platform, Snapshot, SourceFile};
use crate::repl::{Repl, Repls, Script, Wanted};
use crate::workspace::project::other_checkout;
use anyhow::Result;
use pillion_syntax::form::Name;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

static LIVE: Script = Script::new(include_str!("live.cljc")).or_job("look-up");

/// After this the source on disk answers alone.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Question<'a> {
    /// The namespace that `symbols` are read in.
    pub scope: Option<&'a str>,
    /// Each as its namespace or alias, and its name.
    pub symbols: Vec<(Option<&'a str>, &'a str)>,
    pub vars_of: Option<&'a str>,
    pub namespaces: bool,
    pub classpath: bool,
}

#[derive(Default, Deserialize)]
pub(super) struct Reply {
    /// Whether that namespace is loaded.
    pub scope: bool,
    pub symbols: Vec<Meaning>,
    /// Without their docs. Nothing when the namespace is not loaded.
    pub vars: Option<Vec<LiveVar>>,
    pub namespaces: Option<Vec<String>>,
    classpath: Option<Vec<PathBuf>>,
    #[serde(skip)]
    extensions: &'static [&'static str],
    #[serde(skip)]
    is_javascript: bool,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Reply {
    /// Whether the REPL would load this file. A JVM's vars say nothing about the .cljs file of their namespace, nor
    /// one project's about its namesake in another.
    pub fn speaks_for(&self, file: &SourceFile, snapshot: &Snapshot) -> bool {
        self.extensions.contains(&file.extension()) && !snapshot.is_eclipsed(file, &self.folder)
    }

    /// The platform, where the REPL decides it and not the files: in a .cljc file nbb has read the `:cljs` arms.
    pub fn platform(&self) -> Option<Platform> {
        self.is_javascript.then_some(Platform::JavaScript)
    }
}

/// What a look-up is about, which decides between several REPLs.
#[derive(Clone, Copy)]
pub(super) enum Topic<'a> {
    Any,
    Namespace(&'a str),
    File(&'a SourceFile),
}

#[derive(Clone, Default, Deserialize)]
pub(super) struct Meaning {
    pub var: Option<LiveVar>,
    pub class: Option<String>,
    /// Failing a var, the namespace that the symbol's qualifier names, or that a bare symbol does.
    pub namespace: Option<String>,
    /// Failing a var, some loaded vars that have a bare symbol's name.
    pub elsewhere: Option<Vec<String>>,
}

#[derive(Clone, Deserialize)]
pub(super) struct LiveVar {
    var: String,
    pub doc: Option<String>,
    /// Known to have no doc, which may else be missing because it was not asked for or the runtime keeps none.
    pub undocumented: bool,
    pub arglists: Option<String>,
    pub file: Option<String>,
    pub line: Option<i64>,
    #[serde(rename = "macro")]
    pub is_macro: bool,
    pub private: bool,
    pub dynamic: bool,
    pub deprecated: Option<String>,
}

impl LiveVar {
    pub fn name(&self) -> Name<'_> {
        Name::parse(&self.var)
    }
}

/// The REPL of one look-up.
pub(super) struct Live {
    index: Index,
    repl: Option<Arc<Repl>>,
    /// Why a REPL that is there has not been heard.
    failure: Option<String>,
}

impl Live {
    /// Fails only when `name` is given and there is no such REPL.
    pub async fn find(index: &Index, repls: &Repls, name: Option<&str>, topic: Topic<'_>) -> Result<Self> {
        let mut repl = None;
        if name.is_some() || !repls.running().await.is_empty() {
            let files = match topic {
                Topic::Any => Vec::new(),
                Topic::Namespace(name) => index.paths_of(Some(name)).await,
                Topic::File(file) => vec![file.origin.path.clone()],
            };
            repl = repls.peek(Wanted { name, files: &files }).await?;
            let is_apart = |repl: &Repl, file| other_checkout(&index.workspace, &repl.folder, file).is_some();
            repl = repl.filter(|repl| !matches!(topic, Topic::File(file) if is_apart(repl, &file.origin.path)));
        }
        Ok(Self { index: index.clone(), repl, failure: None })
    }

    /// Nothing when there is no REPL or it fails, after which it is not asked again.
    pub async fn ask(&mut self, mut question: Question<'_>) -> Option<Reply> {
        let repl = self.repl.clone()?;
        question.classpath = !self.index.has_fresh_classpath(repl.id);
        match repl.query_promptly::<Reply>(&LIVE, serde_json::json!(question), PATIENCE).await {
            Ok(mut reply) => {
                if question.classpath {
                    let roots =
                        reply.classpath.take().map(|roots| roots.iter().map(|root| repl.folder.join(root)).collect());
                    self.index.take_classpath(repl.id, roots).await;
                }
                let (extensions, is_javascript) = (repl.dialect.extensions(), repl.driver().is_javascript());
                Some(Reply { extensions, is_javascript, folder: repl.folder.clone(), ..reply })
            }
            Err(error) => {
                (self.repl, self.failure) = (None, Some(format!("{error:#}")));
                None
            }
        }
    }

    /// Where the REPL runs, while there is one.
    pub fn folder(&self) -> Option<PathBuf> {
        self.repl.as_ref().map(|repl| repl.folder.clone())
    }

    /// A last line for an answer that a REPL should have had a part in.
    pub fn note(&self) -> String {
        let first_line = self.failure.as_deref().and_then(|failure| failure.lines().next());
        first_line
            .map_or(String::new(), |why| format!("\nThe REPL had no part in this: {}", crate::text::shorten(why, 200)))
    }
}
