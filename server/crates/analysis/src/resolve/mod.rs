//! The resolver. It walks a file as the compiler would on one platform, and says what each symbol means.
//!
//! Special forms and the macros of the core are known here. Another macro's shape comes from its source
//! ([`crate::macros`]), and failing that is guessed from its name, with nothing claimed for certain.

mod bindings;
mod code;
mod core;
mod definitions;
mod event;
mod expansion;
mod guess;
mod interop;
mod locals;
mod requires;
mod scene;
mod shelf;
mod types;

pub(crate) use event::Home;
pub use event::{Event, Fork, Local, Meaning, Missing, Named, Observer, Place, Role};
pub use locals::Locals;
pub use scene::{Certainty, Mood, Scene, Target};
pub use shelf::{Shelf, Store};

use crate::model::{Namespace, Platform, World, standard};
use crate::node::{Node, Reader};
use crate::outline::MAX_ENTRIES;
use pillion_syntax::form::{Form, Name, Tree};
use std::sync::Arc;

/// A top-level form with more tokens than this is not analysed. No JVM method could hold a fraction of it.
pub const LARGEST_FORM: usize = 200_000;
/// The memory, in bytes, after which the rest of a file is not analysed.
const MOST_MEMORY: usize = 32 << 20;

/// How much of a file is walked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Just enough to know what it defines.
    Definitions,
    /// All that is compiled when it loads.
    Code,
    /// Also `(comment ...)`, and what macros take as data or leave out.
    Everything,
}

pub struct Walk<'a> {
    pub tree: &'a Tree<'a>,
    pub platform: Platform,
    /// The key that reader conditionals are read for.
    pub feature: &'a str,
    pub reach: Reach,
    pub world: &'a dyn World,
}

/// What a walk leaves.
pub struct Walked {
    /// Each namespace that the file is in, in its order.
    pub namespaces: Vec<Namespace>,
    /// The offset of the first form that was too large to be analysed.
    pub cut: Option<usize>,
}

impl<'a> Walk<'a> {
    pub fn new(tree: &'a Tree<'a>, platform: Platform, reach: Reach, world: &'a dyn World) -> Self {
        Self { tree, platform, feature: platform.feature(), reach, world }
    }

    pub fn run(&self, store: &'a Store, observer: &mut dyn Observer<'a>) -> Walked {
        let (text, platform) = (self.tree.text(), self.platform);
        let scene = Scene {
            platform,
            text,
            shelf: Shelf::new(self.world, store),
            namespace: requires::first_namespace(platform),
            name: "user",
            locals: Locals::default(),
            mood: Mood {
                certainty: Certainty::Sure,
                is_guessed: false,
                target: Target::Unknown,
                in_comment: false,
                in_function: false,
                is_conditional: false,
            },
            around: Vec::new(),
            core: standard::namespace(platform.core(), platform).expect("the table has each core"),
        };
        let mut walker = Walker {
            scene,
            observer,
            reach: self.reach,
            left: Vec::new(),
            interners: Vec::new(),
            depth: 0,
            fuel: 200_000 + 8 * text.len(),
            seen: expansion::Seen::new(self.reach, text.len()),
            is_sweeping: false,
            is_lenient: false,
        };
        let (mut reader, mut cut) = (Reader::new(&store.nodes, self.feature, true), None);
        for written in self.tree.root().children_with_trivia() {
            if self.reach != Reach::Definitions {
                walker.reader_aliases(written);
            }
            for form in written.read_for(self.feature) {
                let is_full =
                    store.nodes.allocated_bytes() > MOST_MEMORY || walker.scene.namespace.vars.len() > MAX_ENTRIES;
                if form.size() > LARGEST_FORM || is_full {
                    cut = cut.or(Some(form.span().start));
                    walker.scene.namespace.has_unknown_vars = true;
                } else {
                    walker.code(&reader.read(form, text), Place::Value);
                }
            }
            walker.tell(Event::Finished);
        }
        let Walker { scene, mut left, .. } = walker;
        left.push(scene.namespace);
        Walked { namespaces: left, cut }
    }
}

