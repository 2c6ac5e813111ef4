//! The types that implement a protocol, and the dispatch values of a multimethod.

use crate::index::sources::{VarName, Written};
use crate::index::{Snapshot, SourceFile, Usage};
use crate::text::shorten;
use pillion_analysis::outline::DefinitionKind;
use pillion_syntax::form::{Form, Tree};

const MOST: usize = 100;

/// Gives each with its offset in the file.
type Finder = fn(&SourceFile, &[usize]) -> Vec<(usize, String)>;

pub(super) fn of(workspace: &Snapshot, var: &VarName, written: &Written) -> String {
    let (heading, find): (_, Finder) = match written.definition().kind {
        DefinitionKind::Protocol => ("implemented by", implementations),
        DefinitionKind::Multimethod => ("dispatch values", dispatch_values),
        _ => return String::new(),
    };
    let (home, mut lines) = (&written.file.origin.path, Vec::new());
    let target = workspace.target(home, &var.namespace, &var.name);
    let own = Some(&written.file).filter(|file| workspace.file(&file.origin.path).is_none());
    for file in own.into_iter().chain(workspace.family(home, &var.namespace).users) {
        let uses = workspace.references_in_file(file, target).into_iter().filter(|it| it.usage != Usage::Definition);
        let ends = Vec::from_iter(uses.map(|it| it.span.end));
        let found = if ends.is_empty() || lines.len() > MOST { Vec::new() } else { find(file, &ends) };
        lines.extend(
            found.iter().map(|(at, what)| format!("\n  {} {}:{}", shorten(what, 80), file.label, file.line_at(*at).0)),
        );
    }
    let more = if lines.len() > MOST { "\n  [cut. `references` has more.]" } else { "" };
    lines.truncate(MOST);
    if lines.is_empty() { String::new() } else { format!("\n{heading}:{}{more}", lines.concat()) }
}

/// `ends` are where the file's uses of the var end.
fn dispatch_values(file: &SourceFile, ends: &[usize]) -> Vec<(usize, String)> {
    let methods = file.outline.definitions.iter().filter(|it| ends.binary_search(&it.name_span.end).is_ok());
    methods.filter_map(|it| Some((it.span.start, it.dispatch.clone()?))).collect()
}

fn implementations(file: &SourceFile, ends: &[usize]) -> Vec<(usize, String)> {
    let text = file.text().unwrap_or_default();
    let Ok(tree) = Tree::parse(&text) else { return Vec::new() };
    let named = |form: Form| (form.span().start, form.compact());
    let mut found = Vec::new();
    for protocol in
        tree.root().descendants().filter(|it| it.symbol().is_some() && ends.binary_search(&it.span().end).is_ok())
    {
        let Some(call) = protocol.ancestors().find(|it| it.head().is_some()) else { continue };
        match call.head().map_or("", |head| head.name) {
            "defrecord" | "deftype" | "extend-type" | "extend" => found.extend(call.child(1).map(named)),
            "extend-protocol" => found.extend(
                call.children()
                    .skip(2)
                    .filter(|it| it.child(1).is_none_or(|second| !second.kind().is_bracketed()))
                    .map(named),
            ),
            head @ ("reify" | "specify" | "specify!") => {
                let holder = file.definition_at(call.span().start).map_or_default(|name| format!(" in {name}"));
                found.push((call.span().start, format!("{head}{holder}")));
            }
            _ => {}
        }
    }
    found
}
