//! One table of scenarios that every dialect runs. A new dialect is one more column: a [`Column`], and a line below.
//!
//! Those that no registry has are played by tests/samples/stand-ins, unless a variable names the real one: see
//! docs/clojurescript.md and docs/babashka.md.

mod builds;
mod columns;
mod scenarios;
mod scripts;

use crate::harness::*;
use columns::Rig;

macro_rules! table {
    (columns: $($column:ident = $how:ident $(+ $more:ident: $extra:tt)*),+; rows: $rows:tt) => {
        $(table!(@column $column $how [$($more $extra)*] $rows);)+
    };
    (@column $column:ident $how:ident [$($more:ident [$($extra:ident),+])*] [$($row:ident),+]) => {
        mod $column {
            /// The tests of a column take turns at one REPL.
            static RIG: super::Shared<super::Rig> = super::Shared::new();
            $(table!(@cell $how scenarios $row);)+
            $($(table!(@cell $how $more $extra);)+)*
        }
    };
    (@cell $how:ident $module:ident $row:ident) => {
        #[test]
        fn $row() {
            let mut rig = RIG.lend(|| super::Rig::start(&super::columns::$how));
            let mut agent = rig.agent();
            super::$module::$row(&mut rig, &mut agent);
        }
    };
}

table! {
    columns:
        jvm = JVM + scripts: [leiningen_leaves_no_trace, replies_leave_at_once],
        nbb = NBB + scripts: [the_persons_values_stay_theirs, a_late_answer_does_no_harm],
        basilisp = BASILISP,
        babashka = BABASHKA + scripts: [bb_arms_are_read, scripts_and_tasks_run, only_its_own_project_finds_it],
        shadow = SHADOW + builds: [
            warnings_are_failures, names_are_clojurescripts, the_watch_is_heard, runtimes_can_be_chosen,
            changed_macros_take_effect, a_cljc_file_is_verified_on_each_platform
        ] + scripts: [the_persons_values_stay_theirs],
        piggieback = PIGGIEBACK + builds: [
            warnings_are_failures, names_are_clojurescripts, changed_macros_take_effect, the_person_works_meanwhile,
            a_cljc_file_is_verified_on_each_platform
        ] + scripts: [the_persons_values_stay_theirs];
    rows: [eval, error, timeout, look_up, load, failing_test, async_test, verify, trace, restart]
}
