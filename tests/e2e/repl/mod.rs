//! Evaluation, loading and tests, against real REPLs.

mod advice;
mod classpath;
mod dialects;
mod elsewhere;
mod eval;
mod finding;
mod hard_use;
#[cfg(unix)]
pub mod launch;
mod listening;
mod reload;
mod runaway;
mod tests;
mod trace;

use crate::harness::*;

/// The sample shop with a JVM nREPL, and an agent that may evaluate. The fields drop in this order.
struct Shop {
    agent: Client,
    nrepl: Nrepl,
    project: Project,
}

impl Shop {
    fn open() -> Self {
        let project = Project::sample("shop");
        Self { nrepl: project.nrepl(), agent: project.mcp(&["--mode", "dev"]), project }
    }

    #[track_caller]
    fn replace(&self, path: &str, old: &str, new: &str) {
        self.project.write(path, self.project.read(path).has(old).replace(old, new));
    }
}

/// A new agent at a JVM that other tests use before and after this one, for what needs no fresh one.
fn shared_shop() -> (Lent<(Nrepl, Project)>, Client) {
    static SHOP: Shared<(Nrepl, Project)> = Shared::new();
    let shop = SHOP.lend(|| {
        let project = Project::sample("shop");
        (project.nrepl(), project)
    });
    let agent = shop.1.mcp(&["--mode", "dev"]);
    (shop, agent)
}

/// With time to spare on a busy machine.
fn code(code: &str) -> Value {
    json!({"code": code, "timeout_ms": 50_000})
}

/// Starts an evaluation that sleeps, and waits until it does.
fn start_sleeping(agent: &mut Client, project: &Project) -> u64 {
    let _ = std::fs::remove_file(project.path("asleep"));
    let call = agent.start("eval", code(r#"(do (spit "asleep" "") (Thread/sleep 600000))"#));
    wait_until("the code runs", || project.path("asleep").exists());
    call
}

const SLEEPERS: &str = "(count (for [[_ frames] (Thread/getAllStackTraces)
                                     :when (some #(re-find #\"^user[$]eval\" (.getClassName %)) frames)
                                     :when (some #(re-find #\"^sleep\" (.getMethodName %)) frames)]
                                 1))";

/// Runs `java` as an nREPL with these `paths` of its own, at `port` unless that is 0.
fn start_jvm(mut java: std::process::Command, paths: &str, port: u16) -> Nrepl {
    let port_file = java.get_current_dir().unwrap().join(".nrepl-port");
    let arguments = Nrepl::jvm_arguments(&[]).into_iter().map(|word| word.replace("src:test:resources", paths));
    let process = Process::spawn(java.args(arguments).args(["--port", &port.to_string()]));
    let written = || std::fs::read_to_string(&port_file).ok()?.parse().ok();
    wait_until("the nREPL writes its port file", || written().is_some());
    Nrepl { process, port: written().unwrap() }
}
