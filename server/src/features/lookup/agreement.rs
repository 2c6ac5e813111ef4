//! Compares a var that a REPL has loaded with its definition on disk, going by its metadata.

use crate::features::lookup::live::LiveVar;
use crate::index::sources::Written;
use pillion_analysis::outline::DefinitionKind;
use pillion_syntax::form::{Name, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Agreement {
    Same,
    /// It was last defined by a form that did not come from its file.
    Redefined,
    /// It came from its file, but its doc or arguments are not those now there.
    Differs,
}

impl Agreement {
    pub fn of(live: &LiveVar, written: &Written) -> Self {
        let definition = written.definition();
        let is_from_file = |file: &str| {
            let file = file.replace('\\', "/");
            let (name, label) = (file.rsplit('/').next().unwrap_or_default(), &written.file.label);
            let is_typed = name.starts_with("form-init") || !crate::workspace::files::is_source(name.as_ref());
            // A re-exported var has its original's file, and a library may define a var twice.
            let may_be_elsewhere = definition.original.is_some() || written.file.origin.jar_entry.is_some();
            label.rsplit(['/', ':']).next() == Some(name) || (may_be_elsewhere && !is_typed)
        };
        let differs = |live: Option<String>, written: Option<String>| live.zip(written).is_some_and(|(a, b)| a != b);
        // A library's own `defn` may rewrite the doc, as Schema's does.
        let is_plain = matches!(definition.kind, DefinitionKind::Function | DefinitionKind::Macro)
            && Name::parse(&definition.definer).in_core().is_some();
        let mut namesakes = written.file.definitions_of(live.name().namespace.unwrap_or_default(), &definition.name);
        let is_from_comment = !definition.in_comment
            && live.line != Some(definition.line as i64)
            && namesakes.any(|(_, other)| other.in_comment && live.line == Some(other.line as i64));
        if is_from_comment || live.file.as_deref().is_some_and(|file| !is_from_file(file)) {
            Agreement::Redefined
        } else if written.file.origin.jar_entry.is_none()
            && is_plain
            && ((live.undocumented && definition.doc.is_some())
                || differs(live.doc.clone(), definition.doc.clone())
                || differs(shape(live.arglists.as_deref()), shape(definition.arglists.as_deref())))
        {
            Agreement::Differs
        } else {
            Agreement::Same
        }
    }
}

/// The plain parameters of each arity. Destructuring prints in too many ways to compare.
fn shape(arglists: Option<&str>) -> Option<String> {
    let tree = Tree::parse(arglists?).ok()?;
    let mut shape = String::new();
    for arity in tree.forms().next()?.children() {
        for parameter in arity.children() {
            if parameter.is_keyword(":-") || parameter.kind().is_conditional() {
                return None;
            }
            shape.extend([parameter.symbol().map_or("_", |symbol| symbol.name), " "]);
        }
        shape.push('|');
    }
    Some(shape)
}
