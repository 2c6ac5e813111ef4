//! The `pillion` program.

fn main() -> std::process::ExitCode {
    pillion::ways::cli::main()
}
