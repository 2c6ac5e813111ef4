//! Around a tool of the agent's: notes how the files are before it, and tells after it what is newly wrong.

use super::answer::{Answer, Weight};
use super::event::{Event, Moment, Reach};
use super::memory::{Claimed, Digest, Mark, Memory, digest};
use super::survey::Survey;
use super::{ask, workspace_at};
use crate::features::brackets;
use crate::features::lint::{self, Saved, Told};
use crate::index::with_program_once;
use crate::text::count;
use crate::threads::blocking;
use crate::ways::control::protocol::Request;
use crate::workspace::files::{self, Sort, has_clojure_syntax};
use crate::workspace::project::root_for;
use crate::workspace::{Decoded, Workspace};
use anyhow::{Context, Result};
use pillion_relay::rendezvous::Rendezvous;
use pillion_repair::{Outcome, repair};
use pillion_syntax::position::Lines;
use pillion_syntax::reader;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

const FINDINGS_SHOWN: usize = 20;
/// So many unreadable files get a repair, and the others only their fault.
const REPAIRS_SHOWN: usize = 3;
/// After this the hook does the server's work itself.
const PATIENCE: Duration = Duration::from_secs(5);

/// What a tool did to files.
#[derive(Default)]
struct Deeds {
    files: Vec<Saved>,
    /// For each file whose brackets the hook repaired, the words that tell of it.
    repairs: Vec<(PathBuf, String)>,
}

pub fn note(event: &Event) -> Result<()> {
    let memory = Memory::open()?;
    let mark = match &event.reach {
        Reach::Files(paths) if paths.iter().any(|path| has_clojure_syntax(path)) => {
            let texts = paths.iter().filter_map(|path| Some((path.to_str()?, read(path, &event.cwd).ok()??)));
            let files = texts.map(|(path, text)| Ok((path.to_owned(), memory.keep(&text)?)));
            Mark { root: None, files: files.collect::<Result<_>>()? }
        }
        Reach::Nothing | Reach::Files(_) => return Ok(()),
        Reach::Anything | Reach::AnythingTold => {
            let Some(nearest) = workspace_at(&event.cwd) else { return Ok(()) };
            let root = scope_of(nearest.root(), &nearest);
            Mark { files: Survey::take(&root, &memory)?.into_digests().collect(), root: Some(root) }
        }
    };
    memory.set_mark(event.call, &mark)
}

pub async fn check(event: Event, may_repair: bool) -> Result<Option<Answer>> {
    let (cwd, is_told) = (event.cwd.clone(), event.reach == Reach::AnythingTold);
    let Deeds { files, repairs } = blocking(move || Deeds::of(&event, may_repair)).await?;
    if is_told || files.is_empty() && repairs.is_empty() {
        return Ok(None);
    }
    let here = Workspace::open(cwd.ancestors().find(|folder| folder.is_dir()))?;
    let (changed, mut by_root) = (files.len(), BTreeMap::<_, Vec<_>>::new());
    for file in &files {
        let served = file.path.parent().and_then(Rendezvous::above);
        let root = served.map_or_else(|| scope_of(&file.path, &here), |served| served.workspace().to_owned());
        by_root.entry(root).or_default().push(file.clone());
    }
    let mut found = Vec::new();
    for (root, files) in by_root.into_iter().filter(|(root, _)| root.is_dir()) {
        found.extend(findings(&root, files).await?);
    }
    let unreadable = take_unreadable(&files, &mut found);
    let is_broken = !unreadable.is_empty() || found.iter().any(|told| told.is_error);

    let of_files = repairs.iter().chain(&unreadable).map(|(path, words)| format!("{}: {words}", here.display(path)));
    let mut lines = Vec::from_iter(of_files);
    found.sort_by_key(|told| !told.is_error);
    lines.extend(found.iter().take(FINDINGS_SHOWN).map(|told| format!("{}:{}", here.display(&told.path), told.words)));
    if let Some(more @ 1..) = found.len().checked_sub(FINDINGS_SHOWN) {
        lines.push(format!("and {}. Pillion's `lint` lists them.", count(more, "more finding")));
    }
    let what = if let [only] = &files[..] { here.display(&only.path) } else { count(changed, "file") };
    let words = format!("Pillion checked your change to {what}, which is saved. New since then:\n{}", lines.join("\n"));
    Ok((!lines.is_empty()).then_some(Answer { weight: if is_broken { Weight::Fault } else { Weight::Context }, words }))
}

