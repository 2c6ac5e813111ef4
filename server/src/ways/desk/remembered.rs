//! Takes over what a plugin of version 0.1.0 remembered in its own folder: one small file a project, which names it.
//!
//! Where editors disagree, the narrower mode and the refusal hold. The files are left as they are.

use super::editor::Editor;
use super::files::real;
use super::settings::{AUTO_START, Answers, EVALUATION, LAUNCH, POLICY_FILE, PORT_FILE, Setting, TOOLSETS};
use crate::workspace::Workspace;
use crate::workspace::choices::{Choices, Grant, Kept, Seen};
use crate::workspace::mode::Mode;
use anyhow::Result;
use pillion_syntax::edn;
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Each setting's name in VS Code and in Emacs.
const NAMES: [(Setting, &str, &str); 6] = [
    (EVALUATION, "allowEvaluation", "pillion-allow-evaluation"),
    (AUTO_START, "autoStart", "pillion-auto-start"),
    (TOOLSETS, "toolsets", "pillion-toolsets"),
    (LAUNCH, "launchCommand", "pillion-launch-command"),
    (PORT_FILE, "portFile", "pillion-port-file"),
    (POLICY_FILE, "policyFile", "pillion-policy-file"),
];

struct Remembered {
    root: PathBuf,
    kept: Kept,
    seen: Seen,
    answers: Answers,
}

/// Does so once for each editor and project.
pub fn take_over(editor: &Editor, workspace: &Workspace) -> Result<()> {
    if Choices::of(workspace)?.editors.contains_key(&editor.name()) {
        return Ok(());
    }
    let folders = [editor.home.clone(), editor.home.join("projects")];
    let files = folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
    // VS Code had a file for each name that the folder was opened by.
    for old in files.filter_map(|file| read(&file.path())).filter(|old| real(&old.root) == workspace.root()) {
        Choices::change(workspace, |choices| {
            choices.kept = Some(choices.kept.map_or(old.kept, |kept| kept.within(old.kept)));
            choices.editors.insert(editor.name(), old.seen);
            for (question, is_allowed) in old.answers {
                *choices.answers.entry(question).or_insert(true) &= is_allowed;
            }
        })?;
    }
    Ok(())
}

fn read(file: &Path) -> Option<Remembered> {
    let text = || std::fs::read_to_string(file).ok();
    match file.extension()?.to_str()? {
        "json" => of_json(&serde_json::from_str(&text()?).ok()?),
        "eld" => of_lisp(edn::read(&text()?).ok()?.as_items()?),
        _ => None,
    }
}

fn kept(mode: &Value, evaluation: bool) -> Kept {
    let base = Mode::deserialize(mode).ok().filter(|mode| matches!(mode, Mode::Edit | Mode::Readonly));
    Kept { base: base.unwrap_or_default(), evaluation }
}

fn grant(is_on: bool) -> Grant {
    if is_on { Grant::All } else { Grant::Off }
}

/// VS Code's and Neovim's. Neovim did not tell the option of one project from that of all.
fn of_json(old: &Value) -> Option<Remembered> {
    let answer = |(question, answer): (&String, &Value)| {
        let (name, value) = question.strip_prefix("\"pillion.")?.split_once("\": ")?;
        let (setting, ..) = NAMES.iter().find(|(_, known, _)| *known == name)?;
        Some((setting.question(&serde_json::from_str(value).ok()?), *answer == true))
    };
    Some(Remembered {
        root: old["folder"].as_str().or(old["root"].as_str())?.into(),
        kept: kept(&old["mode"], old["evaluation"] == true),
        seen: Seen {
            own: grant(old["setting"]["own"] == true || old["option"] == true),
            project: old["setting"]["project"].as_bool().or(old["option"].as_bool()),
        },
        answers: old["answers"].as_object().into_iter().flatten().filter_map(answer).collect(),
    })
}

/// Emacs's property list, which reads as EDN with a symbol for the dot of each pair.
fn of_lisp(list: &[edn::Value]) -> Option<Remembered> {
    let get = |key| list.chunks(2).find(|pair| pair[0].as_keyword() == Some(key)).and_then(|pair| pair.get(1));
    let symbol = |key| get(key).and_then(edn::Value::as_symbol);
    let answers = get("answers").and_then(edn::Value::as_items).unwrap_or_default();
    Some(Remembered {
        root: get("root")?.as_str()?.into(),
        kept: kept(&json!(get("mode").and_then(edn::Value::as_str)), symbol("evaluation") == Some("t")),
        seen: Seen {
            own: grant(symbol("own-setting") == Some("on")),
            project: symbol("project-setting").map(|it| it == "on"),
        },
        answers: answers.iter().filter_map(lisp_answer).collect(),
    })
}

/// `((NAME . VALUE) . t)` for a yes, and `((NAME . VALUE))` for a no.
fn lisp_answer(answer: &edn::Value) -> Option<(String, bool)> {
    let (pair, verdict) = answer.as_items()?.split_first()?;
    let (name, value) = pair.as_items()?.split_first()?;
    let (setting, ..) = NAMES.iter().find(|(.., known)| name.as_symbol() == Some(known))?;
    let value = match value {
        [] => json!(""),
        [dot, value] if dot.as_symbol() == Some(".") => value.as_str().map_or(json!(true), |text| json!(text)),
        items => items.iter().map(edn::Value::as_str).collect(),
    };
    Some((setting.question(&value), !verdict.is_empty()))
}
