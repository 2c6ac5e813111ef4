//! Loading on the dialects other than the JVM: whole files, by their own `require` or `load-file`.

use super::Depth;
use super::classpath::Classpath;
use super::outcome::{Loaded, Outcome};
use super::plan::{Goal, Role, read, steps};
use super::survey::Survey;
use crate::repl::{Evaluation, Limits, Script, Turn};
use anyhow::{Result, bail};
use pillion_analysis::outline::DefinitionKind;
use serde_json::json;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::SystemTime;

static FORGET: Script = Script::new(include_str!("forget.cljc"));

/// By file, its time when it was loaded, and its vars.
pub type Sent = HashMap<PathBuf, (Option<SystemTime>, BTreeSet<String>)>;

/// Evaluates `code` without moving the session, as `load-file` can. An error ends with what the code printed.
async fn run(turn: &mut Turn, code: &str, limits: &Limits<'_>) -> Result<()> {
    let ns = turn.ns();
    let evaluated = turn.eval(&Evaluation::of(code, limits.remaining())?).await?;
    turn.go_to(&ns);
    match evaluated.problem(&turn.repl) {
        Some(problem) => bail!("{}", format!("{problem}\n{}", evaluated.events.render_within(3_000)).trim_end()),
        None => Ok(()),
    }
}

/// `ns` is a checked symbol.
pub async fn require(turn: &mut Turn, ns: &str, limits: &Limits<'_>) -> Result<Loaded> {
    let mut outcome = Outcome::default();
    match run(turn, &format!("(require '{ns} :reload)"), limits).await {
        Ok(()) => outcome.loaded.push(ns.to_owned()),
        Err(error) => outcome.fail(format!("{error:#}")),
    }
    Ok(outcome.finish(&turn.repl))
}

pub async fn load(
    turn: &mut Turn,
    classpath: &Classpath<'_>,
    goal: &Goal,
    sent: &mut Sent,
    limits: &Limits<'_>,
) -> Result<Loaded> {
    let (repl, whole, mut outcome, mut survey) = (classpath.repl, goal.whole, Outcome::default(), Survey::default());
    let mut steps = steps(classpath, goal).await?;
    steps.retain(|step| step.role != Role::Dependent && outcome.admit(classpath, step, None));
    survey.compare(classpath, steps.iter().map(|step| (step.path.as_path(), step.ns.as_str())).collect()).await?;
    // These dialects read a file themselves.
    let differing = Vec::from_iter(steps.iter().filter(|step| survey.differs(&step.path)));
    if !differing.is_empty() {
        let (name, directory) = (&repl.name, repl.site.directory.display());
        let why = format!("`{name}` reads its own copy of the files, in {directory}, where it differs. Copy it there");
        differing.iter().for_each(|step| outcome.refuse(repl, &step.path, &why));
        return Ok(outcome.finish(repl));
    }
    for step in &steps {
        let (then, old_vars) = sent.get(&step.path).cloned().unwrap_or_default();
        let now = step.path.metadata().and_then(|about| about.modified()).ok();
        let forced = whole == Some(Depth::All) || (whole.is_some() && step.role == Role::Asked);
        let follows = step.requires.iter().any(|ns| outcome.loaded.contains(ns));
        if !forced && !follows && then.is_some() && then == now {
            continue;
        }
        let (text, outline) = read(&repl.workspace, &step.path).await?;
        let defined = |wanted: fn(DefinitionKind) -> bool| {
            let definitions = outline.definitions.iter().filter(move |found| wanted(found.kind) && !found.in_comment);
            definitions.map(|found| found.name.clone())
        };
        let vars = BTreeSet::from_iter(defined(|kind| kind.is_var() && kind != DefinitionKind::Declaration));
        if step.role == Role::Optional && then.is_none() {
            sent.insert(step.path.clone(), (now, vars));
            continue;
        }
        if outline.namespace().is_some_and(|namespace| namespace.no_reload) && then.is_some() {
            outcome.frozen.push(step.ns.clone());
            continue;
        }
        if repl.runs_scripts() {
            let departed = old_vars.difference(&vars).cloned();
            let names = Vec::from_iter(departed.chain(defined(|kind| kind == DefinitionKind::Multimethod)));
            repl.query::<()>(&FORGET, json!({"ns": step.ns, "names": names})).await?;
        }
        turn.caller.progress(format!("Loading {}", step.ns));
        if let Err(error) = run(turn, &repl.driver().load_code(&step.ns, &repl.site.there(&step.path)), limits).await {
            outcome.fail(format!("loading {}: {error:#}", repl.workspace.display(&step.path)));
            if text.starts_with('\u{feff}') {
                outcome
                    .remark("The file starts with a byte-order mark, which nbb cannot read. Save it without.".into());
            }
            break;
        }
        sent.insert(step.path.clone(), (now, vars));
        outcome.loaded.push(step.ns.clone());
    }
    Ok(outcome.finish(&turn.repl))
}