/// The folder whose code a change at `path` can break. That is all of its repository, unless that is one of dotfiles.
fn scope_of(path: &Path, here: &Workspace) -> PathBuf {
    let whole = root_for(path, here.root());
    let is_home = Workspace::open(Some(whole)).is_ok_and(|whole| whole.holds_home());
    let folder = is_home.then(|| path.ancestors().find_map(|folder| Workspace::open(Some(folder)).ok())).flatten();
    folder.map_or_else(|| whole.to_owned(), |folder| folder.project_root().root().to_owned())
}

/// A server has the workspace analysed already.
async fn findings(root: &Path, files: Vec<Saved>) -> Result<Vec<Told>> {
    if Rendezvous::of(root).is_held()
        && let Ok(found) = ask(root, &Request::Findings { files: files.clone() }, PATIENCE).await
    {
        return Ok(found);
    }
    let workspace = Workspace::open(Some(root))?;
    Ok(blocking(move || with_program_once(&workspace, |program| lint::after_saving(program, &files))).await)
}

/// Of a file whose brackets do not balance, a repair says more than the findings, so it takes their place.
fn take_unreadable(files: &[Saved], found: &mut Vec<Told>) -> Vec<(PathBuf, String)> {
    let mut unreadable = Vec::new();
    for Saved { path, old, new } in files {
        let is_its_fault = |told: &Told| told.is_syntax && told.path == *path;
        let Some(new) = new.as_ref().filter(|_| found.iter().any(is_its_fault)) else { continue };
        if old.as_ref().is_some_and(|old| has_same_fault(old, new)) {
            found.retain(|told| !is_its_fault(told));
        } else if unreadable.len() < REPAIRS_SHOWN {
            let outcome = repair(new);
            if !matches!(outcome, Outcome::Valid { .. } | Outcome::PastLimit) {
                let words = format!("The file does not read as it is saved. {}", brackets::describe(new, &outcome));
                unreadable.push((path.clone(), words));
                found.retain(|told| told.path != *path);
            }
        }
    }
    unreadable
}

/// Whether the reader stops in both texts for one reason, at the same line of code.
fn has_same_fault(old: &str, new: &str) -> bool {
    let fault = |text: &str| {
        let fault = reader::read(text).err()?;
        Some((std::mem::discriminant(&fault.kind), Lines::new(text).text(fault.line).map(String::from)))
    };
    fault(old).is_some_and(|old| Some(old) == fault(new))
}

/// Nothing if there is no such file, or it is not Clojure.
fn read(path: &Path, cwd: &Path) -> Result<Option<Decoded>> {
    if !has_clojure_syntax(path) || path.symlink_metadata().is_err() {
        return Ok(None);
    }
    // The agent may have been let write elsewhere, but no link in its folder may lead the hook there.
    let text = match Workspace::open(Some(cwd)) {
        Ok(workspace) if path.starts_with(cwd) && path.is_symlink() => workspace.read_as(path, Sort::Clojure),
        _ => files::read(path, Sort::Clojure),
    };
    text.map(Some).with_context(|| format!("cannot check {}", path.strip_prefix(cwd).unwrap_or(path).display()))
}

/// `path` with symlinks resolved, as far as it exists.
fn real_place(path: &Path) -> PathBuf {
    let resolved = |part: &Path| Some(dunce::canonicalize(part).ok()?.join(path.strip_prefix(part).ok()?));
    path.ancestors().find_map(resolved).map_or_else(|| path.to_owned(), |real| real.components().collect())
}

