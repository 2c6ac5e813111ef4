//! Makes checked code notice an interrupt, since from Java 20 on nothing else is sure to stop it.
//!
//! `(count (range))` becomes `(count (heeding (range)))`, and a function or loop calls `(heed)` at each turn.

use super::{Checker, call, list, own};
use pillion_syntax::edn::Value;

const HEEDING: &str = "pillion.runtime/heeding";

/// A call that gives true, or throws if the evaluation has been interrupted.
pub(super) fn heed() -> Value {
    list([own("pillion.runtime/heed")])
}

/// `form`, such that walking its value heeds an interrupt.
pub(super) fn heeding(form: Value) -> Value {
    let may_be_endless = match &form {
        Value::List(items) => {
            !matches!(items.first().and_then(Value::as_symbol), Some(HEEDING | "quote" | "fn*" | "clojure.core/fn"))
        }
        Value::Symbol(_) => true,
        _ => false,
    };
    if may_be_endless { list([own(HEEDING), form]) } else { form }
}

/// Takes back what [`heeding`] did to `form`.
pub(super) fn unheeding(form: Value) -> Value {
    match form {
        Value::List(mut items) if items.first().and_then(Value::as_symbol) == Some(HEEDING) => items.remove(1),
        other => other,
    }
}

impl Checker<'_> {
    /// The function `generator`, such that what it makes heeds an interrupt.
    pub(super) fn heeding_function(&mut self, generator: Value) -> Value {
        let all = self.fresh("all");
        list([own("fn*"), Value::Vector(vec![own("&"), all.clone()]), heeding(call("apply", [generator, all]))])
    }
}
