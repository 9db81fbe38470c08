fn main() -> std::process::ExitCode {
    asfuzz::cli::main()
}
