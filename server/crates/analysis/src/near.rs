//! Names that a mistyped one may have been meant for.

use std::collections::BTreeSet;

const MOST: usize = 5;

/// The few candidates nearest to `wanted`, best first: those within a few edits, then those that contain it.
pub fn near_names<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    ranked(wanted, candidates).into_iter().take(MOST).map(|(_, name)| name).collect()
}

/// The nearest candidate, if it is within a few edits.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // One edit makes anything of a single letter.
    let is_near = |edits| edits <= most_edits(wanted) && wanted.len() > 2;
    ranked(wanted, candidates).first().filter(|(edits, _)| is_near(*edits)).map(|(_, name)| *name)
}

fn most_edits(wanted: &str) -> usize {
    (wanted.len() / 4).clamp(1, 3)
}

fn ranked<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> BTreeSet<(usize, &'a str)> {
    let most_edits = most_edits(wanted);
    let letters = |name: &str| name.bytes().fold(0_u64, |set, byte| set | 1 << (byte % 64));
    let own_letters = letters(wanted);
    let distance = |name: &str| {
        // One edit changes the set of letters by two at most, which spares most names the real comparison.
        let may_be_near = name.len().abs_diff(wanted.len()) <= most_edits
            && (letters(name) ^ own_letters).count_ones() as usize <= 2 * most_edits;
        let edits = may_be_near.then(|| strsim::osa_distance(wanted, name)).filter(|edits| *edits <= most_edits);
        edits.or_else(|| (wanted.len() > 2 && name.contains(wanted)).then(|| most_edits + name.len()))
    };
    candidates.into_iter().filter_map(|name| Some((distance(name)?, name))).collect()
}

/// " Did you mean a, b?", or nothing.
pub fn did_you_mean(names: &[impl std::borrow::Borrow<str>]) -> String {
    if names.is_empty() { String::new() } else { format!(" Did you mean {}?", names.join(", ")) }
}
