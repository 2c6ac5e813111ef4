//! Code that was interrupted and still runs, and what can be done about it.

use super::link::Repl;
use super::script::{Script, script};
use serde::Deserialize;
use serde_json::json;
use std::fmt;
use std::time::Duration;

pub(super) static FATE: Script = script!("fate" in "runaway");
static ALL: Script = script!("all" in "runaway");
/// Spares a REPL in which there is none from compiling the rest.
static ANY: Script = Script::new("(fn [_] (boolean (seq (running-away))))");

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Runaway {
    /// Since the interrupt.
    seconds: u64,
    /// The innermost of the project's functions.
    within: Option<String>,
    /// The Java method that it waits in, unless it is busy.
    blocked_in: Option<String>,
    outlook: Outlook,
}

/// What will stop it, or what is lacking for that.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Outlook {
    Force,
    Survived,
    /// Pillion could load nREPL's native agent, and has had no leave to.
    Attach,
    Flag,
    OldNrepl,
    OptedOut,
    Unsupported,
}

/// One or two sentences on what becomes of it.
impl fmt::Display for Runaway {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(method) = &self.blocked_in {
            return write!(f, "It is blocked in {method}, and may go on when that returns.");
        }
        let lack = match self.outlook {
            Outlook::Force => return f.write_str("It is stopped by force within about 5 s."),
            Outlook::Attach => return f.write_str("In the `dev` mode, `interrupt` stops it by force."),
            Outlook::Survived => "force did not stop it",
            Outlook::Flag => "to stop it, this JVM would have to be started with -Djdk.attach.allowAttachSelf",
            Outlook::OldNrepl => "from Java 20 on, only nREPL 1.2 or later can stop it",
            Outlook::OptedOut => "nREPL's config has `:enable-jvmti-agent false`",
            Outlook::Unsupported => "there is no safe way to stop it on this JVM",
        };
        write!(f, "It keeps a core busy until the REPL is restarted: {lack}. Tell the person.")
    }
}

impl Repl {
    /// A line for each piece of interrupted code that still runs. With `force`, it is stopped where Pillion can.
    pub async fn runaways(&self, force: bool) -> Vec<String> {
        if !self.driver().is_jvm() || !self.query_promptly(&ANY, json!({}), PATIENCE).await.unwrap_or(false) {
            return Vec::new();
        }
        let describe = |runaway: Runaway| {
            let within = runaway.within.as_ref().map_or_default(|name| format!(", in {name}"));
            format!(
                "Code that was interrupted {} s ago still runs at `{}`{within}. {runaway}",
                runaway.seconds, self.name
            )
        };
        let all: Vec<Runaway> = self.query(&ALL, json!({"force": force})).await.unwrap_or_default();
        all.into_iter().map(describe).collect()
    }
}
