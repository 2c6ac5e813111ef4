//! Adds what the workspace's files know to the fix for an unresolved name. A REPL knows only what it has loaded.

use crate::index::Snapshot;
use crate::repl::Failure;

pub fn advise(failure: &mut Failure, snapshot: &Snapshot) {
    let Some(unresolved) = &mut failure.unresolved else { return };
    let owners = unresolved.owners.get_or_insert_default();
    for file in snapshot.files_defining(&unresolved.name).iter().take(20) {
        let definitions = file.outline.definitions.iter().filter(|it| it.name == unresolved.name);
        for definition in definitions.filter(|it| !it.private && !it.in_comment) {
            let owner = &file.outline.namespace_of(definition).name;
            let is_here = unresolved.ns == *owner;
            owners.extend((!is_here && !owners.contains(owner)).then(|| owner.clone()));
        }
    }
    if let Some(qualifier) = &unresolved.qualifier {
        let ends_so = |ns: &&str| ns.rsplit('.').next() == Some(qualifier) || ns == qualifier;
        let called = snapshot.usual_meaning(qualifier).into_iter().chain(snapshot.namespaces().filter(ends_so));
        unresolved.called.get_or_insert_default().splice(..0, called.map(String::from));
    }
}
