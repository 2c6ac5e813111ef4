//! The reader against Clojure's own on generated text, and the memory that large files take.

#[cfg(target_os = "linux")]
mod memory;
mod texts;

use crate::harness::{Nrepl, Project, finish, repository};
use pillion_syntax::reader::{Platform, Readers, read_on};
use texts::Texts;

/// The texts on which the two differ.
#[derive(Default)]
struct Differences {
    only_clojure_reads: Vec<String>,
    only_we_read: Vec<String>,
}

/// `PILLION_READER_TEXTS` asks for more.
fn count() -> usize {
    std::env::var("PILLION_READER_TEXTS").map_or(20_000, |count| count.parse().unwrap())
}

fn compare(generate: fn(&mut Texts) -> String) -> Differences {
    let mut seeded = Texts::seeded(1);
    let texts = Vec::from_iter((0..count()).map(|_| generate(&mut seeded)));
    let project = Project::new();
    project.write("texts", texts.join("\0"));
    let mut java = project.command(Nrepl::java());
    java.args(["-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", &Nrepl::clojure(), "clojure.main"]);
    let verdicts = finish(java.arg(repository().join("tests/e2e/reader/oracle.clj")).arg("texts"), "").ok();
    assert_eq!(verdicts.lines().count(), texts.len());

    let (mut differences, mut readable) = (Differences::default(), 0);
    for (text, verdict) in texts.iter().zip(verdicts.lines()) {
        match (read_on(text, Readers::Only(Platform::Clojure)), verdict.parse::<usize>()) {
            (Err(fault), Ok(_)) => differences.only_clojure_reads.push(format!("{text:?}: {fault}")),
            (Ok(_), Err(_)) => differences.only_we_read.push(format!("{text:?}: {verdict}")),
            (Ok(forms), Ok(count)) => {
                // A conditional is a form to us even where it gives Clojure none.
                assert!(forms.len() == count || text.contains("#?"), "{text:?} has {count} forms");
                readable += 1;
            }
            (Err(_), Err(_)) => {}
        }
    }
    let (refused, passed) = (differences.only_clojure_reads.len(), differences.only_we_read.len());
    println!("Of {} texts, both read {readable}, only Clojure {refused}, and only we {passed}.", count());
    assert!((count() / 4..count() * 3 / 4).contains(&readable), "{readable} of the texts read");
    differences
}

/// What passes here and not there rests on a value that only Clojure builds, such as what a syntax quote expands to,
/// or a key that holds `##NaN`. That is about 1.5 texts in 10,000.
#[test]
fn balanced_text_reads_as_it_does_in_clojure() {
    let Differences { only_clojure_reads, only_we_read } = compare(Texts::balanced);
    assert!(only_clojure_reads.is_empty(), "{only_clojure_reads:#?}");
    assert!(only_we_read.len() <= count() / 5_000, "{only_we_read:#?}");
}

/// Damage also makes tags that we do not know, and names in a regex's `\p{...}`.
#[test]
fn damaged_text_reads_as_it_does_in_clojure() {
    let Differences { only_clojure_reads, only_we_read } = compare(Texts::damaged);
    assert!(only_clojure_reads.is_empty(), "{only_clojure_reads:#?}");
    assert!(only_we_read.len() <= count() / 2_000, "{only_we_read:#?}");
}
