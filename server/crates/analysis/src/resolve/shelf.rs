//! What one file's analysis has asked the world for, kept for as long as its nodes.

use crate::model::{Class, Known, Namespace, Platform, World};
use crate::node::{Node, Reader};
use bumpalo::Bump;
use pillion_syntax::form::Tree;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::Arc;
use typed_arena::Arena;

/// The memory of one analysis.
#[derive(Default)]
pub struct Store {
    pub(crate) nodes: Bump,
    namespaces: Arena<Arc<Namespace>>,
    classes: Arena<Arc<Class>>,
}

pub struct Shelf<'a> {
    pub world: &'a dyn World,
    store: &'a Store,
    namespaces: RefCell<FxHashMap<(&'a str, Platform), Known<&'a Namespace>>>,
    classes: RefCell<FxHashMap<&'a str, Known<&'a Class>>>,
    /// By the address of their text.
    sources: RefCell<FxHashMap<*const u8, Option<Node<'a>>>>,
}

impl<'a> Shelf<'a> {
    pub(super) fn new(world: &'a dyn World, store: &'a Store) -> Self {
        let (namespaces, classes, sources) = Default::default();
        Self { world, store, namespaces, classes, sources }
    }

    pub(crate) fn arena(&self) -> &'a Bump {
        &self.store.nodes
    }

    pub(crate) fn keep(&self, text: &str) -> &'a str {
        self.arena().alloc_str(text)
    }

    pub(crate) fn keep_class(&self, class: Arc<Class>) -> &'a Class {
        self.store.classes.alloc(class)
    }

    /// Has it found under its name from now on, as one that the same file has made.
    pub(super) fn put(&self, namespace: Namespace, platform: Platform) {
        let namespace: &'a Namespace = self.store.namespaces.alloc(Arc::new(namespace));
        self.namespaces.borrow_mut().insert((&namespace.name, platform), Known::Found(namespace));
    }

    pub fn namespace(&self, name: &str, platform: Platform) -> Known<&'a Namespace> {
        let known = {
            let all = self.namespaces.borrow();
            let all: &FxHashMap<(&str, Platform), Known<&'a Namespace>> = &all;
            all.get(&(name, platform)).copied()
        };
        known.unwrap_or_else(|| {
            let found = self.world.namespace(name, platform).map(|found| &**self.store.namespaces.alloc(found));
            self.namespaces.borrow_mut().insert((self.keep(name), platform), found);
            found
        })
    }

    pub(super) fn class(&self, name: &str) -> Known<&'a Class> {
        let known = self.classes.borrow().get(name).copied();
        known.unwrap_or_else(|| {
            let found = self.world.class(name).map(|found| self.keep_class(found));
            self.classes.borrow_mut().insert(self.keep(name), found);
            found
        })
    }

    /// The definition that `text` is, as it reads where macros run.
    pub(crate) fn source(&self, text: &'a str, platform: Platform) -> Option<Node<'a>> {
        *self.sources.borrow_mut().entry(text.as_ptr()).or_insert_with(|| {
            let tree = Tree::parse(text).ok()?;
            Some(Reader::new(self.arena(), platform.of_macros().feature(), false).read(tree.forms().next()?, text))
        })
    }
}
