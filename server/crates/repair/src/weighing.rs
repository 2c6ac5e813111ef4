//! What lint says of the candidates: one that adds findings falls behind, and one that is misshapen is no answer.

use crate::chunks::Chunks;
use crate::edited;
use crate::search::Candidate;
use pillion_analysis::lint::weight;

/// What a unit of weight, and each misshapen form besides, adds to a candidate's cost.
const WEIGHT_COST: i32 = 10;
const MISSHAPEN_COST: i32 = 60;
/// The candidates of a longer stretch of broken forms stay in their order.
const LONGEST: usize = 256 << 10;

/// Orders `candidates` anew, and says whether the first has no misshapen form that its brackets may be to blame for.
pub(crate) fn rank(text: &str, chunks: &Chunks, candidates: &mut Vec<Candidate>) -> bool {
    let span = chunks.span_with(candidates.iter().flat_map(|it| &it.edits).map(|&(offset, _)| offset));
    if span.len() > LONGEST {
        return true;
    }
    let sound = chunks.all.iter().filter(|chunk| chunk.balances() && span.contains(&chunk.range.start));
    let were_misshapen: usize = sound.map(|chunk| weight(&text[chunk.range.clone()]).misshapen).sum();
    let weigh = |mut candidate: Candidate| {
        let edits = candidate.edits.iter().map(|&(offset, edit)| (offset - span.start, edit));
        let weight = weight(&edited(&text[span.clone()], edits));
        candidate.cost += WEIGHT_COST * weight.total as i32 + MISSHAPEN_COST * weight.misshapen as i32;
        (candidate, weight.misshapen)
    };
    let mut weighed = Vec::from_iter(candidates.drain(..).map(weigh));
    weighed.sort_by_key(|(candidate, _)| candidate.cost);
    let Some((least, misshapen)) = weighed.first().map(|(best, misshapen)| (best.cost, *misshapen)) else {
        return true;
    };
    candidates
        .extend(weighed.into_iter().map(|(candidate, _)| Candidate { cost: candidate.cost - least, ..candidate }));
    misshapen <= were_misshapen
}
