//! The guarded modes and `get_var`, against a real nREPL in which app.clj has set tripwires.

mod fuzz;
mod get_var;
mod policy;
mod readonly;

use crate::harness::*;

/// One JVM serves all of these, because starting it is most of their time.
#[test]
fn guarded_modes_hold_against_a_real_repl() {
    let project = Project::new();
    project.write("src/app.clj", include_str!("app.clj"));
    let _nrepl = project.nrepl();
    let (mut dev, mut guarded) = (project.mcp(&["--mode", "dev"]), project.mcp(&["--mode", "readonly"]));
    dev.value("(load \"/app\") (require 'clojure.pprint)");
    guarded.value("1");
    let before = dev.value("(app/fingerprint)");

    readonly::refuses_every_way_round(&mut guarded);
    readonly::allows_ordinary_inspection(&mut guarded);
    readonly::sees_names_change(&mut guarded, &mut dev);
    get_var::shows_value_metadata_and_source(&mut guarded);
    get_var::shows_value_metadata_and_source(&mut dev);
    policy::allows_only_what_is_listed(&project);
    policy::logs_each_attempt(&project);
    policy::logs_a_call_whose_agent_leaves(&project);
    policy::logs_a_call_whose_server_is_killed(&project);
    policy::runs_nothing_that_it_cannot_log(&project);
    assert_eq!(dev.value("(app/fingerprint)"), before);

    readonly::knows_what_each_function_calls(&mut dev);
    fuzz::run(&mut guarded, &mut dev);
}

fn is_refusal(answer: &Answer) -> bool {
    answer.is_error && answer.text.starts_with("Refused in the `")
}
