//! Two `defn`s of one name, as when code was added that was meant to replace.

use super::{Level, Report, line_of};
use crate::model::Var;
use crate::node::Node;
use crate::resolve::Scene;

pub fn see(scene: &Scene, name: &Node, var: Var, earlier: Option<Var>, report: &mut Report) {
    let is_final = |var: &Var| var.is_settled && !var.is_declared && !var.in_comment;
    if let Some(earlier) = earlier.filter(|earlier| is_final(earlier) && is_final(&var) && earlier.span() != var.span())
    {
        let fix = format!("this replaces the one on line {}", line_of(scene, earlier.span().start));
        report.add(scene, name, Level::Warning, "redefined-var", format!("`{}` is defined twice", name.text), fix);
    }
}
