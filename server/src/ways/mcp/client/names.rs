//! Tool names that the models' APIs take, and that are unique among servers.
//!
//! A name depends on its own server and tool alone, so it holds from one command to the next whatever else changes.

use sha2::{Digest, Sha256};

const LIMIT: usize = 64;
const SEPARATOR: &str = "__";
/// What is kept of a name that gets a hash: `_` and eight digits follow.
const KEPT: usize = LIMIT - 9;

fn legal(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-', "_")
}

/// What the names of all of a server's tools start with.
pub fn prefix(server: &str) -> String {
    (legal(server) + SEPARATOR).chars().take(KEPT).collect()
}

/// `server__tool`, or for a lone server `tool`. One that has to be altered or could be read two ways gets a hash.
pub fn offered(server: Option<&str>, tool: &str) -> String {
    let plain = server.map_or_else(|| tool.to_owned(), |server| format!("{server}{SEPARATOR}{tool}"));
    let mut name = legal(&plain);
    let is_unambiguous = server.is_none_or(|server| plain.find(SEPARATOR) == Some(server.len()));
    if name == plain && (1..=LIMIT).contains(&name.len()) && is_unambiguous {
        return name;
    }
    let digest = Sha256::digest(serde_json::json!([server, tool]).to_string());
    name.truncate(KEPT);
    format!("{name}_{:08x}", u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
}

pub fn may_offer(server: Option<&str>, name: &str) -> bool {
    server.is_none_or(|server| name.starts_with(&prefix(server)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn names_are_legal_distinct_and_lead_back_to_their_server() {
        let (long, longer) = ("x".repeat(70), "x".repeat(71));
        let parts = ["a", "a_", "_b", "b", "a__b", "b__b", "a.b", "a_b", "a b", "é", "è", "", &long, &longer];
        let mut names = HashSet::new();
        for (server, tool) in parts.iter().flat_map(|server| parts.map(|tool| (Some(*server), tool))) {
            let name = offered(server, tool);
            assert!((1..=LIMIT).contains(&name.len()) && legal(&name) == name && may_offer(server, &name), "{name}");
            assert!(names.insert(name), "{server:?} {tool}");
        }
        assert_eq!([offered(Some("shop"), "eval"), offered(None, "get-sum")], ["shop__eval", "get-sum"]);
    }
}
