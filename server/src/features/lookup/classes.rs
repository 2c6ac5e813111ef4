//! A Java class or one of its members, read from the JDK or a jar.

use crate::index::sources::{Scope, Sources};
use crate::text::{ANSWER_LIMIT, shorten};
use pillion_analysis::model::{Signature, default_import};
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_syntax::form::Name;
use std::collections::{BTreeMap, VecDeque};

/// Where a class that is not imported is looked for.
const PACKAGES: [&str; 7] =
    ["java.util", "java.io", "java.time", "java.net", "java.nio.file", "java.util.concurrent", "clojure.lang"];

/// For `UUID`, `java.util.UUID`, `UUID/randomUUID`, `String/.length` or `File.`. Nothing if there is no such class.
pub(super) fn describe(sources: &Sources, scope: &Scope, text: &str) -> Option<Result<String, String>> {
    let (class, member) = match Name::parse(text) {
        Name { namespace: Some(class), name } => (class, Some(name)),
        _ => text.strip_suffix('.').map_or((text, None), |class| (class, Some("new"))),
    };
    class.rsplit('.').next().filter(|short| short.starts_with(char::is_uppercase))?;
    let known = scope.imported(class).or(default_import(class)).or(class.contains('.').then_some(class));
    let candidates =
        known.map_or_else(|| PACKAGES.map(|package| format!("{package}.{class}")).into(), |it| vec![it.to_owned()]);
    sources.with_program(|program, from| {
        let world = program.seen_from(from);
        let (class, own) =
            candidates.into_iter().find_map(|name| world.signatures(&name).map(|found| (name, found)))?;
        let supers = Vec::from_iter(own.supers.iter().filter(|it| *it != "java.lang.Object").cloned());
        let (mut members, mut pending, mut seen) = (own.members, VecDeque::from(own.supers), Vec::new());
        // A whole class is shown without what it inherits.
        while let Some(name) = pending.pop_front().filter(|_| member.is_some_and(|it| it != "new")) {
            if let Some(inherited) = (!seen.contains(&name)).then(|| world.signatures(&name)).flatten() {
                members.extend(inherited.members);
                pending.extend(inherited.supers);
            }
            seen.push(name);
        }
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for Signature { name, types } in &members {
            let overloads = by_name.entry((name != "new", name.starts_with('.'), name.as_str())).or_default();
            overloads.extend((!overloads.contains(&types.as_str())).then_some(types.as_str()));
        }
        let Some(member) = member else {
            let kind = if own.is_interface { "interface" } else { "class" };
            let supers =
                if supers.is_empty() { String::new() } else { format!("; inherits from {}", supers.join(", ")) };
            let lines =
                String::from_iter(by_name.iter().map(|((.., name), types)| format!("\n{name} {}", types.join(" | "))));
            return Some(Ok(format!("{class}\n{kind}{supers}{}", shorten(&lines, ANSWER_LIMIT * 3 / 4))));
        };
        let is_meant = |name: &str| name == member || name.trim_start_matches(['.', '-']) == member;
        let found = by_name.iter().filter(|((.., name), _)| is_meant(name));
        let lines = Vec::from_iter(found.flat_map(|((.., name), all)| {
            all.iter().map(|types| format!("{class}/{name} {types}")).collect::<Vec<_>>()
        }));
        let near = || did_you_mean(&near_names(member, by_name.keys().map(|(.., name)| *name)));
        Some(if lines.is_empty() {
            Err(format!("{class} has no public `{member}`.{}", near()))
        } else {
            Ok(lines.join("\n"))
        })
    })
}
