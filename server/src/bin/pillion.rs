//! The `pillion` program.

fn main() -> std::process::ExitCode {
    pillion::cli::main()
}
