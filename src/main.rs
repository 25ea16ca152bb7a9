fn main() -> std::process::ExitCode {
    planalyze::cli::main()
}
