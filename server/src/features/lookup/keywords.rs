//! A keyword: where something is defined under it, and where it is used.

use super::{SymbolQuery, uses};
use crate::index::Keywords;
use crate::index::sources::{Scope, Sources};
use crate::text::shorten;
use crate::threads::in_parallel;
use anyhow::{Context, Result, ensure};
use pillion_analysis::outline::Outline;
use pillion_syntax::form::{Name, Tree};
use pillion_syntax::position::Lines;
use std::path::PathBuf;

/// The keyword that `text` is in `scope`, without its colon.
pub(super) fn in_full(sources: &Sources, scope: &Scope, text: &str) -> Result<String> {
    let Some(rest) = text.strip_prefix("::") else { return Ok(text.trim_prefix(':').to_owned()) };
    let Name { namespace: alias, name } = Name::parse(rest);
    ensure!(alias.is_some() || scope.name != "user", "`{text}` needs `ns`, the namespace that it is read in");
    let aliased =
        |alias| scope.aliased(alias).or_else(|| sources.usual_meaning(alias).filter(|_| scope.name == "user"));
    let namespace = alias
        .map_or(Some(&*scope.name), aliased)
        .with_context(|| format!("{} has no alias for `{text}`", scope.name))?;
    Ok(format!("{namespace}/{name}"))
}

pub(super) fn describe(sources: &Sources, full: &str, query: &SymbolQuery) -> Result<String> {
    let (name, workspace) = (Name::parse(full), &sources.workspace);
    let files = Vec::from_iter(workspace.files().filter(|file| file.keywords.offsets(name).next().is_some()));
    let library =
        name.namespace.filter(|it| workspace.files_of(it).is_empty()).map_or_default(|it| sources.files_of(it));
    let mut text = format!(":{full}");
    for file in files.iter().copied().chain(&library) {
        for definition in file.keywords.definitions.iter().filter(|it| it.keyword[1..] == *full) {
            text += &format!(
                "\ndefined by {} at {}:{}",
                definition.definer,
                file.label,
                file.line_at(definition.span.start).0
            );
            if query.source {
                text += &format!("\n{}", file.text()?[definition.span.clone()].replace("\r\n", "\n"));
            }
        }
    }
    let in_data = in_data(sources, name);
    ensure!(
        text.len() > full.len() + 1 || !files.is_empty() || !in_data.is_empty(),
        "No file of the workspace has the keyword :{full}."
    );
    // Its uses are all that there is to say of a keyword that nothing defines.
    if query.references || text.len() == full.len() + 1 {
        text += &uses::listed(workspace, files, |file| file.keywords.offsets(name).collect())?;
    }
    Ok(text + &in_data)
}

fn in_data(sources: &Sources, name: Name) -> String {
    let workspace = &sources.index().workspace;
    let search = |path: &&PathBuf| {
        let text = workspace
            .read(path)
            .ok()
            .filter(|text| [name.name, name.namespace.unwrap_or_default()].iter().all(|it| text.contains(it)))?;
        let (tree, lines) = (Tree::parse(&text).ok()?, Lines::new(&text));
        let numbers = String::from_iter(
            Keywords::of(&tree, &Outline::of(&tree)).offsets(name).map(|at| format!(" {}", lines.line(at))),
        );
        (!numbers.is_empty()).then(|| format!("\n{}{}", workspace.display(path), shorten(&numbers, 200)))
    };
    let mut found =
        Vec::from_iter(in_parallel(&Vec::from_iter(sources.workspace.edn_files.iter()), search).into_iter().flatten());
    found.sort();
    if found.is_empty() { String::new() } else { format!("\nin EDN files:{}", found.concat()) }
}
