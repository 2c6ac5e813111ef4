//! `(deftest adds (= 2 (add 1 1)))`, which passes whatever `add` does.

use super::{Level, Report};
use crate::node::Node;
use crate::resolve::{Certainty, Event, Home, Meaning, Role, Scene};

#[derive(Default)]
pub struct NoAssertion<'a> {
    /// The name of the test being walked, while nothing in it may assert.
    test: Option<Node<'a>>,
}

impl<'a> NoAssertion<'a> {
    #[inline]
    pub fn see(&mut self, scene: &Scene<'a>, event: &Event<'a, '_>, report: &mut Report) {
        match *event {
            Event::Call { list, callee, .. } if scene.around.is_empty() && callee.in_test() == Some("deftest") => {
                self.test = list.items.get(1).copied().filter(|_| scene.mood.certainty == Certainty::Sure);
            }
            _ if self.test.is_none() => {}
            Event::Symbol { role: role @ (Role::Head | Role::Value | Role::Var), meaning, .. }
                if may_assert(scene, role, meaning) =>
            {
                self.test = None;
            }
            Event::Call { list, .. } if list.head() == Some("throw") => self.test = None,
            Event::Finished => {
                if let Some(name) = self.test.take() {
                    let message = format!("the test `{}` asserts nothing", name.text);
                    report.add(
                        scene,
                        &name,
                        Level::Warning,
                        "missing-test-assertion",
                        message,
                        "put its check in `is`".into(),
                    );
                }
            }
            _ => {}
        }
    }
}

/// A helper can assert if its namespace has the test library, and anything unknown can.
fn may_assert<'a>(scene: &Scene<'a>, role: Role, meaning: Meaning<'a>) -> bool {
    match meaning {
        _ if let Some(name) = meaning.in_core() => matches!(name, "assert" | "eval" | "resolve" | "requiring-resolve"),
        _ if let Some(name) = meaning.in_test() => name != "testing",
        Meaning::Var(named) => {
            let requires = &scene.home(named.home).requires;
            let is_helper = matches!(named.home, Home::Here) || requires.iter().any(|name| name.contains("test"));
            let is_named_so = ["assert", "check", "valid", "verify", "expect"].iter().any(|it| named.name.contains(it));
            is_named_so || (is_helper && (role != Role::Value || named.var.arities != crate::model::Arities::ANY))
        }
        Meaning::Unknown(_) | Meaning::Missing(_) => true,
        _ => false,
    }
}
