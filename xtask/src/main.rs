//! Development tasks: `cargo xtask --help`.

mod bench;
mod cache;
mod dist;
mod e2e;
mod layout;
mod lint;
mod order;
mod package;
mod process;
mod shims;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks for toolgate.
#[derive(Parser)]
enum Task {
    /// Check the rules of the architecture: dependencies, I/O, host names, re-exports and cycles
    Lint,
    /// Lint and type-check the host shims
    Shims,
    /// Drive the real agents, offline, against a scripted model (Linux)
    E2e(e2e::Options),
    /// Measure toolgate beside its peers (Linux, with GNU time)
    Bench(bench::Options),
    /// Rewrite the list of the functions that a hook runs, for the linker (Linux, with valgrind)
    Order(order::Options),
    /// Package the crates, install from the packages and from git, and try each binary
    Package(package::Options),
    /// Make a tarball and an npm package of a static binary, and try each (Linux)
    Dist(dist::Options),
    /// The measuring of `bench`, inside its namespace
    #[command(hide = true)]
    Measure { setup: String },
    /// One scenario of `e2e`, inside its namespace
    #[command(hide = true)]
    Scenario(e2e::Inside),
}

fn main() -> anyhow::Result<ExitCode> {
    let passed = match Task::parse() {
        Task::Lint => lint::run()?,
        Task::Shims => shims::run()?,
        Task::E2e(options) => e2e::run(&options)?,
        Task::Bench(options) => bench::run(options)?,
        Task::Order(options) => order::run(&options)?,
        Task::Package(options) => package::run(&options)?,
        Task::Dist(options) => dist::run(&options)?,
        Task::Measure { setup } => bench::run_inside(&serde_json::from_str(&setup)?)?,
        Task::Scenario(inside) => e2e::run_inside(&inside)?,
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
