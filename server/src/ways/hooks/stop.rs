//! When the agent is about to stop: has the tests run that its changes affect, and sends it back for a new failure.

use super::answer::{Answer, Weight};
use super::event::Event;
use super::memory::{Earlier, Memory, digest};
use super::{ask, workspace_at};
use crate::index::Origin;
use crate::tools::{TEST_TIME, Trial};
use crate::ways::control::protocol::Request;
use crate::ways::serve::summon;
use crate::workspace::choices::Choices;
use crate::workspace::mode::Mode;
use anyhow::Result;
use pillion_relay::rendezvous::Rendezvous;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(5);

pub async fn test(event: &Event) -> Result<Option<Answer>> {
    let memory = Memory::open()?;
    if !memory.has_conversation(event.conversation) {
        return Ok(None);
    }
    // Taking the changes out is what has them tested once, also where the hook is set up twice.
    let untested = memory.with_conversation(event.conversation, |conversation| {
        let is_sent_back = event.is_sent_back(std::mem::take(&mut conversation.was_sent_back));
        if is_sent_back || event.is_cut_short() { Earlier::new() } else { std::mem::take(&mut conversation.untested) }
    })?;
    // An agent that has called none of our tools has started no server.
    if !untested.is_empty()
        && pillion_relay::summon::is_allowed()
        && let Some(workspace) = workspace_at(&event.cwd).filter(|it| Choices::kept(it).mode() == Mode::Dev)
    {
        let _ = timeout(PATIENCE, summon(&workspace)).await;
    }
    let mut by_root = BTreeMap::<Option<PathBuf>, Earlier>::new();
    for (path, old) in untested {
        if Origin::file(path.clone()).read().ok().map(|text| digest(&text)) != old {
            let served = path.parent().and_then(Rendezvous::above).map(|place| place.workspace().to_owned());
            by_root.entry(served).or_default().insert(path, old);
        }
    }
    let (mut failures, mut doubts, mut left) = (Vec::new(), Vec::new(), Earlier::new());
    for (root, files) in by_root {
        let Some(root) = root else {
            left.extend(files);
            continue;
        };
        let edited = files.iter().map(|(path, old)| (path.clone(), old.and_then(|old| memory.text(old)))).collect();
        match ask(&root, &Request::Test { edited }, TEST_TIME + 6 * PATIENCE).await {
            Ok(Trial::NothingNew) => {}
            Ok(Trial::NotNow) => left.extend(files),
            Ok(Trial::Failed(words)) => failures.push(words),
            Ok(Trial::Unfinished(words)) => doubts.push(words),
            Err(error) => doubts.push(format!("{error:#}")),
        }
    }
    memory.with_conversation(event.conversation, |conversation| {
        conversation.untested.extend(left);
        conversation.was_sent_back |= !failures.is_empty();
    })?;
    let (weight, lead, parts) = match failures.is_empty() {
        true => (Weight::Aside, "Pillion could not run all the tests that the agent's changes affect:", doubts),
        false => (
            Weight::GoOn,
            "Pillion ran the tests that your changes affect, and they do not pass. Mend what you broke and check with \
             run_tests, or tell the person why it fails. You are told this once.",
            failures,
        ),
    };
    Ok((!parts.is_empty()).then(|| Answer { weight, words: format!("{lead}\n{}", parts.join("\n")) }))
}