impl Deeds {
    fn of(event: &Event, may_repair: bool) -> Result<Self> {
        let (memory, mut deeds) = (Memory::open()?, Self::default());
        match (&event.reach, memory.claim(event.call)?) {
            (_, Claimed::Mark(Mark { root: Some(root), files })) => deeds.add_surveyed(&root, files, &memory)?,
            (Reach::Files(paths), Claimed::Mark(mark)) => {
                for path in paths {
                    let old = path.to_str().and_then(|path| mark.files.get(path)).and_then(|old| memory.text(*old));
                    deeds.add(path, old, read(path, &event.cwd)?, may_repair)?;
                }
            }
            (Reach::Files(paths), Claimed::Unmarked) if event.moment == Moment::After => {
                for path in paths {
                    let new = read(path, &event.cwd)?;
                    deeds.add(path, new.as_ref().and_then(|new| event.text_before(new)), new, may_repair)?;
                }
            }
            _ => {}
        }
        if !deeds.files.is_empty()
            && let Err(error) = deeds.remember(event.conversation, &memory)
        {
            log::warn!("this change will not be tested when the agent stops: {error:#}");
        }
        Ok(deeds)
    }

    fn add(&mut self, path: &Path, old: Option<String>, saved: Option<Decoded>, may_repair: bool) -> Result<()> {
        let (path, mut new) = (real_place(path), saved.as_deref().map(String::from));
        if old == new {
            return Ok(());
        }
        if let Some(saved) = saved.filter(|_| may_repair)
            && let Outcome::Repaired(repair) = repair(&saved)
        {
            brackets::save(&path, "the file", &saved, &repair.text)
                .with_context(|| format!("cannot save the repair of {}", path.display()))?;
            let changes = brackets::describe_repair(&saved, &repair);
            let words = format!("Its brackets were repaired, so read it again before the next edit.\n{changes}");
            self.repairs.push((path.clone(), words));
            new = Some(repair.text);
        }
        self.files.push(Saved { path, old, new });
        Ok(())
    }

    /// Nothing is repaired here: a command such as `git checkout` brings files that the agent did not write.
    fn add_surveyed(&mut self, root: &Path, mut before: FxHashMap<String, Digest>, memory: &Memory) -> Result<()> {
        let after = Survey::take(root, memory)?.into_digests();
        let changed =
            after.map(|(name, new)| (before.remove(&name), Some(new), name)).filter(|(old, new, _)| old != new);
        let mut changed = Vec::from_iter(changed);
        changed.extend(before.into_iter().map(|(name, old)| (Some(old), None, name)));
        for (old, new, name) in changed {
            let [old, new] = [old, new].map(|key| memory.text(key?));
            self.files.push(Saved { path: root.join(name), old, new });
        }
        self.files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(())
    }

    /// Notes the changes for the tests at the end. Nothing can be judged by a text that does not read, so a file
    /// that the agent left so gets its text from before that as the old one.
    fn remember(&mut self, conversation: Digest, memory: &Memory) -> Result<()> {
        let reads = |text: &Option<String>| text.as_deref().is_none_or(|text| reader::read(text).is_ok());
        self.files.iter().filter_map(|file| file.old.as_deref()).try_for_each(|old| memory.keep(old).map(drop))?;
        memory.with_conversation(conversation, |conversation| {
            for file in self.files.iter_mut().filter(|file| file.path.to_str().is_some()) {
                conversation.untested.entry(file.path.clone()).or_insert(file.old.as_deref().map(digest));
                if let Some(earlier) = conversation.unreadable.remove(&file.path).filter(|_| !reads(&file.old)) {
                    file.old = earlier.and_then(|key| memory.text(key));
                }
                if !reads(&file.new) {
                    conversation.unreadable.insert(file.path.clone(), file.old.as_deref().map(digest));
                }
            }
        })
    }
}
