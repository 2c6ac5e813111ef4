//! Repairs the next of the given files, already in memory, for each line of stdin: the repair alone, for the benchmark.

use std::io;

fn main() -> io::Result<()> {
    let texts = std::env::args().skip(1).map(std::fs::read_to_string).collect::<io::Result<Vec<_>>>()?;
    for (_, text) in io::stdin().lines().zip(texts.iter().cycle()) {
        std::hint::black_box(pillion_repair::repair(text));
        println!();
    }
    Ok(())
}
