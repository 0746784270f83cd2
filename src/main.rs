fn main() -> std::process::ExitCode {
    bloathound::cli::main()
}
