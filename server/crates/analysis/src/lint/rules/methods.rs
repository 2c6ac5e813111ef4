//! `(reify Runnable (runn [_]))`, or a method of `defrecord` that lacks its `this`.

use super::members::is_same_name;
use super::{Level, Report, did_you_mean, near};
use crate::model::{Arities, Class, MemberKind};
use crate::node::{Kind, Node};
use crate::resolve::Scene;

pub fn see<'a>(
    scene: &Scene<'a>,
    name: &Node<'a>,
    takes: Arities,
    owners: &[&'a Class],
    is_inline: bool,
    report: &mut Report,
) {
    let lineages: Option<Vec<_>> = owners.iter().map(|owner| scene.lineage(owner)).collect();
    let Some(lineages) = lineages.filter(|_| name.kind == Kind::Symbol) else { return };
    let methods =
        || lineages.iter().flatten().flat_map(|class| &class.members).filter(|it| it.kind == MemberKind::Method);
    let plain = name.name().name;
    // A name with `?` or the like is spelt out in a compiled protocol.
    let spelt = |method: &str| method.contains("__") || method.ends_with('_');
    let declared = methods().filter(|method| is_same_name(&method.name, plain)).map(|method| method.arities);
    // Only the inline forms are held to their interfaces when they are compiled.
    let level = if is_inline { Level::Error } else { Level::Warning };
    match declared.reduce(Arities::or).map(Arities::with_target) {
        None if methods().any(|method| spelt(&method.name)) || matches!(plain, "finalize" | "clone") => {}
        None => {
            let fix = near(plain, methods().map(|method| &*method.name)).map(did_you_mean).unwrap_or_default();
            let message = format!("`{plain}` is no method of what is implemented here");
            report.add(scene, name, level, "unresolved-protocol-method", message, fix);
        }
        Some(declared)
            if takes != Arities::ANY && !(0..32).any(|count| takes.takes(count) && declared.takes(count)) =>
        {
            let message = format!("`{plain}` is implemented with {takes} parameters");
            report.add(scene, name, level, "invalid-arity", message, format!("it has {declared}, the object included"));
        }
        Some(_) => {}
    }
}
