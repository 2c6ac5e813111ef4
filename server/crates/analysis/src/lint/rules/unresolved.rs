//! `(str/trim s)` without its require, `(fitler odd? xs)`, `(UUID/randomUUID)` without its import, or a function that is
//! called above its definition.

use super::{Found, Level, Report, did_you_mean, line_of, near};
use crate::model::{Namespace, Platform, standard};
use crate::munge;
use crate::node::Node;
use crate::resolve::{Certainty, Local, Meaning, Missing, Role, Scene};
use pillion_syntax::position::Position;
use pillion_syntax::reader::MAX_FAULTS;
use rustc_hash::{FxHashMap, FxHashSet};

/// Where the classes that code most often forgets to import are.
const PACKAGES: &str = "java.util java.io java.time java.net java.nio.file java.util.concurrent clojure.lang \
    java.util.concurrent.atomic java.nio.charset java.nio java.time.format java.time.temporal java.util.regex \
    java.text java.sql java.security java.math java.lang java.lang.reflect java.util.zip java.net.http";
/// The namespaces whose vars are most often written bare.
const OFTEN_REFERRED: [&str; 4] = ["clojure.test", "clojure.pprint", "clojure.string", "clojure.set"];

#[derive(Default)]
pub struct Unresolved<'a> {
    /// The locals whose scope has ended, in this top-level form and in the one before.
    ended: [Vec<Local<'a>>; 2],
    /// By offset: each bare name that was reported, and whether that stands only if the file defines it later.
    names: FxHashMap<usize, (&'a str, bool)>,
    /// The bare names that something unseen may have defined. If the file does so later, hardly anything else did.
    doubtful: Vec<(usize, &'a str)>,
    pub is_for_javascript: bool,
}

impl<'a> Unresolved<'a> {
    pub fn unbound(&mut self, local: Local<'a>) {
        self.ended[0].push(local);
    }

    pub fn finish_form(&mut self) {
        self.ended.swap(0, 1);
        self.ended[0].clear();
    }

    /// Notes a name that is not known for sure to be undefined.
    pub fn see_doubtful(&mut self, scene: &Scene<'a>, node: &Node<'a>, role: Role, meaning: Meaning) {
        let is_unknown = matches!(meaning, Meaning::Unknown(None) | Meaning::Missing(Missing::Name));
        let is_in_function = scene.mood.in_function && !scene.mood.in_comment;
        if is_unknown
            && (is_in_function || scene.mood.certainty == Certainty::Sure && !scene.mood.in_comment)
            && (role == Role::Head || role == Role::Value && scene.mood.certainty == Certainty::Sure)
            && !scene.namespace.refers.contains_key(node.text)
            && node.name().namespace.is_none()
            && self.doubtful.len() < MAX_FAULTS
            && !scene.may_be_bound(node)
        {
            self.doubtful.extend(node.at().map(|at| (at, node.text)));
        }
    }

    pub fn see(&mut self, scene: &Scene<'a>, node: &Node<'a>, role: Role, meaning: Meaning<'a>, report: &mut Report) {
        let Meaning::Missing(missing) = meaning else { return self.see_doubtful(scene, node, role, meaning) };
        let is_js = scene.platform == Platform::JavaScript;
        let level = match role {
            Role::Hint { .. } if is_js => return,
            // A hint that nothing needs may name a protocol.
            Role::Hint { is_checked: false } if matches!(scene.global(node.text), Meaning::Var(_)) => return,
            Role::Hint { is_checked: false } => Level::Warning,
            Role::Template | Role::Quoted => return,
            _ if node.is_marked(":cljs.analyzer/no-resolve") => return,
            _ => Level::Error,
        };
        let is_likely = scene.mood.certainty == Certainty::Likely;
        if !report.wants(scene, node) || (is_likely && scene.may_be_bound(node)) {
            return;
        }
        if report.is_weighing() {
            return report.add(scene, node, level, "unknown", String::new(), String::new());
        }
        let (rule, message, fix) = match missing {
            Missing::Name | Missing::Class(_)
                if role != Role::Imported
                    && (!node.text.contains('.') || node.text.ends_with('.') || node.text.contains('/')) =>
            {
                let name = if let Missing::Class(class) = missing { class } else { node.text.trim_suffix('.') };
                let fix = self.fix_for_name(scene, node, name, matches!(missing, Missing::Class(_)));
                self.names.extend(node.at().map(|at| (at, (name, is_likely && fix.is_none()))));
                ("unresolved-symbol", format!("`{name}` is not defined"), fix)
            }
            Missing::Name => ("unresolved-symbol", format!("`{}` is not defined", node.text), None),
            Missing::Class(class) => {
                let fix = import_for(scene, class.rsplit('.').next().unwrap_or(class));
                ("unresolved-symbol", format!("there is no class {class}"), fix)
            }
            Missing::Qualifier(qualifier) => {
                self.is_for_javascript |= matches!(qualifier.split('.').next(), Some("js" | "goog" | "cljs"));
                let what = if qualifier.contains('.') { "namespace" } else { "alias" };
                ("unresolved-namespace", format!("unknown {what} `{qualifier}`"), require_for(scene, qualifier, node))
            }
            Missing::Var(namespace, name) => {
                if namespace == scene.namespace.name {
                    self.names.extend(node.at().map(|at| (at, (name, false))));
                }
                ("unresolved-var", format!("{namespace} has no `{name}`"), near_var(scene, namespace, name, node))
            }
        };
        report.add(scene, node, level, rule, message, fix.unwrap_or_default());
    }

    fn fix_for_name(&mut self, scene: &Scene<'a>, node: &Node<'a>, name: &'a str, is_class: bool) -> Option<String> {
        let here = &scene.namespace;
        if matches!(name, "catch" | "finally") {
            return Some("it belongs inside `try`, which may be closed too early".into());
        }
        let mut ended = self.ended.iter().flat_map(|locals| locals.iter().rev().take(200));
        if let Some((start, end)) = ended.find(|local| local.name == name).and_then(|local| local.binder)
            && node.at().is_some_and(|at| at >= end && is_indented_under(scene.text, start, at))
        {
            let Position { line, column } = Position::of(scene.text, end - 1);
            let bound = line_of(scene, start);
            return Some(format!(
                "the form on line {bound} binds it, but is closed at {line}:{column}; that `)` belongs after this use"
            ));
        }
        if name.starts_with(char::is_uppercase)
            && let Some(import) = import_for(scene, name)
        {
            return Some(import);
        }
        let in_js =
            standard::namespace("cljs.core", Platform::JavaScript).is_some_and(|core| core.vars.contains_key(name));
        if in_js && scene.platform != Platform::JavaScript && here.core_excluded.iter().all(|it| **it != *name) {
            self.is_for_javascript = true;
            return Some("only ClojureScript has it".into());
        }
        let has_it = |namespace: &&str| matches!(scene.var(namespace, scene.platform, name), Meaning::Var(it) if !it.var.is_private);
        let aliased = here.aliases.keys().filter(|alias| here.aliased(alias).as_ref().is_some_and(has_it)).min();
        let core = standard::namespace(scene.platform.core(), scene.platform).into_iter().flat_map(|core| &core.vars);
        let vars =
            core.filter(|(_, var)| !var.is_private).chain(&here.vars).map(|(name, _)| name).chain(here.refers.keys());
        let whole =
            here.refers_all.iter().filter_map(|(namespace, _)| find(scene, namespace)).flat_map(|it| it.vars.keys());
        let special = ["if", "do", "def", "try", "throw", "recur", "new", "quote", "var", "set!", "catch", "finally"];
        let values = vars.chain(whole).map(|name| &**name).chain(scene.locals.names()).chain(special);
        let candidates = values.filter(|_| !is_class).chain(here.imports.keys().map(|name| &**name));
        (aliased.map(|alias| did_you_mean(format_args!("{alias}/{name}"))))
            .or_else(|| OFTEN_REFERRED.into_iter().find(has_it).map(|it| format!("it needs `[{it} :refer [{name}]]`")))
            .or_else(|| near(name, candidates.filter(|it| *it != name)).map(did_you_mean))
    }

    /// Rewords what the file defines further down.
    pub fn finish(mut self, text: &str, namespaces: &[Namespace], found: &mut Vec<Found>) {
        for (at, name) in self.doubtful {
            if super::super::defined(namespaces, name).is_some_and(|var| var.is_settled) {
                found.push(Found::new(at, Level::Warning, "unresolved-symbol", String::new()));
                self.names.entry(at).or_insert((name, true));
            }
        }
        let mut said = FxHashSet::default();
        found.retain_mut(|found| {
            let name = self.names.get(&found.at).filter(|_| found.rule.starts_with("unresolved"));
            let later = name
                .and_then(|(name, _)| super::super::defined(namespaces, name))
                .filter(|var| var.span().start > found.at);
            if let Some(((name, _), var)) = name.zip(later) {
                let line = Position::of(text, var.span().start).line;
                found.message = format!("`{name}` is used before it is defined");
                let declare = if var.is_macro { String::new() } else { format!(", or add `(declare {name})`") };
                found.fix = format!("move the definition on line {line} above this{declare}");
            }
            // One cause is named once in each top-level form, each of which starts at the margin.
            let form = || text[..found.at].rfind("\n(");
            let is_new = !found.rule.starts_with("unresolved") || said.insert((form(), found.message.clone()));
            is_new && (later.is_some() || !name.is_some_and(|(_, is_doubtful)| *is_doubtful))
        });
    }
}

/// Whether no line from `start` to `at` stands left of the form at `start`, or level with it.
fn is_indented_under(text: &str, start: usize, at: usize) -> bool {
    let column = start - text[..start].rfind('\n').map_or(0, |end| end + 1);
    let lines = text[start..=at].split('\n').skip(1).filter(|line| !line.trim().is_empty());
    lines.map(|line| line.len() - line.trim_start().len()).all(|indent| indent > column)
}

fn find<'s>(scene: &'s Scene, namespace: &str) -> Option<&'s Namespace> {
    let own = (namespace == scene.namespace.name).then_some(&scene.namespace);
    own.or(standard::namespace(namespace, scene.platform))
        .or_else(|| scene.shelf.namespace(namespace, scene.platform).found())
}

