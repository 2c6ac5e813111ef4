//! The names by which a target can call a form: `handler`, `defn handler`, `area :circle`, `ns`.

use super::target::{same_tokens, words};
use pillion_analysis::outline;
use pillion_syntax::form::{Form, Kind};

/// A form with a name, at any depth. Unlike an outline's, it need not define a var: `s/def` and `extend-type` count.
#[derive(Clone, Copy)]
pub(crate) struct Definition<'t> {
    pub form: Form<'t>,
    head: Form<'t>,
    pub name: Form<'t>,
    dispatch: Option<Form<'t>>,
}

pub(crate) fn is_definer(head: &str) -> bool {
    let name = head.rsplit('/').next().unwrap_or(head).trim_start_matches('>');
    (outline::is_definer(name) && name != "declare")
        || matches!(name, "ns" | "fdef" | "extend-type" | "extend-protocol")
}

/// Without a name it is a call or a method, such as `(define [this])`.
pub(crate) fn starts_a_definition(words: &[&str]) -> bool {
    matches!(words, ["(", head, name, ..] if is_definer(head) && !matches!(*name, "[" | "(" | ")"))
}

impl<'t> Definition<'t> {
    pub fn of(form: Form<'t>) -> Option<Self> {
        if form.kind() != Kind::List {
            return None;
        }
        let mut children = form.children();
        let head = children.next().filter(|head| head.kind() == Kind::Symbol && is_definer(head.bare_text()))?;
        let name = children.next().filter(|name| matches!(name.kind(), Kind::Symbol | Kind::Keyword))?;
        let dispatch = children.next().filter(|_| head.bare_text().ends_with("defmethod"));
        Some(Definition { form, head, name, dispatch })
    }

    /// Its fullest name.
    pub fn label(self) -> String {
        let parts = [Some(self.head.bare_text()), Some(self.name.bare_text()), self.dispatch.map(Form::text)];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    pub fn is_called(self, target: &[&str]) -> bool {
        let is_head = |word: &str| self.head.bare_text() == word || self.head.symbol().is_some_and(|h| h.name == word);
        match target {
            ["ns"] if self.head.is_symbol("ns") => true,
            [head, rest @ ..] => self.is_named(target) || (self.is_named(rest) && is_head(head)),
            [] => false,
        }
    }

    fn is_named(self, target: &[&str]) -> bool {
        let [name, dispatch @ ..] = target else { return false };
        let own = self.name.bare_text();
        let is_its_name = own == *name || (self.dispatch.is_some() && own.rsplit('/').next() == Some(name));
        is_its_name && (dispatch.is_empty() || self.dispatch.is_some_and(|d| same_tokens(&words(d.text()), dispatch)))
    }
}
