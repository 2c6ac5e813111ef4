//! `(ns my.app-core)` in my/app-core.clj, where `require` does not look.

use super::{Found, Level};
use crate::model::Platform;
use crate::munge;
use crate::node::Node;
use crate::resolve::{Meaning, Scene};

#[derive(Default)]
pub struct Placement<'a> {
    /// The name in each `ns` form.
    names: Vec<Node<'a>>,
    is_script: bool,
}

impl<'a> Placement<'a> {
    pub fn see(&mut self, scene: &Scene<'a>, list: &Node<'a>, callee: Meaning<'a>) {
        if callee.in_core() == Some("ns") && !scene.mood.in_comment {
            self.names.extend(list.items.get(1));
            self.is_script = scene.text.trim_prefix('\u{feff}').starts_with("#!");
        }
    }

    pub fn finish(self, path: &str, platform: Platform) -> Option<Found> {
        let path = path.replace('\\', "/");
        let (stem, extension) = path.rsplit_once('.')?;
        let place = munge::stem_of;
        let fits = |name: &Node| name.text == "user" || format!("/{stem}").ends_with(&format!("/{}", place(name.text)));
        let is_script = self.is_script || (platform == Platform::Babashka && extension == "bb");
        let first = self.names.first().filter(|_| !is_script && !self.names.iter().any(fits))?;
        let message = format!("namespace `{}` does not match the path", first.text);
        let fix = format!("`require` looks for {}.{extension}", place(first.text));
        Some(Found { fix, ..Found::new(first.at()?, Level::Warning, "namespace-name-mismatch", message) })
    }
}
