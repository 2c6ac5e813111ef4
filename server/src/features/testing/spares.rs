//! The one fresh JVM that is kept warm for the next verdict.

use crate::repl::{Limits, Recipe, Repl, Script, Spare, Transcript, script};
use crate::workspace::mode::Mode;
use anyhow::{Result, ensure};
use parking_lot::Mutex;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

/// It brings the test runner along, so that this too is compiled ahead.
static PRELOAD: Script =
    script!("preload!" in "testing/differences" as "cljc", "testing/events", "testing/run", "testing/fresh");

const IDLE_LIMIT: Duration = Duration::from_secs(10 * 60);

/// What a run needs of a JVM.
#[derive(Clone)]
pub struct Order {
    pub recipe: Recipe,
    /// Of the resources, which a library may read while it loads.
    pub resources: u64,
    /// Those that may be loaded ahead. One that the run would not load could hide a missing require.
    pub libraries: Vec<String>,
}

struct Warming {
    order: Order,
    /// Dropping this ends the JVM.
    claim: oneshot::Sender<oneshot::Sender<Spare>>,
}

pub struct Spares {
    warming: Mutex<Option<Warming>>,
    /// What the last run's order had.
    last_libraries: Mutex<Option<Vec<String>>>,
    mode: watch::Receiver<Mode>,
}

impl Spares {
    pub fn new(mode: watch::Receiver<Mode>) -> Self {
        Self { warming: Mutex::default(), last_libraries: Mutex::default(), mode }
    }

    /// The warm JVM if it suits the order, and else a new one.
    pub async fn take(&self, repl: &Repl, order: &Order, limits: &Limits<'_>) -> Result<Spare> {
        let suits = |Warming { order: made, .. }: &Warming| {
            let is_within = made.libraries.iter().all(|library| order.libraries.contains(library));
            made.recipe == order.recipe && made.resources == order.resources && is_within
        };
        let (warming, (sender, warm)) = (self.warming.lock().take().filter(suits), oneshot::channel());
        drop(warming.map(|warming| warming.claim.send(sender)));
        match limits.wait_for(warm).await? {
            Ok(spare) => Ok(spare),
            Err(_) => start(repl, &order.recipe, &[], limits).await,
        }
    }

    /// Starts the next one, with the libraries that this run and the one before it both needed.
    pub fn warm(&self, repl: &Arc<Repl>, mut order: Order) {
        let earlier = self.last_libraries.lock().replace(order.libraries.clone());
        order.libraries.retain(|library| earlier.as_ref().is_none_or(|earlier| earlier.contains(library)));
        let (claim, mut claimed) = oneshot::channel::<oneshot::Sender<Spare>>();
        *self.warming.lock() = Some(Warming { order: order.clone(), claim });
        let (repl, mut mode) = (repl.clone(), self.mode.clone());
        let keep = async move {
            let never = CancellationToken::new();
            let limits = Limits::new(IDLE_LIMIT, &never);
            let mut starting = Box::pin(start(&repl, &order.recipe, &order.libraries, &limits));
            let (claimant, spare) = tokio::select! {
                claimant = &mut claimed => (claimant.ok()?, starting.await.ok()?),
                spare = &mut starting => { let spare = spare.ok()?; (claimed.await.ok()?, spare) }
            };
            claimant.send(spare).ok()
        };
        tokio::spawn(async move {
            let left_dev = async { drop(mode.wait_for(|mode| *mode != Mode::Dev).await) };
            tokio::select! {
                biased;
                () = left_dev => {}
                _ = tokio::time::timeout(IDLE_LIMIT, keep) => {}
            }
        });
    }
}

async fn start(repl: &Repl, recipe: &Recipe, libraries: &[String], limits: &Limits<'_>) -> Result<Spare> {
    let (mut spare, mut printed) = (Spare::start(repl, recipe)?, Transcript::default());
    let is_sound = spare.run_script(repl, (&PRELOAD, &json!({"libraries": libraries})), limits, &mut printed).await;
    let is_sound: bool = is_sound.map_err(|error| error.context(crate::text::shorten(printed.output().trim(), 300)))?;
    ensure!(is_sound, "the libraries cannot be loaded ahead");
    Ok(spare)
}
