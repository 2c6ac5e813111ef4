//! The `relay` program. It links nothing of the server's, which keeps it small.

fn main() -> std::process::ExitCode {
    pillion_relay::main()
}
