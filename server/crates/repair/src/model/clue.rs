//! The pieces of evidence, and what each costs.
//!
//! A cost is in tenths of a natural logarithm: a reading that costs 23 more than another is a tenth as likely.

use std::sync::LazyLock;

use super::axis::*;

/// One table of weights.txt.
pub struct Table {
    pub name: &'static str,
    pub rows: &'static [&'static str],
    pub columns: &'static [&'static str],
}

macro_rules! clues {
    ($($(#[$doc:meta])* $name:ident($row:ident, $column:ident),)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Clue { $($(#[$doc])* $name($row, $column),)* }

        /// The tables, in the order of their weights.
        pub const TABLES: &[Table] =
            &[$(Table { name: stringify!($name), rows: $row::LABELS, columns: $column::LABELS },)*];

        impl Clue {
            #[inline]
            fn index(self) -> usize {
                enum Order { $($name,)* }
                match self {
                    $(Clue::$name(row, column) => {
                        let start = const { cells_before(Order::$name as usize) };
                        start + row as usize * $column::LABELS.len() + column as usize
                    })*
                }
            }
        }
    };
}

clues! {
    Closers(Slip, Place),
    Opener(OpenerSlip, Pair),
    OpenerAt(OpenerSlip, Spot),
    Odd(Oddity, Weight),
    Indents(Shape, Alignment),
    Continues(Trend, Alignment),
    Keeps(Shape, Trend),
    /// How a line would have stood to a form that closed just before it.
    Leaves(Trend, Alignment),
    /// How many forms share the line of their opener, when more lines follow.
    FirstLineHolds(Shape, Count),
    LaterLineHolds(Shape, Count),
    Starts(Slot, Spot),
    Fills(Slot, Class),
    Ends(Shape, Stop),
    EndsWith(Shape, Group),
    /// How many arguments a function with no known signature gets.
    Takes(Callee, Count),
    TakesFirst(Callee, Group),
    /// The length of a vector or set.
    Holds(Group, Count),
    /// Neighbours among arguments, in a body, and in a vector or set.
    NextArgument(Group, Group),
    NextCoreArgument(Group, Group),
    NextInBody(Group, Group),
    NextElement(Group, Group),
    InOptions(Options, Group),
    InVectorOptions(Options, Group),
    TakesAs(Setting, Count),
    EndsAs(Setting, Stop),
    /// A form is like the last one inside the form that closed before it, as in `[1 2] 3`.
    Resumes(Class, Weight),
    Recalls(Precedent, Familiarity),
}

const fn cells_before(table: usize) -> usize {
    match table.checked_sub(1) {
        Some(last) => cells_before(last) + TABLES[last].rows.len() * TABLES[last].columns.len(),
        None => 0,
    }
}

/// The cost of every clue, table by table and row by row.
pub static WEIGHTS: LazyLock<Vec<i32>> = LazyLock::new(|| {
    let rows = include_str!("weights.txt").lines().filter(|line| !line.starts_with('#'));
    rows.flat_map(str::split_ascii_whitespace).filter_map(|cell| cell.parse().ok()).collect()
});

/// Adds up the cost of clues, and lists them if asked to.
pub(crate) struct Tally<'a> {
    weights: &'a [i32],
    pub cost: i32,
    pub record: Option<Vec<usize>>,
    is_muted: bool,
}

impl<'a> Tally<'a> {
    pub fn new(weights: &'a [i32]) -> Self {
        Tally { weights, cost: 0, record: None, is_muted: false }
    }

    #[inline]
    pub fn price(&self, clue: Clue) -> i32 {
        self.weights[clue.index()]
    }

    #[inline]
    pub fn add(&mut self, clue: Clue) {
        if self.is_muted {
            return;
        }
        self.cost += self.price(clue);
        if let Some(record) = &mut self.record {
            record.push(clue.index());
        }
    }

    /// Runs `judge`, and counts its clues unless they only repeat. The hundredth like element of a collection says
    /// nothing new, but counted a hundred times it would outweigh the brackets that were typed.
    #[inline]
    pub fn unless_routine(&mut self, is_routine: bool, judge: impl FnOnce(&mut Self)) {
        self.is_muted = is_routine;
        judge(self);
        self.is_muted = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_are_those_of_these_tables() {
        let words = include_str!("weights.txt").lines().filter(|line| !line.starts_with('#'));
        let labels = words.flat_map(str::split_ascii_whitespace).filter(|word| word.parse::<i32>().is_err());
        let expected = TABLES.iter().flat_map(|table| [&[table.name], table.columns, table.rows].concat());
        assert!(labels.eq(expected), "weights.txt is stale: run the `fit` example");
        assert_eq!(WEIGHTS.len(), cells_before(TABLES.len()));
    }
}
