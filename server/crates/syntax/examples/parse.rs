//! The benchmarks' baseline: parses the given files with tree-sitter alone, once for each line of input.

use std::io::{self, BufRead};

fn main() -> io::Result<()> {
    let texts = std::env::args_os().skip(1).map(std::fs::read_to_string).collect::<io::Result<Vec<_>>>()?;
    for _ in io::stdin().lock().lines().map_while(Result::ok) {
        println!("{}", texts.iter().filter(|text| pillion_syntax::form::parse_and_discard(text)).count());
    }
    Ok(())
}