pub fn near_var(scene: &Scene, namespace: &str, name: &str, node: &Node) -> Option<String> {
    let public = find(scene, namespace)?.vars.iter().filter(|(_, var)| !var.is_private && !var.in_comment);
    let qualifier = node.name().namespace.map_or(String::new(), |qualifier| format!("{qualifier}/"));
    near(name, public.map(|(name, _)| &**name)).map(|name| did_you_mean(format_args!("{qualifier}{name}")))
}

fn import_for(scene: &Scene, class: &str) -> Option<String> {
    let makers = scene.namespace.requires.iter().map(|namespace| munge::package_of(namespace));
    let mut packages =
        PACKAGES.split_whitespace().map(String::from).chain(makers).filter(|_| scene.platform == Platform::Jvm);
    let package = packages.find(|package| scene.class_named(&format!("{package}.{class}")).found().is_some())?;
    Some(format!("it needs `(:import [{package} {class}])`"))
}

fn require_for<'a>(scene: &Scene<'a>, alias: &str, node: &Node<'a>) -> Option<String> {
    let (here, name, written) = (&scene.namespace, node.name().name, node.text);
    if alias == "js" {
        return Some("only ClojureScript has it".into());
    }
    if alias.contains('.') {
        let required = near(alias, here.requires.iter().map(|it| &**it)).map(String::from);
        return required.or_else(|| scene.shelf.world.namespaces_near(alias).into_iter().next()).map(did_you_mean);
    }
    let may_have = |namespace: &str| !matches!(scene.var(namespace, scene.platform, name), Meaning::Missing(_));
    let usual = scene
        .shelf
        .world
        .namespaces_called(alias)
        .into_iter()
        .chain(standard::customary_namespace(alias).map(String::from));
    let Some(namespace) = usual.into_iter().find(|namespace| may_have(namespace)) else {
        let near = near(alias, here.aliases.keys().map(|it| &**it));
        return Some(
            near.map_or(format!("the `ns` form has no `:as {alias}`"), |it| did_you_mean(format_args!("{it}/{name}"))),
        );
    };
    Some(match here.aliases.keys().filter(|other| here.aliased(other) == Some(&namespace)).min() {
        Some(other) => format!("{namespace} is called `{other}` here"),
        None => format!("`{written}` needs `[{namespace} :as {alias}]`"),
    })
}
