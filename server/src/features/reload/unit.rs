//! One file, as the resolver sees it on the JVM.

use super::plan::{declares, main_namespace};
use crate::features::brackets::check_readable;
use crate::index::Program;
use pillion_analysis::forms::{TopForm, top_forms};
use pillion_analysis::model::{Class, Known, Namespace, Platform, World};
use pillion_analysis::outline::Outline;
use pillion_syntax::form::{Name, Tree};
use pillion_syntax::position::{Position, Positions};
use pillion_syntax::reader::Readers;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Asked = Vec<(String, Known<Arc<Namespace>>)>;

#[derive(Default)]
pub struct Unit {
    pub path: PathBuf,
    pub ns: String,
    pub text: String,
    pub digest: u64,
    pub has_ns_form: bool,
    pub forms: Vec<TopForm>,
    /// Of each form.
    pub places: Vec<Position>,
    /// Why it cannot be read, in which case it has no forms.
    pub fault: Option<String>,
    /// The namespaces that it was worked out from.
    asked: Asked,
}

struct Noting<'w> {
    world: &'w dyn World,
    asked: RefCell<Asked>,
}

impl World for Noting<'_> {
    fn namespace(&self, name: &str, platform: Platform) -> Known<Arc<Namespace>> {
        let found = self.world.namespace(name, platform);
        self.asked.borrow_mut().extend((platform == Platform::Jvm).then(|| (name.to_owned(), found.clone())));
        found
    }

    fn class(&self, name: &str) -> Known<Arc<Class>> {
        self.world.class(name)
    }

    /// What a project's lint settings say of a macro is only roughly true.
    fn likeness(&self, _: &str, _: &str) -> Option<Name<'_>> {
        None
    }
}

impl Unit {
    /// `ns` is what the index has the file under, for a text that does not read.
    pub fn of(program: &Program, path: &Path, ns: &str, text: anyhow::Result<String>) -> Self {
        let mut unit = Self { path: path.to_owned(), ns: ns.to_owned(), has_ns_form: true, ..Self::default() };
        let label = program.workspace.display(path);
        let analysed = text.and_then(|text| {
            unit.digest = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
            unit.text = text;
            check_readable(&unit.text).map_err(|error| error.context(format!("{label} does not read")))?;
            let tree = Tree::parse_on(&unit.text, Readers::of_file(path))?;
            let world = Noting { world: &program.seen_from(path), asked: RefCell::default() };
            let outline = Outline::of(&tree);
            (unit.ns, unit.has_ns_form) = (main_namespace(&outline).to_owned(), declares(&outline));
            unit.forms = top_forms(&tree, &world);
            unit.asked = world.asked.take();
            Ok(())
        });
        let mut positions = Positions::new(&unit.text);
        unit.places = unit.forms.iter().map(|form| positions.at(form.span.start)).collect();
        Self { fault: analysed.err().map(|error| format!("{error:#}")), ..unit }
    }

    /// Whether analysing its text again would give the same.
    pub fn holds_in(&self, program: &Program) -> bool {
        let world = program.seen_from(&self.path);
        self.asked.iter().all(|(name, then)| match (then, world.namespace(name, Platform::Jvm)) {
            (Known::Found(then), Known::Found(now)) => Arc::ptr_eq(then, &now),
            (then, now) => std::mem::discriminant(then) == std::mem::discriminant(&now),
        })
    }

    /// What it may load, in its order.
    pub fn requires(&self) -> impl Iterator<Item = &str> {
        self.forms.iter().flat_map(|form| &form.requires).map(String::as_str)
    }
}
