//! Reads and writes weights.txt.

use std::collections::HashMap;
use std::fmt::Write;

use pillion_repair::fitting::TABLES;

const HEADER: &str = "\
# What each clue costs, in tenths of a natural logarithm. clue.rs and axis.rs explain the tables.
# Written by the `fit` example: see docs/brackets.md.
";

/// Added to every slip, so that code unlike any in the examples is not "mended" along with the real fault.
const UNFAMILIAR_CODE: i32 = 20;

/// Goes by the labels, so the weights of tables that have since changed still serve as a start.
pub fn parse(text: &str) -> Vec<i32> {
    let mut known = HashMap::new();
    for table in text.split("\n\n") {
        let mut lines = table.lines().filter(|line| !line.starts_with('#')).map(str::split_whitespace);
        let heading: Vec<_> = lines.next().into_iter().flatten().collect();
        for mut cells in lines {
            let row = cells.next().unwrap_or_default();
            known.extend(heading[1..].iter().zip(cells).map(|(column, cell)| ((heading[0], row, *column), cell)));
        }
    }
    labels().map(|label| known.get(&label).and_then(|cell| cell.parse().ok()).unwrap_or(0)).collect()
}

/// The table, row and column of each weight.
fn labels() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    TABLES.iter().flat_map(|table| {
        table.rows.iter().flat_map(move |row| table.columns.iter().map(move |column| (table.name, *row, *column)))
    })
}

/// What each weight is taken to be until the examples say otherwise. Code that cannot compile is too rare among them
/// to show how wrong it is.
pub fn priors() -> Vec<f32> {
    let prior = |label| match label {
        ("Ends", "Map" | "Bindings", "Early") => 7.0,
        ("Ends", _, "Early" | "Overfull") | ("Recalls", "DefiesDefinition", _) => 5.0,
        ("Odd", "NestedFunction" | "ArgumentOutsideFunction" | "DanglingPrefix" | "BadPrefixTarget", _) => 6.0,
        ("Fills", "Parameter" | "Rest" | "Target" | "Name", class) if class.ends_with("Call") => 3.0,
        ("Fills", "Parameter" | "Rest" | "Target" | "Name", "Number" | "Text" | "Block" | "Lambda" | "Lookup") => 3.0,
        ("Fills", "Parameters" | "Bindings" | "Functions", class) if !matches!(class, "Vector" | "Opaque") => 3.0,
        ("Fills", "Head", "Number" | "Text" | "Constant" | "Ampersand") => 3.0,
        ("Fills", "Element" | "MapKey" | "MapValue" | "Argument" | "Value" | "Body", "Macro") => 3.0,
        ("Resumes", "Number" | "Text", _) => 2.0,
        ("Indents", _, "Margin" | "Outdented" | "UnderOpener") => 1.5,
        _ => 0.0,
    };
    labels().map(prior).collect()
}

/// Rare faults are seeded more often than they happen, so that there is enough to learn from. This takes that back.
pub fn correct_for_seeding(weights: &mut [i32]) {
    for (weight, label) in weights.iter_mut().zip(labels()) {
        let correction = match label {
            ("Closers", "MissingAgain" | "ExtraAgain", _) => continue,
            ("Closers", "Missing" | "MissingAlone", "FormEnd") => -5,
            ("Closers", "Missing" | "MissingAlone", "LineEnd") => -3,
            ("Closers", "WrongKind", _) => -2,
            ("Closers", _, "MidLine") => 8,
            ("Closers", ..) => 0,
            ("Opener", "Repeated", _) => -4,
            ("Opener", "WrongKind", _) => 10,
            ("Opener", ..) => 6,
            _ => continue,
        };
        *weight += correction + UNFAMILIAR_CODE;
    }
}

pub fn print(weights: &[i32]) -> Result<String, std::fmt::Error> {
    let (mut text, mut weights) = (HEADER.to_owned(), weights.iter());
    for table in TABLES {
        let margin = table.rows.iter().chain([&table.name]).map(|label| label.len()).max().unwrap_or(0);
        write!(text, "\n{:margin$}", table.name)?;
        table.columns.iter().try_for_each(|column| write!(text, " {column:>4}"))?;
        for row in table.rows {
            write!(text, "\n{row:margin$}")?;
            for (column, weight) in table.columns.iter().zip(&mut weights) {
                write!(text, " {weight:>0$}", column.len().max(4))?;
            }
        }
        text.push('\n');
    }
    Ok(text)
}
