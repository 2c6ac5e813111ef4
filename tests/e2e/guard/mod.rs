//! The guarded modes and `get_var`, against a real nREPL in which app.clj has set tripwires.

mod fuzz;
mod get_var;
mod policy;
mod readonly;

use crate::harness::*;

struct App {
    /// Dropped first, while its REPL still runs.
    dev: Client,
    _nrepl: Nrepl,
    project: Project,
}

impl App {
    fn start() -> Self {
        let project = Project::new();
        project.write("src/app.clj", include_str!("app.clj"));
        let (nrepl, mut dev) = (project.nrepl(), project.mcp(&["--mode", "dev"]));
        dev.value("(load \"/app\") (require 'clojure.pprint)");
        Self { dev, _nrepl: nrepl, project }
    }
}

/// Runs `test` at the app, and checks that it has tripped and changed nothing there.
fn at_app(test: impl FnOnce(&Project, &mut Client)) {
    static APP: Shared<App> = Shared::new();
    let App { dev, project, .. } = &mut *APP.lend(App::start);
    let before = dev.value("(app/fingerprint)");
    test(project, dev);
    assert_eq!(dev.value("(app/fingerprint)"), before);
}

fn readonly(project: &Project) -> Client {
    project.mcp(&["--mode", "readonly"])
}

fn is_refusal(answer: &Answer) -> bool {
    answer.is_error && answer.text.starts_with("Refused in the `")
}
