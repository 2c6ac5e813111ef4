//! The shape of server/src: imports point down, and no two parts need each other.

use crate::harness::repository;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use std::path::Path;
use syn::visit::{self, Visit};

/// From the top. Folders that share a layer do not know each other.
const LAYERS: [&[&str]; 6] =
    [&["ways"], &["tools"], &["features"], &["repl", "index"], &["workspace"], &["text", "threads", "web"]];

type Module = Vec<String>;

/// The paths that one file names, each from the crate's root.
struct Imports {
    module: Module,
    prefix: Module,
    found: Vec<Module>,
}

impl Imports {
    fn add(&mut self, path: Module) {
        let ups = path.iter().take_while(|part| *part == "super").count();
        if ups > 0 {
            self.found.push([&self.module[..self.module.len() - ups], &path[ups..]].concat());
        } else if path[0] == "crate" {
            self.found.push(path[1..].to_vec());
        }
    }
}

impl Visit<'_> for Imports {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.module.push(item.ident.to_string());
        visit::visit_item_mod(self, item);
        self.module.pop();
    }

    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        let last = match tree {
            syn::UseTree::Path(path) => {
                self.prefix.push(path.ident.to_string());
                self.visit_use_tree(&path.tree);
                self.prefix.pop();
                return;
            }
            syn::UseTree::Group(group) => return visit::visit_use_group(self, group),
            syn::UseTree::Name(name) => name.ident.to_string(),
            syn::UseTree::Rename(rename) => rename.ident.to_string(),
            syn::UseTree::Glob(_) => "*".to_owned(),
        };
        self.add([self.prefix.clone(), vec![last]].concat());
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(path.segments.iter().map(|part| part.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

/// Each import of a file, as the module that has it and the path that it names.
fn imports_of(file: &Path, text: &str) -> Vec<(Module, Module)> {
    let parts = file.with_extension("");
    let module = Vec::from_iter(parts.iter().map(|part| part.display().to_string()).filter(|part| part != "mod"));
    let mut imports = Imports { module: module.clone(), prefix: Vec::new(), found: Vec::new() };
    imports.visit_file(&syn::parse_file(text).unwrap());
    imports.found.into_iter().map(|path| (module.clone(), path)).collect()
}

fn server_imports() -> Vec<(Module, Module)> {
    let root = repository().join("server/src");
    let files = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|file| file.extension().is_some_and(|ending| ending == "rs"));
    let read = |file: &Path| imports_of(file.strip_prefix(&root).unwrap(), &std::fs::read_to_string(file).unwrap());
    sources.flat_map(|file| read(&file)).collect()
}

fn upward(imports: &[(Module, Module)]) -> Vec<String> {
    let layer = |path: &Module| {
        let found = LAYERS.iter().position(|layer| layer.contains(&path[0].as_str()));
        found.unwrap_or_else(|| panic!("{} is in no layer", path[0]))
    };
    let may = |from: &Module, to: &Module| from[0] == to[0] || layer(from) < layer(to);
    let wrong = imports.iter().filter(|(from, to)| !may(from, to));
    wrong.map(|(from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect()
}

/// The cycles among the ways, and among the features. The files within one of them may know each other.
fn cycles(imports: &[(Module, Module)]) -> Vec<Vec<[&str; 2]>> {
    fn part(path: &Module) -> Option<[&str; 2]> {
        let [layer, name, ..] = &path[..] else { return None };
        ["ways", "features"].contains(&layer.as_str()).then_some([layer, name])
    }
    let edges = imports.iter().filter_map(|(from, to)| part(from).zip(part(to)));
    let mut groups = tarjan_scc(&DiGraphMap::<_, ()>::from_edges(edges));
    groups.retain(|group| group.len() > 1);
    groups
}

#[test]
fn imports_point_down() {
    assert_eq!(upward(&server_imports()), [""; 0]);
}

#[test]
fn no_two_parts_need_each_other() {
    assert_eq!(cycles(&server_imports()), Vec::<Vec<[&str; 2]>>::new());
}

#[test]
fn an_upward_import_is_found_in_any_spelling() {
    let text = "use crate::{text, index::Index}; fn f() { super::super::tools::run() }";
    let found = upward(&imports_of(Path::new("repl/link.rs"), text));
    assert_eq!(found, ["repl::link imports index::Index", "repl::link imports tools::run"]);
}

#[test]
fn a_cycle_is_found() {
    let mut imports = imports_of(Path::new("features/edit/mod.rs"), "use super::lint::check;");
    imports.extend(imports_of(Path::new("features/lint/files.rs"), "use crate::features::edit;"));
    assert_eq!(cycles(&imports).len(), 1);
}
