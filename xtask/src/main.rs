//! Development tasks: `cargo xtask --help`.

mod cache;
mod e2e;
mod lint;
mod process;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks for toolgate.
#[derive(Parser)]
enum Task {
    /// Check the boundaries between the crates
    Lint,
    /// Drive the real agents, offline, against a scripted model (Linux)
    E2e(e2e::Options),
    /// One scenario of `e2e`, inside its namespace
    #[command(hide = true)]
    Scenario(e2e::Inside),
}

fn main() -> anyhow::Result<ExitCode> {
    let passed = match Task::parse() {
        Task::Lint => lint::run()?,
        Task::E2e(options) => e2e::run(&options)?,
        Task::Scenario(inside) => e2e::run_inside(&inside)?,
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
