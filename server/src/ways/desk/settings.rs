//! One project's settings, as an editor gives them. A value from the project's own files counts only once allowed.

use crate::workspace::Workspace;
use crate::workspace::choices::{Grant, Kept, Seen};
use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub struct Setting {
    pub name: &'static str,
    title: &'static str,
    meaning: &'static str,
}

const fn setting(name: &'static str, title: &'static str, meaning: &'static str) -> Setting {
    Setting { name, title, meaning }
}

pub const EVALUATION: Setting =
    setting("allow_evaluation", "Allow evaluation", "Agents could run any code in your REPL and edit source files.");
pub const AUTO_START: Setting = setting("auto_start", "Auto start", "Pillion would start whenever this project opens.");
pub const TOOLSETS: Setting = setting("toolsets", "Toolsets", "Agents would get these toolsets.");
pub const LAUNCH: Setting = setting("launch", "Launch command", "Pillion would run this command to start a REPL.");
pub const PORT_FILE: Setting =
    setting("port_file", "Port file", "Agents would use the REPL whose port is in this file.");
pub const POLICY_FILE: Setting =
    setting("policy_file", "Policy file", "Agents could evaluate whatever this policy file allows.");
/// Those that a server takes only when it starts.
pub const AT_START: [Setting; 4] = [TOOLSETS, LAUNCH, PORT_FILE, POLICY_FILE];

/// Whether each question was answered with a yes.
pub type Answers = BTreeMap<String, bool>;

impl Setting {
    /// What the answer about this value is remembered under.
    pub fn question(self, value: &Value) -> String {
        format!("{} = {value}", self.name)
    }

    /// The value, with nothing in it that could hide a part of it, and what allowing it would mean.
    pub fn explain(self, value: &Value) -> String {
        let visible = |c: char| if c.is_ascii_graphic() { c.to_string() } else { c.escape_debug().to_string() };
        format!("{}: {}\n\n{}", self.title, String::from_iter(value.to_string().chars().map(visible)), self.meaning)
    }
}

/// Values are checked where they are used, since no editor enforces a setting's type.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The person's, for all projects.
    own: Value,
    /// For this project alone.
    project: Value,
    /// Whether `project` is from the person's own configuration, and so needs no consent.
    trusted: bool,
    /// Whether the editor has a box for `allow_evaluation`, to be kept in step.
    pub has_box: bool,
    /// Whether the plugin has just changed that box itself.
    pub echo: bool,
}

impl Settings {
    /// The project's value, if that needs the person's consent.
    pub fn asked(&self, setting: Setting) -> Option<&Value> {
        let value = &self.project[setting.name];
        let is_harmless = *value == false && [EVALUATION, AUTO_START].contains(&setting);
        Some(value).filter(|value| !value.is_null() && !is_harmless && !self.trusted)
    }

    fn allowed(&self, setting: Setting, answers: &Answers) -> Option<&Value> {
        let is_allowed = self.asked(setting).is_none_or(|value| answers.get(&setting.question(value)) == Some(&true));
        Some(&self.project[setting.name]).filter(|value| is_allowed && !value.is_null())
    }

    pub fn value(&self, setting: Setting, answers: &Answers) -> &Value {
        self.allowed(setting, answers).unwrap_or(&self.own[setting.name])
    }

    pub fn differs(&self, other: &Self, Setting { name, .. }: Setting) -> bool {
        self.own[name] != other.own[name] || self.project[name] != other.project[name]
    }

    pub fn grant(&self) -> Grant {
        match (self.own[EVALUATION.name] == true, self.own["only_chosen"] == true) {
            (false, _) => Grant::Off,
            (true, true) => Grant::Chosen,
            (true, false) => Grant::All,
        }
    }

    pub fn evaluation(&self, answers: &Answers) -> Seen {
        Seen { own: self.grant(), project: self.allowed(EVALUATION, answers).map(|value| *value == true) }
    }

    pub fn text(&self, setting: Setting, answers: &Answers) -> Result<Option<String>> {
        let text = match self.value(setting, answers) {
            Value::Null => String::new(),
            Value::String(text) => text.trim().to_owned(),
            list @ Value::Array(_) if setting == TOOLSETS => Vec::<String>::deserialize(list)?.join(","),
            other => bail!("the setting \"{}\" cannot be {other}", setting.title),
        };
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    pub fn has_policy(&self, answers: &Answers) -> bool {
        !matches!(self.text(POLICY_FILE, answers), Ok(None))
    }

    /// The flags of `pillion serve`.
    pub fn flags(&self, workspace: &Workspace, kept: Kept, answers: &Answers) -> Result<Vec<OsString>> {
        let text = |setting| self.text(setting, answers);
        let file = |name: String| match name.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => workspace.root().join(name),
        };
        let policy = text(POLICY_FILE)?.map(file);
        let (mode, evaluation) = match policy {
            Some(_) => ("restricted".to_owned(), false),
            None => (kept.base.to_string(), kept.evaluation),
        };
        let given: [(&str, Option<OsString>); 5] = [
            ("--mode=", Some(mode.into())),
            ("--config=", policy.map(PathBuf::into_os_string)),
            ("--toolsets=", text(TOOLSETS)?.map(Into::into)),
            ("--launch=", text(LAUNCH)?.map(Into::into)),
            ("--port-file=", text(PORT_FILE)?.map(|name| file(name).into())),
        ];
        let flags = given.into_iter().filter_map(|(flag, value)| Some(OsString::from_iter([flag.into(), value?])));
        Ok(flags.chain(evaluation.then(|| "--evaluation".into())).collect())
    }
}