/// The namespace `name`, as loading the file with this tree leaves it. Nothing if the file is never in it.
pub fn summarise(tree: &Tree, name: &str, platform: Platform, world: &dyn World) -> Option<Namespace> {
    struct Nobody;
    impl<'a> Observer<'a> for Nobody {
        fn see(&mut self, _: &Scene<'a>, _: &Event<'a, '_>) {}
    }
    let walked = Walk::new(tree, platform, Reach::Definitions, world).run(&Store::default(), &mut Nobody);
    let mut namespace = walked.namespaces.into_iter().rfind(|namespace| namespace.name == name)?;
    // What a text that does not read defines is a guess.
    namespace.is_doubtful = tree.error().is_some();
    if namespace.vars.values().any(|var| var.is_macro) {
        namespace.text = Some(Arc::from(tree.text()));
    }
    Some(namespace)
}

struct Walker<'a, 'o> {
    scene: Scene<'a>,
    observer: &'o mut dyn Observer<'a>,
    reach: Reach,
    /// The namespaces that the file was in before this one.
    left: Vec<Namespace>,
    /// The file's functions that may add names to a namespace when they are called.
    interners: Vec<&'a str>,
    depth: usize,
    /// What is left for macros, which can double their arguments at each level.
    fuel: usize,
    seen: expansion::Seen,
    /// Only what an expansion left out is being walked.
    is_sweeping: bool,
    /// The form being taken apart is only like one of the core's, and need not keep to its rules.
    is_lenient: bool,
}

impl<'a> Walker<'a, '_> {
    fn tell(&mut self, event: Event<'a, '_>) {
        self.observer.see(&self.scene, &event);
    }

    fn malformed(&mut self, node: &Node<'a>, fault: &str) {
        if !self.is_lenient && !node.is_unknown() {
            self.tell(Event::Malformed { node, fault });
        }
    }

    /// Runs `walk`, then ends the scope of the locals that it bound, and restores the mood.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let (outer, mood) = (self.scene.locals.len(), self.scene.mood);
        walk(self);
        while self.scene.locals.len() > outer
            && let Some(local) = self.scene.locals.pop()
        {
            self.tell(Event::Unbound(local));
        }
        self.scene.mood = mood;
    }

    /// Lowers the certainty until the scope ends.
    fn doubt(&mut self, certainty: Certainty) {
        self.scene.mood.certainty = self.scene.mood.certainty.max(certainty);
        self.scene.mood.is_guessed &= certainty != Certainty::Unsure;
        self.scene.mood.target = Target::Unknown;
    }

    /// The same inside a call of something whose shape is not known.
    fn doubt_call(&mut self) {
        let is_code = self.scene.mood.certainty != Certainty::Unsure || self.scene.mood.is_guessed;
        self.doubt(Certainty::Unsure);
        self.scene.mood.is_guessed = is_code && !self.is_sweeping;
    }

    /// The reader looks up `::alias/key` before any of its top-level form runs, also in what it then discards.
    fn reader_aliases(&mut self, top: Form<'a>) {
        if memchr::memmem::find(top.text().as_bytes(), b"::").is_none() {
            return;
        }
        for keyword in std::iter::once(top).chain(top.descendants_with_trivia()).filter(|it| it.is_auto_resolved()) {
            let written = &keyword.bare_text()[2..];
            let is_prefix = || !written.is_empty() && keyword.parent().and_then(Form::tag) == Some(keyword);
            if let Some(alias) = Name::parse(written).namespace.or_else(|| is_prefix().then_some(written)) {
                let namespace = self.scene.namespace.aliased(alias);
                self.observer.see(&self.scene, &Event::Alias { at: keyword.bare_span().start, alias, namespace });
            }
        }
    }

    fn list_of(&self, items: &[Node<'a>]) -> &'a [Node<'a>] {
        self.scene.shelf.arena().alloc_slice_copy(items)
    }
}
