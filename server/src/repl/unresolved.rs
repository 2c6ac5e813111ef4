//! The fix for a name that a REPL could not resolve: a near name, or the require that is missing.

use pillion_analysis::model::standard::customary_namespace;
use pillion_analysis::near::{did_you_mean, near_names, nearest};
use serde::Deserialize;
use std::collections::BTreeMap;

/// What the runtime's `unresolved` gives. Whoever knows the workspace may add to `owners` and `called`.
#[derive(Debug, Deserialize)]
pub struct Unresolved {
    /// Where it was written.
    pub ns: String,
    pub qualifier: Option<String>,
    /// Empty if the error names only the qualifier.
    pub name: String,
    /// The namespace that the qualifier stands for.
    target: Option<String>,
    /// The names that would resolve in its place.
    visible: Vec<String>,
    aliases: BTreeMap<String, String>,
    /// The namespaces that have a public var of this name.
    pub owners: Option<Vec<String>>,
    /// The namespaces that go by the qualifier elsewhere.
    pub called: Option<Vec<String>>,
}

impl Unresolved {
    pub fn fix(&self) -> Option<String> {
        let fix = match (&self.qualifier, &self.target) {
            (Some(qualifier), None) => self.for_qualifier(qualifier)?,
            (Some(qualifier), Some(_)) => self.for_name(&format!("{qualifier}/")),
            (None, _) => self.for_name(""),
        };
        Some(fix.trim().to_owned()).filter(|fix| !fix.is_empty())
    }

    fn alias_of(&self, namespace: &str) -> Option<&str> {
        self.aliases.iter().find(|(_, meant)| *meant == namespace).map(|(alias, _)| alias.as_str())
    }

    fn for_name(&self, prefix: &str) -> String {
        let name = &self.name;
        let owners = self.owners.iter().flatten().filter(|owner| Some(*owner) != self.target.as_ref());
        let (aliased, others): (Vec<_>, Vec<_>) = owners.partition(|owner| self.alias_of(owner).is_some());
        let exact = aliased.iter().filter_map(|owner| Some(format!("{}/{name}", self.alias_of(owner)?)));
        let near = near_names(name, self.visible.iter().map(String::as_str).filter(|visible| visible != name));
        let near = near.into_iter().take(3).map(|near| format!("{prefix}{near}"));
        let meant = did_you_mean(&Vec::from_iter(exact.chain(near)));
        let requires = Vec::from_iter(others.iter().take(3).map(|owner| format!("[{owner} :refer [{name}]]")));
        match (aliased.is_empty() && !others.is_empty(), prefix.is_empty()) {
            (true, true) => format!("It needs a require of {}.{meant}", requires.join(" or ")),
            (true, false) => format!("{meant} There is {}/{name}.", others[0]),
            (false, _) => meant,
        }
    }

    fn for_qualifier(&self, qualifier: &str) -> Option<String> {
        let called = || self.called.iter().flatten().map(String::as_str);
        let owners = || self.owners.iter().flatten().map(String::as_str);
        if qualifier.contains('.') {
            return Some(match called().any(|known| known == qualifier) {
                true => format!("It needs a require of [{qualifier}]."),
                false => format!("{qualifier} is not loaded. If it is a namespace, it needs a require."),
            });
        }
        let usual = || called().chain(customary_namespace(qualifier));
        let meant = (usual().find(|usual| owners().any(|owner| owner == *usual)))
            .or_else(|| owners().find(|owner| owner.rsplit('.').next() == Some(qualifier)))
            .or_else(|| usual().next());
        Some(match meant {
            Some(meant) => match self.alias_of(meant) {
                Some(alias) => format!("{meant} is called `{alias}` here."),
                None => format!("It needs a require of [{meant} :as {qualifier}]."),
            },
            None => {
                let alias = nearest(qualifier, self.aliases.keys().map(String::as_str))?;
                format!("Did you mean the alias {alias}?")
            }
        })
    }
}
