//! Collects one pass's findings, each no surer than the place where it was found.

use super::{Found, Level};
use crate::node::Node;
use crate::resolve::{Certainty, Fork, Scene};
use pillion_syntax::reader::MAX_FAULTS;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(super) struct Report {
    pub found: Vec<Found>,
    /// Whether code under a call of unknown shape counts as any other. That is for comparing two readings of a text.
    is_weighing: bool,
    /// Where the findings of each open fork's branches start.
    forks: Vec<usize>,
}

impl Report {
    pub fn for_weighing() -> Self {
        Self { is_weighing: true, ..Self::default() }
    }

    /// Whether a finding on `node` would be kept. Wording one may take some work.
    pub fn wants(&self, scene: &Scene, node: &Node) -> bool {
        node.at().is_some() && self.is_code(scene) && self.found.len() < 4 * MAX_FAULTS
    }

    pub fn is_weighing(&self) -> bool {
        self.is_weighing
    }

    pub fn is_code(&self, scene: &Scene) -> bool {
        scene.mood.certainty != Certainty::Unsure || (self.is_weighing && scene.mood.is_guessed)
    }

    /// Runs rules whose findings hold in any code, whatever the calls around it bind or thread. They give warnings.
    pub fn wherever(&mut self, scene: &Scene, rules: impl FnOnce(&mut Self)) {
        let (first, was_weighing) = (self.found.len(), std::mem::replace(&mut self.is_weighing, true));
        rules(self);
        self.is_weighing = was_weighing;
        if !self.is_code(scene) {
            self.found[first..].iter_mut().for_each(|found| found.level = found.level.max(Level::Warning));
        }
    }

    pub fn add(&mut self, scene: &Scene, node: &Node, level: Level, rule: &'static str, message: String, fix: String) {
        let level = match level {
            _ if scene.mood.in_comment => Level::Info,
            Level::Error if scene.mood.certainty == Certainty::Likely => Level::Warning,
            level => level,
        };
        let at = node.at().filter(|_| self.wants(scene, node));
        self.found.extend(at.map(|at| Found { at, level, rule, message, fix }));
    }

    /// Of what a macro's two possible expansions show, only what both do is kept.
    pub fn fork(&mut self, fork: Fork) {
        if fork != Fork::Joined {
            return self.forks.push(self.found.len());
        }
        let (Some(second), Some(first)) = (self.forks.pop(), self.forks.pop()) else { return };
        let confirmed = FxHashSet::from_iter(self.found.drain(second..).map(|found| found.at));
        let kept = Vec::from_iter(self.found.drain(first..).filter(|found| confirmed.contains(&found.at)));
        self.found.extend(kept);
    }
}
