//! Checks our entry in each client's config, by reading alone.

use super::Verdict::{self, Broken, Good, Note};
use crate::ways::clients::{Client, Configured, Programs, Scope, find_flag, is_standalone};
use crate::workspace::Workspace;
use anyhow::Result;
use clap::ValueEnum;
use pillion_relay::rendezvous::Rendezvous;
use std::collections::HashSet;
use std::path::Path;

/// Also whether a server is needed, which it is unless every client runs `pillion mcp`.
pub fn check(workspace: &Workspace) -> Result<(Vec<Verdict>, bool)> {
    let (mut verdicts, mut seen, mut standalone) = (Vec::new(), Vec::new(), 0);
    for (&client, scope) in Client::value_variants().iter().flat_map(|c| [(c, Scope::Project), (c, Scope::Global)]) {
        let (scope, file) = (client.scope(scope), client.file(scope, workspace)?);
        if seen.contains(&file) {
            continue;
        }
        let which = format!("{} ({})", client.title(), workspace.display(&file));
        verdicts.extend(match client.configured(&file, workspace) {
            Err(error) => Some(Broken(format!("{which}: {error:#}"), "Mend that file.".into())),
            Ok(None) => None,
            Ok(Some(Configured::Disabled)) => Some(Note(format!("{which} has Pillion switched off"))),
            Ok(Some(Configured::Remote)) => Some(Note(format!("{which} connects by HTTP, which is not checked"))),
            Ok(Some(Configured::Command(words))) => {
                standalone += usize::from(is_standalone(&words));
                Some(check_command(client, scope, &which, &words, workspace))
            }
        });
        seen.push(file);
    }
    let needs_server = standalone == 0 || standalone < verdicts.len();
    if verdicts.is_empty() {
        verdicts.push(Note("none is set up: run `pillion setup`. The VS Code extension needs none.".into()));
    }
    verdicts.extend(check_hooks(workspace)?);
    Ok((verdicts, needs_server))
}

fn check_hooks(workspace: &Workspace) -> Result<Vec<Verdict>> {
    let (mut verdicts, mut seen) = (Vec::new(), HashSet::new());
    for (&client, scope) in Client::value_variants().iter().flat_map(|c| [(c, Scope::Project), (c, Scope::Global)]) {
        let (scope, file) = (client.scope(scope), client.hooks_file(scope, workspace)?);
        let which = format!("{}'s hooks ({})", client.title(), workspace.display(&file));
        let global = if scope == Scope::Global { " --global" } else { "" };
        // Whatever else is wrong with such a file is the client's to tell.
        let programs = client.hooked(&file).ok().filter(|_| seen.insert(file)).unwrap_or_default();
        verdicts.extend(programs.iter().map(|command| {
            match which::which_in(command, std::env::var_os("PATH"), workspace.root()) {
                Ok(program) => Good(format!("{which} run {}", program.display())),
                Err(_) => Broken(
                    format!("{which} run `{command}`, which is not there or not on PATH"),
                    format!("Run `pillion setup {}{global} --hook`.", client.name()),
                ),
            }
        }));
    }
    Ok(verdicts)
}

fn check_command(client: Client, scope: Scope, which: &str, words: &[String], workspace: &Workspace) -> Verdict {
    let is_standalone = is_standalone(words);
    let broken = |fault: &str| {
        let global = if scope == Scope::Global { " --global" } else { "" };
        let standalone = if is_standalone { " --standalone" } else { "" };
        Broken(format!("{which} {fault}"), format!("Run `pillion setup {}{global}{standalone}`.", client.name()))
    };
    let Some((command, arguments)) = words.split_first() else { return broken("has no command") };
    let Ok(program) = which::which_in(command, std::env::var_os("PATH"), workspace.root()) else {
        return broken(&format!("runs `{command}`, which is not there or not on PATH"));
    };
    let (ours, target) = match is_standalone {
        true => (Programs::running().pillion(), find_flag(arguments, "--cwd").map(|(_, folder)| folder)),
        false => (Programs::running().relay(), arguments.first().map(String::as_str)),
    };
    let target = Rendezvous::at(&workspace.root().join(target.unwrap_or_default()));
    let elsewhere = format!("leads to {}, not to this workspace", target.workspace().display());
    if !is_same(&program, &ours) {
        Note(format!("{which} runs {}, not {}, so it was not checked", program.display(), ours.display()))
    } else if !is_standalone && arguments.len() > 1 {
        broken("gives the relay more than its one argument")
    } else if !is_same(target.workspace(), workspace.root()) {
        let is_for_another_project = scope == Scope::Global && target.workspace().is_dir();
        if is_for_another_project { Note(format!("{which} {elsewhere}")) } else { broken(&elsewhere) }
    } else if scope == Scope::Project && find_flag(arguments, "--mode").is_some() {
        Note(format!("{which} has a --mode, which a commit would grant to everyone who checks the project out"))
    } else {
        Good(format!("{which} runs {}{}", program.display(), if is_standalone { " mcp" } else { "" }))
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
