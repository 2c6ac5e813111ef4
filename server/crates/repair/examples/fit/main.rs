//! Derives the weights of bracket repair from real code, or scores the repair on other code.
//!
//!     cargo run --release --example fit -- train WEIGHTS FILE...
//!     cargo run --release --example fit -- score FILE...

mod faults;
mod train;
mod weights;

use std::error::Error;
use std::{env, fs};

use fastrand::Rng;
use faults::{Corpus, FAULTS, Fault, Style, same_code};
use pillion_repair::{Outcome, repair};
use train::Example;

/// Each round searches under the latest weights, and so finds the rivals that those weights favour.
const ROUNDS: usize = 2;
const CASES_PER_SHARE: usize = 450;
const CASES_SCORED: usize = 500;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let read = |paths: &[String]| paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>();
    match arguments.as_slice() {
        [command, path, files @ ..] if command == "train" && !files.is_empty() => {
            let fitted = fit(&Corpus::new(&read(files)?), weights::parse(&fs::read_to_string(path)?));
            fs::write(path, weights::print(&fitted)?)?;
        }
        [command, files @ ..] if command == "score" && !files.is_empty() => score(&Corpus::new(&read(files)?)),
        _ => return Err("usage: fit train WEIGHTS FILE... | fit score FILE...".into()),
    }
    Ok(())
}

fn fit(corpus: &Corpus<'_>, mut weights: Vec<i32>) -> Vec<i32> {
    let (mut rng, mut examples) = (Rng::with_seed(1), Vec::new());
    for round in 1..=ROUNDS {
        let mut missed = 0;
        for &(fault, share) in FAULTS {
            for _ in 0..share * CASES_PER_SHARE {
                let style = match rng.u8(..40) {
                    0..3 => Style::OneLine,
                    3 => Style::Unindented,
                    4 => Style::Stepped,
                    _ => Style::AsWritten,
                };
                match Example::new(&corpus.case(fault, style, &mut rng), &weights) {
                    Some(example) => examples.push(example),
                    None => missed += 1,
                }
            }
        }
        let loss;
        (weights, loss) = train::train(&mut examples, &mut rng);
        println!("round {round}: {} examples, {missed} missed by the search, loss {loss:.4}", examples.len());
    }
    weights::correct_for_seeding(&mut weights);
    weights
}

fn score(corpus: &Corpus<'_>) {
    println!("{:32}{:>8}{:>8}{:>10}", "", "exact", "wrong", "declined");
    let mut rng = Rng::with_seed(2);
    for &(fault, _) in FAULTS {
        score_row(corpus, fault, Style::AsWritten, &mut rng);
    }
    for style in [Style::OneLine, Style::Unindented, Style::Stepped] {
        for fault in [
            Fault::Missing(faults::Place::FormEnd),
            Fault::Missing(faults::Place::LineEnd),
            Fault::Extra(faults::Place::FormEnd),
        ] {
            score_row(corpus, fault, style, &mut rng);
        }
    }
}

fn score_row(corpus: &Corpus<'_>, fault: Fault, style: Style, rng: &mut Rng) {
    let (mut exact, mut wrong, mut declined) = (0, 0, 0);
    for _ in 0..CASES_SCORED {
        let case = corpus.case(fault, style, rng);
        match repair(&case.broken) {
            Outcome::Repaired(repair) if same_code(&repair.text, &case.original) => exact += 1,
            Outcome::Repaired(_) => wrong += 1,
            _ => declined += 1,
        }
    }
    let label = if style == Style::AsWritten { format!("{fault:?}") } else { format!("{fault:?}, {style:?}") };
    let [exact, wrong, declined] = [exact, wrong, declined].map(|count| 100.0 * f64::from(count) / CASES_SCORED as f64);
    println!("{label:32}{exact:7.1}%{wrong:7.1}%{declined:9.1}%");
}
