//! Logistic regression over candidate repairs: makes the true one as likely as it can.

use std::collections::BTreeMap;

use fastrand::Rng;
use pillion_repair::fitting::{self, Candidate};

use crate::faults::{Case, same_code};

const CANDIDATES: usize = 24;
const EPOCHS: usize = 10;
const RATE: f32 = 0.4;
/// Pulls each weight toward its prior, so that what few forms show is not taken for a rule.
const SHRINKAGE: f32 = 1.0;

/// How a wrong candidate differs from the true one: in the fixed cost of its slips, and in its clues.
struct Rival {
    fixed: f32,
    clues: Vec<(u16, f32)>,
}

pub struct Example(Vec<Rival>);

impl Example {
    /// `None` if the search misses the true repair.
    pub fn new(case: &Case, weights: &[i32]) -> Option<Example> {
        let candidates = fitting::candidates(&case.broken, weights, CANDIDATES);
        let (right, wrong): (Vec<_>, Vec<_>) = candidates.iter().partition(|(text, _)| same_code(text, &case.original));
        let truth = &right.first()?.1;
        let fixed = |it: &Candidate| it.cost - it.clues.iter().map(|&clue| weights[clue]).sum::<i32>();
        let rivals = wrong.iter().map(|(_, rival)| {
            let mut clues = BTreeMap::<u16, f32>::new();
            rival.clues.iter().for_each(|&clue| *clues.entry(clue as u16).or_default() += 1.0);
            truth.clues.iter().for_each(|&clue| *clues.entry(clue as u16).or_default() -= 1.0);
            let clues = clues.into_iter().filter(|(_, count)| *count != 0.0).collect();
            Rival { fixed: (fixed(rival) - fixed(truth)) as f32 / 10.0, clues }
        });
        Some(Example(rivals.collect()))
    }
}

/// Runs AdaGrad from the priors, and gives the weights with their mean loss.
pub fn train(examples: &mut [Example], rng: &mut Rng) -> (Vec<i32>, f32) {
    const BATCH: usize = 256;
    let priors = crate::weights::priors();
    let mut weights = priors.clone();
    let mut squares = vec![1.0; weights.len()];
    let (total, mut loss) = (examples.len() as f32, 0.0);
    for _ in 0..EPOCHS {
        rng.shuffle(examples);
        loss = 0.0;
        for batch in examples.chunks(BATCH) {
            let pull = SHRINKAGE * batch.len() as f32 / total;
            let mut slopes: Vec<f32> =
                weights.iter().zip(&priors).map(|(weight, prior)| (weight - prior) * pull).collect();
            loss += batch.iter().map(|example| add_slopes(example, &weights, &mut slopes)).sum::<f32>();
            for ((weight, square), slope) in weights.iter_mut().zip(&mut squares).zip(slopes) {
                *square += slope * slope;
                *weight -= RATE * slope / square.sqrt();
            }
        }
    }
    (weights.iter().map(|weight| (weight * 10.0).round() as i32).collect(), loss / total)
}

fn add_slopes(Example(rivals): &Example, weights: &[f32], slopes: &mut [f32]) -> f32 {
    let cost = |rival: &Rival| {
        rival.fixed + rival.clues.iter().map(|&(clue, count)| weights[usize::from(clue)] * count).sum::<f32>()
    };
    let odds: Vec<f32> = rivals.iter().map(|rival| (-cost(rival)).min(60.0).exp()).collect();
    let total = 1.0 + odds.iter().sum::<f32>();
    for (rival, odds) in rivals.iter().zip(odds) {
        rival.clues.iter().for_each(|&(clue, count)| slopes[usize::from(clue)] -= count * odds / total);
    }
    total.ln()
}
