//! Loading on the dialects other than the JVM: whole files, by their own `require` or `load-file`.

use super::Depth;
use super::classpath::Classpath;
use super::outcome::{Loaded, Outcome};
use super::plan::{Goal, Role, steps};
use super::source::Source;
use super::stamps::{Stamps, modified};
use super::survey::Survey;
use crate::repl::{Evaluation, Limits, Script, Turn};
use anyhow::{Result, bail};
use pillion_analysis::outline::DefinitionKind;
use serde_json::json;

static FORGET: Script = Script::new(include_str!("forget.cljc"));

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
    stamps: &mut Stamps,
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
        let old = stamps.files.get(&step.path).cloned().unwrap_or_default();
        let forced = whole == Some(Depth::All) || (whole.is_some() && step.role == Role::Asked);
        let follows = step.requires.iter().any(|ns| outcome.loaded.contains(ns));
        if !forced && !follows && old.modified.is_some() && old.modified == modified(&step.path) {
            continue;
        }
        let source = Source::read(&repl.workspace, &step.path).await?;
        if step.role == Role::Optional && old.modified.is_none() {
            stamps.files.insert(step.path.clone(), source.stamp);
            continue;
        }
        if source.forbids_reload() && old.modified.is_some() {
            outcome.frozen.push(step.ns.clone());
            continue;
        }
        if repl.runs_scripts() {
            let departed = old.vars.difference(&source.stamp.vars).map(String::as_str);
            let names = Vec::from_iter(departed.chain(source.names_of(&[DefinitionKind::Multimethod])));
            repl.query::<()>(&FORGET, json!({"ns": step.ns, "names": names})).await?;
        }
        turn.caller.progress(format!("Loading {}", step.ns));
        if let Err(error) = run(turn, &repl.driver().load_code(&step.ns, &repl.site.there(&step.path)), limits).await {
            outcome.fail(format!("loading {}: {error:#}", repl.workspace.display(&step.path)));
            if source.text.starts_with('\u{feff}') {
                outcome
                    .remark("The file starts with a byte-order mark, which nbb cannot read. Save it without.".into());
            }
            break;
        }
        stamps.files.insert(step.path.clone(), source.stamp);
        outcome.loaded.push(step.ns.clone());
    }
    Ok(outcome.finish(&turn.repl))
}
