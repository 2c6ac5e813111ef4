//! The baseline of tests/bench/edits.mjs: parses a file with tree-sitter alone, once for each line of input.

use std::io::{self, BufRead};

fn main() -> io::Result<()> {
    let path = std::env::args_os().nth(1).ok_or_else(|| io::Error::other("usage: parse FILE"))?;
    let text = std::fs::read_to_string(path)?;
    for _ in io::stdin().lock().lines().map_while(Result::ok) {
        println!("{}", pillion_syntax::form::parse_and_discard(&text));
    }
    Ok(())
}
