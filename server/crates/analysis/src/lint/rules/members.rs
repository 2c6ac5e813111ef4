//! `(System/getEnv "HOME")`, `Long/MAX` or `String/.lenght`.

use super::{Level, Report, did_you_mean, near};
use crate::model::{Arities, Class, Member, MemberKind};
use crate::node::Node;
use crate::resolve::{Meaning, Scene};

pub fn see<'a>(scene: &Scene<'a>, node: &Node<'a>, meaning: Meaning<'a>, report: &mut Report) {
    let Meaning::Member(class, name) = meaning else { return };
    if name == "new" || class.members.iter().any(|member| is_meant(member, name)) || !report.wants(scene, node) {
        return;
    }
    let Some(lineage) = scene.lineage(class) else { return };
    let members = || lineage.iter().flat_map(|class| &class.members);
    if members().any(|member| is_meant(member, name)) {
        return;
    }
    let (dot, plain) = name.strip_prefix('.').map_or(("", name), |plain| (".", plain));
    let alike =
        members().filter(|member| is_meant(member, &format!("{dot}{}", member.name))).map(|member| &*member.name);
    let fix = match members().find(|member| *member.name == *plain) {
        Some(_) if dot.is_empty() => Some(format!("it is called on an object: `(.{plain} x)`")),
        _ => near(plain, alike).map(|name| did_you_mean(format_args!("{dot}{name}"))),
    };
    let what = if dot.is_empty() { "static member" } else { "method" };
    let message = format!("{} has no {what} `{plain}`", class.name);
    report.add(scene, node, Level::Error, "unresolved-member", message, fix.unwrap_or_default());
}

/// The counts that `Class/name` takes, if it exists and all of the class is known.
pub fn arities<'a>(scene: &Scene<'a>, class: &'a Class, name: &str) -> Option<Arities> {
    let lineage = if name == "new" { vec![class] } else { scene.lineage(class)? };
    let members = lineage.iter().flat_map(|class| &class.members).filter(|member| is_meant(member, name));
    let arities = members.map(|member| member.arities).reduce(Arities::or);
    match name {
        "new" => arities.or((!class.is_open).then_some(Arities::NONE)),
        _ if name.starts_with('.') => arities.map(Arities::with_target),
        _ => arities,
    }
}

fn is_meant(member: &Member, name: &str) -> bool {
    let (is_instance, name) = name.strip_prefix('.').map_or((false, name), |plain| (true, plain));
    (member.kind == MemberKind::Method) == is_instance && is_same_name(&member.name, name)
}

/// The compiler writes `-` as `_`.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let munged = |byte| if byte == b'-' { b'_' } else { byte };
    one.len() == other.len() && one.bytes().map(munged).eq(other.bytes().map(munged))
}
